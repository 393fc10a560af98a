// The layout of openshift/api: GROUP/VERSION/tests/FOLDER/SUITE.yaml, beside a folder of CRD variants.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Crd, versionNames, withOnlyVersion } from '../../../engine/crd/index.js';
import { cached, InputError, sameJson, stringifyJson, suggest, valueAt } from '../../../model/index.js';
import { type Document, findFiles, readDocuments, readText } from '../../../sources/files/index.js';
import { compileCrdDocument } from '../../../sources/load/index.js';
import { TestSubject } from '../subject.js';
import type { TestOptions } from '../types.js';
import { hasGates } from './feature-gates.js';
import { applyJsonPatch } from './json-patch.js';
import type { SuiteSection } from './section.js';

export const MANIFESTS = 'zz_generated.crd-manifests';
const FEATURE_GATES = join('payload-manifests', 'featuregates');

function manifestsFor(suite: string): string {
  return join(dirname(suite), '..', '..', MANIFESTS);
}

export function isInSuiteFolder(file: string): boolean {
  return file.endsWith('.yaml') && basename(resolve(file, '..', '..')) === 'tests' && existsSync(manifestsFor(file));
}

/** The CRD with only one of its versions, served and stored. Positions still lead into the file. */
function atVersion(document: Document, name: string): Document {
  const index = versionNames(document.value).indexOf(name);
  return {
    ...document,
    value: withOnlyVersion(document.value, index),
    locate: (path, within) =>
      document.locate(path[1] === 'versions' && path[2] === 0 ? path.with(2, index) : path, within),
  };
}

/** One CRD file, at one version. */
export class Variant {
  readonly file: string;
  /** Variants that differ only in their annotations, as many do, share one. */
  readonly subject: TestSubject;
  private readonly spec: unknown;
  private readonly patchedCrds = new Map<string, Crd>();

  constructor(
    private readonly document: Document,
    readonly version: string,
    private readonly options: TestOptions,
    earlier: Iterable<Variant>,
  ) {
    this.file = document.file;
    const family = `${resolve(dirname(document.file))}\n${valueAt(document.value, ['metadata', 'name'])}`;
    const cut = atVersion(document, version);
    this.spec = valueAt(document.value, ['spec']);
    const identical = [...earlier].find((other) => other.version === version && sameJson(other.spec, this.spec));
    this.subject =
      identical?.subject ?? new TestSubject({ crd: { compiled: this.compile(cut), document: cut, family } });
  }

  patched(patches: readonly unknown[]): Crd {
    const { document, version } = this;
    return cached(this.patchedCrds, stringifyJson(patches), () =>
      this.compile(atVersion({ ...document, value: applyJsonPatch(document.value, patches) }, version)),
    );
  }

  private compile(document: Document): Crd {
    return compileCrdDocument(document, { kubeVersion: this.options.kubeVersion, verify: 'reached' });
  }
}

/** Finds the CRDs that suites select. Suites come folder by folder, so it keeps only those of the latest CRD name. */
export class Variants {
  private readonly featureGates = new Map<string, unknown[]>();
  private folder = { path: '', texts: new Map<string, string>() };
  private named = { key: '', documents: [] as Document[], variants: new Map<string, Variant>() };

  constructor(private readonly options: TestOptions) {}

  select(suite: SuiteSection): Variant[] {
    const { file } = suite.document;
    const name = suite.text('crdName');
    if (name === '') throw suite.error('crdName', 'is required');
    const folder = manifestsFor(file);
    if (!existsSync(folder)) throw suite.error('crdName', `is looked for in ${folder}, which does not exist`);
    const { documents, variants } = this.crdsNamed(folder, name);
    if (documents.length === 0) {
      const names = [...this.folder.texts.values()].flatMap((text) => /^ {2}name: (\S+)/m.exec(text)?.[1] ?? []);
      throw suite.error('crdName', `"${name}" names no CRD in ${folder}${suggest(name, names)}`);
    }
    const gates = suite.list('featureGates').map(String);
    const kept = documents.filter(({ value }) => {
      const answer = hasGates(value, gates, () => this.featureGatesAbove(folder));
      if (typeof answer === 'string') throw suite.error('featureGates', answer);
      return answer;
    });
    if (kept.length === 0) throw suite.error('featureGates', `select none of the ${documents.length} files of ${name}`);
    return kept.map((document) => {
      const names = versionNames(document.value);
      const version = suite.text('version') || (names.length === 1 ? names[0] : undefined);
      if (version === undefined || !names.includes(version)) {
        throw suite.error('version', `must be one of those in ${document.file}: ${names.join(', ')}`);
      }
      return cached(
        variants,
        `${document.file}\n${version}`,
        () => new Variant(document, version, this.options, variants.values()),
      );
    });
  }

  private crdsNamed(path: string, name: string): Variants['named'] {
    if (this.folder.path !== path) {
      this.options.reads?.(path);
      this.folder = { path, texts: new Map(findFiles([path]).map((file) => [file, readText(file)])) };
    }
    const key = `${path}\n${name}`;
    if (this.named.key === key) return this.named;
    // Only a file that has the name as a whole word is parsed.
    const mentions = new RegExp(`name["']?\\s*:\\s*["']?${name.replace(/\W/g, '\\$&')}(?![\\w.-])`);
    const documents = [...this.folder.texts]
      .flatMap(([file, text]) => (mentions.test(text) ? readDocuments(file) : []))
      .filter(({ value }) => valueAt(value, ['metadata', 'name']) === name);
    this.named = { key, documents, variants: new Map() };
    return this.named;
  }

  private featureGatesAbove(start: string): unknown[] {
    let root = start;
    while (!existsSync(join(root, FEATURE_GATES))) {
      if (resolve(root) === resolve(root, '..'))
        throw new InputError(`no ${FEATURE_GATES} folder is above it, and a suite has featureGates`, start);
      root = join(root, '..');
    }
    const folder = join(root, FEATURE_GATES);
    this.options.reads?.(folder);
    return cached(this.featureGates, folder, () =>
      findFiles([folder])
        .flatMap(readDocuments)
        .map(({ value }) => value),
    );
  }
}
