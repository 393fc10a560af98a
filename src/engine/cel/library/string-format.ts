// `'%d of %s'.format([…])`, in the en-US locale that the server uses.
import { formatFixed, goQuote, scaleExactly } from '../go/strconv.js';
import { DURATION, DYN, listOf, STRING, TIMESTAMP } from '../types.js';
import { findIn, itemAt, itemsOf, keysOf, sizeOf } from '../values/collections.js';
import { spend } from '../values/effort.js';
import {
  Bytes,
  Failure,
  floatOf,
  isList,
  isMap,
  isReal,
  type List,
  type MapLike,
  numberOf,
  type Result,
  typeNameOf,
  type Value,
} from '../values/model.js';
import { describe } from '../values/plain.js';
import { compareText } from '../values/text.js';
import { Duration, Timestamp } from '../values/time.js';
import { bytesToString } from './conversions.js';
import { method, type Overload, SCAN } from './overload.js';

export interface Clause {
  readonly verb: string;
  readonly precision: number;
}

const SHOWN = [
  'string',
  'bool',
  'bytes',
  'int',
  'uint',
  'double',
  'map',
  'list',
  'type',
  'null_type',
  DURATION.name,
  TIMESTAMP.name,
];
const HEX = [
  ['int', 'uint', 'string', 'bytes'],
  'only integers, byte buffers, and strings can be formatted as hex',
] as const;

/** For each verb, the types it takes and the server's complaint about any other. */
const VERBS: Record<string, readonly [readonly string[], string]> = {
  s: [
    SHOWN,
    'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
  ],
  d: [['int', 'uint'], 'decimal clause can only be used on integers'],
  f: [['double'], 'fixed-point clause can only be used on doubles'],
  e: [['double'], 'scientific clause can only be used on doubles'],
  b: [['int', 'uint', 'bool'], 'only integers and bools can be formatted as binary'],
  o: [['int', 'uint'], 'octal clause can only be used on integers'],
  x: HEX,
  X: HEX,
};

export function clauseRefusal({ verb }: Clause, typeName: string): string | undefined {
  const [types = [], complaint] = VERBS[verb] ?? [];
  return types.includes(typeName) ? undefined : `error during formatting: ${complaint}, was given ${typeName}`;
}

function readClause(precision: string | undefined, verb: string | undefined): Clause | Failure {
  const unparsed = (problem: string): Failure => new Failure(`could not parse formatting clause: ${problem}`);
  if (verb === undefined) {
    return precision
      ? unparsed('error while parsing precision: could not find end of precision specifier')
      : new Failure('unexpected end of string');
  }
  if (precision === '.') {
    return unparsed(
      'error while parsing precision: error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax',
    );
  }
  if (!Object.hasOwn(VERBS, verb))
    return unparsed(`unrecognized formatting clause "${Buffer.from(verb).toString('latin1')[0]}"`);
  return { verb, precision: precision ? Number(precision.slice(1)) : 6 };
}

const PIECE = /[^%]+|%%|%(\.\d*)?(.)?/suy;

/** A template's plain text and clauses, in order. Nothing after a Failure means anything. */
export function* scanFormat(template: string, argumentCount: number): Generator<string | Clause | Failure> {
  let used = 0;
  for (let at = 0; at < template.length; ) {
    PIECE.lastIndex = at;
    const { 0: piece, 1: precision, 2: verb } = PIECE.exec(template) as RegExpExecArray;
    at += piece.length;
    if (piece === '%%' || !piece.startsWith('%')) yield piece === '%%' ? '%' : piece;
    else yield used++ < argumentCount ? readClause(precision, verb) : new Failure(`index ${used - 1} out of range`);
  }
}

function showAll(members: readonly Result[]): string[] | Failure {
  const shown = members.map(showMember);
  return shown.find((text) => text instanceof Failure) ?? (shown as string[]);
}

