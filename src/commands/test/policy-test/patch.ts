// Patches as short as a strategic merge patch, with the same directives. No argument is ever changed.
import {
  below,
  fieldOf,
  isObject,
  type KubeObject,
  type Origin,
  sameJson,
  stringifyJson,
  valueAt,
} from '../../../model/index.js';
import { suiteError } from './schema.js';

export const DIRECTIVE = '$patch';

/** The keys of the list that these field names lead to, if it has any. */
export type ListKeys = (fields: readonly string[]) => readonly string[] | undefined;

interface PatchCursor {
  origin: Origin;
  fields: readonly string[];
  listKeys: ListKeys;
}

/** Each key is the field names that lead to it. */
type ItemIdentity = readonly (readonly string[])[];

const OBJECT_IDENTITY: ItemIdentity = [['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

function directiveOf(patch: unknown, origin: Origin): 'delete' | 'replace' | undefined {
  const directive = fieldOf(patch, DIRECTIVE);
  if (directive === undefined || directive === 'delete' || directive === 'replace') return directive;
  throw suiteError(below(origin, DIRECTIVE), `${DIRECTIVE} must be delete or replace, not ${stringifyJson(directive)}`);
}

function replacesList(item: unknown): boolean {
  return fieldOf(item, DIRECTIVE) === 'replace' && Object.keys(item as KubeObject).length === 1;
}

/** A value that is taken as written, nulls included. */
function literal(value: unknown, origin: Origin): unknown {
  if (Array.isArray(value))
    return value.flatMap((item, index) => (replacesList(item) ? [] : [literal(item, below(origin, index))]));
  if (!isObject(value)) return value;
  if (directiveOf(value, origin) === 'delete') {
    throw suiteError(origin, 'there is nothing here to delete: the list is new, or has no keys (see listKeys)');
  }
  const entries = Object.entries(value).filter(([key]) => key !== DIRECTIVE);
  return Object.fromEntries(entries.map(([key, item]) => [key, literal(item, below(origin, key))]));
}

function merge(base: unknown, patch: unknown, at: PatchCursor): unknown {
  if (Array.isArray(patch)) {
    const keys = at.listKeys(at.fields)?.map((key) => [key]);
    return keys ? mergeList(Array.isArray(base) ? base : [], patch, keys, at) : literal(patch, at.origin);
  }
  if (!isObject(patch) || directiveOf(patch, at.origin) === 'replace') return literal(patch, at.origin);
  const merged = new Map(isObject(base) ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(patch)) {
    const origin = below(at.origin, key);
    if (value === null || directiveOf(value, origin) === 'delete') merged.delete(key);
    else merged.set(key, merge(merged.get(key), value, { ...at, origin, fields: [...at.fields, key] }));
  }
  return Object.fromEntries(merged);
}

function mergeList(
  base: readonly unknown[],
  patch: readonly unknown[],
  identity: ItemIdentity,
  at: PatchCursor,
): unknown[] {
  if (patch.length === 0 || patch.some(replacesList)) return literal(patch, at.origin) as unknown[];
  const items = new Map(base.entries());
  // Each old item is merged once, so that naming a key twice makes a duplicate.
  const unmerged = new Set(base.keys());
  for (const [index, item] of patch.entries()) {
    const origin = below(at.origin, index);
    const given = identity.filter((key) => (valueAt(item, key) ?? null) !== null);
    if (given.length === 0 && base.length > 0) {
      const keys = identity.map((key) => key.join('.')).join(' or ');
      throw suiteError(
        origin,
        `this list merges by key, so each item needs ${keys}; or add an item {${DIRECTIVE}: replace}`,
      );
    }
    const named = (): string =>
      given.map((key) => `${key.join('.')} ${stringifyJson(valueAt(item, key))}`).join(' and ');
    const found = [...unmerged].filter((old) =>
      given.every((key) => sameJson(valueAt(base[old], key), valueAt(item, key))),
    );
    const exact = found.find((old) =>
      identity.every((key) => given.includes(key) || valueAt(base[old], key) === undefined),
    );
    if (exact === undefined && found.length > 1)
      throw suiteError(origin, `${found.length} items have ${named()}; give another key`);
    const old = exact ?? found[0];
    if (old !== undefined) unmerged.delete(old);
    if (directiveOf(item, origin) !== 'delete')
      items.set(old ?? base.length + index, merge(base[old ?? -1], item, { ...at, origin }));
    else if (old === undefined) throw suiteError(origin, `no item has ${named()}, so there is nothing to delete`);
    else items.delete(old);
  }
  return [...items.values()];
}

/** With no object to change, the patch is the object. */
export function patchObject(
  base: KubeObject | undefined,
  patch: KubeObject,
  listKeys: ListKeys,
  origin: Origin,
): KubeObject {
  if (Array.isArray(patch)) throw suiteError(origin, 'must be a map, not a list');
  if (directiveOf(patch, origin) === 'delete')
    throw suiteError(below(origin, DIRECTIVE), 'a write cannot delete the object');
  return (base ? merge(base, patch, { origin, fields: [], listKeys }) : literal(patch, origin)) as KubeObject;
}

/** Patches a list of whole objects, which merge by kind, name and namespace. */
export function patchObjects(
  base: readonly KubeObject[],
  patch: readonly KubeObject[],
  listKeys: ListKeys,
  origin: Origin,
): KubeObject[] {
  const objects = mergeList(base, patch, OBJECT_IDENTITY, { origin, fields: [], listKeys }) as KubeObject[];
  const partial = objects.find(({ apiVersion, kind }) => typeof apiVersion !== 'string' || typeof kind !== 'string');
  if (!partial) return objects;
  const name = valueAt(partial, ['metadata', 'name']);
  const index = patch.findIndex((item) => item.kind === partial.kind && valueAt(item, ['metadata', 'name']) === name);
  throw suiteError(
    index < 0 ? origin : below(origin, index),
    `${name === undefined ? 'this' : stringifyJson(name)} needs an apiVersion and a kind, since it patches no earlier object`,
  );
}
