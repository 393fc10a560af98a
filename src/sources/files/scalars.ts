// kubectl reads YAML with go-yaml 2 and turns the result into JSON. Its plain scalars are neither YAML 1.1's
// (no `1:30`, but `1e3` and `0o17`) nor 1.2's (`yes`, `010` and `1_000` are not strings).
import { fromInteger } from '../../model/index.js';

export type YamlScalar = string | number | bigint | boolean | null;

function spellings(words: string, value: YamlScalar): [string, YamlScalar][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map<string, YamlScalar>([
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings('~ null Null NULL ', null),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Number.POSITIVE_INFINITY),
  ...spellings('-.inf -.Inf -.INF', Number.NEGATIVE_INFINITY),
  ...spellings('.nan .NaN .NAN', Number.NaN),
]);
const LONGEST_WORD = 5;

const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)$/;
const SIGNED_BINARY = /^0b([-+])([01]+)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const DOT_FLOAT = /^\.\d+(?:_\d+)*(?:[eE][-+]?\d+(?:_\d+)*)?$/;

/** The value of an unquoted scalar. `.inf` and `.nan` come back as numbers, though JSON cannot hold them. */
export function plainScalar(text: string): YamlScalar {
  if (text.length <= LONGEST_WORD) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  const first = text.charCodeAt(0);
  if (first > 0x39 || first < 0x2b) return text;
  if (SMALL_INTEGER.test(text)) return Number(text);
  if (first === 0x2e && !DOT_FLOAT.test(text)) return text;
  const digits = text.replaceAll('_', '');
  return integer(digits) ?? float(digits) ?? text;
}

function integer(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(SIGNED_BINARY, (_all, sign, bits) => `${sign}0b${bits}`)) ?? [];
  // Past 64 binary digits nothing fits, and BigInt is slow on a very long run.
  if (digits === undefined || digits.length > 100) return undefined;
  const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const value = sign === '-' ? -size : size;
  const fits = sign === '' ? BigInt.asUintN(64, value) === value : BigInt.asIntN(64, value) === value;
  return fits ? fromInteger(value) : undefined;
}

function float(text: string): number | bigint | undefined {
  const value = FLOAT.test(text) ? Number(text) : Number.NaN;
  if (!Number.isFinite(value)) return undefined;
  // A whole number reaches the server written without a point, so it is an integer there.
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? fromInteger(BigInt(String(value))) : value;
}

/** The JSON key that an unquoted scalar becomes; `undefined` for null, which kubectl refuses. */
export function plainKey(text: string): string | undefined {
  const value = plainScalar(text);
  if (typeof value === 'string') return value;
  if (value === null) return undefined;
  if (typeof value === 'boolean' || integer(text.replaceAll('_', '')) !== undefined) return String(value);
  return floatKey(Math.fround(Number(value)));
}

// Go's shortest `%g` form of a float32.
function floatKey(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? '.nan' : value > 0 ? '.inf' : '-.inf';
  let precision = 0;
  while (Math.fround(Number(value.toExponential(precision))) !== value) precision++;
  const text = value.toExponential(precision);
  const exponent = Number(text.slice(text.indexOf('e') + 1));
  return exponent < -4 || exponent >= 6 ? text.replace(/(?<=e[-+])\d$/, '0$&') : String(Number(text));
}
