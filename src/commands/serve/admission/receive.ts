import type { IncomingMessage } from 'node:http';
import { HttpError } from './http-error.js';

export const MIB = 1024 * 1024;
/**
 * A client may send the API server 3 MiB, and Go writes `<` as six bytes: 18 MiB. The old object adds
 * what etcd stores, 1.5 MiB by default, which comes to 9 MiB at that rate.
 */
export const BODY_LIMIT = 32 * MIB;
/** The longest that an API server waits for a webhook. */
const BODY_TIMEOUT_MS = 30_000;
/** Bodies up to this size have buffers of their own, which larger ones cannot fill. */
const SMALL_BODY = 64 * 1024;
/** Bytes in all unfinished bodies of each size. */
const BUFFER_LIMITS = { small: 32 * MIB, large: 128 * MIB };
/** What holding a chunk takes beside its bytes. A sender can make every byte a chunk. */
const CHUNK_OVERHEAD = 512;

/** The main thread parses every body up to this size. */
export const SMALL_REVIEW = 128 * 1024;

/** The text of a small review, or the bytes of a larger one. */
export type Body = string | Uint8Array;

/** A new buffer for each body would double the memory outside the heap, and that brings on full collections. */
const scratch = Buffer.allocUnsafe(SMALL_REVIEW);

function join(chunks: readonly Buffer[], size: number): Body {
  if (size > SMALL_REVIEW) return Buffer.concat(chunks, size);
  let filled = 0;
  for (const chunk of chunks) filled += chunk.copy(scratch, filled);
  return scratch.toString('utf8', 0, filled);
}

type Finish = (error: Error | null) => void;

/** Room for unfinished bodies. When it is full, those that have been silent longest are given up. */
class BufferPool {
  /** Bytes by body, the longest silent first. */
  private readonly held = new Map<Finish, number>();
  private total = 0;

  constructor(private readonly limit: number) {}

  hold(body: Finish, bytes: number): void {
    this.release(body);
    this.held.set(body, bytes);
    this.total += bytes;
    for (const finish of this.held.keys()) {
      if (this.total <= this.limit) break;
      finish(new HttpError('overloaded', 'too many bodies are arriving at once'));
    }
  }

  release(body: Finish): void {
    this.total -= this.held.get(body) ?? 0;
    this.held.delete(body);
  }
}

type Done = (error: Error | null, body?: Body) => void;

/** Returns a function that collects one request's body, within the limits on its size, its time and all bodies at once. */
export function bodyReceiver(limits = BUFFER_LIMITS): (request: IncomingMessage, done: Done) => void {
  const small = new BufferPool(limits.small);
  const large = new BufferPool(limits.large);
  const tooLarge = (): HttpError => new HttpError('too_large', `the body is larger than ${BODY_LIMIT / MIB} MiB`);

  return (request, done) => {
    if (Number(request.headers['content-length']) > BODY_LIMIT) return done(tooLarge());
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const finish: Finish = (error) => {
      if (!chunks) return;
      const body = error ? undefined : join(chunks, size);
      chunks = undefined;
      small.release(finish);
      large.release(finish);
      clearTimeout(timer);
      done(error, body);
    };
    const timer = setTimeout(
      () => finish(new HttpError('timeout', `the body did not arrive within ${BODY_TIMEOUT_MS / 1000} seconds`)),
      BODY_TIMEOUT_MS,
    );
    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size > BODY_LIMIT) return finish(tooLarge());
      small.release(finish);
      (size > SMALL_BODY ? large : small).hold(finish, size + chunks.length * CHUNK_OVERHEAD);
    });
    request.on('end', () => finish(null));
    request.on('error', () => finish(new HttpError('malformed', 'the connection closed before the body ended')));
  };
}
