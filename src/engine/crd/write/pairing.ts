// Pairs each value of an update with its old value, for transition rules and for ratcheting.
import { isObject, own, sameJson } from '../../../model/index.js';
import type { SchemaNode } from '../../schema/index.js';

/** Undefined if a key is missing or is not a scalar: such an item has no old value. */
function identity(item: unknown, keys: readonly string[]): unknown {
  if (!isObject(item)) return undefined;
  let joined = '';
  for (const key of keys) {
    const value = own(item, key);
    if (value === undefined || typeof value === 'object') return undefined;
    if (keys.length === 1) return value;
    // The server prints the parts of a compound key, and so keeps only six decimals of a fraction.
    if (typeof value === 'number' && !Number.isSafeInteger(value)) joined += `${value.toFixed(6)},`;
    else joined += `${typeof value === 'string' ? JSON.stringify(value) : value},`;
  }
  return joined;
}

/** A new value and the old value at the same place. */
export class Pair {
  private verdict: boolean | undefined;
  private oldItems: Map<unknown, unknown> | undefined;
  private children: Map<string | number, Pair> | undefined;

  constructor(
    readonly value: unknown,
    readonly old: unknown,
    private readonly node: SchemaNode,
  ) {}

  /** A key that the schema does not describe is never paired. */
  key(name: string): Pair | undefined {
    const { value, old } = this;
    if (!isObject(value) || !isObject(old) || !Object.hasOwn(value, name) || !Object.hasOwn(old, name))
      return undefined;
    return this.child(name, value[name], old[name], this.node.member(name));
  }

  /** Only the items of a list of type `map` are paired, each with the first old item that has its keys. */
  index(index: number): Pair | undefined {
    const { value, old, node } = this;
    if (node.listType !== 'map' || !Array.isArray(value) || !Array.isArray(old)) return undefined;
    const keys = node.schema['x-kubernetes-list-map-keys'] ?? [];
    this.oldItems ??= new Map(old.map((item): [unknown, unknown] => [identity(item, keys), item]).reverse());
    const wanted = identity(value[index], keys);
    const oldItem = wanted === undefined ? undefined : this.oldItems.get(wanted);
    return oldItem === undefined ? undefined : this.child(index, value[index], oldItem, node.items);
  }

  private child(key: string | number, value: unknown, old: unknown, node: SchemaNode | undefined): Pair | undefined {
    if (node === undefined) return undefined;
    if (typeof value !== 'object') return new Pair(value, old, node);
    this.children ??= new Map();
    let pair = this.children.get(key);
    if (pair === undefined) {
      pair = new Pair(value, old, node);
      this.children.set(key, pair);
    }
    return pair;
  }

  /** Whether ratcheting counts the value as unchanged. An object that holds an unpaired key never is. */
  get unchanged(): boolean {
    this.verdict ??= this.compare();
    return this.verdict;
  }

  private compare(): boolean {
    const { value, old } = this;
    if (Array.isArray(value)) {
      if (!Array.isArray(old) || old.length !== value.length) return false;
      if (this.node.listType !== 'map') return sameJson(value, old);
      return value.every((_, index) => this.index(index)?.unchanged);
    }
    if (!isObject(value) || !isObject(old)) return value === old;
    const keys = Object.keys(value);
    return keys.length === Object.keys(old).length && keys.every((key) => this.key(key)?.unchanged);
  }
}
