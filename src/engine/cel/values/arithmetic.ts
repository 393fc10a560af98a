// The arithmetic operators, on values of any type, with the server's overflow errors.
import { MIN_INT64 } from '../../../model/index.js';
import { NANOS_PER_SECOND } from '../go/time.js';
import { itemsOf, sizeOf } from './collections.js';
import { spend } from './effort.js';
import {
  BoxedList,
  Bytes,
  double,
  Failure,
  floatOf,
  type Int,
  isInt,
  isList,
  isReal,
  type List,
  NO_SUCH_OVERLOAD,
  NoSuchOverload,
  narrow,
  type Result,
  Uint,
  type Value,
} from './model.js';
import { Duration, Timestamp } from './time.js';

export const INT_OVERFLOW: Failure = new Failure('integer overflow');
export const UINT_OVERFLOW: Failure = new Failure('unsigned integer overflow');
const DIVISION_BY_ZERO = new Failure('division by zero');
const MODULUS_BY_ZERO = new Failure('modulus by zero');
const TIMESTAMP_OVERFLOW = new Failure('timestamp overflow');

/** 0001-01-01T00:00:00Z, which is also Go's zero time. */
export const FIRST_NANO: bigint = -62135596800n * NANOS_PER_SECOND;
const YEAR_10000 = 253402300800n * NANOS_PER_SECOND;

export function fitsInt(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function checkedInt(value: bigint): Int | Failure {
  return fitsInt(value) ? narrow(value) : INT_OVERFLOW;
}

export function checkedUint(value: bigint): Uint | Failure {
  return BigInt.asUintN(64, value) === value ? new Uint(value) : UINT_OVERFLOW;
}

function checkedDuration(nanos: bigint): Duration | Failure {
  return fitsInt(nanos) ? new Duration(nanos) : INT_OVERFLOW;
}

export function checkedTimestamp(nanos: bigint, offset = 0): Timestamp | Failure {
  return nanos >= FIRST_NANO && nanos < YEAR_10000 ? new Timestamp(nanos, offset) : TIMESTAMP_OVERFLOW;
}

/**
 * The error for an operand whose type has no such operator at all. The server names the operator, except
 * for strings and times, which it first tries as receivers of a method.
 */
export function lacks(name: string, operand: Value): Failure {
  const receiver = typeof operand === 'string' || operand instanceof Duration || operand instanceof Timestamp;
  return receiver ? NO_SUCH_OVERLOAD : new NoSuchOverload(name);
}

function mismatch(name: string, left: Value): Failure {
  return isInt(left) || isReal(left) || left instanceof Uint ? NO_SUCH_OVERLOAD : lacks(name, left);
}

function concat(a: List, b: List): Result {
  if (a instanceof BoxedList) return a.concat(b);
  // An empty list gives way to the other one, which so keeps its list type.
  if (a.length === 0) return b;
  spend(a.length + sizeOf(b));
  const items = itemsOf(b);
  return items.find((item) => item instanceof Failure) ?? a.concat(items as readonly Value[]);
}

export function add(a: Value, b: Value): Result {
  if (isInt(a) && isInt(b)) {
    const sum = Number(a) + Number(b);
    return typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(sum)
      ? sum
      : checkedInt(BigInt(a) + BigInt(b));
  }
  if (typeof a === 'string' && typeof b === 'string') {
    spend((a.length + b.length) >> 2);
    return a + b;
  }
  if (isReal(a) && isReal(b)) return double(floatOf(a) + floatOf(b));
  if (isList(a)) return isList(b) ? concat(a, b) : NO_SUCH_OVERLOAD;
  if (a instanceof Uint && b instanceof Uint) return checkedUint(a.value + b.value);
  if (a instanceof Bytes) {
    if (!(b instanceof Bytes)) return NO_SUCH_OVERLOAD;
    spend((a.size + b.size) >> 2);
    return new Bytes(Buffer.concat([a.value, b.value]));
  }
  if (a instanceof Duration && b instanceof Duration) return checkedDuration(a.nanos + b.nanos);
  if (a instanceof Timestamp && b instanceof Duration) return checkedTimestamp(a.nanos + b.nanos, a.offset);
  if (a instanceof Duration && b instanceof Timestamp) return add(b, a);
  return mismatch('_+_', a);
}

export function subtract(a: Value, b: Value): Result {
  if (isInt(a) && isInt(b)) {
    const rest = Number(a) - Number(b);
    return typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(rest)
      ? rest
      : checkedInt(BigInt(a) - BigInt(b));
  }
  if (isReal(a) && isReal(b)) return double(floatOf(a) - floatOf(b));
  if (a instanceof Uint && b instanceof Uint) return checkedUint(a.value - b.value);
  if (a instanceof Duration && b instanceof Duration) return checkedDuration(a.nanos - b.nanos);
  if (a instanceof Timestamp && b instanceof Timestamp) return checkedDuration(a.nanos - b.nanos);
  if (a instanceof Timestamp && b instanceof Duration) {
    return b.nanos === MIN_INT64 ? INT_OVERFLOW : checkedTimestamp(a.nanos - b.nanos, a.offset);
  }
  return mismatch('_-_', a);
}

export function multiply(a: Value, b: Value): Result {
  if (isInt(a) && isInt(b)) return checkedInt(BigInt(a) * BigInt(b));
  if (isReal(a) && isReal(b)) return double(floatOf(a) * floatOf(b));
  if (a instanceof Uint && b instanceof Uint) return checkedUint(a.value * b.value);
  return mismatch('_*_', a);
}

export function divide(a: Value, b: Value): Result {
  if (isInt(a) && isInt(b)) return Number(b) === 0 ? DIVISION_BY_ZERO : checkedInt(BigInt(a) / BigInt(b));
  if (isReal(a) && isReal(b)) return double(floatOf(a) / floatOf(b));
  if (a instanceof Uint && b instanceof Uint) return b.value === 0n ? DIVISION_BY_ZERO : new Uint(a.value / b.value);
  return mismatch('_/_', a);
}

export function modulo(a: Value, b: Value): Result {
  if (isInt(a) && isInt(b)) {
    if (Number(b) === 0) return MODULUS_BY_ZERO;
    return a === MIN_INT64 && Number(b) === -1 ? INT_OVERFLOW : narrow(BigInt(a) % BigInt(b));
  }
  if (a instanceof Uint && b instanceof Uint) return b.value === 0n ? MODULUS_BY_ZERO : new Uint(a.value % b.value);
  return isReal(a) ? lacks('_%_', a) : mismatch('_%_', a);
}

export function negate(a: Value): Result {
  if (isInt(a)) return checkedInt(-BigInt(a));
  if (isReal(a)) return double(-floatOf(a));
  if (a instanceof Duration) return checkedDuration(-a.nanos);
  return typeof a === 'boolean' ? NO_SUCH_OVERLOAD : lacks('-_', a);
}

export function not(a: Value): Result {
  return typeof a === 'boolean' ? !a : NO_SUCH_OVERLOAD;
}
