import { sameEntries } from './compare.js';
import { Abort, BoxedMap, Bytes, Failure, isList, isMap, isReal, numberOf, typeNameOf, type Value } from './model.js';
import { describe, toPlain } from './plain.js';

/** The server panics when it looks bytes up in a Go map. */
export function requireHashable(key: Value): void {
  if (key instanceof Bytes)
    throw new Abort(new Failure('internal error: runtime error: hash of unhashable type types.Bytes'));
}

/** A list or map is a key by identity. Anything else is one by its type and value. */
function hashOf(key: Value): unknown {
  if (typeof key === 'string') return `string:${key}`;
  requireHashable(key);
  return isList(key) || isMap(key) ? key : `${typeNameOf(key)}:${describe(key)}`;
}

/** A map built by an expression. Its keys need not be strings. */
export class BuiltMap extends BoxedMap {
  private readonly entries = new Map<unknown, readonly [Value, Value]>();

  set(key: Value, value: Value): this {
    this.entries.set(hashOf(key), [key, value]);
    return this;
  }

  delete(key: Value): void {
    this.entries.delete(hashOf(key));
  }

  find(key: Value): Value | undefined {
    if (this.entries.size === 0) return undefined;
    const exact = this.entries.get(hashOf(key));
    if (exact) return exact[1];
    // A whole number of any kind finds an int or uint key, but never a double one.
    const number = numberOf(key);
    if (number === undefined || (isReal(key) && !Number.isInteger(number))) return undefined;
    return (this.entries.get(`int:${BigInt(number)}`) ?? this.entries.get(`uint:${BigInt(number)}`))?.[1];
  }

  keys(): Value[] {
    return Array.from(this.entries.values(), ([key]) => key);
  }

  override get size(): number {
    return this.entries.size;
  }

  equals(other: Value): boolean {
    return isMap(other) && sameEntries(this, other);
  }

  toPlain(): Record<string, unknown> {
    return Object.fromEntries(Array.from(this.entries.values(), ([key, value]) => [describe(key), toPlain(value)]));
  }
}
