// The differences between two CRDs that need no proof. Whatever is not listed here is in doubt until a check has judged it.
import { acceptsNoLess, EXCLUSIVE, isValueKeyword } from '../../../engine/analysis/index.js';
import { canonical } from '../../../engine/cel/index.js';
import {
  mapValueSchema,
  PROSE,
  propertySchema,
  type Schema,
  type ValidationRule,
} from '../../../engine/schema/index.js';
import { fieldOf, sameJson } from '../../../model/index.js';
import { EMBEDDED, PRESERVE } from './members.js';
import type { SchemaPair } from './pair.js';

export const RULES = 'x-kubernetes-validations';
export const LIST_TYPE = 'x-kubernetes-list-type';
export const LIST_KEYS = 'x-kubernetes-list-map-keys';
export const MAP_TYPE = 'x-kubernetes-map-type';

/** Equal for rules that differ only in layout, in their messages, or in how they report. */
export function meaningOf({ rule, optionalOldSelf }: ValidationRule): string {
  return `${optionalOldSelf === true} ${canonical(rule)}`;
}

/** The rules of `next` that mean what none of `base` does. */
export function newRules(base: Schema, next: Schema): ValidationRule[] {
  const had = base[RULES]?.map(meaningOf);
  return (next[RULES] ?? []).filter((rule) => !had?.includes(meaningOf(rule)));
}

/** Equal for schemas that differ, at any depth, only in what they say to a reader. */
export function withoutProse(schema: Schema): object {
  const { properties = {}, items, [RULES]: rules = [] } = schema;
  const values = mapValueSchema(schema);
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => !PROSE.includes(keyword))),
    properties: Object.fromEntries(Object.entries(properties).map(([name, one]) => [name, withoutProse(one)])),
    ...(items && { items: withoutProse(items) }),
    ...(values && { additionalProperties: withoutProse(values) }),
    [RULES]: rules.map(meaningOf).toSorted(),
  };
}

/** How server-side apply merges a list or an object. */
export function mergeTypeOf(schema: Schema): string {
  if (schema.type !== 'array') return schema[MAP_TYPE] ?? 'granular';
  const type = schema[LIST_TYPE] ?? 'atomic';
  return type === 'map' ? `map keyed by ${schema[LIST_KEYS]?.toSorted().join(', ')}` : type;
}

/** The fields that a write must now have. The server fills in a default before it looks for them. */
export function newlyRequired({ base, next, path, hasStatus }: SchemaPair): string[] {
  // A create drops the status, default or not.
  const isFilled = (name: string): boolean =>
    propertySchema(next, name)?.default !== undefined && !(hasStatus && path.length === 0 && name === 'status');
  const implied = base[EMBEDDED] ? ['apiVersion', 'kind'] : [];
  return (next.required ?? []).filter(
    (name) => ![...(base.required ?? []), ...implied].includes(name) && !isFilled(name),
  );
}

/** How it hurts that a null, which the base dropped or replaced, is now kept. A null item with no default was refused. */
export function nullEffects({ base, next, isItem }: SchemaPair): string[] {
  return [
    base.default !== undefined && 'a null is no longer replaced by the default',
    !isItem && next.enum !== undefined && 'the server dropped a null here, and now refuses it: null fits no enum',
  ].filter((effect) => effect !== false);
}

const always = (): boolean => true;
const mergesAlike = ({ base, next }: SchemaPair): boolean => mergeTypeOf(base) === mergeTypeOf(next);

/** Each says when a difference in its keyword is harmless. What it does to the rules around it is for shifts.ts to find. */
const IN_SCHEMA: Record<string, (pair: SchemaPair) => boolean> = {
  ...Object.fromEntries(PROSE.map((keyword) => [keyword, always])),
  // The schemas of the members are compared in their turn.
  properties: (pair) => pair.lostMembers().length === 0,
  required: (pair) => newlyRequired(pair).length === 0,
  nullable: (pair) => pair.next.nullable === true && nullEffects(pair).length === 0,
  [EMBEDDED]: ({ next }) => !next[EMBEDDED],
  [LIST_TYPE]: mergesAlike,
  [MAP_TYPE]: mergesAlike,
  [RULES]: ({ base, next }) => newRules(base, next).length === 0,
};

/** Keywords that have a meaning only together go by one name. */
const JUDGED_AS: Record<string, string> = {
  [EXCLUSIVE.minimum]: 'minimum',
  [EXCLUSIVE.maximum]: 'maximum',
  [LIST_KEYS]: LIST_TYPE,
  [PRESERVE]: 'properties',
  additionalProperties: 'properties',
  items: 'properties',
};

export function differingKeys(before: object | undefined, after: object | undefined): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => !sameJson(fieldOf(before, key), fieldOf(after, key)));
}

/** The keywords of one schema node that differ, and not harmlessly. */
export function keywordsInDoubt(pair: SchemaPair): string[] {
  const { base, next, kubeVersion } = pair;
  const differing = new Set(differingKeys(base, next).map((keyword) => JUDGED_AS[keyword] ?? keyword));
  return [...differing].filter(
    (keyword) =>
      !(IN_SCHEMA[keyword]?.(pair) ?? (isValueKeyword(keyword) && acceptsNoLess(keyword, base, next, kubeVersion))),
  );
}

/** The parts of a served version that no write depends on, or that are compared by themselves. */
export const IN_VERSION: readonly string[] = [
  'deprecated',
  'deprecationWarning',
  'additionalPrinterColumns',
  // compat/selectable-field-removed, compat/subresource-changed and storage.ts judge every difference in these.
  'selectableFields',
  'subresources',
  'storage',
  'schema',
];

/** The same for `spec`. A version that the base did not serve took no write, so a new one is harmless. */
export const IN_SPEC: readonly string[] = ['versions', 'scope', 'names', 'conversion'];
