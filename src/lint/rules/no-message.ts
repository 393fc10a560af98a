// rule/no-message: the server shows the rule's source to whoever breaks it.
import type { AnalyzedRule } from '../../crd/index.js';
import { aboutRule, named } from '../wording.js';
import type { Remark } from './remark.js';

export function noMessage(rule: AnalyzedRule): Remark[] {
  if (rule.entry.message || rule.entry.messageExpression) return [];
  return [
    {
      check: 'rule/no-message',
      headline: `a rule on ${named(rule.field)} has no message`,
      ...aboutRule(rule),
      notes: ['a writer who breaks it is told only "failed rule:" and its source'],
      help: ['add a `message` that says what is allowed'],
    },
  ];
}
