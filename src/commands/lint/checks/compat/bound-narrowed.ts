import { isValueKeyword } from '../../../../engine/analysis/index.js';
import type { LintCheck } from '../../check.js';
import { reportLimit } from '../../compat/limits.js';

/** These have checks of their own. */
const OTHERS = ['enum', 'required'];

export const boundNarrowed: LintCheck = {
  code: 'compat/bound-narrowed',
  severity: 'error',
  summary: 'A limit, a pattern, a format or a combination of schemas allows less',
  details: 'One that has not changed counts too, if it now sees a new default or a null.',
  base: '{type: integer, maximum: 10}',
  bad: '{type: integer, maximum: 5}',
  good: '{type: integer, maximum: 20}',
  schemaChanged: (pair) =>
    pair.doubts
      .filter(isValueKeyword)
      .filter((keyword) => !OTHERS.includes(keyword))
      .map((keyword) => reportLimit(pair, keyword)),
  valueShifted: ({ pair, keywords }) => keywords.map(({ keyword, shift }) => reportLimit(pair, keyword, shift)),
};
