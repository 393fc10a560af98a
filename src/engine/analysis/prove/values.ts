// CEL values and errors as terms.
import type { Input } from './input.js';
import type { IndexRange } from './query.js';
import {
  and,
  eq,
  FALSE,
  intTerm,
  ite,
  not,
  realTerm,
  type SmtSort,
  type SmtTerm,
  stringTerm,
  TRUE,
  Unsupported,
} from './terms.js';

/** A duration is its nanoseconds, and a type its name. An opaque value, such as a URL, is a number that stands for it. */
export const SORTS = {
  bool: 'Bool',
  int: 'Int',
  double: 'Real',
  string: 'String',
  duration: 'Int',
  type: 'String',
  opaque: 'Int',
} as const satisfies Record<string, SmtSort>;

export interface SmtScalar {
  kind: keyof typeof SORTS;
  term: SmtTerm;
  /** For a string that is a constant. */
  literal?: string;
  /** For an opaque value. */
  typeName?: string;
}

/** A run of a list's items. A filter leaves gaps in it. */
export interface ListSegment extends IndexRange {
  at(index: SmtTerm): Evaluated;
  keeps?: ((index: SmtTerm) => SmtTerm) | undefined;
}

/** `input` is set where the whole value is a part of the object. */
export interface SmtList {
  kind: 'list';
  segments: readonly ListSegment[];
  input?: Input;
}

export interface SmtMap {
  kind: 'map';
  keys: SmtList;
  /** The value of a key that is among `keys`. */
  get(key: SmtTerm): Evaluated;
  input?: Input;
}

export type PlainValue =
  | SmtScalar
  | SmtList
  | SmtMap
  | { kind: 'null' }
  | { kind: 'object'; input: Input }
  | { kind: 'optional'; has: SmtTerm; value: SmtValue };

export type SmtValue = PlainValue | { kind: 'choice'; condition: SmtTerm; ifTrue: SmtValue; ifFalse: SmtValue };

/** An error is a third result beside true and false: `value` means nothing unless `ok` holds. */
export interface Evaluated {
  ok: SmtTerm;
  value: SmtValue;
}

export const NULL: PlainValue = { kind: 'null' };
export const ERROR: Evaluated = { ok: FALSE, value: NULL };
export const NONE: Evaluated = { ok: TRUE, value: { kind: 'optional', has: FALSE, value: NULL } };

export function isScalar(value: SmtValue): value is SmtScalar {
  return value.kind in SORTS;
}

export function given(value: SmtValue, ok: SmtTerm = TRUE): Evaluated {
  return { ok, value };
}

export function scalar(kind: SmtScalar['kind'], term: SmtTerm, ok: SmtTerm = TRUE): Evaluated {
  return { ok, value: { kind, term } };
}

export function some(value: SmtValue): Evaluated {
  return given({ kind: 'optional', has: TRUE, value });
}

export function choose(condition: SmtTerm, ifTrue: SmtValue, ifFalse: SmtValue): SmtValue {
  if (condition === TRUE || ifTrue === ifFalse) return ifTrue;
  if (condition === FALSE) return ifFalse;
  if (isScalar(ifTrue) && isScalar(ifFalse) && ifTrue.kind === ifFalse.kind && ifTrue.typeName === ifFalse.typeName)
    return { kind: ifTrue.kind, typeName: ifTrue.typeName, term: ite(condition, ifTrue.term, ifFalse.term) };
  if (ifTrue.kind !== 'optional' || ifFalse.kind !== 'optional') return { kind: 'choice', condition, ifTrue, ifFalse };
  const first = ifTrue.has === FALSE ? FALSE : ifFalse.has === FALSE ? TRUE : condition;
  return {
    kind: 'optional',
    has: ite(condition, ifTrue.has, ifFalse.has),
    value: choose(first, ifTrue.value, ifFalse.value),
  };
}

/** A side that cannot be taken is not encoded. */
export function branch(condition: SmtTerm, ifTrue: () => Evaluated, ifFalse: () => Evaluated): Evaluated {
  if (condition === TRUE || condition === FALSE) return condition === TRUE ? ifTrue() : ifFalse();
  const [a, b] = [ifTrue(), ifFalse()];
  const first = a.ok === FALSE ? FALSE : b.ok === FALSE ? TRUE : condition;
  return { ok: ite(condition, a.ok, b.ok), value: choose(first, a.value, b.value) };
}

/** Goes on with each kind that a value may have. An error stays one. */
export function withValue({ ok, value }: Evaluated, next: (value: PlainValue) => Evaluated): Evaluated {
  if (ok === FALSE) return ERROR;
  const result =
    value.kind === 'choice'
      ? branch(
          value.condition,
          () => withValue(given(value.ifTrue), next),
          () => withValue(given(value.ifFalse), next),
        )
      : next(value);
  return { ok: and(ok, result.ok), value: result.value };
}

export function withValues(operands: readonly Evaluated[], next: (values: PlainValue[]) => Evaluated): Evaluated {
  const [first, ...rest] = operands;
  return first ? withValue(first, (value) => withValues(rest, (others) => next([value, ...others]))) : next([]);
}

/** Where the result is that very bool. */
export function is(result: Evaluated, wanted: boolean): SmtTerm {
  const { ok, value } = withValue(result, (one) => (one.kind === 'bool' ? given(one) : ERROR));
  return value.kind === 'bool' ? and(ok, wanted ? value.term : not(value.term)) : FALSE;
}

/** Where the result is true or false. */
export function isBool(result: Evaluated): SmtTerm {
  return withValue(result, (one) => (one.kind === 'bool' ? given(one) : ERROR)).ok;
}

export function single(item: Evaluated, kept: SmtTerm = TRUE): ListSegment {
  return { length: '1', at: () => item, keeps: kept === TRUE ? undefined : () => kept };
}

/** A map with constant keys. */
export function mapOfEntries(entries: ReadonlyMap<string, SmtValue>): SmtMap {
  const keys = [...entries.keys()];
  const get = (key: SmtTerm): Evaluated =>
    [...entries].reduce(
      (rest, [name, value]) =>
        branch(
          eq(key, stringTerm(name)),
          () => given(value),
          () => rest,
        ),
      ERROR,
    );
  return { kind: 'map', keys: { kind: 'list', segments: keys.map((key) => single(given(fromJson(key)))) }, get };
}

export function fromJson(value: unknown): SmtValue {
  if (value === null) return NULL;
  if (typeof value === 'string') return { kind: 'string', term: stringTerm(value), literal: value };
  if (typeof value === 'boolean') return { kind: 'bool', term: String(value) };
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return { kind: 'int', term: intTerm(value as number) };
  if (typeof value === 'number') return { kind: 'double', term: realTerm(value) };
  if (Array.isArray(value)) return { kind: 'list', segments: value.map((item) => single(given(fromJson(item)))) };
  if (typeof value !== 'object') throw new Unsupported();
  return mapOfEntries(new Map(Object.entries(value).map(([key, item]) => [key, fromJson(item)])));
}
