// The meaning of `within`, `atMost` and `eventually`: what each evaluation, and the passing of time, does to an interval.
import { type KubeObject, sameJson } from '../../model/index.js';
import type { CompiledPolicy, ItemResult, OverTimeRule, Violation } from '../policy/index.js';
import type { Scheduled } from './deadlines.js';
import type { FailureInterval, IntervalState, TimedViolation } from './types.js';

export interface OpenInterval<Source> extends IntervalState {
  rule: OverTimeRule;
  source?: Source | undefined;
  /** What was returned when it came due as a violation. */
  due?: TimedViolation<Source>;
}

/** The tracker's side of a step. */
export interface Clock<Source> {
  readonly now: number;
  /** The earliest that the present event can have happened. It is before `now` only while events come late. */
  readonly earliest: number;
  /** How many gaps there have been. */
  readonly gaps: number;
  report(due: TimedViolation<Source>): void;
  onEnd(due: TimedViolation<Source>): void;
  doubt(interval: FailureInterval<Source>): void;
}

/** Exempted failures of an `atMost` rule are counted apart, under the item's id with this after it. */
const EXEMPTED = '\nexempted';

const NO_KEYS: readonly unknown[] = [];
const lastViolations = new WeakMap<OverTimeRule, Violation>();

/** When many objects break a rule at once, most do so in the same words, which are then held once. */
function shared({ rule, violation }: ItemResult): Violation | undefined {
  const last = lastViolations.get(rule);
  if (!violation || sameJson(violation, last)) return violation && last;
  lastViolations.set(rule, violation);
  return violation;
}

function isSameItem(before: readonly unknown[], now: readonly unknown[]): boolean {
  return now.every((value, at) => value === null || (before[at] ?? value) === value);
}

/** One object, as one policy follows it. */
export class TrackedObject<Source> implements Scheduled {
  deadline = Infinity;
  sequence = 0;
  position = -1;
  /** By rule and item. */
  readonly intervals: Map<string, OpenInterval<Source>> = new Map();
  /** The last state, held only while its rules must be run again without a write. */
  state: KubeObject | undefined = undefined;
  source: Source | undefined = undefined;
  /** When they must next be run for the sake of the time. */
  judgeAgainAt = Infinity;

  constructor(
    readonly policy: CompiledPolicy,
    readonly key: string,
    readonly object: KubeObject,
  ) {}

  /** Takes the results of one evaluation. Without `isWrite`, there are none for `atMost`. */
  update(results: readonly ItemResult[], isWrite: boolean, clock: Clock<Source>): void {
    const seen = new Set<string>();
    const repeats = new Map<string, number>();
    // A rule that holds, and held before, has nothing to look up.
    const active = new Set<OverTimeRule>();
    for (const { rule } of this.intervals.values()) active.add(rule);
    for (const { rule, outcome } of results)
      if (outcome === 'fail' || rule.timing.kind === 'eventually') active.add(rule);
    for (const result of results) {
      if (!active.has(result.rule)) continue;
      const name = `${result.rule.id}\n${result.item.field()}`;
      // Items with the same keys are told apart by their order.
      const repeat = repeats.get(name) ?? 0;
      repeats.set(name, repeat + 1);
      const id = repeat > 0 ? `${name}\n${repeat}` : name;
      const { kind } = result.rule.timing;
      for (const own of kind === 'atMost' ? [id, id + EXEMPTED] : [id]) {
        seen.add(own);
        const interval = this.intervals.get(own);
        if (!interval) continue;
        const keys = result.item.optionalKeys();
        if (!isSameItem(interval.keys, keys)) this.end(own, clock);
        else if (keys.length > 0) interval.keys = keys.map((key, at) => key ?? interval.keys[at] ?? null);
      }
      if (kind === 'within' && result.outcome !== 'fail') this.end(id, clock);
      else if (kind === 'within') this.updateWithin(id, result, clock);
      else if (kind === 'eventually') this.updateEventually(id, result, clock);
      else if (result.outcome === 'fail') this.countFailure(result.exemption ? id + EXEMPTED : id, result, clock);
    }
    for (const [id, { rule }] of this.intervals)
      if (!seen.has(id) && (isWrite || rule.timing.kind !== 'atMost')) this.end(id, clock);
  }

  /** Reports the `within` intervals whose time is up, and ends the `atMost` windows that have cleared. */
  expire(clock: Clock<Source>): void {
    for (const [id, interval] of this.intervals) {
      const at = deadlineOf(interval);
      if (at > clock.earliest) continue;
      if (interval.failures) this.end(id, clock);
      else this.report(interval, at, clock);
    }
  }

  nextDeadline(): number {
    let next = this.judgeAgainAt;
    for (const interval of this.intervals.values()) next = Math.min(next, deadlineOf(interval));
    return next;
  }

  end(id: string, clock: Clock<Source>): void {
    const interval = this.intervals.get(id);
    if (!interval) return;
    this.intervals.delete(id);
    if (interval.due) clock.onEnd(interval.due);
    else this.doubtIfOverdue(interval, clock);
  }

  /** A `within` interval that has not come due may still have lasted too long, if its start or its end was seen late. */
  doubtIfOverdue(interval: OpenInterval<Source>, clock: Clock<Source>): void {
    const { rule, since, notBefore = since, violation, reported } = interval;
    if (rule.timing.kind !== 'within' || !violation || reported) return;
    const isUncertain = notBefore < since || clock.earliest < clock.now;
    if (isUncertain && clock.now - notBefore >= rule.timing.within) clock.doubt(this.describe(interval, clock));
  }

