// Reads the manifests twice: for the CRDs and policies among them, wherever those stand, and then to judge each.

import { resolve, sep } from 'node:path';
import { isMutationDocument, isNamespaced } from '../../engine/admission/index.js';
import { isNamespace, isVapDocument } from '../../engine/vap/index.js';
import {
  type Diagnostic,
  fieldOf,
  InputError,
  isBuiltIn,
  isObject,
  type KubeObject,
  kindOf,
  stringAt,
} from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import {
  type Document,
  displayName,
  findFiles,
  isManifestOrGzipped,
  isTemplate,
  KubectlStream,
  readable,
  repositoryFilesWith,
  StreamedFile,
  type TextPart,
} from '../../sources/files/index.js';
import { CrdCatalog, mayHoldCrd } from './catalog.js';
import { inNamespace, type JudgingOptions, OfflineServer, type SkipReason } from './findings.js';
import { FLUX_GROUP, type FluxBuild, fluxBuilds } from './flux.js';
import { Kustomizations, type KustomizeRole } from './kustomize.js';
import { KUSTOMIZE_INPUT, leftOut, ManifestJudge, type ManifestOptions, NOT_AN_OBJECT } from './manifest.js';
import { type AdmissionPolicies, admissionPolicies, vapFaults } from './policies.js';
import type { ManifestOutcome } from './types.js';

export interface ValidateOptions extends JudgingOptions, ManifestOptions {
  /** Files and folders whose CRDs are taken to be installed. */
  crds: readonly string[];
  /** Files and folders that are not read. */
  exclude?: readonly string[] | undefined;
  /** Whether a CRD that no file has is looked for in the git repository of the working directory. */
  repositoryCrds?: boolean | undefined;
  /**
   * With `always`, it gives the version, its admission policies, and the CRDs that no file has. With `ifNoneGiven` it
   * gives only CRDs, and only when there is no CRD or policy at all.
   */
  cluster?: { connect(): Promise<Cluster>; use: 'always' | 'ifNoneGiven' } | undefined;
  /** Whether a file that was named may be something other than manifests, as one found in a folder may. */
  anyFiles: boolean;
  /** Called for each document that is read, before its outcome is known. */
  onFound?(): void;
  warn(warning: string | Diagnostic): void;
}

/** The first reading passes over mistakes, which the second reports. */
function documentsOf(part: TextPart): Document[] {
  return [...readable(() => part.documents())];
}

function* crdParts(files: readonly string[]): Generator<TextPart> {
  for (const file of files) {
    for (const part of new StreamedFile(file).parts()) {
      if (part.shared) documentsOf(part);
      if (mayHoldCrd(part)) yield part;
    }
  }
}

function requireApiVersion({ value, file, locate }: Document): void {
  if (stringAt(value, 'kind') === 'List' && !stringAt(value, 'apiVersion'))
    throw new InputError('kubectl takes no List without an apiVersion; add "apiVersion: v1"', file, locate([]));
}

function isBrokenTemplate(part: TextPart): boolean {
  return isTemplate(part.text) && documentsOf(part).length === 0;
}

interface InputFile {
  path: string;
  file: StreamedFile;
  role: KustomizeRole | undefined;
  /** Known after the first reading. */
  fault?: InputError | undefined;
}

class ValidationRun {
  private readonly catalog: CrdCatalog;
  private readonly files: InputFile[];
  private readonly excluded: string[];
  /** The admission policies and bindings among the manifests. */
  private readonly policies: Document[] = [];
  private cluster: Promise<Cluster> | undefined;
  private readonly connect: (() => Promise<Cluster>) | undefined;
  private readonly kustomizations: Kustomizations;
  /** Without a Flux Kustomization, the files need not be read again to find one. */
  private hasFlux = false;

