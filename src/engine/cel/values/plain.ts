import { formatDouble } from '../go/strconv.js';
import { itemsOf } from './collections.js';
import {
  Boxed,
  Failure,
  isArray,
  isJsonMap,
  isList,
  isReal,
  numberOf,
  type Result,
  typeNameOf,
  type Value,
} from './model.js';

/** A value as JSON-like data: times and bytes become strings, and an empty optional becomes null. */
export function toPlain(value: Result): unknown {
  if (value instanceof Boxed) return value.toPlain();
  if (value instanceof Failure) return `<error: ${value.message}>`;
  return isArray(value) ? value.map(toPlain) : value;
}

/** A value as the server's run-time errors quote it. */
export function describe(value: Result): string {
  if (isReal(value)) return formatDouble(Number(numberOf(value)));
  if (isList(value)) return `[${itemsOf(value).map(describe).join(', ')}]`;
  const plain = toPlain(value);
  if (!isJsonMap(plain)) return String(plain);
  return `{${Object.entries(plain)
    .map(([key, item]) => `${key}: ${describe(item ?? null)}`)
    .join(', ')}}`;
}

const GO_TYPES: Record<string, string> = {
  null_type: 'types.Null',
  bool: 'types.Bool',
  int: 'types.Int',
  uint: 'types.Uint',
  double: 'types.Double',
  string: 'types.String',
  bytes: 'types.Bytes',
  list: '*types.baseList',
  map: '*types.baseMap',
  type: '*types.Type',
  optional_type: '*types.Optional',
  'google.protobuf.Duration': 'types.Duration',
  'google.protobuf.Timestamp': 'types.Timestamp',
  'net.IP': 'cel.IP',
  'net.CIDR': 'cel.CIDR',
  'kubernetes.URL': 'cel.URL',
  'kubernetes.Quantity': 'cel.Quantity',
  'kubernetes.Semver': 'cel.Semver',
  'kubernetes.NamedFormat': 'cel.Format',
};

/** A few of the server's errors name the Go type that holds a value. */
export function goTypeOf(value: Value): string {
  const name = typeNameOf(value);
  return (value instanceof Boxed ? value.goType : undefined) ?? GO_TYPES[name] ?? name;
}
