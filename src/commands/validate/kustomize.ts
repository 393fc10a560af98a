// What the kustomizations of a repository say of its other files.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fieldOf, InputError, listAt } from '../../model/index.js';
import { readDocuments } from '../../sources/files/index.js';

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

/**
 * `input` is a kustomization, a patch or the like, which is never applied as it stands. A `base` is applied, but
 * only after it is patched.
 */
export type KustomizeRole = 'input' | 'base';

/** An entry is a path, or a map that has one. */
function pathsAt(kustomization: unknown, key: string): string[] {
  const entries = listAt(kustomization, key).map((entry) => fieldOf(entry, 'path') ?? entry);
  return entries.filter((entry) => typeof entry === 'string');
}

export class Kustomizations {
  private readonly byFolder = new Map<string, unknown>();
  private readonly inputs = new Set<string>();
  private readonly resources = new Set<string>();
  private readonly bases = new Set<string>();

  /** Reads those beside and above the files, as a hook is given only the files that changed. */
  constructor(files: readonly string[]) {
    const visited = new Set<string>();
    for (const file of files) {
      for (let folder = dirname(resolve(file)); !visited.has(folder); folder = dirname(folder)) {
        visited.add(folder);
        this.read(folder);
        if (existsSync(join(folder, '.git'))) break;
      }
    }
  }

  roleOf(file: string): KustomizeRole | undefined {
    if (this.inputs.size === 0) return undefined;
    const path = resolve(file);
    if (this.inputs.has(path) && !this.resources.has(path)) return 'input';
    return this.bases.has(path) ? 'base' : undefined;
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
    if (COMPLETING_KEYS.some((key) => fieldOf(kustomization, key))) this.addBase(folder);
    return kustomization;
  }

  private addBase(path: string): void {
    if (this.bases.has(path)) return;
    this.bases.add(path);
    const kustomization = this.read(path);
    for (const key of ['resources', 'bases', 'components'])
      for (const entry of pathsAt(kustomization, key)) this.addBase(resolve(path, entry));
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
