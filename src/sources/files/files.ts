import { constants, isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { InputError, type Position, stringifyJson } from '../../model/index.js';
import { attempt, displayName, readChunksSync, STDIN } from './bytes.js';
import { type Document, objectOf, parseDocuments } from './documents.js';
import { requireMemoryLeft } from './limits.js';
import { Source } from './source.js';

const LARGE_FILE = 1 << 22;
export const REPLACED = '\ufffd';

/** Whether a path, or `-`, is something other than a file on disk. */
export function isPipe(path: string): boolean {
  return !(path === STDIN ? fstatSync(0) : statSync(path)).isFile();
}

/** Stops as soon as the text would not fit in memory, since a pipe may never end. */
function readWhole(path: string): Buffer {
  const chunks: Buffer[] = [];
  let length = 0;
  for (const chunk of readChunksSync(path)) {
    length += chunk.length;
    if (length > constants.MAX_STRING_LENGTH) throw new InputError('too large to read whole', displayName(path));
    if (length > LARGE_FILE) requireMemoryLeft(displayName(path), 2 * length);
    chunks.push(Buffer.from(chunk));
  }
  return Buffer.concat(chunks);
}

/** The first bytes of a file as it is stored, by which to tell what it holds. */
export function readHead(path: string): Buffer {
  const head = Buffer.alloc(4096);
  const descriptor = attempt(path, () => openSync(path, 'r'));
  try {
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

/** What a read gives before its first mistake, for input whose mistakes are reported elsewhere or are not ours. */
export function* readable<T>(read: () => Iterable<T>): Generator<T> {
  try {
    yield* read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

/** `-` is standard input. */
export function readText(path: string): string {
  return readWhole(path).toString();
}

/** For a text with bytes that are not UTF-8. In a comment, such a byte harms nothing. In a value, it would be lost. */
export function requireUtf8(documents: Document[], text: string, file: string, start?: Position): Document[] {
  if (!text.includes(REPLACED) || !documents.some(({ value }) => stringifyJson(value).includes(REPLACED)))
    return documents;
  throw new Source(text, file, undefined, start).error(
    'is not valid UTF-8; save the file as UTF-8',
    text.indexOf(REPLACED),
  );
}

export function readDocuments(path: string): Document[] {
  const bytes = readWhole(path);
  const [text, file] = [bytes.toString(), displayName(path)];
  if (text.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', file);
  const documents = parseDocuments(text, file);
  return isUtf8(bytes) ? documents : requireUtf8(documents, text, file);
}

export function readObjects(path: string): Record<string, unknown>[] {
  return readDocuments(path).map(objectOf);
}

/** For the commands that read objects in bulk. Beside a policy or a CRD, a gzipped file is more likely an old copy. */
export function isManifestOrGzipped(name: string): boolean {
  return isManifest(name.replace(/\.gz$/i, ''));
}

export function isManifest(name: string): boolean {
  return /\.(?:ya?ml|json)$/i.test(name);
}

/**
 * The files named, and those that `accept` takes below the folders named, each once and in a fixed order. Links are
 * followed. `node_modules` and names that start with a dot are passed over, so a mounted ConfigMap, which holds each
 * file under `..data` too, gives it once. A link to nothing is given too, so that reading it fails, if its name
 * could be that of such a file or of a folder.
 */
export function findFiles(paths: readonly string[], accept: (name: string) => boolean = isManifest): string[] {
  const files: string[] = [];
  const seen = new Set<string>();
  const visit = (path: string, real: string, isFolder: boolean): void => {
    if (seen.has(real)) return;
    seen.add(real);
    if (!isFolder) return void files.push(path);
    const entries = attempt(path, () => readdirSync(path, { withFileTypes: true }));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      const child = join(path, entry.name);
      const linked = entry.isSymbolicLink();
      const target = linked ? attempt(child, () => statSync(child, { throwIfNoEntry: false })) : entry;
      if (!target && (accept(entry.name) || ['', '.d'].includes(extname(entry.name))))
        visit(child, join(real, entry.name), false);
      if (!target?.isDirectory() && !(target?.isFile() && accept(entry.name))) continue;
      visit(child, linked ? attempt(child, () => realpathSync(child)) : join(real, entry.name), target.isDirectory());
    }
  };
  for (const path of paths) {
    const stats = path === STDIN ? undefined : attempt(path, () => statSync(path));
    // A pipe, as from `<(helm template)`, has no real path.
    const onDisk = stats?.isFile() || stats?.isDirectory();
    visit(path, onDisk ? attempt(path, () => realpathSync(path)) : path, stats?.isDirectory() ?? false);
  }
  return files;
}
