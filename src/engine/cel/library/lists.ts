// The Kubernetes list functions.
import { PER_CHARACTER, saturate, scaled } from '../cost/sizes.js';
import { BOOL, BYTES, DOUBLE, DURATION, INT, listOf, STRING, TIMESTAMP, type Type, UINT } from '../types.js';
import { add } from '../values/arithmetic.js';
import { findIn, itemsOf, keysOf } from '../values/collections.js';
import { compare, equalsDirectly, isOrdered } from '../values/compare.js';
import { spend } from '../values/effort.js';
import {
  Bytes,
  Double,
  Failure,
  isList,
  isMap,
  type List,
  NO_SUCH_OVERLOAD,
  type Result,
  Uint,
  type Value,
} from '../values/model.js';
import { Duration } from '../values/time.js';
import { A, method, type Overload, type Pricing } from './overload.js';

export const ORDERED_TYPES: readonly Type[] = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];

/** Unlike every other string cost, this one counts bytes and rounds down. */
function walkCost(value: Result): number {
  spend(1);
  if (typeof value === 'string') return Math.trunc(Buffer.byteLength(value) * PER_CHARACTER);
  if (value instanceof Bytes) return Math.trunc(value.size * PER_CHARACTER);
  if (isList(value)) return itemsOf(value).reduce<number>((sum, item) => sum + walkCost(item), 0);
  if (!isMap(value)) return 1;
  return keysOf(value).reduce<number>((sum, key) => sum + walkCost(key) + walkCost(findIn(value, key) ?? null), 0);
}

/** One pass over a list or a string. */
export const LINEAR_SEARCH: Pricing = {
  cost: walkCost,
  estimate(target) {
    const [item] = target.type.params;
    if (!item) return { cost: scaled(target.max) };
    const each = 1n + (item === STRING || item === BYTES ? scaled(target.itemSize().max) : 0n);
    return { cost: saturate(target.max * each) };
  },
};

/** Items that cannot be compared with each other, such as NaN, are passed over and give no error. */
function whenOrdered(list: List, compute: (items: readonly Value[]) => Result): Result {
  const items = itemsOf(list);
  const stray = items.find((item) => !isOrdered(item));
  if (stray === undefined) return compute(items as readonly Value[]);
  return stray instanceof Failure ? stray : NO_SUCH_OVERLOAD;
}

function isSorted(list: List): Result {
  return whenOrdered(list, (items) =>
    items.every((item, index) => index === 0 || compare(items[index - 1] ?? null, item) !== 1),
  );
}

/** `beaten` is how the best so far compares with an item that replaces it. */
function extreme(name: string, beaten: number): (list: List) => Result {
  return (list) =>
    whenOrdered(list, (items) =>
      items.length === 0
        ? new Failure(`${name} called on empty list`)
        : items.reduce((best, item) => (compare(best, item) === beaten ? item : best)),
    );
}

function sum(list: List, zero: Value): Result {
  return itemsOf(list).reduce<Result>(
    (total, item) => (total instanceof Failure ? total : item instanceof Failure ? item : add(total, item)),
    zero,
  );
}

export function lists(): Overload[] {
  const zeros: [Type, Value][] = [
    [INT, 0],
    [UINT, new Uint(0n)],
    [DOUBLE, new Double(0)],
    [DURATION, new Duration(0n)],
  ];
  const isEqualTo =
    (wanted: Value) =>
    (item: Result): boolean =>
      equalsDirectly(item, wanted) === true;
  return [
    ...ORDERED_TYPES.flatMap((type) => [
      method('isSorted', [listOf(type)], BOOL, isSorted, LINEAR_SEARCH),
      method('min', [listOf(type)], type, extreme('min', 1), LINEAR_SEARCH),
      method('max', [listOf(type)], type, extreme('max', -1), LINEAR_SEARCH),
    ]),
    ...zeros.map(([type, zero]) => method('sum', [listOf(type)], type, (list) => sum(list, zero), LINEAR_SEARCH)),
    method('indexOf', [listOf(A), A], INT, (list, item) => itemsOf(list).findIndex(isEqualTo(item)), LINEAR_SEARCH),
    method(
      'lastIndexOf',
      [listOf(A), A],
      INT,
      (list, item) => itemsOf(list).findLastIndex(isEqualTo(item)),
      LINEAR_SEARCH,
    ),
  ];
}
