// The value of a literal token.
import { checkedInt, checkedUint } from '../values/arithmetic.js';
import { Bytes, double, Failure, type Value } from '../values/model.js';
import { Malformed } from './issues.js';
import type { Token } from './lexer.js';

const LETTERS: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** For bytes, the result has one character for each byte. */
function unquote({ kind, text, start }: Token): string {
  const [opening = '', raw, quote = ''] = /^b?(r)?("""|'''|"|')/i.exec(text) ?? [];
  const written = text.slice(opening.length, text.length - quote.length).replace(/\r\n?/g, '\n');
  const body = kind === 'BYTES' ? Buffer.from(written).toString('latin1') : written;
  if (raw) return body;
  return body.replace(/\\([0-3]..|[xX]..|u.{4}|U.{8}|.)/g, (_, code: string) => {
    if (code.length === 1) return LETTERS[code] ?? code;
    if (kind === 'BYTES' && code.length > 3) throw new Malformed('unable to unescape string', start);
    const point = /^\d/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16);
    if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
      throw new Malformed('invalid unicode code point', start);
    return String.fromCodePoint(point);
  });
}

function inRange(value: Value | Failure | undefined, type: string, offset: number): Value {
  if (value === undefined || value instanceof Failure) throw new Malformed(`invalid ${type} literal`, offset);
  return value;
}

/** `start` is before the token when a minus sign belongs to the literal. Undefined if the token is no literal. */
export function literalValue(token: Token, start: number): Value | undefined {
  const sign = start < token.start ? -1 : 1;
  switch (token.kind) {
    case 'true':
    case 'false':
      return token.kind === 'true';
    case 'null':
      return null;
    case 'STRING':
      return unquote(token);
    case 'BYTES':
      return new Bytes(Buffer.from(unquote(token), 'latin1'));
    case 'NUM_INT':
      return inRange(checkedInt(BigInt(token.text) * BigInt(sign)), 'int', start);
    case 'NUM_UINT':
      return inRange(checkedUint(BigInt(token.text.slice(0, -1))), 'uint', start);
    case 'NUM_FLOAT':
      return inRange(
        Number.isFinite(Number(token.text)) ? double(Number(token.text) * sign) : undefined,
        'double',
        start,
      );
    default:
      return undefined;
  }
}