function showMap(map: MapLike): string | Failure {
  const keys = keysOf(map);
  const odd = keys.map(typeNameOf).find((name) => !['string', 'bool', 'int', 'uint'].includes(name));
  if (odd) return new Failure(`no formatting function for map key of type ${odd}`);
  const values = showAll(keys.map((key) => findIn(map, key) ?? null));
  if (values instanceof Failure) return values;
  const entries = keys
    .map((key, index) => [String(showMember(key)), values[index]] as const)
    .sort(([a], [b]) => compareText(a, b));
  return `{${entries.map((entry) => entry.join(':')).join(', ')}}`;
}

/** Inside a list or map, values are written as CEL literals. */
function showMember(value: Result): string | Failure {
  if (value instanceof Failure) return value;
  if (!SHOWN.includes(typeNameOf(value))) return new Failure(`no formatting function for ${typeNameOf(value)}`);
  if (isReal(value)) {
    const text = formatFixed(floatOf(value), 6);
    return Number.isFinite(floatOf(value)) ? text : goQuote(text);
  }
  const text = show(value);
  if (text instanceof Failure) return text;
  spend(1 + text.length / 4);
  if (value instanceof Duration || value instanceof Timestamp)
    return `${value instanceof Duration ? 'duration' : 'timestamp'}("${text}")`;
  return value instanceof Bytes ? `b${goQuote(text)}` : typeof value === 'string' ? goQuote(text) : text;
}

function show(value: Value): string | Failure {
  if (isMap(value)) return showMap(value);
  if (isList(value)) {
    const items = showAll(itemsOf(value));
    return items instanceof Failure ? items : `[${items.join(', ')}]`;
  }
  const text = value instanceof Bytes ? bytesToString(value) : describe(value);
  return text instanceof Failure ? new Failure(`could not convert argument ${goQuote(text.message)} to string`) : text;
}

function scientific(value: number): string {
  const exponent = value === 0 ? 0 : Number(value.toExponential(6).split('e')[1]);
  const digits = String(scaleExactly(value, 6 - exponent)).padStart(7, '0');
  const power = String(Math.abs(exponent))
    .padStart(2, '0')
    .replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'.charAt(Number(digit)));
  return `${value < 0 ? '-' : ''}${digits[0]}.${digits.slice(1)}×10${exponent < 0 ? '⁻' : ''}${power}`;
}

function localized(value: number, { verb, precision }: Clause): string {
  spend(precision);
  const special = Number.isFinite(value) ? undefined : Number.isNaN(value) ? 'NaN' : value > 0 ? '∞' : '-∞';
  // The server passes the precision of `%e` on as a width.
  if (verb === 'e') return (special ?? scientific(value)).padStart(precision);
  return special ?? formatFixed(value + 0, precision).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

function formatOne(clause: Clause, given: Result): string | Failure {
  if (given instanceof Failure) return given;
  const { verb } = clause;
  const spelt = 'fe'.includes(verb) && typeof given === 'string' && /^(NaN|-?Infinity)$/.test(given);
  const value = spelt ? Number(given) : given;
  const refusal = clauseRefusal(clause, typeNameOf(value));
  if (refusal) return new Failure(refusal);
  if (verb === 's') {
    const text = show(value);
    return text instanceof Failure ? new Failure(`error during formatting: ${text.message}`) : text;
  }
  if (isReal(value)) return localized(floatOf(value), clause);
  const bytes = typeof value === 'string' ? Buffer.from(value) : value instanceof Bytes ? value.value : undefined;
  const digits =
    bytes?.toString('hex') ?? (numberOf(value) ?? Number(value)).toString({ d: 10, b: 2, o: 8 }[verb] ?? 16);
  return verb === 'X' ? digits.toUpperCase() : digits;
}

function format(template: string, args: List): Result {
  let result = '';
  let used = 0;
  for (const piece of scanFormat(template, sizeOf(args))) {
    const text = typeof piece === 'string' || piece instanceof Failure ? piece : formatOne(piece, itemAt(args, used++));
    if (text instanceof Failure) return text;
    spend(text.length >> 2);
    result += text;
  }
  return result;
}

export function stringFormatting(): Overload[] {
  return [method('format', [STRING, listOf(DYN)], STRING, format, SCAN)];
}
