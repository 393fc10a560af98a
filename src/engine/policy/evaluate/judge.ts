import { appendField, formatTime, oneLine } from '../../../model/index.js';
import { chargeWork, type Failure } from '../../cel/index.js';
import { guardedCondition, hasExpired, usableMessage } from '../../rule/index.js';
import type { CompiledExemption, CompiledRule, Expression } from '../compile/compiled.js';
import { readsSecret } from '../compile/secrets.js';
import type { Evaluation, JudgeOptions, Violation } from '../types.js';
import { type Findings, RuleFindings } from './findings.js';
import type { Item } from './items.js';
import { type PolicyRun, type RuleResult, Scope, type Subject, UNLISTED } from './scope.js';
import { valuesRead } from './values-read.js';

const STEPS_PER_FAILURE = 200;

/** A violation as one line, as in a denial. */
export function describeViolation({
  field,
  message,
  policy,
  rule,
}: Pick<Violation, 'field' | 'message' | 'policy' | 'rule'>): string {
  return `${field && `${field}: `}${message} (${policy}/${rule})`;
}

export function byRule(a: { policy: string; rule: string }, b: { policy: string; rule: string }): number {
  if (a.policy !== b.policy) return a.policy < b.policy ? -1 : 1;
  return a.rule === b.rule ? 0 : a.rule < b.rule ? -1 : 1;
}

/** Runs one rule on each of the items, and adds what it finds. False if some item's result awaits context. */
export function judgeRule(
  run: PolicyRun,
  subject: Subject,
  rule: CompiledRule,
  items: readonly Item[],
  findings: Findings,
  options: JudgeOptions | undefined,
): boolean {
  let judged = true;
  let found: RuleFindings | undefined;
  for (const item of items) {
    const skip = whySkipped(rule, item);
    // A ratcheted rule is run only for an observer, which is told whether the unchanged value would have failed.
    if (skip === 'unpaired' || (skip && !options?.observe)) continue;
    const scope = new Scope(run, subject, rule, item);
    const result = testItem(scope, rule, options, skip);
    if (result === true || result === 'guarded' || skip) continue;
    found ??= new RuleFindings(findings, subject.budget);
    const recorded = recordFailure(scope, rule, result || undefined, found, options);
    if (recorded === 'unjudged') judged = false;
    // With no budget left, every further item would fail in the same words.
    if (recorded !== 'exempted' && subject.budget.exhausted) break;
  }
  found?.finish();
  return judged;
}

/** A transition rule does not apply to an item that has no old value, nor a ratcheted rule to one that is unchanged. */
export function whySkipped(rule: CompiledRule, item: Item): 'unpaired' | 'ratcheted' | undefined {
  if (rule.needsOld && item.old === undefined && item.problem === undefined) return 'unpaired';
  return rule.ratchet && item.isUnchanged() ? 'ratcheted' : undefined;
}

/** Evaluates a rule's guards and its condition, and tells the observer. */
export function testItem(
  scope: Scope,
  rule: CompiledRule,
  options: JudgeOptions | undefined,
  skip?: 'ratcheted',
): RuleResult {
  const result = guardedCondition(rule, scope);
  if (options?.observe) {
    const outcome = skip && result !== true && result !== 'guarded' ? skip : outcomeOf(result);
    options.observe(evaluationOf(scope, rule, outcome, [rule.when, rule.condition]));
  }
  return result;
}

function outcomeOf(result: RuleResult): Evaluation['outcome'] {
  return result === true ? 'pass' : result === false ? 'fail' : result === 'guarded' ? result : 'error';
}

function evaluationOf(
  scope: Scope,
  rule: CompiledRule,
  outcome: Evaluation['outcome'],
  shown: (Expression | undefined)[],
): Evaluation {
  return {
    policy: rule.policy,
    rule: rule.id,
    field: scope.item?.field() ?? '',
    outcome,
    values: () => valuesRead(scope, shown),
  };
}

/** Records a failure as a violation or as the use of an exemption, unless that depends on unlisted context. */
export function recordFailure(
  scope: Scope,
  rule: CompiledRule,
  error: Failure | undefined,
  found: RuleFindings,
  options: JudgeOptions | undefined,
): 'broken' | 'exempted' | 'unjudged' {
  chargeWork(STEPS_PER_FAILURE);
  const { policy, id } = rule;
  const { violations, exemptions } = found.lists;
  // As in a CRD, `fieldPath` and `reason` describe a rule that is false, not one that could not run.
  const field = (): string => oneLine((error ? [] : rule.fieldPath).reduce(appendField, scope.item?.field() ?? ''));
  const lapsed: CompiledExemption[] = [];
  let open = error === UNLISTED;
  for (const exemption of rule.exemptions) {
    const { info, when } = exemption;
    const holds = scope.test(when);
    const expired = hasExpired(exemption, scope.subject.now);
    options?.observe?.({
      ...evaluationOf(scope, rule, holds === true && expired ? 'lapsed' : outcomeOf(holds), [when]),
      exemption: info.id,
    });
    open ||= holds === UNLISTED && !expired;
    if (holds !== true) continue;
    if (!expired) {
      found.add(exemptions, info.id, () => ({
        policy,
        exemption: info.id,
        rule: id,
        field: field(),
        reason: oneLine(info.reason),
      }));
      return 'exempted';
    }
    lapsed.push(exemption);
  }
  if (open) return 'unjudged';
  // Evaluated even for a finding that is only counted, so that the cap on output does not change the cost.
  const stated = error
    ? `${error.message} evaluating rule: ${rule.message ?? rule.condition.program.source}`
    : messageOf(scope, rule);
  chargeWork(stated.length);
  found.add(violations, error !== undefined, () => {
    const notes = lapsed.map(({ info }) => `; the exemption ${info.id} expired at ${formatTime(info.expires ?? 0)}`);
    const message = oneLine(stated) + notes.join('');
    const violation: Violation = {
      policy,
      rule: id,
      action: scope.run.actionOf(rule, scope.subject.object),
      field: field(),
      message,
      reason: error ? 'FieldValueInvalid' : rule.reason,
    };
    if (error) violation.error = error.message;
    if (lapsed.length > 0) violation.lapsed = lapsed.map(({ info }) => info.id);
    if (options?.explain) violation.saw = valuesRead(scope, [rule.when, rule.condition]);
    return violation;
  });
  return 'broken';
}

function messageOf(scope: Scope, { message, messageExpression, condition }: CompiledRule): string {
  const mayShow = messageExpression && !readsSecret(messageExpression, scope.subject.object);
  const text = mayShow ? usableMessage(scope.evaluate(messageExpression)) : undefined;
  return text && !text.includes('\r') ? text : (message ?? `failed rule: ${condition.program.source}`);
}
