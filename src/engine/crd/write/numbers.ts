// The numeric keywords of OpenAPI, with kube-openapi's arithmetic.

import { isInteger, MIN_INT64 } from '../../../model/index.js';
import { formatDouble } from '../../cel/index.js';
import type { Schema } from '../../schema/index.js';
import { type Fault, Float, invalid } from '../faults.js';

/** Go's `int64(x)` on amd64, where a value out of range becomes the least integer. */
export function truncate(value: number): number | bigint {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return Math.trunc(value) + 0;
  return Math.abs(value) < 2 ** 63 ? BigInt(value) : MIN_INT64;
}

/** The server takes a float for an integer if it is just above a positive one, though not if it is just below. */
export function passesForInteger(value: number): boolean {
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return false;
  const whole = Math.trunc(value);
  return value === whole || (whole > 0 && (value - whole) / (value + whole) < 1e-9);
}

type BoundTest = (value: number | bigint, limit: number | bigint, asIntegers: boolean) => boolean;

function isMultiple(value: number | bigint, factor: number | bigint, asIntegers: boolean): boolean {
  if (asIntegers) return BigInt(value) % BigInt(factor) === 0n;
  const divisor = Number(factor);
  return passesForInteger(divisor < 1 ? (1 / divisor) * Number(value) : Number(value) / divisor);
}

/** The format of a number or an integer, if it is one that the server knows for that type. */
export function numericFormatOf({ type, format = '' }: Schema): string | undefined {
  const known = type === 'integer' ? ['int32', 'int64'] : type === 'number' ? ['float', 'double'] : [];
  return known.includes(format) ? format : undefined;
}

/** The server prints a number in its shortest form, and parses that as the schema's type and format. */
export function fitsFormat(value: number | bigint, schema: Schema): boolean {
  const format = numericFormatOf(schema);
  if (schema.type !== 'integer') return format !== 'float' || Number.isFinite(Math.fround(Number(value)));
  if (format === 'int32') return typeof value === 'number' && value === (value | 0);
  // The shortest form of -2^63 as a double is -9223372036854776000.
  return typeof value === 'bigint' || (Number.isInteger(value) && Math.abs(value) < 2 ** 63);
}

/**
 * An integer is held against bounds that were cut to integers, so it meets `minimum: 0.5` with 0. If `ranged`, the value
 * and each bound must fit the format, and a bound that does not is left uncut.
 */
export function numberFaults(value: number | bigint, schema: Schema, path: string, ranged: boolean): Fault[] {
  const { multipleOf, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  const faults: Fault[] = [];
  const fits = (what: string, number: number | bigint): boolean => {
    if (!ranged || fitsFormat(number, schema)) return true;
    const format = numericFormatOf(schema);
    const detail = `${what} value must be of type ${schema.type} ${format ? `with format ${format}` : '(default format)'} in ${path}`;
    faults.push({ ...invalid('', detail), code: 'range' });
    return false;
  };
  const check = (what: string, limit: number, words: string, holds: BoundTest): void => {
    const whole = fits(what, limit) && isInteger(value);
    const [left, right] = whole ? [value, truncate(limit)] : [Number(value), limit];
    const show = whole ? String : (number: number | bigint) => formatDouble(Number(number));
    const shown = (number: number | bigint): unknown => (whole ? number : new Float(Number(number)));
    if (what === 'MultipleOf' && right <= 0) {
      faults.push(invalid(shown(right), `factor MultipleOf declared for ${path} must be positive: ${show(right)}`));
    } else if (!holds(left, right, whole))
      faults.push(invalid(shown(left), `${path} in body should be ${words} ${show(right)}`));
  };
  fits('Checked', value);
  if (multipleOf !== undefined) check('MultipleOf', multipleOf, 'a multiple of', isMultiple);
  if (minimum !== undefined) {
    if (exclusiveMinimum) check('Minimum boundary', minimum, 'greater than', (a, b) => a > b);
    else check('Minimum boundary', minimum, 'greater than or equal to', (a, b) => a >= b);
  }
  if (maximum !== undefined) {
    if (exclusiveMaximum) check('Maximum boundary', maximum, 'less than', (a, b) => a < b);
    else check('Maximum boundary', maximum, 'less than or equal to', (a, b) => a <= b);
  }
  return faults;
}

/** The server converts a value to the type of each choice first: 1.5 matches 1, and 65 matches "A". */
export function numberMatches(value: number | bigint, choice: unknown): boolean {
  if (isInteger(choice)) return (isInteger(value) ? value : truncate(value)) === choice;
  if (typeof choice === 'number') return Number(value) === choice;
  if (typeof choice !== 'string' || !isInteger(value)) return false;
  const isCodePoint = value >= 0 && value <= 0x10ffff && !(value >= 0xd800 && value <= 0xdfff);
  return choice === String.fromCodePoint(isCodePoint ? Number(value) : 0xfffd);
}
