// Places in a JSON value.
import type { JsonObject, SchemaStep } from '../crd/index.js';
import { isObject } from '../crd/json.js';

/** Keys and indexes. `EACH` stands for any item of a list or value of a map. */
export type Path = readonly (string | number)[];
export const EACH = '*';

export type Container = JsonObject | unknown[];

export function pathOf(steps: readonly SchemaStep[]): Path {
  return steps.map((step) => (step.kind === 'property' ? step.name : EACH));
}

export { isObject };

export function keysOf(value: unknown): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value) : [];
}

export function member(value: unknown, key: string | number): unknown {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key)
    ? (value as JsonObject)[key]
    : undefined;
}

export function put(container: Container, key: string | number, value: unknown): void {
  // Plain assignment to `__proto__` would not make a key.
  if (key !== '__proto__') (container as JsonObject)[key] = value;
  else Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
}

export function drop(container: Container, key: string | number): void {
  if (Array.isArray(container)) container.splice(Number(key), 1);
  else delete container[key];
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(member, value);
}

/** The places that exist in `value` and that `path` stands for. */
export function placesOf(value: unknown, path: Path): Path[] {
  let places: { path: Path; value: unknown }[] = [{ path: [], value }];
  for (const step of path) {
    places = places.flatMap((place) =>
      (step === EACH ? keysOf(place.value) : [step])
        .map((key) => ({ path: [...place.path, key], value: member(place.value, key) }))
        .filter((below) => below.value !== undefined),
    );
  }
  return places.map((place) => place.path);
}

/** The deepest place in `value` on the way to a field as the server writes it, such as `spec.ports[2].name`. */
export function placeOfField(value: unknown, field: string): Path {
  const rest = field.replace(/^\./, '');
  let best: { key: string | number; length: number } | undefined;
  for (const key of keysOf(value)) {
    const spelt = [`[${key}]`, String(key)].find((text) => rest.startsWith(text));
    if (spelt === undefined || !'.['.includes(rest.charAt(spelt.length))) continue;
    if (spelt.length > (best?.length ?? 0)) best = { key, length: spelt.length };
  }
  return best ? [best.key, ...placeOfField(member(value, best.key), rest.slice(best.length))] : [];
}

/** Roughly how long it takes to judge a value. A small object weighs about 1. */
export function weightOf(value: unknown): number {
  if (typeof value === 'string') return 0.02 + value.length / 500;
  if (typeof value !== 'object' || value === null) return 0.02;
  return Object.values(value).reduce<number>((sum, below) => sum + weightOf(below), 0.02);
}
