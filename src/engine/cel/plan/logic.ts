// The operators that are not strict in their operands, or that the server prices in a way of their own.
import type { TypedOf } from '../check/typed.js';
import { traversal } from '../cost/sizes.js';
import { sizeOf } from '../values/collections.js';
import { equals, listContains } from '../values/compare.js';
import { requireHashable } from '../values/map.js';
import { Boxed, Failure, isArray, NO_SUCH_OVERLOAD, numberOf, type Result, type Value } from '../values/model.js';
import { Optional } from '../values/optional.js';
import { constant, type Frame, type Plan, type Run } from './frame.js';

/** The error for a value that should have been a bool. */
export function notBool(value: Result): Failure {
  return value instanceof Failure ? value : NO_SUCH_OVERLOAD;
}

/** `decisive` is true for `||` and false for `&&`. On either side it absorbs an error on the other. */
export function planLogical(left: Run, right: Run, decisive: boolean): Run {
  return (frame) => {
    const first = left(frame);
    if (first === decisive) return decisive;
    const second = right(frame);
    if (second === decisive) return decisive;
    if (typeof first !== 'boolean') return notBool(first);
    return typeof second === 'boolean' ? second : notBool(second);
  };
}

export function planConditional(condition: Run, ifTrue: Run, ifFalse: Run): Run {
  return (frame) => {
    const test = condition(frame);
    return test === true ? ifTrue(frame) : test === false ? ifFalse(frame) : notBool(test);
  };
}

export function planOr(left: Run, right: Run): Run {
  return (frame) => {
    const first = left(frame);
    return first === Optional.none ? right(frame) : first;
  };
}

function equalityCost(a: Result, b: Result, wanted: boolean): number {
  if (typeof a === 'number' && typeof b === 'number') return 1;
  if (wanted && a instanceof Boxed && /^(net|kubernetes)\./.test(a.typeName)) return 1;
  return traversal(Math.min(sizeOf(a), sizeOf(b)));
}

/** `wanted` is true for `==` and false for `!=`. */
export function planEquality({ run: left }: Plan, { run: right, constant: known }: Plan, wanted: boolean): Run {
  const compareAny = (frame: Frame, a: Result, b: Result): Result => {
    frame.meter.cost += equalityCost(a, b, wanted);
    if (a instanceof Failure) return a;
    if (b instanceof Failure) return b;
    const same = equals(a, b);
    // Where `==` is an error, the server's `!=` is true.
    return wanted ? same : same !== true;
  };
  if (typeof known === 'string') {
    // One to ten characters all cost the same.
    const size = sizeOf(known);
    return (frame) => {
      const a = left(frame);
      if (typeof a !== 'string' || a.length > 256) return compareAny(frame, a, known);
      frame.meter.cost += traversal(Math.min(size, size <= 10 || a.length <= 10 ? a.length : sizeOf(a)));
      return a === known ? wanted : !wanted;
    };
  }
  if (typeof known !== 'number') return (frame) => compareAny(frame, left(frame), right(frame));
  return (frame) => {
    const a = left(frame);
    if (typeof a !== 'number') return compareAny(frame, a, known);
    frame.meter.cost += 1;
    return a === known ? wanted : !wanted;
  };
}

function isPrimitive(value: Value): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || numberOf(value) !== undefined;
}

/** `x in [constants]` is free on the server, which makes a set of them. Undefined for any other `in`. */
export function planMembership(node: TypedOf<'call'>, [needle, haystack]: readonly Plan[]): Plan | undefined {
  const list = haystack?.constant;
  if (!needle || node.overloads.length > 1 || !isArray(list) || !list.every(isPrimitive)) return undefined;
  // The left side is not even evaluated, so an error in it is lost.
  if (list.length === 0) return constant(false);
  const texts = new Set(list);
  const { run } = needle;
  return {
    run: (frame) => {
      const value = run(frame);
      if (typeof value === 'string') return texts.has(value);
      if (value instanceof Failure) return value;
      requireHashable(value);
      return listContains(list, value);
    },
  };
}
