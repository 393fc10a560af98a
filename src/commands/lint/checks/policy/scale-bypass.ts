import type { LintCheck } from '../../check.js';

const MATCH = 'match: [{group: apps, kind: Deployment, resource: deployments, subresource: ""}]';

export const scaleBypass: LintCheck = {
  code: 'policy/scale-bypass',
  severity: 'warning',
  summary: 'A write to /scale can break a rule, and is not sent to the webhook',
  bad: `{${MATCH}, rules: [{id: few, path: spec.replicas, rule: self <= 10, message: at most 10}]}`,
  good: `{${MATCH}, rules: [{id: soon, path: spec.minReadySeconds, rule: self <= 10, message: at most 10}]}`,
  policy: ({ findings }) => findings('scale-bypass'),
};
