// Feeds the history to the tracker of `overTime` rules, and words what comes due as steps of the replay.

import { formatTime, type KubeObject, objectName } from '../../../model/index.js';
import { type CompiledPolicy, type OverTimeRule, verdictReads } from '../../policy/index.js';
import type { ContextStore } from '../../store/index.js';
import { type FailureInterval, OverTimeTracker, type TimedViolation } from '../index.js';
import { matchesKind } from '../objects.js';
import { missingContext, missingInputsOf } from './lacking.js';
import type { Tally } from './tally.js';
import type { Observation, PendingInterval, ReplayStep, ReplayViolation, WriteInfo } from './types.js';
import { takesAnotherCopy } from './versions.js';

const NO_CLOCK = 'needs the time of each write; record the watch with --show-managed-fields, or with statusgate watch';

/** The state that began an interval. */
interface IntervalStart {
  write: WriteInfo;
  lacks: ReturnType<typeof missingInputsOf>;
  untimed?: boolean;
}

export class OverTime {
  /** When the first object was followed. */
  since: number | undefined;
  /** The rules that ran on objects whose times are not known, and found nothing. */
  readonly untimed: Set<OverTimeRule> = new Set();
  /** Whether what is pending at the end has had its time, and so is a violation. */
  settled = false;
  /** A call that returns what came due goes through this class, which reports that. */
  readonly tracker: OverTimeTracker<IntervalStart>;
  private readonly timed: readonly CompiledPolicy[];
  /** The violations whose intervals have not ended. */
  private readonly open = new Map<TimedViolation<IntervalStart>, ReplayViolation>();
  /** An interval can end in the very step that returns it, so its end waits here until that step is reported. */
  private readonly ended = new Map<TimedViolation<IntervalStart>, number>();

  constructor(
    policies: readonly CompiledPolicy[],
    private readonly context: ContextStore,
    private readonly tally: Pick<Tally, 'unjudgedRules' | 'add' | 'markIncomplete'>,
  ) {
    this.timed = policies.filter(({ overTime }) => overTime.length > 0);
    this.tracker = new OverTimeTracker(policies, {
      context: context.lookup,
      onEnd: (due, at) => this.ended.set(due, at),
      onDoubt: ({ policy, rule, object, source }) =>
        tally.markIncomplete(
          `${source?.write.file}:${source?.write.line}: ${policy}/${rule} was not judged on ${objectName(object)}: the watch was behind, so the times of its changes are not known well enough`,
        ),
    });
  }

  /** The policies whose `overTime` rules follow this object. */
  following(object: KubeObject): CompiledPolicy[] {
    return this.timed.filter((policy) => matchesKind(policy, object));
  }

  /** Whether a rule on this object reads more of it than `status`. */
  readsSpec(object: KubeObject): boolean {
    return this.following(object).some(({ overTime }) =>
      overTime.some((rule) => {
        const roots = rule.path === '' ? ['self', 'object'] : ['object'];
        const names = roots.flatMap((root) => [`${root}.spec`, `${root}.metadata.generation`]);
        return /^(?!status\b)./.test(rule.path) || names.some(verdictReads(rule));
      }),
    );
  }

  /** `old` is the state that a write replaced, and is absent where `next` is no write or follows a gap. */
  observe(
    next: Observation,
    write: WriteInfo,
    { old, gap, at = next.millis }: { old?: Observation; gap?: boolean; at?: number },
  ): void {
    const { object, userInfo, subresource, untimed } = next;
    const policies = this.following(object);
    if (policies.length === 0) return;
    this.since ??= at;
    const lacks = missingInputsOf(next);
    for (const policy of policies) {
      if (old) this.tally.unjudgedRules.noteReaders(policy.overTime, lacks, object.kind);
      for (const rule of untimed ? policy.overTime : []) {
        if (rule.timing.kind === 'eventually') continue;
        // With no rule on writes either, the policy would pass on nothing but a guess.
        if (policy.rules.length === 0) this.tally.unjudgedRules.note(rule, NO_CLOCK);
        else this.untimed.add(rule);
      }
    }
    const type = next.type === 'deleted' ? 'DELETED' : next.type === 'created' ? 'ADDED' : 'MODIFIED';
    const isFor = (policy: CompiledPolicy): boolean => !takesAnotherCopy(policy, next);
    const details = { source: { write, lacks, untimed }, write: { userInfo, subresource }, isFor };
    this.report(this.tracker.observe({ type, object, oldObject: old?.object, at, gap }, details));
  }

  advanceTo(time: number): void {
    if (this.timed.length > 0) this.report(this.tracker.advanceTo(time));
  }

  contextChanged(at: number, object: KubeObject, gap: boolean): void {
    if (this.timed.length > 0) this.report(this.tracker.contextChanged(at, object, gap));
  }

  finish(at: number): void {
    this.report(this.tracker.finish(at, this.settled));
  }

  pending(): PendingInterval[] {
    return this.tracker
      .pending()
      .filter((interval) => !this.isDoubtful(interval))
      .map(({ policy, rule, field, object, since, afterGap }) => {
        return {
          policy,
          rule,
          field,
          object: objectName(object),
          since: formatTime(since),
          ...(afterGap && { afterGap }),
        };
      });
  }

  private ruleOf(interval: FailureInterval): [CompiledPolicy, OverTimeRule] {
    const policy = this.timed.find(({ name }) => name === interval.policy) as CompiledPolicy;
    return [policy, policy.overTime.find(({ id }) => id === interval.rule) as OverTimeRule];
  }

  private isDoubtful(interval: FailureInterval<IntervalStart>): boolean {
    const [policy, rule] = this.ruleOf(interval);
    const absent = interval.violation?.error ? missingContext(policy, (selector) => !this.context.knows(selector)) : [];
    return this.tally.unjudgedRules.doubts(rule, [...(interval.source?.lacks ?? []), ...absent]);
  }

  private report(dues: readonly TimedViolation<IntervalStart>[]): void {
    for (const due of dues) {
      const { untimed, write: cause } = due.source as IntervalStart;
      const [, rule] = this.ruleOf(due);
      if (untimed && rule.timing.kind !== 'eventually') this.tally.unjudgedRules.note(rule, NO_CLOCK);
      else if (!this.isDoubtful(due)) this.tally.add(this.stepOf(due, { ...cause, time: formatTime(due.at) }));
    }
    for (const [due, at] of this.ended) {
      const violation = this.open.get(due);
      if (violation) violation.endedAt = formatTime(at);
      this.open.delete(due);
    }
    this.ended.clear();
  }

  private stepOf(due: TimedViolation<IntervalStart>, write: WriteInfo): ReplayStep {
    const facts = { ...write, since: formatTime(due.since), ...(due.afterGap && { afterGap: due.afterGap }) };
    const violation = due.violation && { ...due.violation, ...facts, changes: [] };
    if (violation) this.open.set(due, violation);
    const exemptions = due.exemption ? [{ ...due.exemption, ...facts }] : [];
    return { type: 'due', write, millis: due.at, violations: violation ? [violation] : [], exemptions };
  }
}
