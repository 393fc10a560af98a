import type { IncomingMessage } from 'node:http';
import { Refusal } from './refusal.js';

const MIB = 1024 * 1024;
/**
 * A client may send the API server 3 MiB, and Go writes `<` as six bytes: 18 MiB. The old object adds
 * what etcd stores, 1.5 MiB by default, which comes to 9 MiB at that rate.
 */
export const BODY_LIMIT = 32 * MIB;
/** The longest that an API server waits for a webhook. */
const BODY_TIMEOUT_MS = 30_000;
/** Past this many bytes in unfinished bodies, large ones are turned away so that ordinary ones are still served. */
const BUFFER_LIMIT = 256 * MIB;
const ORDINARY_BODY = MIB / 4;

/** A new buffer for each body would double the memory outside the heap, and that brings on full collections. */
const scratch = Buffer.allocUnsafe(ORDINARY_BODY);

function decode(chunks: readonly Buffer[], size: number): string {
  const joined = size <= scratch.length ? scratch : Buffer.allocUnsafe(size);
  let filled = 0;
  for (const chunk of chunks) filled += chunk.copy(joined, filled);
  return joined.toString('utf8', 0, filled);
}

type Done = (error: Error | null, body?: string) => void;

/** Returns a function that collects one request's body, within the limits on its size, its time and all bodies at once. */
export function bodyReceiver(bufferLimit = BUFFER_LIMIT): (request: IncomingMessage, done: Done) => void {
  let buffered = 0;
  const tooLarge = (): Refusal => new Refusal('too_large', `the body is larger than ${BODY_LIMIT / MIB} MiB`);

  return (request, done) => {
    if (Number(request.headers['content-length']) > BODY_LIMIT) return done(tooLarge());
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const finish = (error: Error | null): void => {
      if (!chunks) return;
      const body = error ? undefined : decode(chunks, size);
      chunks = undefined;
      buffered -= size;
      clearTimeout(timer);
      done(error, body);
    };
    const timer = setTimeout(
      () => finish(new Refusal('timeout', `the body did not arrive within ${BODY_TIMEOUT_MS / 1000} seconds`)),
      BODY_TIMEOUT_MS,
    );
    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      size += chunk.length;
      buffered += chunk.length;
      if (size > BODY_LIMIT) finish(tooLarge());
      else if (size > ORDINARY_BODY && buffered > bufferLimit) {
        finish(new Refusal('overloaded', 'too many large bodies are arriving at once'));
      }
    });
    request.on('end', () => finish(null));
    request.on('error', () => finish(new Refusal('malformed', 'the connection closed before the body ended')));
  };
}
