import type { LintCheck } from '../../check.js';

export const unknownKind: LintCheck = {
  code: 'policy/unknown-kind',
  severity: 'warning',
  summary: 'A match or a context entry misspells a group, version, kind or plural, so it selects nothing',
  details: 'Only a near miss of a CRD among the inputs, or of a built-in kind, is reported.',
  bad: '{match: [{group: apps, kind: Deploymnet, resource: deployments}], rules: [{id: set, rule: has(self.status.conditions), message: is needed}]}',
  good: '{match: [{group: apps, kind: Deployment, resource: deployments}], rules: [{id: set, rule: has(self.status.conditions), message: is needed}]}',
  policy: ({ findings }) => findings('unknown-kind'),
};
