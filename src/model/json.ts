// JSON values as the server holds them: an integer is a number while that is exact and a bigint beyond.
import type { KeyPath } from './path.js';

export type JsonObject = Record<string, unknown>;

export const MAX_COPY_DEPTH = 1000;
export const MIN_INT64 = -(2n ** 63n);
const MAX_INT64 = 2n ** 63n - 1n;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isInteger(value: unknown): value is number | bigint {
  return typeof value === 'bigint' || Number.isSafeInteger(value);
}

/** The object's own value for a key, so that `constructor` is a key like any other. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** An own field, so that `constructor` is no more present than any other name. */
export function fieldOf(value: unknown, name: string): unknown {
  return isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

/** One item of a list, by a number, or one field of an object. */
export function memberOf(value: unknown, key: string | number): unknown {
  return Array.isArray(value) && typeof key === 'number' ? value[key] : fieldOf(value, String(key));
}

export function valueAt(value: unknown, path: KeyPath): unknown {
  let found = value;
  for (const key of path) found = memberOf(found, key);
  return found;
}

export function stringAt(value: unknown, ...path: KeyPath): string | undefined {
  const found = valueAt(value, path);
  return typeof found === 'string' ? found : undefined;
}

/** The list at a path, or an empty one. */
export function listAt(value: unknown, ...path: KeyPath): readonly unknown[] {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function jsonTypeOf(value: unknown): 'null' | 'a list' | 'a map' | 'a number' | 'a string' | 'a boolean' {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'a string' : typeof value === 'boolean' ? 'a boolean' : 'a number';
}

/** Plain assignment to `__proto__` would not make a key. */
export function setOwn(object: JsonObject | unknown[], key: string | number, value: unknown): void {
  if (key !== '__proto__') (object as JsonObject)[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** What the server reads when a client sends this number: whole numbers that fit are int64, all others float64. */
function received(value: number | bigint): number | bigint {
  if (Number.isSafeInteger(value)) return value === 0 ? 0 : value;
  const rough = Number(value);
  if (!Number.isFinite(rough)) throw new TypeError(`${value} is not a JSON number`);
  if (Number.isSafeInteger(rough) || !Number.isInteger(rough) || Math.abs(rough) > 2 ** 63) return rough;
  const exact = BigInt(String(value));
  return exact >= MIN_INT64 && exact <= MAX_INT64 ? exact : rough;
}

function copy(value: unknown, depth: number): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number' || typeof value === 'bigint') return received(value);
  if (value === undefined) return null;
  if (typeof value !== 'object') throw new TypeError(`a ${typeof value} is not a JSON value`);
  if (depth > MAX_COPY_DEPTH)
    throw new RangeError(`the object is nested more than ${MAX_COPY_DEPTH} deep, or contains itself`);
  if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
  if (value instanceof Date) return value.toJSON();
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    const member = (value as JsonObject)[key];
    if (member !== undefined) setOwn(result, key, copy(member, depth + 1));
  }
  return result;
}

/** A deep copy, equal to what sending the value as JSON would deliver. */
export function cloneJson<T>(value: T): T {
  return value === undefined ? value : (copy(value, 0) as T);
}

const RECURSION_LIMIT = 200;

/** Deep equality at any depth: an API server forwards objects nested too deeply for plain recursion. */
export function sameJson(a: unknown, b: unknown): boolean {
  const deferred: unknown[] = [];
  let same = compare(a, b, 0, deferred);
  while (same && deferred.length > 0) same = compare(deferred.pop(), deferred.pop(), 0, deferred);
  return same;
}

function compare(a: unknown, b: unknown, depth: number, deferred: unknown[]): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (depth > RECURSION_LIMIT) {
    deferred.push(a, b);
    return true;
  }
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!compare(a[index], b[index], depth + 1, deferred)) return false;
    return true;
  }
  const keys = Object.keys(a);
  for (const key of keys) {
    const other = (b as JsonObject)[key];
    if (!compare((a as JsonObject)[key], other, depth + 1, deferred)) return false;
    if (key === '__proto__' && !Object.hasOwn(b, key)) return false;
  }
  return keys.length === Object.keys(b).length;
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

function marshal(value: unknown, sorted: boolean): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => marshal(item, sorted)).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  if (sorted) keys.sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${marshal(value[key], sorted)}`).join(',')}}`;
}

/** `JSON.stringify` with sorted keys and whole bigints, so equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return marshal(value, true);
}

/** Go's `json.Marshal`. It sorts the keys of a map and leaves those of a struct in order. */
export function goJson(value: unknown, kind: 'map' | 'struct' = 'map'): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return marshal(value, kind === 'map').replace(ESCAPED_BY_GO, escaped);
}

/** `JSON.stringify`, except that a bigint is written with all its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  const rounded = JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? 0 : item));
  let mark = '#int';
  while (rounded.includes(mark)) mark += '#';
  return JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? mark + item : item), indent).replace(
    new RegExp(`"${mark}(-?\\d+)"`, 'g'),
    '$1',
  );
}
