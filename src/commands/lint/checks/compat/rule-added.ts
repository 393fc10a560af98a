import { type LintCheck, withRule } from '../../check.js';
import { reportRules } from '../../compat/rules.js';

export const ruleAdded: LintCheck = {
  code: 'compat/rule-added',
  severity: 'error',
  summary: 'A new rule refuses a write that the base accepts',
  base: '{type: object, properties: {size: {type: integer}}}',
  bad: withRule('type: object, properties: {size: {type: integer}}', 'self.?size.orValue(1) > 0'),
  good: `{type: object, properties: {size: {type: integer}, count: ${withRule('type: integer', 'self > 0')}}}`,
  schemaChanged: (pair) => reportRules(pair, 'new'),
};