  /** States were lost, in any of which a rule may have held. So only what is seen from now on counts against it. */
  excuseUnseen(clock: Clock<Source>): void {
    for (const interval of this.intervals.values()) {
      const { kind } = interval.rule.timing;
      if (kind === 'eventually') interval.satisfied = true;
      else if (kind === 'within' && !interval.reported) [interval.since, interval.gaps] = [clock.now, -1];
    }
  }

  /** Reports what is pending as broken. */
  settle(clock: Clock<Source>): void {
    for (const interval of this.intervals.values()) if (isPending(interval)) this.report(interval, clock.now, clock);
  }

  describe(
    { rule, since, gaps, source, violation, exemption }: OpenInterval<Source>,
    clock: Clock<Source>,
  ): FailureInterval<Source> {
    return {
      policy: rule.policy,
      rule: rule.id,
      field: (violation ?? exemption)?.field ?? '',
      object: this.object,
      since,
      ...(gaps !== clock.gaps && { afterGap: true }),
      ...(source !== undefined && { source }),
      ...(violation ? { violation } : exemption && { exemption }),
    };
  }

  private open(id: string, result: ItemResult, { now, earliest, gaps }: Clock<Source>): OpenInterval<Source> {
    const { rule, item, exemption } = result;
    const violation = shared(result);
    const known = this.intervals.get(id);
    if (known) return Object.assign(known, { violation, exemption });
    const optional = item.optionalKeys();
    const keys = optional.length > 0 ? optional : NO_KEYS;
    const interval = { rule, since: now, keys, gaps, source: this.source, violation, exemption, reported: undefined };
    this.intervals.set(id, interval);
    return earliest < now ? Object.assign(interval, { notBefore: earliest }) : interval;
  }

  private updateWithin(id: string, result: ItemResult, clock: Clock<Source>): void {
    const interval = this.open(id, result, clock);
    // The time was up already, and now the exemption has lapsed or no longer holds.
    if (interval.reported?.as === 'exemption' && interval.violation) this.report(interval, clock.now, clock);
  }

  private updateEventually(id: string, result: ItemResult, clock: Clock<Source>): void {
    if (result.outcome !== 'guarded') {
      const interval = this.open(id, result, clock);
      interval.satisfied ||= result.outcome === 'pass';
      return;
    }
    const interval = this.intervals.get(id);
    if (!interval) return;
    const { rule, since, notBefore = since, satisfied, violation } = interval;
    if (!satisfied && rule.timing.kind === 'eventually') {
      const { grace } = rule.timing;
      if (Math.max(0, clock.earliest - since) >= grace) this.report(interval, clock.now, clock);
      else if (violation && clock.now - notBefore >= grace) clock.doubt(this.describe(interval, clock));
    }
    this.end(id, clock);
  }

  private countFailure(id: string, result: ItemResult, clock: Clock<Source>): void {
    const { timing } = result.rule;
    if (timing.kind !== 'atMost') return;
    const { now, earliest, gaps } = clock;
    const known = this.intervals.get(id);
    if (known && deadlineOf(known) <= earliest) this.end(id, clock);
    const interval = this.open(id, result, clock);
    const latest = { at: now, gaps, ...(earliest < now && { notBefore: earliest }) };
    interval.source = this.source;
    if (interval.reported) {
      // Only the last failure decides when the window has cleared.
      interval.failures = [latest];
      return;
    }
    const failures = interval.failures ?? [];
    interval.failures = failures;
    while (failures.length > timing.times || (failures[0]?.at ?? now) < earliest - timing.per) failures.shift();
    failures.push(latest);
    const [first = latest] = failures;
    [interval.since, interval.gaps] = [first.at, first.gaps];
    if (failures.length <= timing.times) return;
    if (first === latest || (first.notBefore ?? first.at) >= now - timing.per) this.report(interval, now, clock);
    else if (interval.violation) clock.doubt(this.describe(interval, clock));
  }

  private report(interval: OpenInterval<Source>, at: number, clock: Clock<Source>): void {
    const due = { ...this.describe(interval, clock), at };
    interval.reported = { as: due.violation ? 'violation' : 'exemption', at };
    if (due.violation) interval.due = due;
    clock.report(due);
  }
}

/** Whether it will be a violation if it goes on, or for `eventually`, if it ends as it is. */
export function isPending({ violation, reported, satisfied, failures }: OpenInterval<unknown>): boolean {
  return !!violation && !reported && !satisfied && !failures;
}

/** When the passing of time alone next changes an interval. */
function deadlineOf({ rule: { timing }, since, reported, failures }: OpenInterval<unknown>): number {
  if (timing.kind === 'atMost') return (failures?.at(-1)?.at ?? since) + timing.per + 1;
  return timing.kind === 'within' && !reported ? since + timing.within : Infinity;
}

/** Makes every interval of one object count as spanning a gap. */
export function markGapIn({ intervals }: TrackedObject<unknown>): void {
  for (const interval of intervals.values()) {
    interval.gaps = -1;
    for (const failure of interval.failures ?? []) failure.gaps = -1;
  }
}
