// CEL's operators, and `size`.
import { type CallEstimate, least, type Operand, scaled, together, traversal } from '../cost/sizes.js';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  INT,
  listOf,
  mapOf,
  optionalOf,
  STRING,
  sameType,
  TIMESTAMP,
  type Type,
  UINT,
} from '../types.js';
import { add, divide, lacks, modulo, multiply, negate, not, subtract } from '../values/arithmetic.js';
import { findIn, sizeOf } from '../values/collections.js';
import { compare, isOrdered, listContains } from '../values/compare.js';
import { Bytes, Failure, isList, isMap, NO_SUCH_OVERLOAD, type Result, type Value } from '../values/model.js';
import { A, asMethod, B, type Overload, type Pricing, standard } from './overload.js';

const NUMBERS: readonly Type[] = [INT, UINT, DOUBLE];
const LIST = listOf(A);
const MAP = mapOf(A, B);

const COMPARISON: Pricing = {
  cost: (a, b) => traversal(Math.min(sizeOf(a), sizeOf(b))),
  estimate: (a, b) => ({ cost: scaled(least(a.max, b.max)) }),
};

const CONCATENATION: Pricing = {
  cost: (a, b) => traversal(sizeOf(a) + sizeOf(b)),
  estimate: (a, b) => ({ cost: scaled(together(a, b).max), size: together(a, b) }),
};

/** Kubernetes gives its own types a price for `==`, and forgets to for `!=`. */
function estimateEquals(a: Operand, b: Operand): CallEstimate {
  if (!sameType(a.type, b.type) || !/^(net|kubernetes)\./.test(a.type.name))
    return { cost: scaled(least(a.max, b.max)) };
  if (a.type.name === 'kubernetes.URL') return { cost: scaled(b.known ? b.max : 1n) };
  return { cost: a.type.name === 'kubernetes.NamedFormat' ? 7n : 1n };
}

/** An operator that only the checker and the estimator look up: the planner builds it itself. */
export function planned(name: string, args: readonly Type[], result: Type, pricing?: Pricing): Overload {
  return standard(name, args, result, () => NO_SUCH_OVERLOAD, pricing);
}

function ordering(name: string, holds: (order: number) => boolean): Overload[] {
  const run = (a: Value, b: Value): Result => {
    const order = compare(a, b);
    return typeof order === 'number' ? holds(order) : isOrdered(a) ? order : lacks(name, a);
  };
  return [
    standard(name, [BOOL, BOOL], BOOL, run),
    ...NUMBERS.flatMap((left) => NUMBERS.map((right) => standard(name, [left, right], BOOL, run))),
    ...[STRING, BYTES].map((type) => standard(name, [type, type], BOOL, run, COMPARISON)),
    ...[TIMESTAMP, DURATION].map((type) => standard(name, [type, type], BOOL, run)),
  ];
}

function closed(name: string, types: readonly Type[], run: Overload['run'], pricing?: Pricing): Overload[] {
  return types.map((type) => standard(name, [type, type], type, run, pricing));
}

function isIn(value: Value, container: Value): Result {
  if (isList(container)) return listContains(container, value);
  if (!isMap(container)) return NO_SUCH_OVERLOAD;
  const found = findIn(container, value);
  return found instanceof Failure ? found : found !== undefined;
}

function size(value: Value): Result {
  if (Array.isArray(value)) return value.length;
  const sized = isList(value) || typeof value === 'string' || isMap(value) || value instanceof Bytes;
  return sized ? sizeOf(value) : lacks('size', value);
}

export function operators(): Overload[] {
  const sizes = [BYTES, LIST, MAP, STRING].map((type) => standard('size', [type], INT, size));
  return [
    planned('_?_:_', [BOOL, A, A], A),
    ...['_&&_', '_||_'].map((name) => planned(name, [BOOL, BOOL], BOOL, { estimate: () => ({ cost: 0n }) })),
    planned('_==_', [A, A], BOOL, { estimate: estimateEquals }),
    planned('_!=_', [A, A], BOOL, COMPARISON),
    planned('_[_]', [LIST, INT], A),
    planned('_[_]', [MAP, A], B),
    planned('_[_]', [optionalOf(LIST), INT], optionalOf(A)),
    planned('_[_]', [optionalOf(MAP), A], optionalOf(B)),
    ...[LIST, optionalOf(LIST)].map((type) => planned('_[?_]', [type, INT], optionalOf(A))),
    ...[MAP, optionalOf(MAP)].map((type) => planned('_[?_]', [type, A], optionalOf(B))),
    planned('cel.@mapInsert', [MAP, MAP], MAP),
    standard('!_', [BOOL], BOOL, not),
    ...[DOUBLE, INT].map((type) => standard('-_', [type], type, negate)),
    ...closed('_+_', [BYTES], add, CONCATENATION),
    ...closed('_+_', [...NUMBERS, DURATION], add),
    standard('_+_', [DURATION, TIMESTAMP], TIMESTAMP, add),
    standard('_+_', [TIMESTAMP, DURATION], TIMESTAMP, add),
    ...closed('_+_', [LIST], add, { estimate: (a, b) => ({ cost: 1n, size: together(a, b) }) }),
    ...closed('_+_', [STRING], add, CONCATENATION),
    ...closed('_-_', [...NUMBERS, DURATION], subtract),
    standard('_-_', [TIMESTAMP, DURATION], TIMESTAMP, subtract),
    standard('_-_', [TIMESTAMP, TIMESTAMP], DURATION, subtract),
    ...closed('_*_', NUMBERS, multiply),
    ...closed('_/_', NUMBERS, divide),
    ...closed('_%_', [INT, UINT], modulo),
    ...ordering('_<_', (order) => order < 0),
    ...ordering('_<=_', (order) => order <= 0),
    ...ordering('_>_', (order) => order > 0),
    ...ordering('_>=_', (order) => order >= 0),
    standard('@in', [A, LIST], BOOL, isIn, {
      cost: (_, list) => sizeOf(list),
      estimate: (_, list) => ({ cost: scaled(list.max, 1) }),
    }),
    standard('@in', [A, MAP], BOOL, isIn),
    ...sizes,
    ...sizes.map(asMethod),
  ];
}
