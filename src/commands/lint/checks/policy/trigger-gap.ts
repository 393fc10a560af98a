import type { LintCheck } from '../../check.js';

export const triggerGap: LintCheck = {
  code: 'policy/trigger-gap',
  severity: 'warning',
  summary: 'An update can break a rule without changing any trigger, and is then not judged',
  bad: '{triggers: [metadata.labels], rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]}',
  good: '{triggers: [spec.size], rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]}',
  policy: ({ findings }) => findings('trigger-gap'),
};
