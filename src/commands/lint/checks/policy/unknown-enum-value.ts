import type { LintCheck } from '../../check.js';

export const unknownEnumValue: LintCheck = {
  code: 'policy/unknown-enum-value',
  severity: 'warning',
  summary: 'A policy compares a field with a string, in a rule or a param, that its enum lacks',
  bad: `rules: [{id: no-create, rule: "request.operation != 'Create'"}]`,
  good: `rules: [{id: no-create, rule: "request.operation != 'CREATE'"}]`,
  policy: ({ findings }) => findings('enum-value'),
};
