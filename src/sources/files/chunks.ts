// A file of any size as UTF-8, a piece at a time, whether it is stored plain or gzipped, in UTF-8 or UTF-16.
import { closeSync, fstatSync, openSync, read } from 'node:fs';
import { InputError } from '../../model/index.js';
import { attempt, displayName, encodingOf, unreadable } from './files.js';

type Chunks = AsyncIterable<Buffer>;

export interface ChunkEvents {
  /** Bytes read from the file, as it is stored. */
  onBytes?(count: number): void;
  /** The gzip data ends before its trailer. */
  onCut(): void;
}

/** As a string, a piece this small is collected young, which keeps memory flat. */
const CHUNK_BYTES = 1 << 16;
const READ_BYTES = 1 << 20;
/** Enough to tell gzip and each byte order mark. */
const HEAD_BYTES = 3;

/** `-` is standard input. A piece is valid only until the next is asked for. */
export async function* readChunks(path: string, events: ChunkEvents): Chunks {
  const stored = await peek(storedChunks(path, events));
  const gzipped = stored.head[0] === 0x1f && stored.head[1] === 0x8b;
  const { head, chunks } = gzipped ? await peek(gunzip(stored.chunks, path, events)) : stored;
  const encoding = encodingOf(head);
  const decoder = encoding === 'utf-8' ? undefined : new TextDecoder(encoding);
  let mark = head[0] === 0xef && head[1] === 0xbb && head[2] === 0xbf ? HEAD_BYTES : 0;
  for await (const chunk of chunks) {
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk.subarray(mark);
    mark = 0;
  }
}

async function* storedChunks(path: string, { onBytes }: ChunkEvents): Chunks {
  if (path === '-' && !fstatSync(0).isFile()) {
    for await (const chunk of process.stdin as Chunks) {
      onBytes?.(chunk.length);
      yield chunk;
    }
    return;
  }
  const descriptor = path === '-' ? 0 : attempt(path, () => openSync(path, 'r'));
  const readInto = (buffer: Buffer): Promise<Buffer | Error> =>
    new Promise((resolve) => {
      read(descriptor, buffer, 0, buffer.length, null, (error, length) => resolve(error ?? buffer.subarray(0, length)));
    });
  const buffers = [Buffer.allocUnsafe(READ_BYTES), Buffer.allocUnsafe(READ_BYTES)] as const;
  // Another thread reads a file's next part meanwhile. A read of a pipe might never end, so none is begun unasked.
  const readsAhead = fstatSync(descriptor).isFile();
  let ahead: Promise<Buffer | Error> | undefined;
  try {
    for (let turn: 0 | 1 = 0; ; turn = turn ? 0 : 1) {
      const bytes: Buffer | Error = await (ahead ?? readInto(buffers[turn]));
      if (bytes instanceof Error) throw unreadable(path, bytes);
      if (bytes.length === 0) return;
      ahead = readsAhead ? readInto(buffers[turn ? 0 : 1]) : undefined;
      onBytes?.(bytes.length);
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
    }
  } finally {
    await ahead;
    if (path !== '-') closeSync(descriptor);
  }
}

/** The first bytes, and the whole stream still, with those bytes in one piece. */
async function peek(source: Chunks): Promise<{ head: Buffer; chunks: Chunks }> {
  const rest = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* chunks(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, chunks: chunks() };
}

// Driven by hand: a piped stream drops what it has decoded when the data turns out to be cut short.
async function* gunzip(source: Chunks, path: string, { onCut }: ChunkEvents): Chunks {
  const { createGunzip } = await import('node:zlib');
  const stream = createGunzip({ chunkSize: CHUNK_BYTES });
  const decoded: Buffer[] = [];
  let failure: NodeJS.ErrnoException | undefined;
  let resume = (): void => {};
  stream.on('data', (chunk: Buffer) => decoded.push(chunk));
  stream.on('error', (error) => {
    failure = error;
  });
  stream.on('close', () => resume());
  const step = (act: () => void): Promise<void> =>
    new Promise((resolve) => {
      resume = resolve;
      if (stream.closed) resolve();
      else act();
    });
  try {
    for await (const chunk of source) {
      await step(() => stream.write(chunk, resume));
      yield* decoded.splice(0);
    }
    await step(() => stream.end());
    yield* decoded;
    if (failure?.code === 'Z_BUF_ERROR') onCut();
    else if (failure) throw new InputError(`is damaged gzip data: ${failure.message}`, displayName(path));
  } finally {
    stream.destroy();
  }
}
