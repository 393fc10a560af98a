// Evaluates a policy's `overTime` rules at one moment. history/ follows the results through time.

import type { KubeObject } from '../../../model/index.js';
import { Failure, type Value } from '../../cel/index.js';
import type { CompiledPolicy, OverTimeRule } from '../compile/compiled.js';
import type { Context, ExemptionUse, JudgeOptions, Violation, Write } from '../types.js';
import { type Findings, RuleFindings } from './findings.js';
import { type Item, itemsAt } from './items.js';
import { evaluationOf, isUnpaired, outcomeOf, recordFailure, testItem } from './judge.js';
import { PolicyRun, Scope } from './scope.js';
import { WriteSubject } from './subject.js';

/** One rule on one item. A failure has either its violation, or the use of the exemption that lifts it. */
export interface ItemResult {
  rule: OverTimeRule;
  item: Pick<Item, 'field' | 'optionalKeys'>;
  /** `guarded` means that a `when` was false. A rule that ends in an error fails. */
  outcome: 'pass' | 'fail' | 'guarded';
  violation?: Violation | undefined;
  exemption?: ExemptionUse | undefined;
}

export interface MomentResult {
  items: ItemResult[];
  /** Whether the result of a `within` or an `eventually` rule can change with the context, and with the time. */
  readsContext: boolean;
  readsNow: boolean;
}

class RecordingRun extends PolicyRun {
  readsNow = false;

  override now(): Value {
    this.readsNow = true;
    return super.now();
  }
}

function judgeItem(run: PolicyRun, rule: OverTimeRule, item: Item, options: JudgeOptions | undefined): ItemResult {
  const scope = new Scope(run, run.subject, rule, item);
  const result = testItem(scope, rule, item);
  const outcome = outcomeOf(result);
  options?.observe?.(evaluationOf(scope, rule, outcome, [rule.when, rule.condition]));
  if (outcome === 'guarded' || outcome === 'pass') return { rule, item, outcome };
  const findings: Findings = { violations: [], exemptions: [] };
  const error = result instanceof Failure ? result : undefined;
  recordFailure(scope, rule, error, findings, new RuleFindings(run.subject.budget), options);
  return { rule, item, outcome: 'fail', violation: findings.violations[0], exemption: findings.exemptions[0] };
}

function judgeItems(run: PolicyRun, rule: OverTimeRule, into: ItemResult[], options: JudgeOptions | undefined): void {
  const { object, oldObject } = run.subject;
  if (rule.kinds && !rule.kinds.includes((run.subject as WriteSubject).kind.kind)) return;
  const items = run.items[rule.pathSlot] ?? itemsAt(rule.steps, object as KubeObject, oldObject ?? undefined, false);
  run.items[rule.pathSlot] = items;
  for (const item of items) {
    const skipped = isUnpaired(rule, item) || (rule.ratchet && item.isUnchanged());
    into.push(skipped ? { rule, item, outcome: 'guarded' } : judgeItem(run, rule, item, options));
  }
}

/**
 * The `within` and `eventually` rules on the object as it stands, and with `isWrite` the `atMost` rules on the write.
 * Triggers and subresources play no part. An object that the policy does not match has no items.
 */
export function judgeMoment(
  policy: CompiledPolicy,
  write: Write,
  isWrite: boolean,
  options?: JudgeOptions,
): MomentResult {
  const items: ItemResult[] = [];
  const { object, context: given = [], now } = write;
  let readsContext = false;
  // A namespaceSelector reads the context too, before any rule does.
  const context: Context = (selector) => {
    readsContext = true;
    return typeof given === 'function' ? given(selector) : given;
  };
  const state = new WriteSubject([policy], { object, context, now });
  const ofState = new RecordingRun(policy, state);
  let ofWrite: PolicyRun | undefined;
  for (const rule of state.matches(policy) ? policy.overTime : []) {
    if (rule.timing.kind !== 'atMost') judgeItems(ofState, rule, items, options);
    else if (isWrite) {
      ofWrite ??= runOfWrite(policy, write);
      judgeItems(ofWrite, rule, items, options);
    }
  }
  return { items, readsContext, readsNow: ofState.readsNow };
}

function runOfWrite(policy: CompiledPolicy, write: Write): PolicyRun {
  const subject = new WriteSubject([policy], write);
  // This also finds `request.resource`.
  subject.matches(policy);
  return new PolicyRun(policy, subject);
}
