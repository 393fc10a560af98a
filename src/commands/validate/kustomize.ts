// What the kustomizations of a repository say of its other files.
import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { fieldOf, listAt, valueAt } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { foldersAbove, isRepository, kustomizationIn, pathsAt } from '../../sources/kustomize/index.js';
import type { KeyedCause } from './findings.js';

/** The keys whose files kustomize reads but does not apply. */
const INPUT_KEYS = [
  'patches',
  'patchesStrategicMerge',
  'patchesJson6902',
  'replacements',
  'transformers',
  'generators',
  'validators',
  'configurations',
];
/** The keys that may give a resource a field that it lacks. */
const COMPLETING_KEYS = [...INPUT_KEYS, 'components', 'commonLabels', 'labels'];
const CHANGING_KEYS = [
  ...COMPLETING_KEYS,
  'namespace',
  'namePrefix',
  'nameSuffix',
  'commonAnnotations',
  'images',
  'replicas',
];

/**
 * `input` is a kustomization, a patch or the like, which is never applied as it stands. A resource that is changed
 * before it is applied has the keys that change it.
 */
export type KustomizeRole = 'input' | ReadonlySet<string>;

/** The keys that Flux adds to the kustomization that it builds, given the `spec` of its own Kustomization. */
export function fluxKeys(spec: unknown): string[] {
  const asKustomize = {
    ...(spec as object),
    namespace: fieldOf(spec, 'targetNamespace'),
    labels: valueAt(spec, ['commonMetadata', 'labels']),
    commonAnnotations: valueAt(spec, ['commonMetadata', 'annotations']),
  };
  return CHANGING_KEYS.filter((key) => fieldOf(asKustomize, key));
}

/** Whether what kustomize builds with these keys may be free of a fault that the resource has. */
export function mayCure(keys: ReadonlySet<string>, { reason, field, isDenial }: KeyedCause): boolean {
  if (isDenial) return true;
  if (reason === 'FieldValueRequired') return COMPLETING_KEYS.some((key) => keys.has(key));
  if (field === 'metadata.namespace' && keys.has('namespace')) return true;
  if (field === 'metadata.name' && (keys.has('namePrefix') || keys.has('nameSuffix'))) return true;
  return (
    keys.has('replacements') && ['FieldValueInvalid', 'NotFound'].includes(reason) && field.startsWith('metadata.')
  );
}

/** The folder that a Flux Kustomization in this file builds. With a path of `./`, its source is likely another repository. */
export function fluxFolder(file: string, path: string): string | undefined {
  const folders = [...foldersAbove(file)];
  const root = folders.find(isRepository) ?? folders.find((folder) => existsSync(join(folder, path)));
  const folder = root && resolve(join(root, path));
  return folder === root ? undefined : folder;
}

export class Kustomizations {
  private readonly byFolder = new Map<string, Document | undefined>();
  private readonly inputs = new Set<string>();
  private readonly resources = new Set<string>();
  private readonly changes = new Map<string, Set<string>>();
  private readonly trees = new Map<string, Set<string>>();

  /** Reads those beside and above the files, as a hook is given only the files that changed. */
  constructor(files: readonly string[]) {
    const visited = new Set<string>();
    for (const file of files) {
      for (const folder of foldersAbove(file)) {
        if (visited.has(folder)) break;
        visited.add(folder);
        this.read(folder);
      }
    }
  }

  roleOf(file: string): KustomizeRole | undefined {
    if (this.inputs.size === 0) return undefined;
    const path = resolve(file);
    if (this.inputs.has(path) && !this.resources.has(path)) return 'input';
    return this.changes.get(path);
  }

  /** Whether Flux applies this file when it builds that folder. In one with no kustomization, it takes all that is below. */
  builds(folder: string, file: string): boolean {
    if (folder === file || this.read(folder)) return this.treeOf(folder).has(file);
    if (!file.startsWith(folder + sep)) return false;
    const [next = ''] = file.slice(folder.length + 1).split(sep);
    return this.builds(join(folder, next), file);
  }

  private read(folder: string): Document | undefined {
    if (this.byFolder.has(folder)) return this.byFolder.get(folder);
    const kustomization = kustomizationIn(folder);
    this.byFolder.set(folder, kustomization);
    if (!kustomization) return undefined;
    const { file, value } = kustomization;
    const generated = ['configMapGenerator', 'secretGenerator']
      .flatMap((key) => listAt(value, key).flatMap((generator) => listAt(generator, 'files').map(String)))
      .map((entry) => resolve(folder, entry.slice(entry.indexOf('=') + 1)));
    for (const path of [file, ...generated, ...pathsAt(kustomization, ...INPUT_KEYS)]) this.inputs.add(path);
    for (const path of pathsAt(kustomization, 'resources')) this.resources.add(path);
    const keys = CHANGING_KEYS.filter((key) => fieldOf(value, key));
    for (const path of keys.length > 0 ? this.treeOf(folder) : [])
      this.changes.set(path, new Set([...(this.changes.get(path) ?? []), ...keys]));
    return kustomization;
  }

  /** A path, and all that its kustomization takes in at any depth. */
  private treeOf(top: string): Set<string> {
    const tree = this.trees.get(top) ?? new Set([top]);
    if (this.trees.has(top)) return tree;
    for (const path of tree) {
      const kustomization = this.read(path);
      for (const taken of kustomization ? pathsAt(kustomization, 'resources', 'bases', 'components') : [])
        tree.add(taken);
    }
    this.trees.set(top, tree);
    return tree;
  }
}
