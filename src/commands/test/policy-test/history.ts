// Shows one run of a test to the tracker of `overTime` rules, and adds what comes due to each step's outcome.
import { OverTimeTracker, type TimedViolation } from '../../../engine/history/index.js';
import { type CompiledPolicy, type Context, describeViolation, type PolicySet } from '../../../engine/policy/index.js';
import { formatDuration, type KubeObject, objectName } from '../../../model/index.js';
import { isInBuiltin } from '../../../sources/load/index.js';
import type { TestObserver } from '../subject.js';
import { contextOf, type StepOutcome } from './outcome.js';
import type { TestSpec } from './schema.js';
import type { StepInput, TestState } from './state.js';

/** A test of a built-in's ordinary rules need not know of its `overTime` rules. */
export function followedIn({ steps }: TestSpec, set: PolicySet | undefined): CompiledPolicy[] {
  const asks = steps.some(({ wait, expect }) => wait !== undefined || (typeof expect === 'object' && expect.overTime));
  const isOptional = ({ rules, origin }: CompiledPolicy): boolean => rules.length > 0 && isInBuiltin(origin);
  return (set?.policies ?? []).filter((policy) => policy.overTime.length > 0 && (asks || !isOptional(policy)));
}

export class TestHistory {
  private readonly tracker: OverTimeTracker;
  private context: Context;

  constructor(
    private readonly set: PolicySet,
    policies: readonly CompiledPolicy[],
    private state: TestState,
    private readonly observer: TestObserver | undefined,
  ) {
    this.context = contextOf(set, state);
    this.tracker = new OverTimeTracker(policies, {
      context: (selector) => (typeof this.context === 'function' ? this.context(selector) : this.context),
      // For coverage, a rule has failed only once it comes due.
      observe:
        observer &&
        ((seen) => observer(seen.outcome === 'fail' && !seen.exemption ? { ...seen, outcome: 'guarded' } : seen)),
      explain: true,
    });
    if (state.object) this.tracker.observe({ type: 'MODIFIED', object: state.object, at: state.now });
  }

  /** The clock moves, then the context changes, and then the write is stored. `state` is what comes before the write. */
  step(state: TestState, write: StepInput | undefined, outcome: StepOutcome): void {
    const { tracker, state: before } = this;
    const { now, object } = state;
    const dues: TimedViolation[] = tracker.advanceTo(now);
    this.state = state;
    if (state.context !== before.context || state.unknownContext !== before.unknownContext) {
      this.context = contextOf(this.set, state);
      dues.push(...tracker.contextChanged(now));
    }
    if (write && outcome.stored) dues.push(...this.store(write, object, outcome.object));
    for (const due of dues) this.record(due, outcome);
    outcome.open = tracker
      .pending()
      .map(({ policy, rule, since }) => `${policy}/${rule} has been false for ${formatDuration(now - since)}`);

    const subject = write?.object ?? object;
    if (subject && tracker.follows(subject)) outcome.unmatched = [];
    else if (subject && !write)
      outcome.unmatched = [`no overTime rule is for ${objectName(subject)} (${subject.apiVersion})`];
  }

  private store(write: StepInput, old: KubeObject | undefined, object: KubeObject | undefined): TimedViolation[] {
    const { now: at, userInfo = {}, subresource } = write;
    const oldObject = write.oldObject && old;
    // A test has one object, so a create takes the place of the last.
    const removal = old && !oldObject ? this.tracker.observe({ type: 'DELETED', object: old, at }) : [];
    if (!object) return removal;
    const event = { type: oldObject ? 'MODIFIED' : 'ADDED', object, oldObject, at } as const;
    return [...removal, ...this.tracker.observe(event, { write: { userInfo, subresource } })];
  }

  private record({ policy, rule, field, violation, exemption }: TimedViolation, outcome: StepOutcome): void {
    const [ids, id] = exemption ? [outcome.ids.exempted, exemption.exemption] : [outcome.ids.overTime, rule];
    if (!ids.includes(`${policy}/${id}`)) ids.push(`${policy}/${id}`);
    const { error, saw = {} } = violation ?? {};
    const result = error === undefined ? 'fail' : 'error';
    this.observer?.({ policy, rule, field, outcome: result, values: () => saw });
    if (!violation) return;
    outcome.messages.push(describeViolation(violation));
    outcome.dueTraces.push({ rule, field, outcome: result, values: saw });
    if (error !== undefined) outcome.notes.push(`${policy}/${rule} came due on an error, not on false: ${error}`);
  }
}
