import { type LintCheck, withRule } from '../../check.js';
import { reportRetyped, reportRules } from '../../compat/rules.js';

export const ruleChanged: LintCheck = {
  code: 'compat/rule-changed',
  severity: 'error',
  summary: 'A changed rule refuses a write that the base accepts',
  details: `Layout, order, messages, \`reason\` and \`fieldPath\` do not count; \`optionalOldSelf\` does. So does taking away the
format that made a string a duration, a timestamp or bytes.`,
  base: withRule('type: integer', 'self > 0'),
  bad: withRule('type: integer', 'self > 1'),
  good: withRule('type: integer', '(self>0)', 'message: must be positive'),
  schemaChanged: (pair) => [...reportRules(pair, 'changed'), ...reportRetyped(pair)],
};
