import { type AnalyzedRule, RULE_COST_LIMIT, SCHEMA_COST_LIMIT } from '../../../../engine/crd/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import { BOUND_EXPENSIVE_RULES, blameCost, totalOf } from '../../server/budget.js';
import { aboutRule, grouped, named, percent, spanOf } from '../../wording.js';

function threshold(limit: bigint): bigint {
  return (limit * 4n) / 5n;
}

function isNear(cost: bigint, limit: bigint): boolean {
  return cost >= threshold(limit) && cost <= limit;
}

function nearOwnLimit(rule: AnalyzedRule): Report[] {
  return (['rule', 'messageExpression'] as const).flatMap((key) => {
    const expression = key === 'rule' ? rule : rule.messageExpression;
    const cost = key === 'rule' ? rule.totalCost : (expression?.cost ?? 0n);
    if (!expression || !isNear(cost, RULE_COST_LIMIT)) return [];
    const { notes, help = [], lacksBound } = blameCost(rule, expression, threshold(RULE_COST_LIMIT) - 1n) ?? {};
    return {
      message: `a ${key} on ${named(rule.field)} uses ${percent(cost, RULE_COST_LIMIT)} of its cost limit`,
      ...aboutRule(rule, key),
      keys: [...rule.keys, key],
      span: spanOf(expression.program.source),
      label: `costs ${grouped(cost)} of ${grouped(RULE_COST_LIMIT)}`,
      needsBase: lacksBound,
      notes,
      help: help.map((text) => `${text} under 80%`),
    };
  });
}

function nearSchemaLimit({ version, keys }: AnalyzedRule, index: number, rules: AnalyzedRule[]): Report[] {
  if (rules[index - 1]?.version === version) return [];
  const total = totalOf(rules.filter((rule) => rule.version === version));
  if (!isNear(total, SCHEMA_COST_LIMIT)) return [];
  const message = `the rules of ${version} use ${percent(total, SCHEMA_COST_LIMIT)} of the cost limit for a schema`;
  return [{ message, keys: keys.slice(0, 5), span: 'key', help: [BOUND_EXPENSIVE_RULES], identity: 'total' }];
}

export const nearBudget: LintCheck = {
  code: 'rule/near-budget',
  severity: 'warning',
  summary: 'A rule or a schema uses 80% or more of its cost limit',
  details: `A bound is far easier to add before objects exist than when the next clause no longer fits. Afterwards it is a
breaking change, so a rule that is costly for want of a bound is reported only by \`--base\`, in the change that brings
it. \`--cost\` lists every rule's share.`,
  bad: withRule('type: array, maxItems: 1900000, items: {type: integer}', 'self.all(n, n >= 0)'),
  good: withRule('type: array, maxItems: 1000, items: {type: integer}', 'self.all(n, n >= 0)'),
  crd: ({ rules }) => [...rules.flatMap(nearOwnLimit), ...rules.flatMap(nearSchemaLimit)],
};