  /** `asked` is the cluster, if the user asked for one. */
  constructor(
    private readonly paths: readonly string[],
    private readonly options: ValidateOptions,
    private readonly asked: Cluster | undefined,
  ) {
    this.cluster = asked && Promise.resolve(asked);
    const { kubeVersion, warn, repositoryCrds, exclude = [] } = options;
    const folders = exclude.map((path) => resolve(path) + sep);
    const isExcluded = (path: string): boolean => folders.some((folder) => (resolve(path) + sep).startsWith(folder));
    const inRepository = (): TextPart[] =>
      repositoryFilesWith('CustomResourceDefinition')
        .filter((path) => isManifestOrGzipped(path) && !isExcluded(path))
        .flatMap((path) => [...readable(() => crdParts([path]))].filter((part) => !isBrokenTemplate(part)));
    this.catalog = new CrdCatalog(kubeVersion, warn, repositoryCrds ? inRepository : undefined);
    const found = findFiles(paths, isManifestOrGzipped);
    const kept = found.filter((path) => !isExcluded(path));
    this.kustomizations = new Kustomizations(kept);
    this.excluded = found.filter(isExcluded);
    this.files = kept.map((path) => ({ path, file: new StreamedFile(path), role: this.kustomizations.roleOf(path) }));
    for (const path of options.crds) {
      const parts = [...crdParts(findFiles([path]))];
      if (parts.length === 0) throw new InputError('holds no CustomResourceDefinition', displayName(path));
      for (const part of parts) this.catalog.add(part, 'reached');
    }
    this.gatherDefinitions();
    this.connect = asked || (this.catalog.isEmpty && this.policies.length === 0) ? options.cluster?.connect : undefined;
  }

  async *outcomes(): AsyncGenerator<ManifestOutcome> {
    const { options } = this;
    const problems: unknown[] = [];
    const namespaces = await this.fromCluster('Namespaces', problems, (api, from) => api.namespacesOf(from));
    const policies = await this.admissionPolicies(namespaces ?? [], problems);
    for (const error of problems) yield { error };
    let buildOf: ((file: string) => FluxBuild) | undefined;
    const flux = (file: string): FluxBuild => {
      buildOf ??= fluxBuilds((words) => (this.hasFlux ? this.documents(words) : []), this.kustomizations);
      return buildOf(file);
    };
    const server = new OfflineServer(this.catalog, policies, namespaces && this.namespaceNames(namespaces), options);
    const judge = new ManifestJudge(server, flux, options);
    for (const path of this.excluded)
      yield this.skip(displayName(path), 1, {
        skipped: 'a file left out by --exclude',
        outOfScope: 'left-out-by-user',
      });
    for (const input of this.files) {
      try {
        let known: boolean | undefined;
        const holdsManifest = (): boolean => (known ??= this.holdsManifest(input));
        for (const part of input.file.parts({ keepsEmptyArrays: true, onList: requireApiVersion })) {
          let documents: Document[] = [];
          try {
            documents = part.documents();
          } catch (error) {
            yield* this.unreadable(error, part, input);
          }
          for (const document of documents) {
            options.onFound?.();
            if (this.connect && !leftOut(document, input.role, options))
              await this.askCluster(document.value, this.connect);
            const origin = {
              file: document.file,
              text: part.text,
              role: input.role,
              fault: input.fault,
              holdsManifest,
            };
            for (const outcome of judge.validate(document, origin)) yield outcome;
          }
        }
      } catch (error) {
        yield { error };
      }
    }
  }

  private holdsManifest({ file, role }: InputFile): boolean {
    const isManifest = (document: Document): boolean =>
      isObject(fieldOf(document.value, 'metadata')) && !leftOut(document, role, {});
    for (const part of readable(() => file.parts()))
      if (part.text.includes('metadata') && documentsOf(part).some(isManifest)) return true;
    return false;
  }

  /** The parts that may be applied, in order. */
  private *parts(): Generator<TextPart> {
    for (const { file, role } of this.files) if (role !== 'input') yield* readable(() => file.parts());
  }

  /** The documents in the parts whose text has these words. */
  private *documents(words: RegExp): Generator<Document> {
    for (const part of this.parts()) if (part.shared || words.test(part.text)) yield* documentsOf(part);
  }

  private *objects(words = /(?:)/): Generator<KubeObject> {
    for (const { value } of this.documents(words)) if (isObject(value)) yield value;
  }

  private namespaceNames(stored: readonly KubeObject[]): Set<string> {
    const names = new Set<string>();
    for (const objects of [stored, this.objects(/Namespace/)])
      for (const object of objects)
        if (isNamespace(kindOf(object))) names.add(stringAt(object, 'metadata', 'name') ?? '');
    return names;
  }

  private gatherDefinitions(): void {
    for (const input of this.files.filter(({ role }) => role !== 'input')) {
      const kubectl = new KubectlStream();
      for (const part of readable(() => input.file.parts({ onText: (source) => kubectl.read(source) }))) {
        if (mayHoldCrd(part) && !isBrokenTemplate(part)) this.catalog.add(part, 'all');
        if (part.shared || part.text.includes('AdmissionPolicy'))
          this.policies.push(
            ...documentsOf(part).filter(({ value }) => isVapDocument(value) || isMutationDocument(value)),
          );
        this.hasFlux ||= FLUX_GROUP.test(part.text);
      }
      input.fault = kubectl.fault;
    }
  }

