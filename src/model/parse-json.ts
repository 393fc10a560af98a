import type { JsonObject } from './json.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** The fewest digits in an integer that a double may round. */
const LONG = 16;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?/y;

/** An integer as the API server holds it: exact within int64, and a double beyond. */
export function fromInteger(value: bigint): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) || BigInt.asIntN(64, value) !== value ? rounded : value;
}

/** `JSON.parse`, except that an int64 past 2^53 is a bigint. It takes any depth, and throws a SyntaxError. */
export function parseJson(text: string): unknown {
  const rounded = parseQuietly(text);
  return mayHoldLongInteger(text) ? restoreIntegers(rounded, JSON.parse(quoteLongIntegers(text))) : rounded;
}

/** V8 quotes the text around a mistake, which may be a Secret's. */
function parseQuietly(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new SyntaxError(error.message.replace(/, (?:\.\.\.)?".*$/s, '').replace(/\p{Cc}+/gu, ' '));
  }
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

// A run of 16 digits covers one of every 16 offsets, so most of the text is never looked at.
function mayHoldLongInteger(text: string): boolean {
  for (let probe = LONG - 1; probe < text.length; probe += LONG) {
    if (!isDigit(text.charCodeAt(probe))) continue;
    let start = probe;
    while (start > 0 && isDigit(text.charCodeAt(start - 1))) start--;
    while (probe < text.length && isDigit(text.charCodeAt(probe))) probe++;
    if (probe - start < LONG) continue;
    if (text[start - 1] === '-') start--;
    if (start === 0 || ':,[ \t\r\n'.includes(text[start - 1] as string)) return true;
  }
  return false;
}

/** The offset after the string that opens at `start`, or the end of the text if it is never closed. */
export function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end + 1;
  }
  return text.length;
}

function quoteLongIntegers(text: string): string {
  let result = '';
  let copied = 0;
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = endOfString(text, at);
    } else if (isDigit(code) || code === 0x2d) {
      NUMBER.lastIndex = at;
      const token = NUMBER.exec(text)?.[0] ?? '-';
      if (token.length >= LONG && /^-?\d{16,19}$/.test(token)) {
        result += `${text.slice(copied, at)}"${token}"`;
        copied = at + token.length;
      }
      at += token.length;
    } else {
      at++;
    }
  }
  return result + text.slice(copied);
}

// The two trees differ only where an integer was quoted, so no string in the input can pass for one.
function restoreIntegers(rounded: unknown, quoted: unknown): unknown {
  const root: JsonObject = { value: rounded };
  const pending: [JsonObject, JsonObject][] = [[root, { value: quoted }]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [target, digits] = pair;
    // Object.keys would make a string of each index, which takes more memory than the list.
    for (const key of Array.isArray(target) ? target.keys() : Object.keys(target)) {
      const value = target[key];
      const twin = digits[key];
      if (typeof value === 'number' && typeof twin === 'string') target[key] = fromInteger(BigInt(twin));
      else if (typeof value === 'object' && value !== null) pending.push([value as JsonObject, twin as JsonObject]);
    }
  }
  return root.value;
}
