// Places in a JSON value.
import { EACH, isObject, type JsonObject, type KeyPath, memberOf } from '../../../model/index.js';

export type JsonContainer = JsonObject | unknown[];

export function keysOf(value: unknown): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value) : [];
}

export function drop(container: JsonContainer, key: string | number): void {
  if (Array.isArray(container)) container.splice(Number(key), 1);
  else delete container[key];
}

/** The places that exist in `value` and that `path` stands for. */
export function placesOf(value: unknown, path: KeyPath): KeyPath[] {
  let places: { path: KeyPath; value: unknown }[] = [{ path: [], value }];
  for (const step of path) {
    places = places.flatMap((place) =>
      (step === EACH ? keysOf(place.value) : [step])
        .map((key) => ({ path: [...place.path, key], value: memberOf(place.value, key) }))
        .filter((below) => below.value !== undefined),
    );
  }
  return places.map((place) => place.path);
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