  /** Undefined with no cluster. What it would not give goes to `problems`, and the manifests are judged without it. */
  private async fromCluster<T>(
    what: string,
    problems: unknown[],
    read: (api: typeof import('./cluster.js'), cluster: Cluster) => Promise<T>,
  ): Promise<T | undefined> {
    try {
      return this.asked && (await read(await import('./cluster.js'), this.asked));
    } catch (error) {
      problems.push(new Error(`cannot read ${what} from the cluster: ${(error as Error).message}`));
      return undefined;
    }
  }

  private async admissionPolicies(namespaces: readonly KubeObject[], problems: unknown[]): Promise<AdmissionPolicies> {
    const { kubeVersion, namespace, warn } = this.options;
    const installed =
      (await this.fromCluster('admission policies', problems, (api, from) => api.admissionPoliciesOf(from))) ?? [];
    for (const { value, file } of installed) {
      const [fault] = isVapDocument(value) ? vapFaults(value, kubeVersion) : [];
      const name = stringAt(value, 'metadata', 'name');
      if (fault)
        problems.push(new InputError(`the policy ${name} cannot be run: ${fault.field}: ${fault.message}`, file));
    }
    const policies = admissionPolicies([...installed, ...this.policies], kubeVersion);
    const vaps = policies.vaps ?? policies.mutations;
    if (!vaps) return policies;
    for (const warning of policies.vaps?.warnings ?? [])
      if (warning.at?.source.file !== this.asked?.server) warn(warning);
    const stored = await this.fromCluster('the objects that policies read', problems, (api, from) =>
      api.policyInputsOf(from, vaps),
    );
    // Params, Namespaces and RBAC objects may follow the manifests that need them, so they take a reading of their own.
    for (const objects of [namespaces, stored ?? [], this.objects()]) {
      for (const object of objects) {
        policies.hasLimitRanges ||= object.kind === 'LimitRange';
        if (!vaps.reads(object)) continue;
        if (this.connect) await this.askCluster(object, this.connect);
        const isPlaced = namespace && isNamespaced(kindOf(object), this.catalog.find(kindOf(object)));
        vaps.objects.add(isPlaced ? inNamespace(object, namespace) : object);
      }
    }
    return policies;
  }

  /** Unless it was asked for, the cluster is not troubled with a kind that no CRD can define. */
  private async askCluster(value: unknown, connect: () => Promise<Cluster>): Promise<void> {
    const kind = kindOf(isObject(value) ? value : {});
    const mayHaveCrd = kind.group.includes('.') && !isBuiltIn(kind);
    if (kind.kind === '' || (this.options.cluster?.use !== 'always' && !mayHaveCrd) || !this.catalog.lacks(kind))
      return;
    this.cluster ??= connect();
    await this.catalog.fetch(kind, this.cluster);
  }

  private skip(file: string, line: number, reason: SkipReason): ManifestOutcome {
    this.options.onFound?.();
    return { file, line, kind: '', name: '', ...reason };
  }

  /** A folder may hold JSON with comments and the like, but a file that was named must be readable. */
  private unreadable(error: unknown, part: TextPart, { path, file, role }: InputFile): ManifestOutcome[] {
    const named = this.paths.includes(path) && !this.options.anyFiles;
    if (named || !(error instanceof InputError) || error.line === undefined) return [{ error }];
    const { line } = part.start;
    if (isTemplate(part.text)) {
      if (role === 'input') return [this.skip(file.name, line, KUSTOMIZE_INPUT)];
      const skipped = 'a template; validate what it renders, and leave it out with --exclude';
      const cause = new InputError(skipped, file.name, part.start);
      return [this.skip(file.name, line, { skipped }), { error: cause, isDocument: true, sharedCause: skipped }];
    }
    return [/kind|apiVersion/.test(part.text) ? { error } : this.skip(file.name, line, NOT_AN_OBJECT)];
  }
}

/** The outcome for each manifest in these files and folders, in order. Throws if the cluster or a `crds` path is unusable. */
export async function* validateFiles(
  paths: readonly string[],
  options: ValidateOptions,
): AsyncIterable<ManifestOutcome> {
  const cluster = options.cluster?.use === 'always' ? await options.cluster.connect() : undefined;
  const kubeVersion =
    options.kubeVersion ?? (cluster && (await (await import('./cluster.js')).versionOf(cluster, options.warn)));
  yield* new ValidationRun(paths, { ...options, kubeVersion }, cluster).outcomes();
}
