import type { LintCheck } from '../../check.js';

export const unknownEnumValue: LintCheck = {
  code: 'policy/unknown-enum-value',
  severity: 'warning',
  summary: 'A policy compares a field with a string, in a rule or a param, that its enum lacks',
  bad: `rules: [{id: no-create, rule: "request.operation != 'Create'", message: cannot be created}]`,
  good: `rules: [{id: no-create, rule: "request.operation != 'CREATE'", message: cannot be created}]`,
  policy: ({ findings }) => findings('enum-value'),
};
