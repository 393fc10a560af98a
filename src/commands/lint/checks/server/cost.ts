// Refusals for the estimated cost of rules.

import {
  type AnalyzedRule,
  type CostCauseKind,
  type CostedExpression,
  type CrdCause,
  RULE_COST_LIMIT,
  SCHEMA_COST_LIMIT,
} from '../../../../engine/crd/index.js';
import { startsWith } from '../../../../engine/rule/index.js';
import { type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { BOUND_EXPENSIVE_RULES, blameCost, chargeOf, totalOf } from '../../server/budget.js';
import { refusalChecks } from '../../server/refusals.js';
import { blameUnsized } from '../../server/unsized.js';
import { grouped, named, percent } from '../../wording.js';

const MOST_NAMED = 3;

function fixFor(rule: AnalyzedRule, expression: CostedExpression, limit: bigint): Partial<Report> {
  return blameCost(rule, expression, limit) ?? blameUnsized(expression);
}

function mostExpensive(rules: readonly AnalyzedRule[]): string[] {
  const share = (cost: bigint): string =>
    cost > SCHEMA_COST_LIMIT ? 'more than all' : percent(cost, SCHEMA_COST_LIMIT);
  return rules
    .filter((rule) => chargeOf(rule) >= SCHEMA_COST_LIMIT / 100n)
    .sort((a, b) => Number(chargeOf(b) - chargeOf(a)))
    .slice(0, MOST_NAMED)
    .map((rule) => `a rule on ${named(rule.field)} takes ${share(chargeOf(rule))} of the limit`);
}

function explain({ kind, keys, field, summary, detail }: CrdCause, crd: CrdContext): Partial<Report> | undefined {
  const isOverOwnLimit = (other: CrdCause): boolean =>
    other.field === field && (other.kind === 'rule-cost' || other.kind === 'message-cost');
  if (kind === 'total-cost' && crd.analysis.causes.some(isOverOwnLimit)) return undefined;
  const message = summary ?? detail;
  const sameSchema = crd.rules.filter((rule) => startsWith(rule.keys, keys.slice(0, 5)));
  const rule = sameSchema.find((one) => startsWith(keys, one.keys));
  if (rule === undefined) return { message, notes: mostExpensive(sameSchema), help: [BOUND_EXPENSIVE_RULES] };
  const expression = (keys.at(-1) === 'messageExpression' && rule.messageExpression) || rule;
  const cost = expression === rule ? rule.totalCost : expression.cost;
  if (kind === 'total-cost') {
    // Each expression is asked to shrink by the factor that the sum is over.
    const fix = fixFor(rule, expression, (cost * SCHEMA_COST_LIMIT) / totalOf(sameSchema));
    return { message, path: rule.field, label: `costs ${grouped(cost)} of ${grouped(SCHEMA_COST_LIMIT)}`, ...fix };
  }
  const label = cost < 2n ** 50n ? `costs ${grouped(cost)}; the limit is ${grouped(RULE_COST_LIMIT)}` : 'has no bound';
  return { message, path: rule.field, label, ...fixFor(rule, expression, RULE_COST_LIMIT) };
}

const UNIQUE = 'self.all(a, self.exists_one(b, a == b))';
const manyRules = (maxItems: number): string =>
  `{type: array, maxItems: ${maxItems}, items: {type: integer}, x-kubernetes-validations: [${Array(14).fill('{rule: "self.all(n, n >= 0)", message: is negative}')}]}`;

export const costChecks = refusalChecks<CostCauseKind>(
  {
    'rule-cost': {
      summary: "A rule's estimated cost is over the limit",
      details: 'The cost of one run, times the number of values that it can run on, may be 10,000,000.',
      bad: withRule('type: array, items: {type: integer}', UNIQUE),
      good: withRule('type: array, maxItems: 100, items: {type: integer}', UNIQUE),
    },
    'message-cost': {
      summary: "A messageExpression's estimated cost is over the limit",
      details: 'The server knows no size for `string(n)`, so adding it to a string is always over 10,000,000.',
      bad: withRule('type: integer', 'self > 0', `messageExpression: "'got ' + string(self)"`),
      good: withRule('type: integer', 'self > 0', `messageExpression: "'got %d'.format([self])"`),
    },
    'total-cost': {
      summary: "The estimated cost of all of a schema's rules is over the limit",
      details:
        'The limit is 100,000,000. The most expensive rules each get the bound that would shrink them in proportion.',
      bad: manyRules(1_500_000),
      good: manyRules(1000),
    },
  },
  explain,
);
