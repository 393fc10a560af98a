// Finds and reads the kustomizations around a file.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fieldOf, listAt, stringAt } from '../../model/index.js';
import { type Document, readable, readDocuments } from '../files/index.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function isRepository(folder: string): boolean {
  return existsSync(join(folder, '.git'));
}

/** The folders above a file, from the nearest to the root of its git repository. */
export function* foldersAbove(file: string): Generator<string> {
  for (let folder = dirname(resolve(file)); ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder) || isRepository(folder)) return;
  }
}

/** A mistake in the file is reported only if it is among the inputs. */
export function kustomizationIn(folder: string): Document | undefined {
  const file = FILE_NAMES.map((name) => join(folder, name)).find(existsSync);
  const [document] = file ? readable(() => readDocuments(file)) : [];
  // Flux has a kind of that name too, and its objects are often saved under it.
  return stringAt(document?.value, 'apiVersion')?.startsWith('kustomize.config.') === false ? undefined : document;
}

/** The files and folders that these keys name. An entry is a path, or a map that has one. */
export function pathsAt({ value, file }: Document, ...keys: string[]): string[] {
  const entries = keys.flatMap((key) => listAt(value, key)).map((entry) => fieldOf(entry, 'path') ?? entry);
  return entries.flatMap((entry) => (typeof entry === 'string' ? resolve(dirname(file), entry) : []));
}
