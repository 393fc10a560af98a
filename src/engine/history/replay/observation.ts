import { fieldOf, isObject, type KubeObject, listAt, sameJson, stringAt, stringifyJson } from '../../../model/index.js';
import { keyOf } from '../objects.js';
import type { Observation } from './types.js';

/**
 * Clocks that differ put an object's versions out of order by seconds. A lower version after this long a silence is a
 * restore of etcd, which stops the servers.
 */
export const RESTORE_SILENCE_MS = 60_000;

/** The string at a path, or `''`. */
export function textAt(value: unknown, ...names: string[]): string {
  return stringAt(value, ...names) ?? '';
}

export function isNamedObject(value: unknown): value is KubeObject {
  return isObject(value) && typeof value.kind === 'string' && textAt(value, 'metadata', 'name') !== '';
}

/** A number where that is exact, as JSON reads it back. */
export function versionOf(holder: unknown): number | bigint | undefined {
  const text = String(fieldOf(holder, 'resourceVersion'));
  if (!/^[1-9]\d*$/.test(text)) return undefined;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

export function identify(object: KubeObject): Pick<Observation, 'key' | 'object' | 'uid' | 'version'> {
  const { metadata } = object;
  return { key: keyOf(object), object, uid: textAt(metadata, 'uid') || undefined, version: versionOf(metadata) };
}

/** Whether two observations of one name can be of the same object, rather than of one and its replacement. */
export function sameUid(a: Observation, b: Observation): boolean {
  return a.uid === undefined || b.uid === undefined || a.uid === b.uid;
}

/** Whether `a` is known to have been stored before `b`. */
export function precedes(a: Observation, b: Observation): boolean {
  return a.version !== undefined && b.version !== undefined && a.version < b.version && sameUid(a, b);
}

/** Undefined for an object that is nested too deeply to write, which a server does store. */
export function serialize(value: object): string | undefined {
  try {
    return stringifyJson(value);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/**
 * The field manager that made a write, or `''` if that is in doubt. The server stamps the writer's entry, while an
 * entry that only lost fields to the writer keeps its time.
 */
export function managerOf(old: KubeObject, object: KubeObject): string {
  const before = listAt(old, 'metadata', 'managedFields');
  const entries = listAt(object, 'metadata', 'managedFields');
  const changed = entries.filter((entry) => !before.some((other) => sameJson(entry, other)));
  const newest = entries.reduce((latest: string, entry) => [latest, textAt(entry, 'time')].sort()[1] ?? '', '');
  const [writer, another] = changed.filter((entry) => textAt(entry, 'time') === newest);
  return another ? '' : textAt(writer, 'manager');
}

/** Whether `value` looks like `whole` with its end cut off. It relies on kubectl writing keys in sorted order. */
export function isTruncationOf(value: unknown, whole: unknown): boolean {
  if (Array.isArray(value) && Array.isArray(whole)) {
    return value.length < whole.length || isTruncationOf(value.at(-1), whole[value.length - 1]);
  }
  if (isObject(value) && isObject(whole)) {
    const last = Object.keys(value).at(-1) ?? '';
    const later = Object.keys(whole).some((key) => key > last && !Object.hasOwn(value, key));
    return later || isTruncationOf(value[last], fieldOf(whole, last));
  }
  if (typeof value === 'string' && typeof whole === 'string') return value !== whole && whole.startsWith(value);
  return whole !== undefined && whole !== null && (value === null || typeof value !== typeof whole);
}
