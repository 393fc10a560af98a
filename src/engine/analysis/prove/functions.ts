// CEL's strict functions and operators, on operands that are not errors.
import { Duration, DYN, STRING, type TypedOf, typeName } from '../../cel/index.js';
import { contains, equals, hasKey, isLess } from './equality.js';
import { everyItem, listSize, someItem } from './lists.js';
import type { SmtQuery } from './query.js';
import { matches } from './regex.js';
import {
  and,
  apply,
  atMost,
  eq,
  intTerm,
  isInt64,
  isNumeral,
  ite,
  less,
  minus,
  not,
  or,
  type SmtTerm,
  stringTerm,
  sum,
  Unsupported,
} from './terms.js';
import { unknownCall } from './unknown.js';
import {
  ERROR,
  type Evaluated,
  given,
  is,
  NONE,
  type PlainValue,
  type SmtList,
  type SmtScalar,
  scalar,
  some,
  withValue,
} from './values.js';

/** Undefined where the operands are not ones that it encodes. */
type Encoder = (query: SmtQuery, a: PlainValue, b: PlainValue) => Evaluated | undefined;
type TextEncoder = (query: SmtQuery, text: SmtTerm, ...rest: SmtScalar[]) => Evaluated;

/** These give no error for strings. */
const TOTAL = new Set(['isURL', 'isIP', 'isCIDR', 'isQuantity', 'lowerAscii', 'upperAscii', 'trim', 'replace']);
/** With quantifiers, this many pieces of a split text are exact. */
const EXACT_PIECES = 3;
const TYPE_NAMES: Record<string, string> = {
  bool: 'bool',
  int: 'int',
  double: 'double',
  string: 'string',
  list: 'list',
  null: 'null_type',
};

const bool = (term: SmtTerm): Evaluated => scalar('bool', term);
const length = (text: SmtTerm): SmtTerm => apply('str.len', text);
const negated = (result: Evaluated): Evaluated =>
  withValue(result, (value) => (value.kind === 'bool' ? bool(not(value.term)) : ERROR));
const checked = (term: SmtTerm, ok = 'true'): Evaluated => scalar('int', term, and(ok, isInt64(term)));

function onInts(encode: (a: SmtTerm, b: SmtTerm) => Evaluated): Encoder {
  return (_, a, b) => (a.kind === 'int' && b.kind === 'int' ? encode(a.term, b.term) : undefined);
}

/** CEL rounds toward zero, and SMT-LIB keeps the remainder positive. */
function quotient(a: SmtTerm, b: SmtTerm): SmtTerm {
  return ite(less(a, '0'), apply('-', apply('div', apply('-', a), b)), apply('div', a, b));
}

function onLists(encode: (query: SmtQuery, a: SmtList, b: SmtList) => SmtTerm): Encoder {
  return (query, a, b) => (a.kind === 'list' && b.kind === 'list' ? bool(encode(query, a, b)) : undefined);
}

function covers(query: SmtQuery, list: SmtList, part: SmtList): SmtTerm {
  return everyItem(query, part, (item) => contains(query, list, item));
}

/** The left list's schema types the sum, so only lists of plain scalars keep their items as they are. */
function concatenation(a: SmtList, b: SmtList): Evaluated {
  const isTyped = ({ input }: SmtList): boolean => input?.view === 'typed';
  const kinds = [...a.segments, ...b.segments]
    .map((segment) => segment.at('0'))
    .map(({ ok, value }) => (ok === 'true' ? value.kind : 'error'));
  const merges = [a, b].some(
    (list) => isTyped(list) && (list.input?.schema['x-kubernetes-list-type'] ?? 'atomic') !== 'atomic',
  );
  if (merges || new Set(kinds).size > 1 || !['string', 'int', undefined].includes(kinds[0])) throw new Unsupported();
  return given({ kind: 'list', segments: [...a.segments, ...b.segments] });
}

