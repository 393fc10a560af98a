import type { KubeObject } from './object.js';

type Cache<K, T> = Pick<Map<K, T>, 'has' | 'get'> & { set(key: K, value: T): unknown };

/** The value under `key` in a Map or a WeakMap. It is made on first use. */
export function cached<K, T>(cache: Cache<K, T>, key: K, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}

const MOST_MEMOIZED = 5000;

/** For a pure function of an expression, which generated CRDs repeat many times. Callers must not change the result. */
export function memoized<T>(compute: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>();
  return (source) => {
    if (cache.size >= MOST_MEMOIZED) cache.clear();
    return cached(cache, source, () => compute(source));
  };
}

/** The cache behind each array that `sorted` or `snapshot` has given. */
const owners = new WeakMap<readonly unknown[], ObjectCache>();

/** Adding or removing a key shifts the sorted arrays. After this many shifts with no reader, one new sort costs less. */
const MOST_UNREAD_SHIFTS = 1000;

/** A copy of some objects, by key, whether a watch, a list, a file or a log supplies them. */
export class ObjectCache<T extends KubeObject = KubeObject> {
  /** `unknown` is not the same as empty. A `stale` copy was right once, and its source is now out of reach. */
  state: 'unknown' | 'known' | 'stale' = 'unknown';
  private byKey = new Map<string, T>();
  private frozen: readonly T[] | undefined;
  private order: { keys: string[]; objects: T[] } | undefined;
  private unreadShifts = 0;

  /** The cache that gave this array, if that still shows what the cache holds. */
  static behind(objects: readonly unknown[]): ObjectCache | undefined {
    const cache = owners.get(objects);
    return objects === cache?.frozen || objects === cache?.order?.objects ? cache : undefined;
  }

  get size(): number {
    return this.byKey.size;
  }

  get(key: string): T | undefined {
    return this.byKey.get(key);
  }

  /**
   * Stores the object, or with none, removes the key. CEL reads a list as one flat array, so a new key moves those after
   * it. That is a copy of memory, and takes about a thousandth of the time of one rule's loop over the list.
   */
  set(key: string, object: T | undefined): void {
    const old = this.byKey.get(key);
    if (this.state === 'unknown') this.state = 'known';
    if (old === object) return;
    if (object) this.byKey.set(key, object);
    else this.byKey.delete(key);
    this.frozen = undefined;
    if (!(old && object) && ++this.unreadShifts > MOST_UNREAD_SHIFTS) this.order = undefined;
    if (!this.order) return;
    const { keys, objects } = this.order;
    let at = 0;
    for (let end = keys.length; at < end; ) {
      const middle = (at + end) >>> 1;
      if ((keys[middle] as string) < key) at = middle + 1;
      else end = middle;
    }
    keys.splice(at, old ? 1 : 0, ...(object ? [key] : []));
    objects.splice(at, old ? 1 : 0, ...(object ? [object] : []));
  }

  /** Takes a complete list, or with none, forgets everything. Returns what it held before. */
  replace(byKey: Map<string, T> | undefined): Map<string, T> {
    const before = this.byKey;
    [this.byKey, this.frozen, this.order] = [byKey ?? new Map(), undefined, undefined];
    this.state = byKey ? 'known' : 'unknown';
    return before;
  }

  /** One frozen array until the objects change, in the order that they arrived. Undefined while they are unknown. */
  snapshot(): readonly T[] | undefined {
    if (!this.frozen && this.state !== 'unknown') {
      this.frozen = Object.freeze([...this.byKey.values()]);
      owners.set(this.frozen, this);
    }
    return this.frozen;
  }

  /** In the order of their keys. `set` edits this array in place, so a reader must not keep it. */
  sorted(): readonly T[] | undefined {
    this.unreadShifts = 0;
    if (!this.order && this.state !== 'unknown') {
      const keys = [...this.byKey.keys()].sort();
      this.order = { keys, objects: keys.map((key) => this.byKey.get(key) as T) };
      owners.set(this.order.objects, this);
    }
    return this.order?.objects;
  }
}
