// Limits on the shape of a body, checked before it is parsed: running out of heap cannot be caught.
import { getHeapStatistics } from 'node:v8';
import { HttpError } from './http-error.js';

/** The API server takes objects 10,000 deep, and a review wraps them in two more levels. */
export const DEPTH_LIMIT = 10_100;
/** Counted as commas and opening brackets. Two objects of 3 MiB made of `{},` hold 4.2 million. */
export const VALUE_LIMIT = 5_000_000;

/**
 * Bytes of heap that each part may take while it is parsed, which is done twice if there is a long integer. A key such
 * as "34" gets an array of that length. At these rates the two sides of a write that etcd would store, 1.5 MiB each,
 * fit the budget of a 512 MiB heap.
 */
const COST = { character: 6, container: 200, comma: 48, key: 250, numericKey: 600 };
const HEAP_BUDGET = 0.7 * getHeapStatistics().heap_size_limit;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const opens = (char: number): boolean => char === 0x7b || char === 0x5b;
const closes = (char: number): boolean => char === 0x7d || char === 0x5d;
/** A digit may be written as an escape. */
const mayBeDigit = (char: number): boolean => (char >= 0x30 && char <= 0x39) || char === BACKSLASH;

/** Throws an HttpError for JSON that is too deep, or has too many values to hold. */
export function checkStructure(text: string, heapBudget = HEAP_BUDGET): void {
  // Valid JSON needs two characters for each level.
  if (text.length <= 2 * DEPTH_LIMIT) return;
  let [depth, containers, commas, keyCost, stringStart] = [0, 0, 0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === QUOTE) {
      stringStart = ++at;
      for (; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
    } else if (opens(char)) {
      containers++;
      if (++depth > DEPTH_LIMIT) throw new HttpError('too_deep', `the body is nested more than ${DEPTH_LIMIT} deep`);
    } else if (closes(char)) depth--;
    else if (char === COMMA) commas++;
    else if (char === COLON) keyCost += mayBeDigit(text.charCodeAt(stringStart)) ? COST.numericKey : COST.key;
  }
  if (containers + commas > VALUE_LIMIT)
    throw new HttpError('too_large', `the body holds more than ${VALUE_LIMIT} values`);
  const cost = text.length * COST.character + containers * COST.container + commas * COST.comma + keyCost;
  if (cost > heapBudget)
    throw new HttpError('too_large', 'the body holds more values than this process has memory for');
}