const OPERATORS: Record<string, Encoder> = {
  '!_': (_, a) => negated(given(a)),
  '-_': (_, a) =>
    a.kind === 'int'
      ? checked(apply('-', a.term))
      : a.kind === 'double'
        ? scalar('double', apply('-', a.term))
        : undefined,
  '_==_': equals,
  // Where `==` is an error, the server's `!=` is true.
  '_!=_': (query, a, b) => bool(not(is(equals(query, a, b), true))),
  '_<_': isLess,
  '_>_': (query, a, b) => isLess(query, b, a),
  '_<=_': (query, a, b) => negated(isLess(query, b, a)),
  '_>=_': (query, a, b) => negated(isLess(query, a, b)),
  '_+_': (query, a, b) => {
    if (a.kind === 'string' && b.kind === 'string') return scalar('string', apply('str.++', a.term, b.term));
    return a.kind === 'list' && b.kind === 'list'
      ? concatenation(a, b)
      : onInts((x, y) => checked(sum(x, y)))(query, a, b);
  },
  '_-_': onInts((a, b) => checked(minus(a, b))),
  '_*_': onInts((a, b) => checked(apply('*', a, b))),
  '_/_': onInts((a, b) => checked(quotient(a, b), not(eq(b, '0')))),
  '_%_': onInts((a, b) =>
    scalar('int', minus(a, apply('*', b, quotient(a, b))), and(not(eq(b, '0')), isInt64(quotient(a, b)))),
  ),
  '@in': (query, a, b) => {
    if (b.kind === 'list') return bool(contains(query, b, given(a)));
    return b.kind === 'map' && a.kind === 'string' ? bool(hasKey(query, b, a.term)) : undefined;
  },
  size: (query, a) => {
    if (a.kind === 'list' || a.kind === 'map') return scalar('int', listSize(query, a.kind === 'map' ? a.keys : a));
    return a.kind === 'string' ? scalar('int', length(a.term)) : a.kind === 'int' ? ERROR : undefined;
  },
  dyn: (_, a) => given(a),
  type: (_, a) => (a.kind in TYPE_NAMES ? scalar('type', stringTerm(TYPE_NAMES[a.kind] as string)) : undefined),
  'optional.of': (_, a) => some(a),
  'optional.none': () => NONE,
  hasValue: (_, a) => (a.kind === 'optional' ? bool(a.has) : undefined),
  value: (_, a) => (a.kind === 'optional' ? given(a.value, a.has) : undefined),
  'sets.contains': onLists(covers),
  'sets.equivalent': onLists((query, a, b) => and(covers(query, a, b), covers(query, b, a))),
  'sets.intersects': onLists((query, a, b) => someItem(query, a, (item) => contains(query, b, item))),
};

function substring(text: SmtTerm, start: SmtTerm, end: SmtTerm): Evaluated {
  const ok = and(atMost('0', start), atMost(start, end), atMost(end, length(text)));
  return scalar('string', apply('str.substr', text, start, minus(end, start)), ok);
}

