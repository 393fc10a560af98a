// SMT-LIB terms, as text. The builders fold constants, so most of a rule's error cases never reach the solver.

export type SmtTerm = string;
export type SmtSort = 'Bool' | 'Int' | 'Real' | 'String';

export interface SortedTerm {
  term: SmtTerm;
  sort: SmtSort;
}

/** Something that has no exact encoding. Whoever catches this puts an unknown in its place. */
export class Unsupported extends Error {}

export function exactlyOr<T>(encode: () => T, otherwise: () => T): T {
  try {
    return encode();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    return otherwise();
  }
}

export const TRUE = 'true';
export const FALSE = 'false';
/** z3's characters end at U+2FFFF. Those from here on stand for all the higher ones. */
export const FIRST_STAND_IN = 0x2ff00;

export function apply(name: string, ...args: SmtTerm[]): SmtTerm {
  return args.length === 0 ? name : `(${name} ${args.join(' ')})`;
}

function connective(name: string, neutral: SmtTerm, decisive: SmtTerm): (...terms: SmtTerm[]) => SmtTerm {
  return (...terms) => {
    const rest = [...new Set(terms)].filter((term) => term !== neutral);
    if (rest.includes(decisive)) return decisive;
    return rest.length > 1 ? apply(name, ...rest) : (rest[0] ?? neutral);
  };
}

export const and: (...terms: SmtTerm[]) => SmtTerm = connective('and', TRUE, FALSE);
export const or: (...terms: SmtTerm[]) => SmtTerm = connective('or', FALSE, TRUE);

export function not(term: SmtTerm): SmtTerm {
  if (term === TRUE || term === FALSE) return term === TRUE ? FALSE : TRUE;
  return term.startsWith('(not ') ? term.slice('(not '.length, -1) : apply('not', term);
}

export function implies(condition: SmtTerm, consequence: SmtTerm): SmtTerm {
  return or(not(condition), consequence);
}

export function ite(condition: SmtTerm, ifTrue: SmtTerm, ifFalse: SmtTerm): SmtTerm {
  if (condition === TRUE || ifTrue === ifFalse) return ifTrue;
  if (condition === FALSE) return ifFalse;
  if (ifTrue === TRUE || ifTrue === FALSE)
    return ifTrue === TRUE ? or(condition, ifFalse) : and(not(condition), ifFalse);
  if (ifFalse === TRUE || ifFalse === FALSE)
    return ifFalse === TRUE ? implies(condition, ifTrue) : and(condition, ifTrue);
  return apply('ite', condition, ifTrue, ifFalse);
}

export function isNumeral(term: SmtTerm): boolean {
  return /^\d+$/.test(term);
}

export function eq(a: SmtTerm, b: SmtTerm): SmtTerm {
  if (a === b) return TRUE;
  return [a, b].every((term) => isNumeral(term) || term.startsWith('"')) ? FALSE : apply('=', a, b);
}

export function less(a: SmtTerm, b: SmtTerm): SmtTerm {
  return isNumeral(a) && isNumeral(b) ? String(BigInt(a) < BigInt(b)) : apply('<', a, b);
}

export function atMost(a: SmtTerm, b: SmtTerm): SmtTerm {
  return not(less(b, a));
}

export function inRange(index: SmtTerm, length: SmtTerm): SmtTerm {
  return and(atMost('0', index), less(index, length));
}

export function sum(...terms: SmtTerm[]): SmtTerm {
  if (terms.every(isNumeral)) return String(terms.reduce((total, term) => total + BigInt(term), 0n));
  return apply('+', '0', ...terms);
}

export function minus(a: SmtTerm, b: SmtTerm): SmtTerm {
  if (b === '0') return a;
  return isNumeral(a) && isNumeral(b) ? intTerm(BigInt(a) - BigInt(b)) : apply('-', a, b);
}

export function isInt64(term: SmtTerm): SmtTerm {
  return and(atMost(intTerm(-(2n ** 63n)), term), less(term, intTerm(2n ** 63n)));
}

export function intTerm(value: number | bigint): SmtTerm {
  return value < 0 ? `(- ${-BigInt(value)})` : String(BigInt(value));
}

/** A double's shortest decimal form, which keeps the order of doubles. */
export function realTerm(value: number): SmtTerm {
  if (!Number.isFinite(value)) throw new Unsupported();
  const [digits = '', exponent = ''] = Math.abs(value).toExponential().split('e');
  const scale = apply(
    Number(exponent) < 0 ? '/' : '*',
    digits.includes('.') ? digits : `${digits}.0`,
    `${10n ** BigInt(Math.abs(Number(exponent)))}.0`,
  );
  return value < 0 ? apply('-', scale) : scale;
}

export function charTerm(code: number): SmtTerm {
  return `"\\u{${code.toString(16)}}"`;
}

export function stringTerm(text: string): SmtTerm {
  const escaped = text.replace(/[^ !#-[\]-~]/gu, (character) => {
    const code = character.codePointAt(0) as number;
    if (code >= FIRST_STAND_IN) throw new Unsupported();
    return charTerm(code).slice(1, -1);
  });
  return `"${escaped}"`;
}

/** A value as the solver prints it in a model. */
export function readLiteral(text: string): boolean | number | bigint | string {
  // A string may be printed as a concatenation of literals and single characters.
  const parts = Array.from(text.matchAll(/"((?:""|[^"])*)"|\(_ Char (\d+)\)/g), ([, literal = '', character]) =>
    character
      ? String.fromCodePoint(Number(character))
      : literal.replace(/""|\\u\{(\w+)\}/g, (_, code?: string) =>
          code ? String.fromCodePoint(Number.parseInt(code, 16)) : '"',
        ),
  );
  if (parts.length > 0) return parts.join('');
  if (text === TRUE || text === FALSE) return text === TRUE;
  const [dividend = '0', divisor = '1'] = text.match(/[\d.]+/g) ?? [];
  const sign = text.includes('-') ? '-' : '';
  const value = Number(sign + dividend) / Number(divisor);
  return text.includes('.') || Number.isSafeInteger(value) ? value : BigInt(sign + dividend);
}
