import { createRequire } from 'node:module';
import { InputError, type Position } from '../../model/index.js';
import type { Source } from './source.js';

/** Real CRDs nest some 40 levels deep. At this depth, recursive code still has stack to spare. */
export const MAX_DEPTH = 500;

/** How many values the aliases of one file may add, where 100 characters of a string count as one more. */
export const MAX_ALIAS_VALUES = 500_000;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep, which is the limit`;

const MIB = 1 << 20;
/** A shorter text fits any heap that Node starts with. */
const SHORT_TEXT = MIB / 2;
/** The most that parsing takes for each line break, comma, colon or bracket, and for each character. */
const BYTES_PER_MARK = { yaml: 280, json: 70 };
const BYTES_PER_CHARACTER = 4;
/** The young generation, which counts towards the heap's limit but holds nothing for long, and some room to work in. */
const RESERVE = 64 * MIB;

/** V8 aborts when its heap is full, so input that would fill it is refused beforehand. */
export class OutOfMemory extends InputError {
  constructor(file: string, position?: Position) {
    const limit = `the ${Math.round(heap().heap_size_limit / MIB)} MiB of memory that Node has`;
    super(`too large for ${limit}; split it, or raise --max-old-space-size in NODE_OPTIONS`, file, position);
  }
}

let v8: typeof import('node:v8') | undefined;

// Loading node:v8 takes some milliseconds, which small inputs are spared.
function heap(): import('node:v8').HeapInfo {
  v8 ??= createRequire(import.meta.url)('node:v8') as typeof import('node:v8');
  return v8.getHeapStatistics();
}

export function requireMemoryLeft(file: string, bytes = 0, position?: Position): void {
  const { heap_size_limit: limit, used_heap_size: used } = heap();
  if (used + bytes > limit * 0.9 - Math.min(RESERVE, limit * 0.4)) throw new OutOfMemory(file, position);
}

export function requireMemoryFor({ text, file, start }: Source, syntax: 'yaml' | 'json'): void {
  if (text.length < SHORT_TEXT) return;
  let marks = 0;
  for (const mark = /[\n,:[{]|- /g; mark.test(text); ) marks++;
  requireMemoryLeft(file, marks * BYTES_PER_MARK[syntax] + text.length * BYTES_PER_CHARACTER, start);
}
