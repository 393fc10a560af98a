import type { LintCheck } from '../../check.js';
import { reportOf } from '../../wording.js';

export const policyInvalid: LintCheck = {
  code: 'policy/invalid',
  severity: 'error',
  summary: 'A policy does not load',
  bad: 'rules: [{id: positive, path: spec.size, rule: slef > 0, message: must be positive}]',
  good: 'rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]',
  policy: ({ errors }) => errors?.map(reportOf),
};
