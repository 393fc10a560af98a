// Reads the manifests twice: for the CRDs and policies among them, wherever those stand, and then to judge each.

import { isNamespaced } from '../../engine/admission/index.js';
import { compileVaps, type VapSet } from '../../engine/vap/index.js';
import { type Diagnostic, InputError, isObject, kindOf } from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import {
  type Document,
  displayName,
  findFiles,
  isManifestOrGzipped,
  isTemplate,
  StreamedFile,
  type TextPart,
} from '../../sources/files/index.js';
import { classify } from '../../sources/load/index.js';
import { CrdCatalog, mayHoldCrd } from './catalog.js';
import { inNamespace, type JudgingOptions, ManifestJudge } from './manifest.js';
import type { ManifestOutcome } from './types.js';

export interface ValidateOptions extends JudgingOptions {
  /** Files and folders whose CRDs are taken to be installed. */
  crds: readonly string[];
  /** Asked for the CRDs that no file has: `always`, or only `ifNoneGiven`, when there is no CRD or policy at all. */
  cluster?: { connect(): Promise<Cluster>; use: 'always' | 'ifNoneGiven' } | undefined;
  /** Whether a file that was named may be something other than manifests, as one found in a folder may. */
  anyFiles: boolean;
  /** Called for each document that is read, before its outcome is known. */
  onFound?(): void;
  warn(warning: string | Diagnostic): void;
}

/** The first reading passes over mistakes, which the second reports. */
function* readable<T>(items: () => Iterable<T>): Generator<T> {
  try {
    yield* items();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

function documentsOf(part: TextPart): Document[] {
  return [...readable(() => part.documents())];
}

function addInstalled(catalog: CrdCatalog, path: string): void {
  let found = false;
  for (const file of findFiles([path])) {
    for (const part of new StreamedFile(file).parts()) {
      if (part.shared) documentsOf(part);
      if (!mayHoldCrd(part)) continue;
      catalog.add(part, 'reached');
      found = true;
    }
  }
  if (!found) throw new InputError('holds no CustomResourceDefinition', displayName(path));
}

/** Adds the CRDs among the manifests to the catalog, and gives the policies and bindings. */
function definitionsIn(files: readonly StreamedFile[], catalog: CrdCatalog): Document[] {
  const policies: Document[] = [];
  for (const file of files) {
    for (const part of readable(() => file.parts())) {
      if (mayHoldCrd(part) && !(isTemplate(part.text) && documentsOf(part).length === 0)) catalog.add(part, 'all');
      if (part.shared || part.text.includes('ValidatingAdmissionPolicy')) {
        policies.push(...documentsOf(part).filter((document) => classify(document) === 'vap'));
      }
    }
  }
  return policies;
}

class ValidationRun {
  private readonly catalog: CrdCatalog;
  private readonly files: Map<StreamedFile, string>;
  private readonly vaps: VapSet | undefined;
  private readonly connect: (() => Promise<Cluster>) | undefined;
  private cluster: Promise<Cluster> | undefined;

  constructor(
    private readonly paths: readonly string[],
    private readonly options: ValidateOptions,
  ) {
    const { kubeVersion, cluster, warn } = options;
    this.catalog = new CrdCatalog(kubeVersion, warn);
    this.files = new Map(findFiles(paths, isManifestOrGzipped).map((path) => [new StreamedFile(path), path]));
    for (const path of options.crds) addInstalled(this.catalog, path);
    const policies = definitionsIn([...this.files.keys()], this.catalog);
    this.vaps = policies.length > 0 ? compileVaps(policies, { kubeVersion }) : undefined;
    this.vaps?.warnings.forEach((warning) => void warn(warning));
    this.connect = cluster?.use === 'always' || (this.catalog.isEmpty && !this.vaps) ? cluster?.connect : undefined;
  }

  async *outcomes(): AsyncGenerator<ManifestOutcome> {
    const { catalog, vaps, options } = this;
    if (vaps) await this.gatherObjects(vaps);
    const judge = new ManifestJudge(catalog, vaps, options);
    for (const [file, path] of this.files) {
      try {
        for (const part of file.parts()) {
          const documents = this.parse(part, file.name, this.paths.includes(path) && !options.anyFiles);
          if (!Array.isArray(documents)) yield documents;
          for (const document of Array.isArray(documents) ? documents : []) {
            options.onFound?.();
            if (this.connect) await this.fetchCrd(document, this.connect);
            for (const outcome of judge.validate(document, part.text.length)) yield outcome;
          }
        }
      } catch (error) {
        yield { error };
      }
    }
  }

  /** Params, Namespaces and RBAC objects may follow the manifests that need them, so they take a reading of their own. */
  private async gatherObjects(vaps: VapSet): Promise<void> {
    for (const file of this.files.keys()) {
      for (const part of readable(() => file.parts())) {
        for (const document of documentsOf(part)) {
          const { value } = document;
          if (!isObject(value) || !vaps.reads(value)) continue;
          if (this.connect) await this.fetchCrd(document, this.connect);
          const { namespace } = this.options;
          const isPlaced = namespace && isNamespaced(kindOf(value), this.catalog.find(kindOf(value)));
          vaps.objects.add(isPlaced ? inNamespace(value, namespace) : value);
        }
      }
    }
  }

  private async fetchCrd({ value }: Document, connect: () => Promise<Cluster>): Promise<void> {
    const kind = kindOf(isObject(value) ? value : {});
    if (kind.kind === '' || !this.catalog.lacks(kind)) return;
    this.cluster ??= connect();
    await this.catalog.fetch(kind, this.cluster);
  }

  /** A folder may hold a chart's templates, or JSON with comments, but a file that was named must be readable. */
  private parse(part: TextPart, file: string, named: boolean): Document[] | ManifestOutcome {
    try {
      return part.documents();
    } catch (error) {
      const place = { file, line: part.start.line, kind: '', name: '' };
      if (named || !(error instanceof InputError) || error.line === undefined) return { error };
      const template = isTemplate(part.text);
      if (!template && /kind|apiVersion/.test(part.text)) return { error };
      this.options.onFound?.();
      const skipped = template ? 'a template; validate what it renders' : 'not a Kubernetes object';
      return { ...place, skipped, outOfScope: 'another-kind' };
    }
  }
}

/** The outcome for each manifest in these files and folders, in order. Throws if a policy or a `crds` path is unusable. */
export function validateFiles(paths: readonly string[], options: ValidateOptions): AsyncIterable<ManifestOutcome> {
  return new ValidationRun(paths, options).outcomes();
}
