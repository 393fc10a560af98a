import { setImmediate as nextTurn } from 'node:timers/promises';
import type { GroupKind } from '../../../model/index.js';
import { HttpError } from './http-error.js';
import { parseBody } from './parse.js';
import { SMALL_REVIEW } from './receive.js';
import { readRequest } from './request.js';

/** A millisecond or two of reading. */
const BYTES_PER_TURN = 512 * 1024;
/** The review is the first level, and its request the second. */
const FIELD_DEPTH = 3;
const LONGEST_FIELD = 4096;
const EMPTY = Buffer.from('{}');

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Finds the long lists and maps among a request's fields, in whatever order those come. */
class LongFields {
  readonly spans: [start: number, end: number][] = [];
  private depth = 0;
  private start = 0;
  private inString = false;

  /** Returns where to go on from. */
  read(body: Uint8Array, from: number, to: number): number {
    let { inString } = this;
    let at = from;
    for (; at < to; at++) {
      const byte = body[at];
      if (byte === QUOTE) inString = !inString;
      else if (inString) at += byte === BACKSLASH ? 1 : 0;
      else if (byte === 0x7b || byte === 0x5b) {
        if (++this.depth === FIELD_DEPTH) this.start = at;
      } else if (byte === 0x7d || byte === 0x5d) {
        if (this.depth-- === FIELD_DEPTH && at - this.start > LONGEST_FIELD) this.spans.push([this.start, at + 1]);
      }
    }
    this.inString = inString;
    return at;
  }
}

/**
 * The text of a large review with `{}` for each long field of its request, such as the two objects. That is enough to
 * tell whom to answer and which policies match. It builds nothing, and lets other work run as it reads.
 */
export async function envelopeOf(body: Uint8Array): Promise<string> {
  const fields = new LongFields();
  for (let at = 0; at < body.length; ) {
    if (at > 0) await nextTurn();
    at = fields.read(body, at, Math.min(at + BYTES_PER_TURN, body.length));
  }
  const kept: Uint8Array[] = [];
  let from = 0;
  for (const [start, end] of fields.spans) {
    kept.push(body.subarray(from, start), EMPTY);
    from = end;
  }
  kept.push(body.subarray(from));
  if (kept.reduce((size, { length }) => size + length, 0) > SMALL_REVIEW) {
    throw new HttpError('overloaded', 'there was no time to read the body, which is large even without its objects');
  }
  return Buffer.concat(kept).toString();
}

/** The kind that a review or its envelope is about, if it says. Throws an HttpError if the text is no review. */
export function kindWritten(text: string): GroupKind | undefined {
  const request = readRequest(parseBody(text));
  return 'kind' in request ? request.kind : undefined;
}
