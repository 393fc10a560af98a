// Lists and maps, whether they are parsed JSON or boxed.
import { spend } from './effort.js';
import {
  Boxed,
  BoxedList,
  BoxedMap,
  isArray,
  isJsonMap,
  type List,
  type MapLike,
  type Result,
  type Value,
} from './model.js';
import { codePointLength } from './text.js';

/** An item of a list that was typed by a schema is a Failure if it does not fit that schema. */
export function itemsOf(list: List): readonly Result[] {
  return list instanceof BoxedList ? list.items() : list;
}

export function itemAt(list: List, index: number): Result {
  return list instanceof BoxedList ? list.at(index) : (list[index] ?? null);
}

export function keysOf(map: MapLike): readonly Value[] {
  if (map instanceof BoxedMap) return map.keys();
  const keys = Object.keys(map);
  spend(keys.length * 12);
  return keys;
}

export function findIn(map: MapLike, key: Value): Result | undefined {
  if (map instanceof BoxedMap) return map.find(key);
  return typeof key === 'string' && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** The size of a string, bytes, list or map. Any other value counts as 1, as it does for cost. */
export function sizeOf(value: Result): number {
  if (typeof value === 'string') return codePointLength(value);
  if (typeof value !== 'object') return 1;
  if (isArray(value)) return value.length;
  if (value instanceof Boxed) return value.size;
  return isJsonMap(value) ? keysOf(value).length : 1;
}
