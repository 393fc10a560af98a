// Equality and ordering.
import { findIn, itemAt, itemsOf, keysOf, sizeOf } from './collections.js';
import { spend } from './effort.js';
import {
  Boxed,
  BoxedList,
  Bytes,
  compareNumbers,
  Failure,
  isArray,
  isList,
  isMap,
  isReal,
  type List,
  type MapLike,
  NO_SUCH_OVERLOAD,
  numberOf,
  type Result,
  type Value,
} from './model.js';
import { compareText } from './text.js';
import { Duration, Timestamp } from './time.js';

/** CEL's `==`. */
export function equals(a: Result, b: Result): boolean | Failure {
  return a === null || b === null ? a === b : equalsDirectly(a, b);
}

/** Asks the left value, without first setting null aside: some values answer null with an error. */
export function equalsDirectly(a: Result, b: Result): boolean | Failure {
  if (typeof a === 'string') {
    if (a.length > 256) spend(a.length >> 6);
    return a === b;
  }
  if (typeof a === 'boolean' || a === null || (typeof a === 'number' && typeof b === 'number')) return a === b;
  if (a instanceof Failure) return a;
  // The error is passed on only by a value for which `==` with another type is an error.
  if (b instanceof Failure) return a instanceof Boxed && a.equals(null) !== false && b;
  if (typeof a === 'number' || typeof a === 'bigint') {
    const other = numberOf(b);
    return other !== undefined && compareNumbers(a, other, isReal(a) || isReal(b)) === 0;
  }
  if (a instanceof Boxed) return a.equals(b);
  return isArray(a) ? isList(b) && sameItems(a, b) : isMap(b) && sameEntries(a, b);
}

// In both of these an error in comparing two members counts as a match, as it does on the server.
function sameItems(a: readonly Value[], b: List): boolean {
  if (a.length !== sizeOf(b)) return false;
  spend(a.length);
  for (let index = 0; index < a.length; index++) {
    if (equals(a[index] ?? null, itemAt(b, index)) === false) return false;
  }
  return true;
}

export function sameEntries(a: MapLike, b: MapLike): boolean {
  const keys = keysOf(a);
  if (keys.length !== sizeOf(b)) return false;
  for (const key of keys) {
    const other = findIn(b, key);
    if (other === undefined || equals(findIn(a, key) ?? null, other) === false) return false;
  }
  return true;
}

export function listContains(list: List, value: Value): boolean | Failure {
  if (list instanceof BoxedList) return list.contains(value);
  spend(list.length);
  return itemsOf(list).some((item) => equalsDirectly(value, item) === true);
}

const UNORDERED = new Failure('NaN values cannot be ordered');

export function isOrdered(value: Result): boolean {
  return (
    typeof value === 'string' ||
    typeof value === 'boolean' ||
    numberOf(value) !== undefined ||
    value instanceof Bytes ||
    value instanceof Duration ||
    value instanceof Timestamp
  );
}

/** -1, 0 or 1. */
export function compare(a: Result, b: Result): number | Failure {
  if (typeof a === 'number' && typeof b === 'number') return a < b ? -1 : a > b ? 1 : a === b ? 0 : UNORDERED;
  const left = numberOf(a);
  if (left !== undefined) {
    const right = numberOf(b);
    if (Number.isNaN(left) || Number.isNaN(right)) return UNORDERED;
    return right === undefined ? NO_SUCH_OVERLOAD : compareNumbers(left, right, isReal(a) || isReal(b));
  }
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (a instanceof Bytes && b instanceof Bytes) return Buffer.compare(a.value, b.value);
  if ((a instanceof Duration && b instanceof Duration) || (a instanceof Timestamp && b instanceof Timestamp)) {
    return compareNumbers(a.nanos, b.nanos, false);
  }
  return NO_SUCH_OVERLOAD;
}
