// How a library declares a function: its types, what it does and what it costs, in one place.
import { type CallEstimate, type Operand, scaled, traversal } from '../cost/sizes.js';
import { type Type, typeParam } from '../types.js';
import { sizeOf } from '../values/collections.js';
import type { Failure, Result, Value } from '../values/model.js';

export interface Pricing {
  /** The run-time cost, if not 1. */
  readonly cost?: (...args: Value[]) => number;
  /** A further run-time cost that depends on the result. */
  readonly resultCost?: (result: Result) => number;
  /** The estimated cost, if not 1. */
  readonly estimate?: (...args: Operand[]) => CallEstimate;
  /** Where the server panics as it prices a call whose argument is an error. */
  readonly onError?: (error: Failure) => never;
  /** The server prices standard functions by overload, so one that a `dyn` argument left open costs 1. */
  readonly costOnlyIfResolved?: boolean;
}

export interface Overload extends Pricing {
  readonly name: string;
  readonly member: boolean;
  /** The result type, then the argument types, a method's target first. */
  readonly signature: readonly Type[];
  readonly generic: boolean;
  /** Whether `run` checks its own arguments, and so serves every overload of this name. */
  readonly takesAnything?: boolean;
  readonly run: (...args: Value[]) => Result;
}

type Held<T extends readonly Type[]> = { -readonly [I in keyof T]: T[I] extends Type<infer V> ? V : never };

export const A: Type<Value> = typeParam('A');
export const B: Type<Value> = typeParam('B');

function isGeneric(type: Type): boolean {
  return type.kind === 'param' || type.params.some(isGeneric);
}

/** `name(args…)`. `run` is called only with values of the declared types. */
export function fn<const T extends readonly Type[]>(
  name: string,
  args: T,
  result: Type,
  run: (...args: Held<T>) => Result,
  pricing?: Pricing,
): Overload {
  const signature = [result, ...args];
  return {
    name,
    member: false,
    signature,
    generic: signature.some(isGeneric),
    run: run as unknown as Overload['run'],
    ...pricing,
  };
}

/** `target.name(args…)`. */
export const method: typeof fn = (...declaration) => asMethod(fn(...declaration));

/** A standard function whose one implementation serves all its overloads. */
export function standard(
  name: string,
  args: readonly Type[],
  result: Type,
  run: Overload['run'],
  pricing?: Pricing,
): Overload {
  return { ...fn(name, args, result, () => null, pricing), run, takesAnything: true, costOnlyIfResolved: true };
}

export function asMethod(overload: Overload): Overload {
  return { ...overload, member: true };
}

/** Reads its first argument once. */
export const SCAN: Pricing = {
  cost: (text) => traversal(sizeOf(text)),
  estimate: (text) => ({ cost: scaled(text.max) }),
};

/** Reads its first argument once, and gives a result no larger. */
export const COPY: Pricing = { ...SCAN, estimate: (text) => ({ cost: scaled(text.max), size: text }) };

/** Reads its first argument twice. */
export const DOUBLE_SCAN: Pricing = {
  cost: (text) => traversal(sizeOf(text) * 2),
  estimate: (text) => ({ cost: scaled(text.max, 0.2) }),
};
