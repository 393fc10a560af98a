// The protobuf messages that a rule can build. Each stands for a plain CEL value.
import type { MessageBuilder } from '../check/typed.js';
import { NANOS_PER_SECOND } from '../go/time.js';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  mapOf,
  STRING,
  TIMESTAMP,
  type Type,
  UINT,
} from '../types.js';
import { INT_OVERFLOW, UINT_OVERFLOW } from '../values/arithmetic.js';
import { Bytes, Double, double, numberOf, type Result, Uint, type Value } from '../values/model.js';
import { Duration, Timestamp } from '../values/time.js';

interface Message {
  readonly type: Type;
  readonly fields: ReadonlyMap<string, Type>;
  readonly build: MessageBuilder;
}

/** A message that is the value of the field last set. */
function holder(type: Type, fields: Record<string, Type>, zero: Value, fit = (value: Value): Result => value): Message {
  return { type, fields: new Map(Object.entries(fields)), build: (given) => fit([...given.values()].at(-1) ?? zero) };
}

function wrapper(type: Type, zero: Value, fit?: (value: Value) => Result): Message {
  return holder({ ...type, wrapper: true }, { value: type }, zero, fit);
}

function time(type: Type, make: (nanos: bigint) => Value): Message {
  const build: MessageBuilder = (given) => {
    const part = (name: string): bigint => BigInt(Math.trunc(Number(numberOf(given.get(name) ?? 0)) || 0));
    return make(part('seconds') * NANOS_PER_SECOND + part('nanos'));
  };
  return { type, fields: new Map(Object.entries({ seconds: INT, nanos: INT })), build };
}

const LIST = listOf(DYN);
const STRUCT = mapOf(STRING, DYN);
const asNumber = (value: Value): number => Number(numberOf(value));

export const MESSAGES: ReadonlyMap<string, Message> = new Map(
  Object.entries({
    BoolValue: wrapper(BOOL, false),
    BytesValue: wrapper(BYTES, new Bytes(Buffer.alloc(0))),
    DoubleValue: wrapper(DOUBLE, new Double(0)),
    FloatValue: wrapper(DOUBLE, new Double(0), (value) => double(Math.fround(asNumber(value)))),
    Int32Value: wrapper(INT, 0, (value) => (asNumber(value) === (asNumber(value) | 0) ? value : INT_OVERFLOW)),
    Int64Value: wrapper(INT, 0),
    StringValue: wrapper(STRING, ''),
    UInt32Value: wrapper(UINT, new Uint(0n), (value) => (asNumber(value) < 2 ** 32 ? value : UINT_OVERFLOW)),
    UInt64Value: wrapper(UINT, new Uint(0n)),
    Duration: time(DURATION, (nanos) => new Duration(nanos)),
    Timestamp: time(TIMESTAMP, (nanos) => new Timestamp(nanos)),
    ListValue: holder(LIST, { values: LIST }, []),
    Struct: holder(STRUCT, { fields: STRUCT }, {}),
    Value: holder(
      DYN,
      { number_value: DOUBLE, string_value: STRING, bool_value: BOOL, struct_value: STRUCT, list_value: LIST },
      null,
    ),
  }).map(([name, message]) => [`google.protobuf.${name}`, message]),
);
