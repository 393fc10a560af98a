import { BOOL, listOf, optionalOf } from '../types.js';
import { FIRST_NANO } from '../values/arithmetic.js';
import { itemAt, itemsOf, sizeOf } from '../values/collections.js';
import { spend } from '../values/effort.js';
import {
  Bytes,
  Failure,
  isList,
  isMap,
  type List,
  numberOf,
  type Result,
  untyped,
  type Value,
} from '../values/model.js';
import { Optional } from '../values/optional.js';
import { describe } from '../values/plain.js';
import { Duration, Timestamp } from '../values/time.js';
import { planned } from './operators.js';
import { A, asMethod, fn, method, type Overload } from './overload.js';

const OPTIONAL = optionalOf(A);
const EMPTY = new Failure('optional.none() dereference');

function isZero(value: Value): boolean {
  // The server has no zero test for a list or an object that a schema typed.
  if (untyped(value) !== value) return false;
  if (isList(value) || isMap(value) || value instanceof Bytes) return sizeOf(value) === 0;
  if (value instanceof Duration) return value.nanos === 0n;
  if (value instanceof Timestamp) return value.nanos === FIRST_NANO;
  return value === null || value === false || value === '' || Number(numberOf(value)) === 0;
}

function itemIfAny(list: List, index: number): Result {
  if (sizeOf(list) === 0) return Optional.none;
  const item = itemAt(list, index);
  return item instanceof Failure ? item : Optional.of(item);
}

function unwrap(list: List): Result {
  spend(sizeOf(list));
  const values: Value[] = [];
  for (const item of itemsOf(list)) {
    if (!(item instanceof Optional)) return new Failure(`value ${describe(item)} is not optional`);
    if (item.value !== undefined) values.push(item.value);
  }
  return values;
}

export function optionals(): Overload[] {
  return [
    fn('optional.of', [A], OPTIONAL, Optional.of),
    fn('optional.ofNonZeroValue', [A], OPTIONAL, (value) => (isZero(value) ? Optional.none : Optional.of(value))),
    fn('optional.none', [], OPTIONAL, () => Optional.none),
    method('value', [OPTIONAL], A, ({ value }) => (value === undefined ? EMPTY : value)),
    method('hasValue', [OPTIONAL], BOOL, ({ value }) => value !== undefined),
    asMethod(planned('or', [OPTIONAL, OPTIONAL], OPTIONAL)),
    asMethod(planned('orValue', [OPTIONAL, A], A)),
  ];
}

export function optionalLists(): Overload[] {
  return [
    method('first', [listOf(A)], OPTIONAL, (list) => itemIfAny(list, 0)),
    method('last', [listOf(A)], OPTIONAL, (list) => itemIfAny(list, sizeOf(list) - 1)),
    fn('optional.unwrap', [listOf(OPTIONAL)], listOf(A), unwrap),
    method('unwrapOpt', [listOf(OPTIONAL)], listOf(A), unwrap),
  ];
}
