import { type LintCheck, withRule } from '../../check.js';
import { reportRules, reportShifted } from '../../compat/rules.js';

export const ruleChanged: LintCheck = {
  code: 'compat/rule-changed',
  severity: 'error',
  summary: 'A changed rule refuses a write that the base accepts',
  details: `Layout, order, messages, \`reason\` and \`fieldPath\` do not count; \`optionalOldSelf\` does. So does a change to what the
rule reads, such as a new default, a null, or a format that makes a string a duration.`,
  base: withRule('type: integer', 'self > 0'),
  bad: withRule('type: integer', 'self > 1'),
  good: withRule('type: integer', '(self>0)', 'message: must be positive'),
  schemaChanged: (pair) => reportRules(pair, 'changed'),
  valueShifted: reportShifted,
};
