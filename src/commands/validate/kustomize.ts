// What the kustomizations of a repository say of its other files.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fieldOf, InputError, listAt, valueAt } from '../../model/index.js';
import { readDocuments } from '../../sources/files/index.js';
import type { KeyedCause } from './findings.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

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

/** The folders above a file, from the nearest to the root of its git repository. */
function* foldersAbove(file: string): Generator<string> {
  for (let folder = dirname(resolve(file)); ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder) || isRepository(folder)) return;
  }
}

function isRepository(folder: string): boolean {
  return existsSync(join(folder, '.git'));
}

/** The folder that a Flux Kustomization in this file builds. With a path of `./`, its source is likely another repository. */
export function fluxFolder(file: string, path: string): string | undefined {
  const folders = [...foldersAbove(file)];
  const root = folders.find(isRepository) ?? folders.find((folder) => existsSync(join(folder, path)));
  const folder = root && resolve(join(root, path));
  return folder === root ? undefined : folder;
}

/** An entry is a path, or a map that has one. */
function pathsAt(kustomization: unknown, key: string): string[] {
  const entries = listAt(kustomization, key).map((entry) => fieldOf(entry, 'path') ?? entry);
  return entries.filter((entry) => typeof entry === 'string');
}

export class Kustomizations {
  private readonly byFolder = new Map<string, unknown>();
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

  private read(folder: string): unknown {
    if (this.byFolder.has(folder)) return this.byFolder.get(folder);
    const file = FILE_NAMES.map((name) => join(folder, name)).find(existsSync);
    const kustomization = file && firstDocument(file);
    // Flux has a kind of that name too, and its objects are often saved under it.
    const isKustomize =
      file && /^(?:kustomize\.config\.|undefined$)/.test(String(fieldOf(kustomization, 'apiVersion')));
    this.byFolder.set(folder, isKustomize ? kustomization : undefined);
    if (!isKustomize) return undefined;
    const generated = ['configMapGenerator', 'secretGenerator']
      .flatMap((key) => listAt(kustomization, key).flatMap((generator) => pathsAt(generator, 'files')))
      .map((entry) => entry.slice(entry.indexOf('=') + 1));
    const inputs = [basename(file), ...generated, ...INPUT_KEYS.flatMap((key) => pathsAt(kustomization, key))];
    for (const path of inputs) this.inputs.add(resolve(folder, path));
    for (const path of pathsAt(kustomization, 'resources')) this.resources.add(resolve(folder, path));
    const keys = CHANGING_KEYS.filter((key) => fieldOf(kustomization, key));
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
      for (const key of ['resources', 'bases', 'components'])
        for (const entry of pathsAt(kustomization, key)) tree.add(resolve(path, entry));
    }
    this.trees.set(top, tree);
    return tree;
  }
}

/** A mistake in the file is reported if it is among the inputs. */
function firstDocument(file: string): unknown {
  try {
    return readDocuments(file)[0]?.value;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
