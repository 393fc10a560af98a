// cel-go's list extension, version 3. `sortBy` is a macro, which ends in a call to `SORT_BY`.
import {
  type CallEstimate,
  LIST_COST,
  type Operand,
  PER_CHARACTER,
  saturate,
  scaled,
  UNBOUNDED,
} from '../cost/sizes.js';
import { BYTES, DYN, INT, listOf, STRING, type Type } from '../types.js';
import { lacks } from '../values/arithmetic.js';
import { itemAt, itemsOf, sizeOf } from '../values/collections.js';
import { compare, equalsDirectly, isOrdered } from '../values/compare.js';
import { spend } from '../values/effort.js';
import {
  Abort,
  Bytes,
  Failure,
  type Int,
  isInt,
  isList,
  type List,
  NoSuchOverload,
  type Result,
  typeNameOf,
  type Value,
} from '../values/model.js';
import { goTypeOf } from '../values/plain.js';
import { ORDERED_TYPES } from './lists.js';
import { A, asMethod, fn, method, type Overload, type Pricing, standard } from './overload.js';

export const SORT_BY = '@sortByAssociatedKeys';

const LIST = listOf(A);
/** The call, and the list that it makes. */
const BASE_COST = 1 + LIST_COST;

function makesList(size: bigint, costPerItem = 1): CallEstimate {
  return { cost: saturate(scaled(size, costPerItem) + BigInt(BASE_COST)), size: { min: size, max: size } };
}

function constantOr({ literal }: Operand, unknown: bigint): bigint {
  if (literal === undefined || !isInt(literal)) return unknown;
  return literal < 0 ? 0n : BigInt(literal);
}

/** The server casts the argument to a list to price the call, and panics if it is none. */
function notAList(value: Result): never {
  const adds = !(value instanceof Failure) && isOrdered(value) && typeof value !== 'boolean';
  const type = value instanceof Failure ? '*types.Err' : goTypeOf(value);
  const missing = adds ? 'Contains' : 'Add';
  throw new Abort(
    new Failure(`internal error: interface conversion: ${type} is not traits.Lister: missing method ${missing}`),
  );
}

/** Compares each item of the last argument with each. The server takes the result to be as large as that work. */
function quadratic(item?: Type): Pricing {
  const factor = (isText: boolean): number => (isText ? 2 + PER_CHARACTER : 2);
  return {
    cost(...args) {
      const list = args.at(-1) ?? null;
      if (!isList(list)) return notAList(list);
      const first = sizeOf(list) > 0 && itemAt(list, 0);
      return BASE_COST + Math.trunc(sizeOf(list) ** 2 * factor(typeof first === 'string' || first instanceof Bytes));
    },
    estimate: (...args) =>
      makesList(saturate((args.at(-1) as Operand).max ** 2n), factor(item === STRING || item === BYTES)),
    onError: notAList,
  };
}

/** An item that does not fit its schema is an error, which a plain list cannot hold. */
function listFrom(items: readonly Result[]): Result {
  return items.find((item) => item instanceof Failure) ?? (items as readonly Value[]);
}

function slice(list: List, start: Int, end: Int): Result {
  const refuse = (why: string): Failure => new Failure(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0 || end < 0) return refuse('negative indexes not supported');
  if (start > end) return refuse('start index must be less than or equal to end index');
  if (end > sizeOf(list)) return refuse(`list is length ${sizeOf(list)}`);
  return listFrom(itemsOf(list).slice(Number(start), Number(end)));
}

function flattened(list: List, depth: number): Result[] {
  spend(sizeOf(list));
  return itemsOf(list).flatMap((item) => (depth > 0 && isList(item) ? flattened(item, depth - 1) : [item]));
}

function flatten(list: Value, ...rest: Value[]): Result {
  const [depth = 1] = rest;
  if (!isList(list) || !isInt(depth)) {
    return new NoSuchOverload(`${typeNameOf(list)}.flatten(${rest.map(typeNameOf)})`);
  }
  return depth < 0 ? new Failure('level must be non-negative') : listFrom(flattened(list, Number(depth)));
}

const FLATTENING: Pricing = {
  cost(list, depth = 1) {
    const cost = BASE_COST + sizeOf(list) * (isInt(depth) ? Number(depth) : 1);
    // The server's cost is unsigned, and wraps round.
    return cost < 0 ? Number(UNBOUNDED) : cost;
  },
  estimate: (list, depth?: Operand) => makesList(list.max, depth ? Number(constantOr(depth, UNBOUNDED)) : 1),
};

/** The sort is stable. Go's is too, but only up to 12 items. */
function sorted(name: string, list: Value, keyList: Value): Result {
  if (!isList(list) || !isList(keyList)) return lacks(name, list);
  const keys = itemsOf(keyList);
  const [first] = keys;
  if (first === undefined) return list;
  if (first instanceof Failure || !isOrdered(first)) return new Failure('list elements must be comparable');
  if (keys.some((key) => key instanceof Failure || typeNameOf(key) !== typeNameOf(first))) {
    return new Failure('list elements must have the same type');
  }
  spend(keys.length * 16);
  const order = [...keys.keys()].sort((a, b) => Number(compare(keys[a] ?? null, keys[b] ?? null)) || 0);
  return listFrom(order.map((index) => itemAt(list, index)));
}

function distinct(list: List): Result {
  // An empty list comes back as it is, and so keeps its list type.
  if (sizeOf(list) === 0) return list;
  const kept: Result[] = [];
  for (const item of itemsOf(list)) if (!kept.some((other) => equalsDirectly(item, other) === true)) kept.push(item);
  return listFrom(kept);
}

export function listExtension(): Overload[] {
  return [
    method('slice', [LIST, INT, INT], LIST, slice, {
      cost: () => BASE_COST,
      resultCost: sizeOf,
      estimate: (list, start, end) => makesList(BigInt.asUintN(64, constantOr(end, list.max) - constantOr(start, 0n))),
    }),
    asMethod(standard('flatten', [listOf(LIST)], LIST, flatten, FLATTENING)),
    asMethod(standard('flatten', [listOf(DYN), INT], listOf(DYN), flatten, FLATTENING)),
    ...ORDERED_TYPES.flatMap((type) => [
      asMethod(standard('sort', [listOf(type)], listOf(type), (list) => sorted('sort', list, list), quadratic(type))),
      asMethod(
        standard(SORT_BY, [LIST, listOf(type)], LIST, (list, keys) => sorted(SORT_BY, list, keys), quadratic(type)),
      ),
    ]),
    fn('lists.range', [INT], listOf(INT), (end) => Array.from({ length: Number(end) }, (_, index) => index), {
      cost: (end) => BASE_COST + Math.max(Number(end), 0),
      estimate: (end) => makesList(constantOr(end, UNBOUNDED)),
    }),
    method('reverse', [LIST], LIST, (list) => listFrom(itemsOf(list).toReversed()), {
      cost: (list) => BASE_COST + sizeOf(list),
      estimate: (list) => makesList(list.max),
    }),
    method('distinct', [LIST], LIST, distinct, quadratic()),
  ];
}
