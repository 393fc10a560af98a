import type { LintCheck } from '../../check.js';

const NODES = 'context: {nodes: {apiVersion: v1, kind: Node}}';

export const contextAbsent: LintCheck = {
  code: 'policy/context-absent',
  severity: 'warning',
  summary: 'A rule ends in an error, and so counts as violated, when a context entry is absent',
  bad: `{${NODES}, rules: [{id: fits, path: spec.size, rule: self <= size(context.nodes), message: is too large}]}`,
  good: `{${NODES}, rules: [{id: fits, path: spec.size, when: has(context.nodes), rule: self <= size(context.nodes), message: is too large}]}`,
  policy: ({ findings }) => findings('context-absent'),
};
