import { canonicalJson, fieldOf, type JsonObject, type ListKey } from '../../../model/index.js';

/** Up to this many comparisons, trying every pair is quicker than building an index. */
const FEW = 64;
const NONE = -1;
const SEVERAL = -2;

type Key = unknown[];

/**
 * For each item, the old item with the same keys, or `undefined`. Two items pair only if neither could pair with any
 * other, so duplicates on either side stay unpaired. The time is linear in the number of items.
 */
export function pairItems(items: readonly unknown[], olds: readonly unknown[], keys: readonly ListKey[]): unknown[] {
  const seen = new Map<string, object>();
  const newKeys = items.map((item) => keyOf(item, keys, seen));
  const oldKeys = olds.map((item) => keyOf(item, keys, seen));
  const find = items.length * olds.length <= FEW ? scan : lookUp;
  const forward = find(newKeys, oldKeys, keys);
  const backward = find(oldKeys, newKeys, keys);
  return forward.map((old, index) => (old >= 0 && backward[old] === index ? olds[old] : undefined));
}

/** A key that is a list or a map is replaced by the first equal one in `seen`, so that `===` compares any two keys. */
function keyOf(item: unknown, keys: readonly ListKey[], seen: Map<string, object>): Key {
  return keys.map(({ name }) => {
    const value = fieldOf(item, name) ?? undefined;
    if (typeof value !== 'object') return value;
    const text = keyText(value);
    if (!seen.has(text)) seen.set(text, value);
    return seen.get(text);
  });
}

/**
 * A key's value as it names an item. A list or a map is JSON with sorted fields, so equal values give equal text. It is
 * written without recursion, since an API server forwards values nested too deeply for `canonicalJson`.
 */
export function keyText(key: unknown): string {
  if (typeof key !== 'object' || key === null) return String(key);
  let text = '';
  const pending: (string | object)[] = [key];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === 'string') {
      text += next;
      continue;
    }
    const isList = Array.isArray(next);
    const names = isList ? Object.keys(next) : Object.keys(next).sort();
    text += isList ? '[' : '{';
    pending.push(isList ? ']' : '}');
    for (let at = names.length - 1; at >= 0; at--) {
      const member = (next as JsonObject)[names[at] as string];
      pending.push(typeof member === 'object' && member !== null ? member : canonicalJson(member));
      pending.push((at > 0 ? ',' : '') + (isList ? '' : `${JSON.stringify(names[at])}:`));
    }
  }
  return text;
}

function scan(sought: readonly Key[], among: readonly Key[], keys: readonly ListKey[]): number[] {
  return sought.map((key) => {
    let found = NONE;
    for (let index = 0; index < among.length; index++) {
      if (agree(key, among[index] as Key, keys)) found = found === NONE ? index : SEVERAL;
    }
    return found;
  });
}

function agree(a: Key, b: Key, keys: readonly ListKey[]): boolean {
  for (let at = 0; at < keys.length; at++) {
    if (a[at] !== b[at] && !(keys[at]?.optional && (a[at] === undefined || b[at] === undefined))) return false;
  }
  return true;
}

/** A bit for each key that takes part in this item's comparisons. */
function maskOf(key: Key, keys: readonly ListKey[]): number {
  let mask = 0;
  for (let at = 0; at < keys.length; at++) if (key[at] !== undefined || !keys[at]?.optional) mask |= 1 << at;
  return mask;
}

// Items are grouped by which optional keys they have. Between two groups the keys to compare are fixed, so a hash
// index on just those keys finds the matches.
function lookUp(sought: readonly Key[], among: readonly Key[], keys: readonly ListKey[]): number[] {
  const groups = new Map<number, { members: number[]; indexes: Map<number, Index> }>();
  among.forEach((key, index) => {
    const mask = maskOf(key, keys);
    if (!groups.has(mask)) groups.set(mask, { members: [], indexes: new Map() });
    groups.get(mask)?.members.push(index);
  });
  return sought.map((key) => {
    const mask = maskOf(key, keys);
    let found = NONE;
    for (const [theirs, { members, indexes }] of groups) {
      const shared = mask & theirs;
      let index = indexes.get(shared);
      if (!index) {
        index = new Index(shared, members, among);
        indexes.set(shared, index);
      }
      const match = index.find(key);
      if (match !== NONE) found = found === NONE ? match : SEVERAL;
    }
    return found;
  });
}

type Branch = Map<unknown, Branch> | number;

/** A tree of maps, one level for each compared key. A lone item is a leaf as soon as a key sets it apart. */
class Index {
  private readonly positions: number[] = [];
  private root: Branch | undefined;

  constructor(
    mask: number,
    members: readonly number[],
    private readonly all: readonly Key[],
  ) {
    for (let at = 0; mask >>> at !== 0; at++) if ((mask >>> at) & 1) this.positions.push(at);
    for (const member of members) this.root = this.insert(this.root, member, 0);
  }

  private insert(branch: Branch | undefined, member: number, level: number): Branch {
    const at = this.positions[level];
    if (branch === undefined) return member;
    if (at === undefined) return SEVERAL;
    const map = typeof branch === 'number' ? new Map<unknown, Branch>([[this.all[branch]?.[at], branch]]) : branch;
    const value = this.all[member]?.[at];
    return map.set(value, this.insert(map.get(value), member, level + 1));
  }

  find(key: Key): number {
    let branch = this.root;
    for (const at of this.positions) {
      if (typeof branch !== 'number') branch = branch?.get(key[at]);
      else if (this.all[branch]?.[at] !== key[at]) return NONE;
    }
    return typeof branch === 'number' ? branch : NONE;
  }
}
