// CEL strings are sequences of code points; JavaScript's are UTF-16.
import { spend } from './effort.js';

const SURROGATE = /[\ud800-\udfff]/;

export function hasAstral(text: string): boolean {
  return SURROGATE.test(text);
}

export function codePointLength(text: string): number {
  if (text.length > 256) spend(text.length >> 6);
  if (!hasAstral(text)) return text.length;
  spend(text.length >> 2);
  let length = 0;
  for (let index = 0; index < text.length; length++) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  return length;
}

/** Orders by code point. `<` would put U+10000 and above before U+E000 to U+FFFF. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  spend(Math.min(a.length, b.length) >> 4);
  if (hasAstral(a) || hasAstral(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : 1;
}
