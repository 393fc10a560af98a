import { distinctBy } from '../../../../model/index.js';
import { type AdmissionRule, isAdmissionRule, type LintedRule } from '../../admission-rules.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import { aboutRule, ruleName } from '../../wording.js';

function describe(rule: LintedRule): Report {
  const prefix = isAdmissionRule(rule) && rule.owner === 'vap' ? 'failed expression:' : 'failed rule:';
  return {
    message: `${ruleName(rule)} has no message`,
    ...aboutRule(rule),
    notes: [`a writer who breaks it is told only "${prefix}" and its source`],
    help: ['add a `message` that says what is allowed'],
  };
}

function inAdmission({ rules }: { rules: AdmissionRule[] }): Report[] {
  return distinctBy(rules, ({ condition }) => condition)
    .filter(({ hasMessage }) => !hasMessage)
    .map(describe);
}

export const noMessage: LintCheck = {
  code: 'rule/no-message',
  severity: 'warning',
  summary: 'A rule has no message, so a writer is shown its source',
  bad: withRule('type: integer', 'self > 0', ''),
  good: withRule('type: integer', 'self > 0', 'message: must be positive'),
  crd: ({ rules }) => rules.filter(({ entry }) => !entry.message && !entry.messageExpression).map(describe),
  policy: inAdmission,
  vap: inAdmission,
};
