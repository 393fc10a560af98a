import { listedValues, meetsKeywords } from '../../../../engine/analysis/index.js';
import { canonicalJson } from '../../../../model/index.js';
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
    if (!allowed || !pair.doubts.includes('enum')) return false;
    const keywords = { enum: allowed };
    const breaks = (value: unknown): boolean => !meetsKeywords(value, keywords);
    const before = listedValues(base) ?? base.enum?.filter((value) => value !== null);
    const lost = before?.filter(breaks).map(canonicalJson);
    const what = lost?.length
      ? `no longer allows ${lost.join(', ')}`
      : `now allows only ${allowed.map(canonicalJson).join(', ')}`;
    const target = pair.target(lost ? [`self in [${lost}]`] : [], lost?.length === 0);
    return pair.report(['enum'], what, { probe: { ...target, breaks, keywords } });
  },
};
