import {
  type DiffOptions,
  diffJson,
  type FieldChange,
  fieldOf,
  isObject,
  isSecret,
  type KubeObject,
  listKeysAt,
  pairByIndex,
  SECRET_FIELD,
} from '../../../model/index.js';
import { type CompiledPolicy, keyText } from '../../policy/index.js';
import { matchesKind } from '../objects.js';

/** Tried in turn for a list whose keys no policy declares. */
const COMMON_KEYS = [['type'], ['nodeName'], ['name']];
/** A server stores objects nested too deeply to walk or print. */
const MAX_DEPTH = 32;

/** The fields in which two states of an object differ, named as the violations of these policies name them. */
export function changedFields(
  old: KubeObject,
  object: KubeObject,
  policies: readonly CompiledPolicy[] = [],
): FieldChange[] {
  const rules = policies.flatMap((policy) => (matchesKind(policy, object) ? policy.rules : []));
  const pairItems: DiffOptions['pairItems'] = (before, after, fields) => {
    for (const keys of [...rules.map(({ steps }) => listKeysAt(steps, fields)), ...COMMON_KEYS]) {
      const a = keys && indexBy(before, keys);
      const b = a && indexBy(after, keys);
      if (b) return [...new Set([...a.keys(), ...b.keys()])].map((label) => [label, a.get(label), b.get(label)]);
    }
    return before.length === after.length ? pairByIndex(before, after) : undefined;
  };
  return diffJson(withoutBookkeeping(old), withoutBookkeeping(object), { pairItems, maxDepth: MAX_DEPTH }).map(
    (change) =>
      isSecret(object) && SECRET_FIELD.test(change.field)
        ? masked(change)
        : { field: change.field, old: abridge(change.old, 0), new: abridge(change.new, 0) },
  );
}

function masked({ field, old, new: value }: FieldChange): FieldChange {
  return { field, old: old === undefined ? old : '(hidden)', new: value === undefined ? value : '(changed)' };
}

function withoutBookkeeping(object: KubeObject): KubeObject {
  if (!isObject(object.metadata)) return object;
  return { ...object, metadata: { ...object.metadata, resourceVersion: undefined, managedFields: undefined } };
}

/** The items by `key=value,…`; undefined unless these keys identify each of them. */
export function indexBy(items: readonly unknown[], keys: readonly string[]): Map<string, unknown> | undefined {
  const hasKeys = (item: unknown): boolean => keys.every((key) => (fieldOf(item, key) ?? null) !== null);
  if (!items.every(hasKeys)) return undefined;
  const index = new Map(items.map((item) => [keys.map((key) => `${key}=${keyText(fieldOf(item, key))}`).join(), item]));
  return index.size === items.length ? index : undefined;
}

function abridge(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return '…';
  if (Array.isArray(value)) return value.map((item) => abridge(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, abridge(item, depth + 1)]));
}
