// Finding one string in another, in linear time. V8's own search can take the product of the two lengths, and not
// even ending its thread interrupts it.
import { chargeWork } from './inline-budget.js';

/** Up to this length, the product is small enough. */
const SHORT = 32;

/** Knuth-Morris-Pratt. Reads `text` from `start` in the direction of `step`, and gives the last offset that it read. */
function scan(text: string, part: string, start: number, step: 1 | -1): number | undefined {
  chargeWork(part.length + (text.length >> 2));
  const first = step === 1 ? 0 : part.length - 1;
  const borders = new Int32Array(part.length);
  const extend = (matched: number, char: number): number => {
    let length = matched;
    while (length > 0 && part.charCodeAt(first + length * step) !== char) length = borders[length - 1] as number;
    return part.charCodeAt(first + length * step) === char ? length + 1 : 0;
  };
  for (let at = 1; at < part.length; at++) {
    borders[at] = extend(borders[at - 1] as number, part.charCodeAt(first + at * step));
  }
  for (let at = start, matched = 0; at >= 0 && at < text.length; at += step) {
    matched = extend(matched, text.charCodeAt(at));
    if (matched === part.length) return at;
  }
  return undefined;
}

/** As `text.indexOf(part, from)`. */
export function findFirst(text: string, part: string, from = 0): number {
  if (part.length <= SHORT) return text.indexOf(part, from);
  const end = scan(text, part, from, 1);
  return end === undefined ? -1 : end + 1 - part.length;
}

/** As `text.lastIndexOf(part, from)`. */
export function findLast(text: string, part: string, from: number): number {
  if (part.length <= SHORT) return text.lastIndexOf(part, from);
  return scan(text, part, Math.min(from + part.length, text.length) - 1, -1) ?? -1;
}

/** As `text.split(separator)`. */
export function splitAt(text: string, separator: string): string[] {
  if (separator.length <= SHORT) return text.split(separator);
  const pieces: string[] = [];
  let from = 0;
  for (let at = findFirst(text, separator); at >= 0; at = findFirst(text, separator, from)) {
    pieces.push(text.slice(from, at));
    from = at + separator.length;
  }
  return [...pieces, text.slice(from)];
}
