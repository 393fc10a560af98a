// rule/near-budget: a cost that the next small change may push over a limit.
import { type AnalyzedRule, RULE_COST_LIMIT, SCHEMA_COST_LIMIT } from '../../crd/index.js';
import { blameCost } from '../server/budget.js';
import { totalOf } from '../server/refusals.js';
import { aboutRule, grouped, named, percent } from '../wording.js';
import type { Remark } from './remark.js';

function threshold(limit: bigint): bigint {
  return (limit * 4n) / 5n;
}

function isNear(cost: bigint, limit: bigint): boolean {
  return cost >= threshold(limit) && cost <= limit;
}

function nearOwnLimit(rule: AnalyzedRule): Remark[] {
  return (['rule', 'messageExpression'] as const).flatMap((key) => {
    const expression = key === 'rule' ? rule : rule.messageExpression;
    const cost = key === 'rule' ? rule.totalCost : (expression?.cost ?? 0n);
    if (!expression || !isNear(cost, RULE_COST_LIMIT)) return [];
    const { notes, help } = blameCost(rule, expression, threshold(RULE_COST_LIMIT) - 1n);
    return {
      check: 'rule/near-budget',
      headline: `a ${key} on ${named(rule.field)} uses ${percent(cost, RULE_COST_LIMIT)} of its cost limit`,
      ...aboutRule(rule, key),
      keys: [...rule.keys, key],
      span: { start: 0, end: expression.program.source.trimEnd().length },
      label: `costs ${grouped(cost)} of ${grouped(RULE_COST_LIMIT)}`,
      notes,
      help: help.map((text) => `${text} under 80%`),
    };
  });
}

export function nearBudget(rules: readonly AnalyzedRule[]): Remark[] {
  const firsts = rules.filter(({ version }, index) => rules[index - 1]?.version !== version);
  const schemas = firsts.flatMap(({ version, keys }): Remark[] => {
    const total = totalOf(rules.filter((rule) => rule.version === version));
    if (!isNear(total, SCHEMA_COST_LIMIT)) return [];
    const headline = `the rules of ${version} use ${percent(total, SCHEMA_COST_LIMIT)} of the cost limit for a schema`;
    const help = ['bound what the dearest rules read; --cost lists every rule'];
    return [{ check: 'rule/near-budget', headline, keys: keys.slice(0, 5), span: 'key', help, identity: version }];
  });
  return [...rules.flatMap(nearOwnLimit), ...schemas];
}
