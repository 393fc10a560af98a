// Places in a JSON value.
import { EACH, isObject, type JsonObject, type KeyPath, memberOf, setOwn } from '../../../model/index.js';

export type JsonContainer = JsonObject | unknown[];

export function isContainer(value: unknown): value is JsonContainer {
  return typeof value === 'object' && value !== null;
}

export function keysOf(value: unknown): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value) : [];
}

export function drop(container: JsonContainer, key: string | number): void {
  if (Array.isArray(container)) container.splice(Number(key), 1);
  else delete container[key];
}

/** The places that exist in `root` and that `pattern` stands for, each with its value. */
export function placesOf(root: unknown, pattern: KeyPath): { path: KeyPath; value: unknown }[] {
  let places: ReturnType<typeof placesOf> = [{ path: [], value: root }];
  for (const step of pattern) {
    places = places.flatMap(({ path, value }) =>
      (step === EACH ? keysOf(value) : [step]).map((key) => ({ path: [...path, key], value: memberOf(value, key) })),
    );
  }
  return places.filter(({ value }) => value !== undefined);
}

/** A copy with another value at `path`, or with none. It shares all else, and makes nothing that the way there lacks. */
export function withValueAt<T>(root: T, [key, ...rest]: KeyPath, value: unknown): T {
  if (key === undefined) return value as T;
  if (!isContainer(root)) return root;
  const copy = Array.isArray(root) ? [...root] : { ...root };
  const member = withValueAt(memberOf(root, key), rest, value);
  if (member === undefined) drop(copy, key);
  else setOwn(copy, key, member);
  return copy as T;
}

/** All that is not a list or a map, at any depth. */
export function scalarsIn(value: unknown): unknown[] {
  return isContainer(value) ? Object.values(value).flatMap(scalarsIn) : [value];
}

/** As much of `path` as exists in `value`. */
export function existingPart(value: unknown, [key, ...rest]: KeyPath): KeyPath {
  const member = key === undefined ? undefined : memberOf(value, key);
  return key === undefined || member === undefined ? [] : [key, ...existingPart(member, rest)];
}

/** Roughly how long it takes to judge a value. A small object weighs about 1. */
export function weightOf(value: unknown): number {
  if (typeof value === 'string') return 0.02 + value.length / 500;
  if (typeof value !== 'object' || value === null) return 0.02;
  return Object.values(value).reduce<number>((sum, below) => sum + weightOf(below), 0.02);
}
