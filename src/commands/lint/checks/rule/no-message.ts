import { type LintCheck, withRule } from '../../check.js';
import { aboutRule, named } from '../../wording.js';

export const noMessage: LintCheck = {
  code: 'rule/no-message',
  severity: 'warning',
  summary: 'A rule has no message, so a writer is shown its source',
  bad: withRule('type: integer', 'self > 0', ''),
  good: withRule('type: integer', 'self > 0', 'message: must be positive'),
  crd: ({ rules }) =>
    rules
      .filter(({ entry }) => !entry.message && !entry.messageExpression)
      .map((rule) => ({
        message: `a rule on ${named(rule.field)} has no message`,
        ...aboutRule(rule),
        notes: ['a writer who breaks it is told only "failed rule:" and its source'],
        help: ['add a `message` that says what is allowed'],
      })),
};
