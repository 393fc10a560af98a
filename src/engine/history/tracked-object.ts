// The meaning of `within`, `atMost` and `eventually`: what each evaluation, and the passing of time, does to a stretch.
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

/** The monitor's side of a step. */
export interface Clock<Source> {
  readonly now: number;
  /** How many gaps there have been. */
  readonly gaps: number;
  report(due: TimedViolation<Source>): void;
  onEnd(due: TimedViolation<Source>): void;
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
  readonly stretches: Map<string, OpenInterval<Source>> = new Map();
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
    for (const { rule } of this.stretches.values()) active.add(rule);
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
        const stretch = this.stretches.get(own);
        if (!stretch) continue;
        const keys = result.item.optionalKeys();
        if (!isSameItem(stretch.keys, keys)) this.end(own, clock);
        else if (keys.length > 0) stretch.keys = keys.map((key, at) => key ?? stretch.keys[at] ?? null);
      }
      if (kind === 'within' && result.outcome !== 'fail') this.end(id, clock);
      else if (kind === 'within') this.updateWithin(id, result, clock);
      else if (kind === 'eventually') this.updateEventually(id, result, clock);
      else if (result.outcome === 'fail') this.countFailure(result.exemption ? id + EXEMPTED : id, result, clock);
    }
    for (const [id, { rule }] of this.stretches)
      if (!seen.has(id) && (isWrite || rule.timing.kind !== 'atMost')) this.end(id, clock);
  }

  /** Reports the `within` stretches whose time is up, and ends the `atMost` windows that have cleared. */
  expire(clock: Clock<Source>): void {
    for (const [id, stretch] of this.stretches) {
      const at = deadlineOf(stretch);
      if (at > clock.now) continue;
      if (stretch.failures) this.end(id, clock);
      else this.report(stretch, at, clock);
    }
  }

  nextDeadline(): number {
    let next = this.judgeAgainAt;
    for (const stretch of this.stretches.values()) next = Math.min(next, deadlineOf(stretch));
    return next;
  }

  end(id: string, clock: Clock<Source>): void {
    const due = this.stretches.get(id)?.due;
    this.stretches.delete(id);
    if (due) clock.onEnd(due);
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

  private open(id: string, result: ItemResult, { now, gaps }: Clock<Source>): OpenInterval<Source> {
    const { rule, item, exemption } = result;
    const violation = shared(result);
    const known = this.stretches.get(id);
    if (known) return Object.assign(known, { violation, exemption });
    const optional = item.optionalKeys();
    const keys = optional.length > 0 ? optional : NO_KEYS;
    const stretch = { rule, since: now, keys, gaps, source: this.source, violation, exemption, reported: undefined };
    this.stretches.set(id, stretch);
    return stretch;
  }

  private updateWithin(id: string, result: ItemResult, clock: Clock<Source>): void {
    const stretch = this.open(id, result, clock);
    // The time was up already, and now the exemption has lapsed or no longer holds.
    if (stretch.reported?.as === 'exemption' && stretch.violation) this.report(stretch, clock.now, clock);
  }

  private updateEventually(id: string, result: ItemResult, clock: Clock<Source>): void {
    if (result.outcome !== 'guarded') {
      const stretch = this.open(id, result, clock);
      stretch.satisfied ||= result.outcome === 'pass';
      return;
    }
    const stretch = this.stretches.get(id);
    if (!stretch) return;
    const { timing } = stretch.rule;
    if (!stretch.satisfied && timing.kind === 'eventually' && clock.now - stretch.since >= timing.grace)
      this.report(stretch, clock.now, clock);
    this.end(id, clock);
  }

  private countFailure(id: string, result: ItemResult, clock: Clock<Source>): void {
    const { timing } = result.rule;
    if (timing.kind !== 'atMost') return;
    const { now, gaps } = clock;
    const known = this.stretches.get(id);
    if (known && deadlineOf(known) <= now) this.end(id, clock);
    const stretch = this.open(id, result, clock);
    const latest = { at: now, gaps };
    stretch.source = this.source;
    if (stretch.reported) {
      // Only the last failure decides when the window has cleared.
      stretch.failures = [latest];
      return;
    }
    const failures = stretch.failures ?? [];
    stretch.failures = failures;
    while ((failures[0]?.at ?? now) < now - timing.per) failures.shift();
    failures.push(latest);
    const [first = latest] = failures;
    [stretch.since, stretch.gaps] = [first.at, first.gaps];
    if (failures.length > timing.times) this.report(stretch, now, clock);
  }

  private report(stretch: OpenInterval<Source>, at: number, clock: Clock<Source>): void {
    const due = { ...this.describe(stretch, clock), at };
    stretch.reported = { as: due.violation ? 'violation' : 'exemption', at };
    if (due.violation) stretch.due = due;
    clock.report(due);
  }
}

/** When the passing of time alone next changes a stretch. */
function deadlineOf({ rule: { timing }, since, reported, failures }: OpenInterval<unknown>): number {
  if (timing.kind === 'atMost') return (failures?.at(-1)?.at ?? since) + timing.per + 1;
  return timing.kind === 'within' && !reported ? since + timing.within : Infinity;
}

/** Makes every stretch of one object count as spanning a gap. */
export function markGapIn({ stretches }: TrackedObject<unknown>): void {
  for (const stretch of stretches.values()) {
    stretch.gaps = -1;
    for (const failure of stretch.failures ?? []) failure.gaps = -1;
  }
}
