// CEL's `==`, `<` and `in`, with the server's treatment of typed lists and objects.
import { BOOL, unescapeName } from '../../cel/index.js';
import { fieldValue, type Input } from './input.js';
import { everyItem, listItem, listSize, someItem } from './lists.js';
import type { SmtQuery } from './query.js';
import {
  and,
  apply,
  atMost,
  eq,
  exactlyOr,
  FALSE,
  intTerm,
  isNumeral,
  ite,
  less,
  not,
  or,
  type SmtTerm,
  TRUE,
  Unsupported,
} from './terms.js';
import { unknownCall } from './unknown.js';
import {
  branch,
  ERROR,
  type Evaluated,
  given,
  is,
  isScalar,
  type PlainValue,
  type SmtList,
  type SmtMap,
  type SmtScalar,
  scalar,
  withValues,
} from './values.js';

/** Objects nested deeper than this are compared by an unknown function, which keeps a pod template out of the query. */
const DEEPEST_COMPARED = 4;
const TIMESTAMP = 'google.protobuf.Timestamp';
const JSON_KINDS = ['bool', 'int', 'double', 'string', 'null'];

/** The server rounds an int to a double first, which changes it only past 2^53. */
function asReal(query: SmtQuery, { kind, term }: SmtScalar): SmtTerm {
  if (kind === 'double') return term;
  const exact = isNumeral(term) ? atMost(term, intTerm(2 ** 53)) : atMost(apply('abs', term), intTerm(2 ** 53));
  if (exact === TRUE) return apply('to_real', term);
  return ite(exact, apply('to_real', term), query.unknown('rounded', 'Real', [{ term, sort: 'Int' }]));
}

/** Two terms of one sort that are ordered as the values are. */
function comparable(query: SmtQuery, a: PlainValue, b: PlainValue): [SmtTerm, SmtTerm] | undefined {
  if (!isScalar(a) || !isScalar(b)) return undefined;
  if (a.kind === b.kind && a.kind !== 'opaque') return [a.term, b.term];
  if ([a, b].every(({ kind }) => kind === 'int' || kind === 'double')) return [asReal(query, a), asReal(query, b)];
  const instant = ({ term }: SmtScalar): SmtTerm => query.unknown('instant', 'Int', [{ term, sort: 'Int' }]);
  return a.typeName === TIMESTAMP && b.typeName === TIMESTAMP ? [instant(a), instant(b)] : undefined;
}

export function isLess(query: SmtQuery, a: PlainValue, b: PlainValue): Evaluated {
  const terms = comparable(query, a, b);
  if (terms && a.kind !== 'bool' && a.kind !== 'type')
    return scalar('bool', a.kind === 'string' ? apply('str.<', ...terms) : less(...terms));
  if (!terms && JSON_KINDS.includes(a.kind) && JSON_KINDS.includes(b.kind)) return ERROR;
  throw new Unsupported();
}

function equalResults(query: SmtQuery, a: Evaluated, b: Evaluated, depth: number): Evaluated {
  return withValues([a, b], ([x, y]) => equalsDirectly(query, x as PlainValue, y as PlainValue, depth));
}

/** Where two members are equal. The server's lists and maps each treat an error here in their own way. */
function sameMember(query: SmtQuery, a: Evaluated, b: Evaluated, depth: number): SmtTerm {
  const same = equalResults(query, a, b, depth + 1);
  // An item that cannot be reached is an error too, and is not compared.
  if (same.ok !== TRUE && same.ok !== FALSE) throw new Unsupported();
  return is(same, true);
}

function sameList(query: SmtQuery, a: SmtList, b: SmtList, depth: number): SmtTerm {
  const listType = a.input?.view === 'typed' ? a.input.schema['x-kubernetes-list-type'] : undefined;
  const sizes = eq(listSize(query, a), listSize(query, b));
  if (sizes === FALSE) return FALSE;
  if (listType === 'set') {
    const plain = ({ input }: SmtList): boolean =>
      !input || (['string', 'integer'].includes(input.schema.items?.type ?? '') && !input.member('0').mayFail);
    const hashable = (item: Evaluated): Evaluated => {
      if (item.value.kind !== 'string' && item.value.kind !== 'int') throw new Unsupported();
      return item;
    };
    if (!plain(a)) throw new Unsupported();
    return and(
      sizes,
      everyItem(query, b, (theirs) =>
        someItem(query, a, (ours) => sameMember(query, hashable(ours), hashable(theirs), depth)),
      ),
    );
  }
  if (listType === 'map' || [...a.segments, ...b.segments].some(({ keeps }) => keeps)) throw new Unsupported();
  const length = [listSize(query, a), listSize(query, b)].find(isNumeral);
  const range = length ? { length } : (a.input?.range ?? { length: listSize(query, a) });
  return and(
    sizes,
    query.every(range, (index) => sameMember(query, listItem(query, a, index), listItem(query, b, index), depth)),
  );
}

