import { canonicalJson, valueAt } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';
import { LIST_KEYS, LIST_TYPE, MAP_TYPE, mergeTypeOf } from '../../compat/harmless.js';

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
    const [before, after] = [base, next].map(mergeTypeOf);
    if (before === after) return false;
    const identity = (item: unknown): string =>
      canonicalJson(next[LIST_KEYS]?.map((key) => valueAt(item, [key])) ?? item);
    const breaks = (value: unknown): boolean =>
      Array.isArray(value) && new Set(value.map(identity)).size < value.length;
    const keyword = !isList ? MAP_TYPE : base[LIST_TYPE] === next[LIST_TYPE] ? LIST_KEYS : LIST_TYPE;
    return pair.report([keyword], `changed its ${isList ? 'list' : 'map'} type from ${before} to ${after}`, {
      judges: isList ? LIST_TYPE : MAP_TYPE,
      notes: ['server-side apply merges it, and tracks who owns its parts, in another way'],
      ...(isList && after !== 'atomic' && { probe: { ...pair.target(['size(self) == 2'], false), breaks } }),
    });
  },
};
