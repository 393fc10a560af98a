// Numbers and quoted strings as Go reads and writes them, since the server's messages hold both.

const NAMED_ESCAPES: Record<string, string> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '"': '\\"',
  '\\': '\\\\',
};

/** The backslash escape that has a letter or sign of its own, if this character has one. */
export function namedEscape(char: string): string | undefined {
  return NAMED_ESCAPES[char];
}

/** Go's `%q`. */
export function goQuote(text: string): string {
  // Unicode classes take a millisecond to compile.
  const needsEscape = /[^ -~]/.test(text) ? /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu : /["\\]/g;
  const escaped = text.replace(needsEscape, (char) => {
    const code = char.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x80 ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
    return namedEscape(char) ?? `\\${prefix}${code.toString(16).padStart(width, '0')}`;
  });
  return `"${escaped}"`;
}

function signOf(value: number): string {
  return value < 0 || Object.is(value, -0) ? '-' : '';
}

function nonFinite(value: number): string {
  return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
}

/** The shortest digits that read back as this magnitude, and the power of ten of the first. */
function shortest(value: number): { digits: string; exponent: number } {
  const [mantissa = '', exponent] = Math.abs(value).toExponential().split('e');
  return { digits: mantissa.replace('.', ''), exponent: Number(exponent) };
}

/** The shortest form with no exponent: Go's format `'f'` with precision -1. */
export function formatDecimal(value: number): string {
  if (!Number.isFinite(value)) return nonFinite(value);
  const { digits, exponent } = shortest(value);
  if (exponent < 0) return `${signOf(value)}0.${'0'.repeat(-exponent - 1)}${digits}`;
  const fraction = digits.slice(exponent + 1);
  return signOf(value) + digits.slice(0, exponent + 1).padEnd(exponent + 1, '0') + (fraction && `.${fraction}`);
}

/** Go's `%v` and `%g`. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return nonFinite(value);
  const { digits, exponent } = shortest(value);
  if (exponent >= -4 && exponent < 6) return formatDecimal(value);
  const mantissa = digits.length > 1 ? `${digits[0]}.${digits.slice(1)}` : digits;
  return `${signOf(value)}${mantissa}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

/** |value| × 10^places, rounded half to even from the exact binary value. `toFixed` rounds halves up. */
export function scaleExactly(value: number, places: number): bigint {
  let whole = Math.abs(value);
  let denominator = 1n;
  for (; !Number.isInteger(whole); whole *= 2) denominator *= 2n;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(places, 0));
  denominator *= 10n ** BigInt(Math.max(-places, 0));
  const quotient = numerator / denominator;
  const twiceRest = (numerator % denominator) * 2n;
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** Go's `%.Nf`. */
export function formatFixed(value: number, places: number): string {
  if (!Number.isFinite(value)) return nonFinite(value);
  const digits = String(scaleExactly(value, places)).padStart(places + 1, '0');
  return signOf(value) + (places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`);
}

/** A signed decimal integer of any size up to 64 digits. */
export function parseInteger(text: string): bigint | undefined {
  const match = /^([+-]?)(\d+)$/.exec(text);
  if (!match) return undefined;
  const digits = (match[2] ?? '').replace(/^0+/, '');
  return digits.length > 64 ? undefined : BigInt(digits) * (match[1] === '-' ? -1n : 1n);
}

/** Go's ParseFloat. A finite number that is too large for a double is refused. */
export function parseDouble(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  const sign = text.startsWith('-') ? -1 : 1;
  if (/^[+-]?inf(inity)?$/i.test(text)) return sign * Number.POSITIVE_INFINITY;
  const isHex = /^[+-]?0x/i.test(text);
  const bare = text.replace(isHex ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=\d)_(?=\d)/g, '');
  let value = Number.NaN;
  if (isHex) {
    const [, whole = '', fraction = '', power] = /^[+-]?0x([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(bare) ?? [];
    if (whole + fraction)
      value = sign * Number.parseInt(whole + fraction, 16) * 2 ** (Number(power) - 4 * fraction.length);
  } else if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(bare)) {
    value = Number(bare);
  }
  return Number.isFinite(value) ? value : undefined;
}

const SPACE = /\p{White_Space}/u;

/** Go's TrimSpace. Unlike `trim`, it strips U+0085 and keeps U+FEFF. */
export function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
