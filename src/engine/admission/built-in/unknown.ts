// The parts of an object that only a cluster can tell, and a way to see whether a policy reads one.
import { isObject, type KeyPath, pathText } from '../../../model/index.js';

/** Stands for a field that may be absent, or have any value. */
export const UNKNOWN: unique symbol = Symbol('unknown');

/** A copy in which the unknown fields are absent. It calls `onRead` with the path of one that is looked for. */
export function watched(value: unknown, onRead: (field: string) => void, keys: KeyPath = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => watched(item, onRead, [...keys, index]));
  if (!isObject(value)) return value;
  const unknown = Object.keys(value).filter((key) => value[key] === UNKNOWN);
  const known = Object.entries(value).filter(([, field]) => field !== UNKNOWN);
  const copy = Object.fromEntries(known.map(([key, field]) => [key, watched(field, onRead, [...keys, key])]));
  if (unknown.length === 0) return copy;
  const read = <T>(key: string | symbol | undefined, answer: T): T => {
    if (typeof key === 'string' && unknown.includes(key)) onRead(pathText([...keys, key]));
    return answer;
  };
  return new Proxy(copy, {
    get: (target, key) => read(key, Reflect.get(target, key)),
    has: (target, key) => read(key, Reflect.has(target, key)),
    getOwnPropertyDescriptor: (target, key) => read(key, Reflect.getOwnPropertyDescriptor(target, key)),
    ownKeys: (target) => read(unknown[0], Reflect.ownKeys(target)),
  });
}
