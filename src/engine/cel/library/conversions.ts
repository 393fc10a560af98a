// `int(…)`, `string(…)` and the other conversions.
import { isUtf8 } from 'node:buffer';
import { type SizeEstimate, scaled } from '../cost/sizes.js';
import { parseDuration } from '../go/duration.js';
import { formatDouble, parseDouble, parseInteger } from '../go/strconv.js';
import { epochSeconds, NANOS_PER_SECOND } from '../go/time.js';
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, STRING, TIMESTAMP, type Type, typeOfType, UINT } from '../types.js';
import { checkedInt, checkedTimestamp, checkedUint, INT_OVERFLOW, UINT_OVERFLOW } from '../values/arithmetic.js';
import { spend } from '../values/effort.js';
import {
  Bytes,
  double,
  Failure,
  floatOf,
  narrow,
  type Real,
  type Result,
  TypeValue,
  typeNameOf,
  type Value,
} from '../values/model.js';
import { Duration, Timestamp } from '../values/time.js';
import { A, fn, type Overload, type Pricing, SCAN } from './overload.js';

const BOOLS = new Map<string, boolean>([
  ...['1', 't', 'T', 'true', 'True', 'TRUE'].map((text) => [text, true] as const),
  ...['0', 'f', 'F', 'false', 'False', 'FALSE'].map((text) => [text, false] as const),
]);

function cannotConvert(from: Type, to: Type): Failure {
  return new Failure(`type conversion error from '${from.name}' to '${to.name}'`);
}

function fromString(name: string, to: Type, read: (text: string) => Result | undefined): Overload {
  return fn(name, [STRING], to, (text) => {
    spend(text.length >> 2);
    return read(text) ?? cannotConvert(STRING, to);
  });
}

function readWhole(text: string, check: (value: bigint) => Result): Value | undefined {
  const value = parseInteger(text);
  const checked = value === undefined ? undefined : check(value);
  return checked instanceof Failure ? undefined : checked;
}

/** The server refuses -2^63 itself, though an int holds it. */
function doubleToInt(value: Real): Result {
  const float = floatOf(value);
  return Math.abs(float) < 2 ** 63 ? narrow(BigInt(Math.trunc(float))) : INT_OVERFLOW;
}

function doubleToUint(value: Real): Result {
  const float = floatOf(value);
  return float >= 0 && float < 2 ** 64 ? checkedUint(BigInt(Math.trunc(float))) : UINT_OVERFLOW;
}

export function bytesToString({ value }: Bytes): string | Failure {
  spend(value.length >> 4);
  return isUtf8(value) ? value.toString() : new Failure('invalid UTF-8 in bytes, cannot convert to string');
}

function stringToBytes(text: string): Bytes {
  spend(text.length >> 4);
  return new Bytes(Buffer.from(text));
}

function recoding(resize: (size: SizeEstimate) => SizeEstimate): Pricing {
  return { ...SCAN, costOnlyIfResolved: true, estimate: (from) => ({ cost: scaled(from.max), size: resize(from) }) };
}

function identity(name: string, type: Type<Value>): Overload {
  return fn(name, [type], type, (value) => value);
}

export function conversions(): Overload[] {
  return [
    fn('type', [A], typeOfType(A), (value) => new TypeValue(typeNameOf(value))),
    fn('dyn', [A], DYN, (value) => value),
    identity('bool', BOOL),
    fromString('bool', BOOL, (text) => BOOLS.get(text)),
    identity('bytes', BYTES),
    fn(
      'bytes',
      [STRING],
      BYTES,
      stringToBytes,
      recoding(({ min, max }) => ({ min, max: BigInt.asUintN(64, max * 4n) })),
    ),
    identity('double', DOUBLE),
    fn('double', [INT], DOUBLE, (value) => double(Number(value) + 0)),
    fn('double', [UINT], DOUBLE, ({ value }) => double(Number(value))),
    fromString('double', DOUBLE, (text) => {
      const value = parseDouble(text);
      return value === undefined ? undefined : double(value);
    }),
    identity('duration', DURATION),
    // Declared on the server, but never implemented.
    fn('duration', [INT], DURATION, () => cannotConvert(INT, DURATION)),
    fromString('duration', DURATION, (text) => {
      const nanos = parseDuration(text);
      return nanos === undefined ? undefined : new Duration(nanos);
    }),
    identity('int', INT),
    fn('int', [DOUBLE], INT, doubleToInt),
    fn('int', [DURATION], INT, ({ nanos }) => narrow(nanos)),
    fn('int', [TIMESTAMP], INT, ({ nanos }) => epochSeconds(nanos)),
    fn('int', [UINT], INT, ({ value }) => checkedInt(value)),
    fromString('int', INT, (text) => readWhole(text, checkedInt)),
    identity('string', STRING),
    fn('string', [BOOL], STRING, String),
    fn(
      'string',
      [BYTES],
      STRING,
      bytesToString,
      recoding(({ min, max }) => ({ min: min / 4n, max })),
    ),
    fn('string', [DOUBLE], STRING, (value) => formatDouble(floatOf(value))),
    fn('string', [DURATION], STRING, (value) => value.toPlain()),
    fn('string', [INT], STRING, String),
    fn('string', [TIMESTAMP], STRING, (value) => value.toPlain()),
    fn('string', [UINT], STRING, ({ value }) => String(value)),
    identity('timestamp', TIMESTAMP),
    fn('timestamp', [INT], TIMESTAMP, (seconds) => checkedTimestamp(BigInt(seconds) * NANOS_PER_SECOND)),
    fromString('timestamp', TIMESTAMP, (text) => {
      const time = Timestamp.parse(text);
      return time && checkedTimestamp(time.nanos, time.offset);
    }),
    identity('uint', UINT),
    fn('uint', [DOUBLE], UINT, doubleToUint),
    fn('uint', [INT], UINT, (value) => checkedUint(BigInt(value))),
    fromString('uint', UINT, (text) => (/^\d/.test(text) ? readWhole(text, checkedUint) : undefined)),
  ];
}
