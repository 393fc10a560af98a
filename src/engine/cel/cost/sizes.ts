// The units of the server's cost model. Estimates are 64-bit and saturate; run-time costs are plain numbers.
import type { Type } from '../types.js';
import type { Value } from '../values/model.js';

export const LIST_COST = 10;
export const MAP_COST = 30;
export const MESSAGE_COST = 40;

/** The cost of reading one character, and of one character of a pattern. */
export const PER_CHARACTER = 0.1;
export const PER_PATTERN_CHARACTER = 0.25;

/** The run-time cost of reading a string. The rounding error is the server's too: 30 characters cost 4. */
export function traversal(size: number): number {
  return Math.ceil(size * PER_CHARACTER);
}

export const UNBOUNDED: bigint = 2n ** 64n - 1n;

export interface SizeEstimate {
  readonly min: bigint;
  readonly max: bigint;
}

export const UNKNOWN_SIZE: SizeEstimate = { min: 0n, max: UNBOUNDED };

export function exactly(size: number): SizeEstimate {
  return { min: BigInt(size), max: BigInt(size) };
}

export function saturate(value: bigint): bigint {
  return value > UNBOUNDED ? UNBOUNDED : value;
}

export function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

export function most(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

export function either(a: SizeEstimate, b: SizeEstimate): SizeEstimate {
  return { min: least(a.min, b.min), max: most(a.max, b.max) };
}

export function together(a: SizeEstimate, b: SizeEstimate): SizeEstimate {
  return { min: saturate(a.min + b.min), max: saturate(a.max + b.max) };
}

/** Multiplies in floating point and rounds up, as the server does. */
export function scaled(size: bigint, factor: number = PER_CHARACTER): bigint {
  return saturate(BigInt(Math.ceil(Number(size) * factor)));
}

/** What a function's estimate may know of an argument. */
export interface Operand extends SizeEstimate {
  readonly type: Type;
  /** False if the size is UNKNOWN_SIZE for want of any bound. */
  readonly known: boolean;
  readonly literal: Value | undefined;
  /** The size of the items, going by the schema alone. */
  itemSize(): SizeEstimate;
}

export interface CallEstimate {
  readonly cost: bigint;
  /** The size of the result. */
  readonly size?: SizeEstimate;
}
