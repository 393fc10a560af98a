import { isUtf8 } from 'node:buffer';
import { openSync, readdirSync, readFileSync, readSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, stringifyJson } from '../../model/index.js';
import { type Document, objectOf, parseDocuments } from './documents.js';
import { requireMemoryLeft } from './limits.js';
import { Source } from './source.js';

const STDIN = '-';
const LARGE_FILE = 1 << 22;
export const REPLACED = '\ufffd';
export const NOT_UTF8 = 'is not valid UTF-8; save the file as UTF-8';

const REASONS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
  ELOOP: 'a loop of symbolic links',
  ERR_STRING_TOO_LONG: 'too large to read whole',
};

/** How messages name a path. */
export function displayName(path: string): string {
  return path === STDIN ? '<stdin>' : path;
}

/** Runs a read of `path`, and turns what it throws into an InputError. */
export function attempt<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? error : unreadable(path, error as Error);
  }
}

export function unreadable(path: string, { code = '', message }: NodeJS.ErrnoException): InputError {
  return new InputError(REASONS[code] ?? message, displayName(path));
}

let stdinTaken = false;

function takeStdin(): number {
  if (stdinTaken) throw new Error('is named twice, but can be read only once');
  stdinTaken = true;
  return 0;
}

export function openInput(path: string): number {
  return attempt(path, () => (path === STDIN ? takeStdin() : openSync(path, 'r')));
}

/** The rest of a file or pipe, or a file from `start` on. A chunk is valid only until the next is asked for. */
export function* readChunksSync(descriptor: number, start: number | null = null): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(1 << 16);
  for (let position = start; ; ) {
    let length = 0;
    try {
      length = readSync(descriptor, buffer, 0, buffer.length, position);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EOF') return;
      if (code !== 'EAGAIN') throw error;
      // The pipe is non-blocking, and the writer has nothing yet.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      continue;
    }
    if (length === 0) return;
    if (position !== null) position += length;
    yield buffer.subarray(0, length);
  }
}

function readBytes(path: string): Buffer {
  const chunks = (): Buffer[] => Array.from(readChunksSync(takeStdin()), (chunk) => Buffer.from(chunk));
  return path === STDIN ? Buffer.concat(chunks()) : readFileSync(path);
}

/** The encoding of a text that starts with these bytes, by its byte order mark or the zero half of its first letter. */
export function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? 'utf-16be' : 'utf-8';
}

/** UTF-8 or UTF-16, without its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** `-` is standard input. */
export function readText(path: string): string {
  return attempt(path, () => decodeText(readBytes(path)));
}

export function readDocuments(path: string): Document[] {
  const bytes = attempt(path, () => readBytes(path));
  const file = displayName(path);
  if (bytes.length > LARGE_FILE) requireMemoryLeft(file, 2 * bytes.length);
  const text = attempt(path, () => decodeText(bytes));
  if (text.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', file);
  const documents = parseDocuments(text, file);
  // In a comment, a stray byte of another encoding harms nothing. In a value, it would be lost.
  const damaged = encodingOf(bytes) === 'utf-8' && !isUtf8(bytes);
  if (damaged && documents.some(({ value }) => stringifyJson(value).includes(REPLACED))) {
    throw new Source(text, file).error(NOT_UTF8, text.indexOf(REPLACED));
  }
  return documents;
}

export function readObjects(path: string): Record<string, unknown>[] {
  return readDocuments(path).map(objectOf);
}

function isManifest(name: string): boolean {
  return /\.(?:ya?ml|json)$/i.test(name);
}

/**
 * The files named, and those that `accept` takes below the folders named, each once and in a fixed order. Links are
 * followed. `node_modules` and names that start with a dot are passed over, so a mounted ConfigMap, which holds each
 * file under `..data` too, gives it once.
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
