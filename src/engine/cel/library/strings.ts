// The standard string tests, and version 2 of the strings extension. Positions count code points.
import type { Profile } from '../../../model/index.js';
import { type CallEstimate, most, type Operand, saturate, scaled, traversal, UNBOUNDED } from '../cost/sizes.js';
import { namedEscape, trimSpace } from '../go/strconv.js';
import { BOOL, INT, listOf, STRING } from '../types.js';
import { itemsOf, sizeOf } from '../values/collections.js';
import { spend } from '../values/effort.js';
import { Failure, type Int, isInt, type List, NO_SUCH_OVERLOAD, type Result } from '../values/model.js';
import { describe } from '../values/plain.js';
import { findFirst, findLast, splitAt } from '../values/search.js';
import { codePointLength, hasAstral } from '../values/text.js';
import { LINEAR_SEARCH } from './lists.js';
import { asMethod, COPY, DOUBLE_SCAN, fn, method, type Overload, type Pricing, SCAN, standard } from './overload.js';

function outOfRange(index: Int): Failure {
  return new Failure(`index out of range: ${index}`);
}

function slice(text: string, start: number, end?: number): string {
  return hasAstral(text) ? [...text].slice(start, end).join('') : text.slice(start, end);
}

function substring(text: string, start: Int, end?: Int): Result {
  if (end !== undefined && start > end) return new Failure(`invalid substring range. start: ${start}, end: ${end}`);
  const length = codePointLength(text);
  const bad = [start, end ?? length].find((index) => index < 0 || index > length);
  return bad === undefined ? slice(text, Number(start), Number(end ?? length)) : outOfRange(bad);
}

function charAt(text: string, index: Int): Result {
  return index < 0 || index > codePointLength(text) ? outOfRange(index) : slice(text, Number(index), Number(index) + 1);
}

function search(find: typeof findLast, text: string, part: string, from: Int): Result {
  // An empty string is found wherever the search starts, in range or not.
  if (part === '') return from;
  if (from < 0) return outOfRange(from);
  if (from >= codePointLength(text)) return -1;
  const found = find(text, part, slice(text, 0, Number(from)).length);
  return found < 0 ? -1 : codePointLength(text.slice(0, found));
}

function lastIndexOf(text: string, part: string): Result {
  return search(findLast, text, part, Math.max(codePointLength(text) - (part === '' ? 0 : 1), 0));
}

/** At most `limit` pieces, the last holding the rest. A negative limit is none. */
function split(text: string, separator: string, limit: Int = -1): string[] {
  const pieces = separator === '' ? [...text] : splitAt(text, separator);
  if (limit < 0 || pieces.length <= limit) return pieces;
  const kept = Number(limit) - 1;
  return kept < 0 ? [] : [...pieces.slice(0, kept), pieces.slice(kept).join(separator)];
}

function joinPieces(pieces: readonly string[], separator: string): string {
  spend(pieces.reduce((length, piece) => length + piece.length + separator.length + 1, 0) / 4);
  return pieces.join(separator);
}

function replace(text: string, old: string, replacement: string, limit: Int = -1): string {
  const pieces = old === '' ? ['', ...text, ''] : splitAt(text, old);
  if (limit < 0 || limit >= pieces.length - 1) return joinPieces(pieces, replacement);
  const replaced = Number(limit) + 1;
  return [joinPieces(pieces.slice(0, replaced), replacement), ...pieces.slice(replaced)].join(old);
}

function join(list: List, separator = ''): Result {
  const items = itemsOf(list);
  const stray = items.find((item) => typeof item !== 'string');
  return stray === undefined
    ? joinPieces(items as readonly string[], separator)
    : new Failure(`join: invalid input: ${describe(stray)}`);
}

function quote(text: string): string {
  return `"${Array.from(text, (char) => namedEscape(char) ?? char).join('')}"`;
}

function divideUp(a: bigint, b: bigint): bigint {
  return saturate(BigInt(Math.ceil(Number(a) / Number(b))));
}

