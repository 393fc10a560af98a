import type { KubeObject } from './types.js';

const RECURSION_LIMIT = 200;

export function isObject(value: unknown): value is KubeObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An own field, so that `constructor` is no more present than any other name. */
export function fieldOf(value: unknown, name: string): unknown {
  return isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

export function valueAt(value: unknown, names: readonly string[]): unknown {
  let found = value;
  for (const name of names) found = fieldOf(found, name);
  return found;
}

export function jsonTypeOf(value: unknown): 'null' | 'a list' | 'a map' | 'a number' | 'a string' | 'a boolean' {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'a string' : typeof value === 'boolean' ? 'a boolean' : 'a number';
}

/** Deep equality at any depth: an API server forwards objects nested too deeply for plain recursion. */
export function sameJson(a: unknown, b: unknown): boolean {
  const deferred: unknown[] = [];
  let same = compare(a, b, 0, deferred);
  while (same && deferred.length > 0) same = compare(deferred.pop(), deferred.pop(), 0, deferred);
  return same;
}

function compare(a: unknown, b: unknown, depth: number, deferred: unknown[]): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (depth > RECURSION_LIMIT) {
    deferred.push(a, b);
    return true;
  }
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!compare(a[index], b[index], depth + 1, deferred)) return false;
    return true;
  }
  const keys = Object.keys(a);
  for (const key of keys) {
    const other = (b as KubeObject)[key];
    if (!compare((a as KubeObject)[key], other, depth + 1, deferred)) return false;
    if (key === '__proto__' && !Object.hasOwn(b, key)) return false;
  }
  return keys.length === Object.keys(b).length;
}

export interface GroupVersionKind {
  group: string;
  version: string;
  kind: string;
}

export function kindOf({ apiVersion, kind }: KubeObject): GroupVersionKind {
  const text = typeof apiVersion === 'string' ? apiVersion : '';
  const slash = text.indexOf('/');
  return {
    group: slash < 0 ? '' : text.slice(0, slash),
    version: text.slice(slash + 1),
    kind: typeof kind === 'string' ? kind : '',
  };
}