export function hasKey(query: SmtQuery, map: SmtMap, key: SmtTerm): SmtTerm {
  return someItem(query, map.keys, ({ value }) => eq((value as SmtScalar).term, key));
}

function sameMap(query: SmtQuery, a: SmtMap, b: SmtMap, depth: number): SmtTerm {
  if (a.keys.segments.length === 0 || b.keys.segments.length === 0)
    return eq(listSize(query, a.keys), listSize(query, b.keys));
  if (!a.input || !b.input) throw new Unsupported();
  const entries = everyItem(query, a.keys, ({ value }) => {
    const { term } = value as SmtScalar;
    return and(hasKey(query, b, term), sameMember(query, a.get(term), b.get(term), depth));
  });
  // Counting is beyond quantifiers, so it is spelt out that the sizes being equal leaves no key over.
  const covered = everyItem(query, b.keys, ({ value }) => hasKey(query, a, (value as SmtScalar).term));
  return and(eq(listSize(query, a.keys), listSize(query, b.keys)), entries, covered);
}

function sameObject(query: SmtQuery, a: Input, b: Input, depth: number): Evaluated {
  const fields = Object.entries(a.schema.properties ?? {});
  const odd = fields.some(([name, { nullable }]) => nullable || unescapeName(name) !== name);
  const irregular = [a, b].some(
    ({ place, schema }) => place.isOpen || place.isResource || schema['x-kubernetes-preserve-unknown-fields'],
  );
  if (odd || irregular || a.schema !== b.schema || depth >= DEEPEST_COMPARED) throw new Unsupported();
  const results = fields.map(([name]) => {
    const [ours, theirs] = [a.field(name), b.field(name)];
    const both = (): Evaluated => equalResults(query, fieldValue(ours), fieldValue(theirs), depth + 1);
    return branch(and(ours.present, theirs.present), both, () => scalar('bool', not(or(ours.present, theirs.present))));
  });
  const [same, total] = [and(...results.map((one) => is(one, true))), and(...results.map(({ ok }) => ok))];
  if (total === TRUE) return scalar('bool', same);
  if (a.view !== 'typed') throw new Unsupported();
  // Whether an error or a difference comes first depends on the order of the fields, which is random.
  return scalar('bool', same, or(total, and(not(same), query.arbitrary('Bool'))));
}

function structurally(query: SmtQuery, a: PlainValue, b: PlainValue, depth: number): Evaluated {
  const terms = comparable(query, a, b);
  if (terms) return scalar('bool', eq(...terms));
  if (JSON_KINDS.includes(a.kind) && JSON_KINDS.includes(b.kind)) return scalar('bool', String(a.kind === b.kind));
  if (a.kind === 'list' && b.kind === 'list') return scalar('bool', sameList(query, a, b, depth));
  if (a.kind === 'map' && b.kind === 'map') return scalar('bool', sameMap(query, a, b, depth));
  if (a.kind === 'object' && b.kind === 'object') return sameObject(query, a.input, b.input, depth);
  if (a.kind !== 'optional' || b.kind !== 'optional') throw new Unsupported();
  const contents = (): Evaluated => equalResults(query, given(a.value), given(b.value), depth);
  return branch(and(a.has, b.has), contents, () => scalar('bool', not(or(a.has, b.has))));
}

function equalsDirectly(query: SmtQuery, a: PlainValue, b: PlainValue, depth: number): Evaluated {
  query.step();
  return exactlyOr(
    () => structurally(query, a, b, depth),
    () => unknownCall(query, 'equals', [a, b], BOOL),
  );
}

export function equals(query: SmtQuery, a: PlainValue, b: PlainValue): Evaluated {
  return a.kind === 'null' || b.kind === 'null'
    ? scalar('bool', String(a.kind === b.kind))
    : equalsDirectly(query, a, b, 0);
}

/** A list from the object asks each item, and any other asks the value. */
export function contains(query: SmtQuery, list: SmtList, value: Evaluated): SmtTerm {
  const typed = list.input?.view === 'typed';
  return someItem(query, list, (item) =>
    typed ? sameMember(query, item, value, 0) : sameMember(query, value, item, 0),
  );
}
