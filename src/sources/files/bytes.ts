// The one source of bytes: a file or standard input as UTF-8, whether it is stored plain or gzipped, in UTF-8 or UTF-16.
import { closeSync, fstatSync, lstatSync, openSync, read, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { InputError, type Position } from '../../model/index.js';

export const STDIN = '-';
/** As a string, a chunk this small is collected young, which keeps memory flat. */
export const CHUNK_BYTES = 1 << 16;
/** How many chunks are read before the event loop gets a turn. */
const CHUNKS_PER_TURN = 16;
/** Enough to tell gzip and each byte order mark. */
const HEAD_BYTES = 3;

const REASONS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
  ELOOP: 'a loop of symbolic links',
};

/** Only the last record is lost of `torn` input, an unknown amount of `cut` input, and `corrupt` input fails a check. */
export class DamagedInput extends InputError {
  constructor(
    readonly kind: 'torn' | 'cut' | 'corrupt',
    reason: string,
    file: string,
    position?: Position,
  ) {
    super(reason, file, position);
  }
}

/** How messages name a path. */
export function displayName(path: string): string {
  return path === STDIN ? '<stdin>' : path;
}

function unreadable(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const { code = '', message } = error as NodeJS.ErrnoException;
  const dangles = code === 'ENOENT' && lstatSync(path, { throwIfNoEntry: false });
  return new InputError(
    dangles ? 'is a link to a file or folder that is gone' : (REASONS[code] ?? message),
    displayName(path),
  );
}

/** Runs a read of `path`, and turns what it throws into an InputError. */
export function attempt<T>(path: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw unreadable(path, error);
  }
}

let stdinTaken = false;

function open(path: string): number {
  if (path !== STDIN) return attempt(path, () => openSync(path, 'r'));
  if (stdinTaken) throw new InputError('is named twice, but can be read only once', displayName(path));
  stdinTaken = true;
  return 0;
}

/** Takes each chunk of a stream, and then nothing for its end. */
type Decode = (bytes?: Buffer) => Iterable<Buffer>;

/** Waits for the first bytes of a stream, and lets them choose how it is decoded. */
function byHead(choose: (head: Buffer) => Decode): Decode {
  let head = Buffer.alloc(0);
  let decode: Decode | undefined;
  return (bytes) => {
    if (decode) return decode(bytes);
    if (bytes) head = Buffer.concat([head, bytes]);
    if (bytes && head.length < HEAD_BYTES) return [];
    decode = choose(head);
    return bytes ? decode(head) : [...decode(head), ...decode()];
  };
}

/** The encoding of a text that starts with these bytes, by its byte order mark or the zero half of its first letter. */
export function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? 'utf-16be' : 'utf-8';
}

function toUtf8(head: Buffer, file: string): Decode {
  const mark = head.toString('hex', 0, HEAD_BYTES) === 'efbbbf' ? HEAD_BYTES : 0;
  if (encodingOf(head) === 'utf-8') return (bytes) => (bytes ? [bytes === head ? head.subarray(mark) : bytes] : []);
  const decoder = new TextDecoder(encodingOf(head));
  return (bytes) => {
    if (!bytes && decoder.decode() !== '') throw new DamagedInput('cut', 'the UTF-16 text is cut short', file);
    return bytes ? [Buffer.from(decoder.decode(bytes, { stream: true }))] : [];
  };
}

/** What `gunzipSync` drives. Node has no public call that inflates a chunk at a time without the event loop. */
interface ZlibInternals {
  _handle: { writeSync(flush: number, ...inputAndOutput: [Buffer, number, number, Buffer, number, number]): void };
  _writeState: [outputLeft: number, inputLeft: number];
}

function gunzip(file: string, next: Decode): Decode {
  const { createGunzip, constants } = process.getBuiltinModule('node:zlib');
  const stream = createGunzip().on('error', () => {});
  const { _handle: handle, _writeState: state } = stream as unknown as ZlibInternals;
  const output = Buffer.allocUnsafe(CHUNK_BYTES);
  return function* (bytes) {
    const flush = bytes ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
    let input = bytes ?? Buffer.alloc(0);
    do {
      handle.writeSync(flush, input, 0, input.length, output, 0, output.length);
      const failure: NodeJS.ErrnoException | null = stream.errored;
      if (failure?.code === 'Z_BUF_ERROR') throw new DamagedInput('cut', 'the gzip data is cut short', file);
      if (failure) throw new DamagedInput('corrupt', `is damaged gzip data: ${failure.message}`, file);
      yield* next(output.subarray(0, output.length - state[0]));
      let used = input.length - state[1];
      // zlib stops at zeros that follow a member, though another member may follow them.
      while (state[0] > 0 && input[used] === 0) used++;
      input = input.subarray(used);
    } while (input.length > 0 || state[0] === 0);
    if (bytes) return;
    stream.close();
    yield* next();
  };
}

function decoderFor(file: string): Decode {
  const text = byHead((head) => toUtf8(head, file));
  return byHead((head) => (head[0] === 0x1f && head[1] === 0x8b ? gunzip(file, text) : text));
}

function readWaiting(descriptor: number, buffer: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EOF') return 0;
      if (code !== 'EAGAIN') throw error;
      // The pipe is non-blocking, and the writer has nothing yet.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** A chunk is valid only until the next is asked for. DamagedInput is thrown after the chunks that precede the damage. */
export function* readChunksSync(path: string): Generator<Buffer> {
  const [descriptor, decode, buffer] = [open(path), decoderFor(displayName(path)), Buffer.allocUnsafe(CHUNK_BYTES)];
  const fill = (): number => attempt(path, () => readWaiting(descriptor, buffer));
  try {
    for (let length = fill(); length > 0; length = fill()) yield* decode(buffer.subarray(0, length));
    yield* decode();
  } finally {
    if (path !== STDIN) closeSync(descriptor);
  }
}

/** A read of a pipe might never end, so it goes to another thread. For a file, that costs more than the read itself. */
async function* storedChunks(descriptor: number): AsyncGenerator<Buffer> {
  const [buffer, isFile] = [Buffer.allocUnsafe(CHUNK_BYTES), fstatSync(descriptor).isFile()];
  for (let count = 1; ; count++) {
    const length = isFile
      ? readSync(descriptor, buffer)
      : (await promisify(read)(descriptor, buffer, 0, buffer.length, null)).bytesRead;
    if (length === 0) return;
    yield buffer.subarray(0, length);
    if (count % CHUNKS_PER_TURN === 0) await new Promise(setImmediate);
  }
}

/** Like `readChunksSync`, but leaves the event loop free while it waits. `onBytes` counts bytes as they are stored. */
export async function* readChunks(path: string, onBytes?: (count: number) => void): AsyncGenerator<Buffer> {
  const [descriptor, decode] = [open(path), decoderFor(displayName(path))];
  try {
    const stored: AsyncIterable<Buffer> =
      path === STDIN && !fstatSync(0).isFile() ? process.stdin : storedChunks(descriptor);
    for await (const bytes of stored) {
      onBytes?.(bytes.length);
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield* decode(bytes.subarray(at, at + CHUNK_BYTES));
    }
    yield* decode();
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (path !== STDIN) closeSync(descriptor);
  }
}
