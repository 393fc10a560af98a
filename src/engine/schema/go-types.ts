// Go's words for data that does not fit its schema.
import { goQuote, parseDate, typeNameOf, type Value } from '../cel/index.js';

const NATIVE_TYPES: Record<string, string> = {
  bool: 'bool',
  int: 'int64',
  uint: 'uint64',
  double: 'float64',
  string: 'string',
  bytes: '[]uint8',
  list: '[]interface {}',
  map: 'map[string]interface {}',
  'google.protobuf.Duration': 'time.Duration',
  'google.protobuf.Timestamp': 'time.Time',
};

export function goNativeType(value: Value): string {
  const name = typeNameOf(value);
  return NATIVE_TYPES[name] ?? name;
}

/** Padded URL-safe base64, or Go's error. The schema checks `format: byte` as standard base64 all the same. */
export function decodeUrlBase64(text: string): Buffer | string {
  const bare = text.replace(/[\r\n]/g, '');
  const digits = bare.search(/[^\w-]|$/);
  const padding = ['', undefined, '==', '='][digits % 4];
  if (bare.slice(digits) === padding) return Buffer.from(bare, 'base64url');
  return `illegal base64 data at input byte ${digits < bare.length ? digits : digits - (digits % 4)}`;
}

const LAYOUT: readonly (readonly [string, RegExp, string?, number?])[] = [
  ['2006', /^\d{4}/],
  ['-', /^-/],
  ['01', /^\d\d/, 'month', 12],
  ['-', /^-/],
  ['02', /^\d\d/],
  ['T', /^T/],
  ['15', /^\d\d?/, 'hour', 23],
  [':', /^:/],
  ['04', /^\d\d/, 'minute', 59],
  [':', /^:/],
  ['05', /^\d\d([.,]\d+)?/, 'second', 59],
];

/** Why Go's time.Parse refuses a text. Of the layouts for a date-time the last one tried, with no zone, speaks. */
export function timeError(text: string, format: 'date' | 'date-time'): string {
  const layout = format === 'date' ? LAYOUT.slice(0, 5) : LAYOUT;
  const start = `parsing time ${goQuote(text)}`;
  let rest = text;
  for (const [name, pattern, unit, most = 0] of layout) {
    const found = pattern.exec(rest)?.[0];
    if (found === undefined) {
      return `${start} as "${layout.map(([piece]) => piece).join('')}": cannot parse ${goQuote(rest)} as "${name}"`;
    }
    const number = Number.parseInt(found, 10);
    if (unit && (number > most || (unit === 'month' && number === 0))) return `${start}: ${unit} out of range`;
    rest = rest.slice(found.length);
  }
  return rest === '' && !parseDate(text.slice(0, 10))
    ? `${start}: day out of range`
    : `${start}: extra text: ${goQuote(rest)}`;
}