function split(query: SmtQuery, text: SmtTerm, { literal, term: separator }: SmtScalar, limit?: SmtScalar): Evaluated {
  if (!literal || (limit && (!isNumeral(limit.term) || limit.term === '0'))) throw new Unsupported();
  const most = limit ? Number(limit.term) : Infinity;
  const exact = Math.min(most, query.bound ?? EXACT_PIECES);
  // For each piece, the text from there on, and whether a separator ends it.
  const pieces: { text: SmtTerm; isLast: SmtTerm }[] = [];
  let rest = text;
  while (pieces.length < exact) {
    const isLast = or(String(pieces.length + 1 === most), not(apply('str.contains', rest, separator)));
    const end = apply('str.indexof', rest, separator, '0');
    pieces.push({ text: query.share(ite(isLast, rest, apply('str.substr', rest, '0', end)), 'String'), isLast });
    rest = query.share(apply('str.substr', rest, sum(end, intTerm([...literal].length)), length(rest)), 'String');
  }
  const key = `${most} pieces between ${separator}`;
  const whole = { term: text, sort: 'String' } as const;
  // Under a bound, a text with more pieces is left out, and so these two decide nothing.
  const later = query.bound === undefined ? query.unknown.bind(query) : query.symbol.bind(query);
  const more = sum(String(exact + 1), apply('abs', later(`number of ${key}`, 'Int', [whole])));
  const count = pieces.reduceRight((otherwise, { isLast }, index) => ite(isLast, String(index + 1), otherwise), more);
  const at = (index: SmtTerm): Evaluated =>
    scalar(
      'string',
      pieces.reduceRight(
        (otherwise, piece, position) => ite(eq(index, String(position)), piece.text, otherwise),
        later(key, 'String', [whole, { term: index, sort: 'Int' }]),
      ),
    );
  const segment = { length: query.share(count, 'Int'), most, at };
  query.unrolled(segment);
  return given({ kind: 'list', segments: [segment] });
}

/** By name and the kinds of the operands after the first, which is a string. */
const TEXT_FUNCTIONS: Record<string, TextEncoder> = {
  'startsWith string': (_, text, part) => bool(apply('str.prefixof', part.term, text)),
  'endsWith string': (_, text, part) => bool(apply('str.suffixof', part.term, text)),
  'contains string': (_, text, part) => bool(apply('str.contains', text, part.term)),
  'indexOf string': (_, text, part) => scalar('int', apply('str.indexof', text, part.term, '0')),
  'charAt int': (_, text, { term }) =>
    scalar('string', apply('str.at', text, term), and(atMost('0', term), atMost(term, length(text)))),
  'substring int': (_, text, start) => substring(text, start.term, length(text)),
  'substring int int': (_, text, start, end) => substring(text, start.term, end.term),
  'split string': split,
  'split string int': split,
};

function exactly(query: SmtQuery, node: TypedOf<'call'>, operands: readonly PlainValue[]): Evaluated | undefined {
  const { name, args, overloads } = node;
  const [a, b] = operands as [PlainValue, PlainValue];
  if (Object.hasOwn(OPERATORS, name)) return OPERATORS[name]?.(query, a, b);
  const [first, second] = args;
  if (first?.type !== STRING && first?.type !== DYN) return undefined;
  if (a.kind === 'int' && ['startsWith', 'endsWith', 'contains', 'matches'].includes(name)) return ERROR;
  if (a.kind !== 'string') return undefined;
  // A constant pattern is known to compile.
  if (name === 'matches' && second?.kind === 'literal') return bool(matches(query, a.term, second.value as string));
  if (name === 'duration' && first.kind === 'literal') {
    const value = overloads[0]?.run(first.value);
    return value instanceof Duration ? scalar('duration', intTerm(value.nanos)) : undefined;
  }
  const rest = operands.slice(1) as SmtScalar[];
  const key = [name, ...rest.map(({ kind }) => kind)].join(' ');
  return Object.hasOwn(TEXT_FUNCTIONS, key) ? TEXT_FUNCTIONS[key]?.(query, a.term, ...rest) : undefined;
}

export function call(query: SmtQuery, node: TypedOf<'call'>, operands: readonly PlainValue[]): Evaluated {
  const exact = exactly(query, node, operands);
  if (exact) return exact;
  const { name, overloads, type } = node;
  // Only a result type that the function itself declares is sure to be the value's.
  if (!overloads.every(({ signature: [result] }) => result && typeName(result) === typeName(type)))
    throw new Unsupported();
  const signatures = overloads.map(({ signature }) => signature.map(typeName)).join(' ');
  const isTotal = TOTAL.has(name) && operands.every(({ kind }) => kind === 'string');
  return unknownCall(query, `${name} ${signatures}`, operands, type, isTotal);
}
