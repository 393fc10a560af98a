// Durations, as Go's time package and the looser `format: duration` of a schema read them.
import { NANOS_PER_SECOND } from './time.js';

const MINUTE = 60n * NANOS_PER_SECOND;
const HOUR = 60n * MINUTE;
const UNITS = new Map<string, bigint>([
  ['ns', 1n],
  ['us', 1000n],
  ['\u00b5s', 1000n],
  ['\u03bcs', 1000n],
  ['ms', 1_000_000n],
  ['s', NANOS_PER_SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);
const LIMIT = 2n ** 63n;

/** Go's ParseDuration, in nanoseconds. */
export function parseDuration(text: string): bigint | undefined {
  const negative = text.startsWith('-');
  const body = text.replace(/^[+-]/, '');
  if (body === '0') return 0n;
  const part = /0*(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let total = 0n;
  do {
    const [all = '', whole = '', fraction = '', name = ''] = part.exec(body) ?? [];
    const unit = UNITS.get(name);
    if (unit === undefined || !/\d/.test(all) || whole.length > 19) return undefined;
    // Go works the fraction out in floating point, from as many digits as fit in 63 bits.
    const kept = fraction.slice(0, fraction.search(/[^0]|$/) + 18);
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(kept) * (Number(unit) / 10 ** kept.length)));
  } while (part.lastIndex < body.length);
  if (total > (negative ? LIMIT : LIMIT - 1n)) return undefined;
  return negative ? -total : total;
}

const SPELT_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(ns$|nano)/, 1n],
  [/^([u\u00b5]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, NANOS_PER_SECOND],
  [/^(m$|min)/, MINUTE],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 7n * 24n * HOUR],
];

/** A `format: duration` value. Failing Go's syntax, every `3 days` found anywhere in the text is added up. */
export function parseSchemaDuration(text: string): bigint | undefined {
  const strict = parseDuration(text);
  if (strict !== undefined) return strict;
  let total: bigint | undefined;
  for (const [, digits = '', word = ''] of text.matchAll(/(\d+)[\t\n\f\r ]*([A-Za-z\u00b5]*)/g)) {
    if (word === '') continue;
    if (Number(digits) > 1e19 || BigInt(digits) >= LIMIT) return undefined;
    const unit = SPELT_UNITS.find(([spelling]) => spelling.test(word.toLowerCase()))?.[1];
    if (unit !== undefined) total = BigInt.asIntN(64, (total ?? 0n) + BigInt(digits) * unit);
  }
  return total;
}

/** Go's Duration.Seconds. */
export function durationSeconds(nanos: bigint): number {
  return Number(nanos / NANOS_PER_SECOND) + Number(nanos % NANOS_PER_SECOND) / 1e9;
}
