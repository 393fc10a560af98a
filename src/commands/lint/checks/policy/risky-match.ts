import type { LintCheck } from '../../check.js';
import { reportOf } from '../../wording.js';

const RULES = 'rules: [{id: reported, rule: has(self.status.conditions), message: is needed}]';

export const riskyMatch: LintCheck = {
  code: 'policy/risky-match',
  severity: 'warning',
  summary: 'A policy guards writes that the cluster needs in order to restart the webhook',
  details: 'That is every resource, or the status of Pods or Nodes.',
  bad: `{match: [{group: "", kind: Pod, resource: pods}], ${RULES}}`,
  good: `{match: [{group: apps, kind: Deployment, resource: deployments}], ${RULES}}`,
  policy: ({ set }) => set?.warnings.filter(({ code }) => code === 'risky-match').map(reportOf),
};