function estimateReplace(text: Operand, old: Operand, replacement: Operand): CallEstimate {
  const bound = (size: bigint, matched: bigint, put: bigint, noChange: boolean): bigint => {
    if (matched === 0n) return saturate(saturate(size + 1n) * put + size);
    return noChange ? size : saturate(divideUp(size, matched) * put);
  };
  const min = bound(text.min, old.max, replacement.min, old.max <= replacement.min);
  const max = bound(text.max, old.min, replacement.max, replacement.max <= old.min);
  return { cost: scaled(text.max, 0.2), size: { min, max } };
}

function estimateSplit(text: Operand, _separator: Operand, limit?: Operand): CallEstimate {
  const literal = limit?.literal ?? null;
  // A limit of -1 is read as unsigned.
  return {
    cost: scaled(text.max, 0.2),
    size: { min: 0n, max: isInt(literal) ? BigInt(literal) & UNBOUNDED : text.max },
  };
}

function estimateJoin(list: Operand, separator?: Operand): CallEstimate {
  const item = list.type.params.length > 0 ? list.itemSize() : { min: 0n, max: 0n };
  const bound = (end: 'min' | 'max'): bigint =>
    saturate(list[end] * item[end] + (separator?.[end] ?? 0n) * most(list[end] - 1n, 0n));
  return { cost: scaled(bound('max')), size: { min: bound('min'), max: bound('max') } };
}

function test(name: string, holds: (text: string, part: string) => boolean, pricing: Pricing): Overload {
  const run: Overload['run'] = (text, part) =>
    typeof text === 'string' && typeof part === 'string' ? holds(text, part) : NO_SUCH_OVERLOAD;
  return asMethod(standard(name, [STRING, STRING], BOOL, run, pricing));
}

export function strings({ affixCostByArgument }: Profile): Overload[] {
  const affix: Pricing = {
    cost: (text, part) => traversal(sizeOf(affixCostByArgument ? part : text)),
    estimate: (_, part) => ({ cost: scaled(part.max) }),
  };
  const replacing: Pricing = { ...DOUBLE_SCAN, estimate: estimateReplace };
  const splitting: Pricing = { ...DOUBLE_SCAN, estimate: estimateSplit };
  const joining: Pricing = { cost: () => 0, resultCost: (text) => traversal(sizeOf(text) * 2), estimate: estimateJoin };
  return [
    test('startsWith', (text, part) => text.startsWith(part), affix),
    test('endsWith', (text, part) => text.endsWith(part), affix),
    test('contains', (text, part) => findFirst(text, part) >= 0, {
      cost: (text, part) => traversal(sizeOf(text)) * traversal(sizeOf(part)),
      estimate: (text, part) => ({ cost: saturate(scaled(text.max) * scaled(part.max)) }),
    }),
    method('charAt', [STRING, INT], STRING, charAt),
    method('indexOf', [STRING, STRING], INT, (text, part) => search(findFirst, text, part, 0), LINEAR_SEARCH),
    method(
      'indexOf',
      [STRING, STRING, INT],
      INT,
      (text, part, from) => search(findFirst, text, part, from),
      LINEAR_SEARCH,
    ),
    method('lastIndexOf', [STRING, STRING], INT, lastIndexOf, LINEAR_SEARCH),
    method(
      'lastIndexOf',
      [STRING, STRING, INT],
      INT,
      (text, part, from) => search(findLast, text, part, from),
      LINEAR_SEARCH,
    ),
    method('lowerAscii', [STRING], STRING, (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()), COPY),
    method('upperAscii', [STRING], STRING, (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()), COPY),
    method('replace', [STRING, STRING, STRING], STRING, replace, replacing),
    method('replace', [STRING, STRING, STRING, INT], STRING, replace, replacing),
    method('split', [STRING, STRING], listOf(STRING), split, splitting),
    method('split', [STRING, STRING, INT], listOf(STRING), split, splitting),
    method('substring', [STRING, INT], STRING, substring, COPY),
    method('substring', [STRING, INT, INT], STRING, substring, COPY),
    method('trim', [STRING], STRING, trimSpace, COPY),
    method('join', [listOf(STRING)], STRING, join, joining),
    method('join', [listOf(STRING), STRING], STRING, join, joining),
    fn('strings.quote', [STRING], STRING, quote, {
      ...SCAN,
      // This bound wraps around on the server, where the others saturate.
      estimate: ({ min, max }) => ({ cost: scaled(max), size: { min: min + 2n, max: (max * 2n + 2n) & UNBOUNDED } }),
    }),
  ];
}
