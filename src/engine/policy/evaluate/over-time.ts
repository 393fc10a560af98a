import type { Value } from '../../cel/index.js';
import type { CompiledPolicy, OverTimeRule } from '../compile/compiled.js';
import { isForKind } from '../compile/match.js';
import type { Context, ExemptionUse, JudgeOptions, Violation, Write } from '../types.js';
import { type Findings, RuleFindings } from './findings.js';
import type { Item } from './items.js';
import { recordFailure, testItem, whySkipped } from './judge.js';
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
  if (whySkipped(rule, item)) return { rule, item, outcome: 'guarded' };
  const scope = new Scope(run, run.subject, rule, item);
  const result = testItem(scope, rule, options);
  if (result === true || result === 'guarded') return { rule, item, outcome: result === true ? 'pass' : result };
  const findings: Findings = { violations: [], exemptions: [] };
  recordFailure(scope, rule, result || undefined, new RuleFindings(findings, run.subject.budget), options);
  return { rule, item, outcome: 'fail', violation: findings.violations[0], exemption: findings.exemptions[0] };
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
  const rules = state.matches(policy) ? policy.overTime : [];
  const ofWrite = isWrite && rules.some(({ timing }) => timing.kind === 'atMost') && runOfWrite(policy, write);
  for (const rule of rules) {
    const run = rule.timing.kind === 'atMost' ? ofWrite : ofState;
    if (!run || !isForKind(rule, state.kind.kind)) continue;
    for (const item of run.itemsOf(rule)) items.push(judgeItem(run, rule, item, options));
  }
  return { items, readsContext, readsNow: ofState.readsNow };
}

function runOfWrite(policy: CompiledPolicy, write: Write): PolicyRun {
  const subject = new WriteSubject([policy], write);
  // This also finds `request.resource`.
  subject.matches(policy);
  return new PolicyRun(policy, subject);
}
