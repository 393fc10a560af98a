import { canonicalJson, sameJson } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';

export const enumNarrowed: LintCheck = {
  code: 'compat/enum-narrowed',
  severity: 'error',
  summary: 'An enum is new or has lost a value',
  base: '{type: string, enum: [Gold, Tin]}',
  bad: '{type: string, enum: [Gold]}',
  good: '{type: string, enum: [Gold, Tin, Lead]}',
  schemaChanged(pair) {
    const [base, allowed] = [pair.base, pair.next.enum];
    if (!allowed?.length) return false;
    const breaks = (value: unknown): boolean => value !== null && !allowed.some((one) => sameJson(one, value));
    const before = base.enum?.length ? base.enum : base.type === 'boolean' ? [true, false] : undefined;
    const lost = before?.filter(breaks).map(canonicalJson);
    if (lost?.length === 0) return false;
    const what = lost
      ? `no longer allows ${lost.join(', ')}`
      : `now allows only ${allowed.map(canonicalJson).join(', ')}`;
    const target = pair.target(lost ? [`self in [${lost}]`] : [], false);
    return pair.report(['enum'], what, { probe: { ...target, breaks, keywords: { enum: allowed } } });
  },
};
