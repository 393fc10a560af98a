import type { Schema } from '../../../../engine/schema/index.js';
import { canonicalJson, valueAt } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';

const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';

function listTypeOf(schema: Schema): string {
  const type = schema[LIST_TYPE] ?? 'atomic';
  return type === 'map' ? `map keyed by ${schema[LIST_KEYS]?.toSorted().join(', ')}` : type;
}

export const listTypeChanged: LintCheck = {
  code: 'compat/list-type-changed',
  severity: 'error',
  summary: 'A list or a map merges in another way',
  base: '{type: array, items: {type: string}}',
  bad: '{type: array, items: {type: string}, x-kubernetes-list-type: set}',
  good: '{type: array, items: {type: string}, x-kubernetes-list-type: atomic}',
  schemaChanged(pair) {
    const { base, next } = pair;
    const isList = next.type === 'array';
    const [before, after] = [base, next].map((one) => (isList ? listTypeOf(one) : (one[MAP_TYPE] ?? 'granular')));
    if (before === after) return false;
    const identity = (item: unknown): string =>
      canonicalJson(next[LIST_KEYS]?.map((key) => valueAt(item, [key])) ?? item);
    const breaks = (value: unknown): boolean =>
      Array.isArray(value) && new Set(value.map(identity)).size < value.length;
    const keyword = !isList ? MAP_TYPE : base[LIST_TYPE] === next[LIST_TYPE] ? LIST_KEYS : LIST_TYPE;
    return pair.report([keyword], `changed its ${isList ? 'list' : 'map'} type from ${before} to ${after}`, {
      notes: ['server-side apply merges it, and tracks who owns its parts, in another way'],
      ...(isList && after !== 'atomic' && { probe: { ...pair.target(['size(self) == 2'], false), breaks } }),
    });
  },
};
