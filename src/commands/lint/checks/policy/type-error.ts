import type { LintCheck } from '../../check.js';

export const typeError: LintCheck = {
  code: 'policy/type-error',
  severity: 'error',
  summary: 'A policy misspells a field of `request` or `metadata`, or uses one of them or a param as another type',
  bad: `rules: [{id: by-operator, rule: "request.userInfo.userName == 'operator'", message: is not the operator}]`,
  good: `rules: [{id: by-operator, rule: "request.userInfo.username == 'operator'", message: is not the operator}]`,
  policy: ({ findings }) => findings('field', 'type'),
};
