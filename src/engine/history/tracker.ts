// Follows objects through time, and says when `overTime` rules come due. It has no clock of its own and does no I/O.
import { fieldOf, groupBy, type KubeObject, type ObjectEvent } from '../../model/index.js';
import { type CompiledPolicy, judgeMoment, type MomentResult, type Write } from '../policy/index.js';
import { DeadlineQueue } from './deadlines.js';
import { keyOf, matchesKind } from './objects.js';
import { type Clock, isPending, markGapIn, type OpenInterval, TrackedObject } from './tracked-object.js';
import type { EventDetails, FailureInterval, SavedInterval, TimedViolation, TrackerOptions } from './types.js';

/** The longest that a result which read `now` stands. */
const JUDGE_AGAIN_MS = 10_000;

interface PolicyState<Source> {
  policy: CompiledPolicy;
  /** By the object's key. One that keeps every rule, and whose rules read only itself, is not among them. */
  tracked: Map<string, TrackedObject<Source>>;
  /** Those whose last evaluation read the context. */
  readContext: Set<TrackedObject<Source>>;
}

function referenceTo({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const [namespace, name, uid] = ['namespace', 'name', 'uid'].map((field) => fieldOf(metadata, field));
  return { apiVersion, kind, metadata: { namespace, name, uid } };
}

function isReplacedBy(old: KubeObject, object: KubeObject): boolean {
  const [before, after] = [fieldOf(old.metadata, 'uid'), fieldOf(object.metadata, 'uid')];
  return before !== undefined && after !== undefined && before !== after;
}

/**
 * Each step returns what came due in it, the earliest first. A deadline at the very time of an event comes before the
 * event. A time earlier than one already seen counts as that one. `Source` is the caller's tag for an event.
 */
export class OverTimeTracker<Source = undefined> {
  private readonly policies: Map<CompiledPolicy, PolicyState<Source>>;
  private readonly deadlines = new DeadlineQueue<TrackedObject<Source>>();
  /** Saved intervals whose objects have not been observed yet, by policy and object. */
  private readonly unseen: Map<string, SavedInterval[]>;
  private due: TimedViolation<Source>[] = [];
  private readonly clock = {
    now: -Infinity,
    earliest: -Infinity,
    gaps: 0,
    report: (due) => void this.due.push(due),
    onEnd: (due): void => this.options.onEnd?.(due, this.clock.now),
    doubt: (interval): void => this.options.onDoubt?.(interval),
  } satisfies Clock<Source> as Clock<Source> & { now: number; earliest: number; gaps: number };
  private behindSince = Infinity;

  constructor(
    policies: readonly CompiledPolicy[],
    private readonly options: TrackerOptions<Source> = {},
  ) {
    const timed = policies.filter(({ overTime }) => overTime.length > 0);
    this.policies = new Map(timed.map((policy) => [policy, { policy, tracked: new Map(), readContext: new Set() }]));
    this.unseen = groupBy(options.resume ?? [], ({ policy, object }) => `${policy}/${keyOf(object)}`);
  }

  /** Whether some `overTime` rule is for this object's kind. */
  follows(object: KubeObject): boolean {
    for (const policy of this.policies.keys()) if (matchesKind(policy, object)) return true;
    return false;
  }

  /** Takes one state of an object, of any kind. MODIFIED with no `oldObject` is a new state, but no write. */
  observe(
    { type, object, oldObject, at, gap }: ObjectEvent,
    { source, write, isFor }: EventDetails<Source> = {},
  ): TimedViolation<Source>[] {
    const states = [...this.policies.values()].filter(
      ({ policy }) => matchesKind(policy, object) && isFor?.(policy) !== false,
    );
    const key = states.length > 0 ? keyOf(object) : '';
    for (const { tracked } of gap ? states : []) {
      const known = tracked.get(key);
      if (known) markGapIn(known);
    }
    this.advance(at);
    for (const state of states) {
      let tracked = state.tracked.get(key) ?? this.resume(state.policy, key, gap);
      if (gap && tracked) this.excuseUnseen(tracked);
      if (tracked && (type === 'DELETED' || isReplacedBy(tracked.object, object))) {
        this.apply(tracked, object, { items: [], readsContext: false, readsNow: false }, true);
        tracked = undefined;
      }
      if (type === 'DELETED') continue;
      const isWrite = type === 'ADDED' ? write !== undefined : oldObject !== undefined;
      const result = this.judgeNow(state.policy, { object, oldObject, ...write }, isWrite);
      if (!tracked && !isWorthFollowing(result)) continue;
      tracked ??= new TrackedObject(state.policy, key, referenceTo(object));
      tracked.source = source;
      this.apply(tracked, object, result, isWrite);
      if (gap) this.excuseUnseen(tracked);
    }
    return this.advanceTo(at);
  }

  advanceTo(time: number): TimedViolation<Source>[] {
    this.advance(time);
    return this.due.splice(0);
  }

  /**
   * Judges again what depends on the context, or on the needs that have this object's kind. Call `advanceTo(at)` before
   * the context changes, so that earlier deadlines see the old one. With `gap`, states of the context were missed.
   */
  contextChanged(at: number, changed?: KubeObject, gap = false): TimedViolation<Source>[] {
    this.advance(at);
    for (const { policy, readContext } of this.policies.values()) {
      if (changed && !Object.values(policy.context).some(({ kind }) => kind === changed.kind)) continue;
      for (const tracked of [...readContext]) {
        if (gap) this.excuseUnseen(tracked);
        this.judgeAgain(tracked);
        if (gap) this.excuseUnseen(tracked);
      }
    }
    return this.advanceTo(at);
  }

  /** Events of any object may have been missed. Call it before the clock moves over the gap. */
  markGap(): void {
    this.clock.gaps++;
  }

  /**
   * From now on events come late: each happened at some time between `since` and the time that it is given. No later
   * deadline passes until this is called with nothing, which says that all that has happened has been observed.
   */
  setBehind(since = Infinity): void {
    this.behindSince = since;
  }

  /** Ends the history. With `settle`, what is pending is a violation, unless its end may not have been seen. */
  finish(at: number, settle = false): TimedViolation<Source>[] {
    this.advance(at);
    for (const tracked of this.allTracked()) {
      if (settle && this.behindSince === Infinity) tracked.settle(this.clock);
      for (const interval of tracked.intervals.values()) tracked.doubtIfOverdue(interval, this.clock);
      this.file(tracked);
    }
    return this.due.splice(0);
  }

  /** The next time at which `advanceTo` has work to do. */
  nextDeadline(): number | undefined {
    return this.deadlines.first?.deadline;
  }

  /** The intervals that will be violations if they go on, or for `eventually`, if they end as they are. */
  pending(): FailureInterval<Source>[] {
    return this.intervals(isPending);
  }

  /** The violations that are not over. */
  broken(): FailureInterval<Source>[] {
    return this.intervals(({ violation, reported }) => violation !== undefined && reported?.as === 'violation');
  }

  /** All that another tracker needs to go on, with these policies or with later versions of them. */
  save(): SavedInterval[] {
    const gapsOf = (gaps: number): number => (gaps === this.clock.gaps ? 0 : -1);
    const open = this.allTracked().flatMap(({ object, intervals }) =>
      Array.from(intervals, ([item, { rule, source: _source, due: _due, ...state }]): SavedInterval => {
        return { ...state, policy: rule.policy, rule: rule.id, kind: rule.timing.kind, object, item };
      }),
    );
    return [...open, ...[...this.unseen.values()].flat()].map((saved) => ({
      ...saved,
      gaps: gapsOf(saved.gaps),
      ...(saved.failures && { failures: saved.failures.map((one) => ({ ...one, gaps: gapsOf(one.gaps) })) }),
    }));
  }

  /** Forgets the saved intervals of objects that have not been observed since. Call it after the first lists. */
  dropUnseen(): void {
    this.unseen.clear();
  }

  private allTracked(): TrackedObject<Source>[] {
    return [...this.policies.values()].flatMap(({ tracked }) => [...tracked.values()]);
  }

  private intervals(wanted: (interval: OpenInterval<Source>) => boolean): FailureInterval<Source>[] {
    return this.allTracked()
      .flatMap((tracked) =>
        [...tracked.intervals.values()].filter(wanted).map((one) => tracked.describe(one, this.clock)),
      )
      .sort((a, b) => a.since - b.since);
  }

  private resume(policy: CompiledPolicy, key: string, gap: boolean | undefined): TrackedObject<Source> | undefined {
    const saved = this.unseen.size > 0 ? this.unseen.get(`${policy.name}/${key}`) : undefined;
    if (!saved?.[0]) return undefined;
    this.unseen.delete(`${policy.name}/${key}`);
    const tracked = new TrackedObject<Source>(policy, key, saved[0].object);
    for (const { policy: _policy, object: _object, rule: id, kind, item, ...state } of structuredClone(saved)) {
      const rule = policy.overTime.find((one) => one.id === id && one.timing.kind === kind);
      if (!rule) continue;
      const interval: OpenInterval<Source> = { ...state, rule };
      if (state.reported?.as === 'violation')
        interval.due = { ...tracked.describe(interval, this.clock), at: state.reported.at };
      tracked.intervals.set(item, interval);
    }
    if (gap) markGapIn(tracked);
    return tracked;
  }

  private advance(time: number): void {
    const { clock, deadlines } = this;
    const seenUntil = Math.min(Math.max(time, clock.now), this.behindSince);
    for (let next = deadlines.first; next && next.deadline <= seenUntil; next = deadlines.first) {
      this.moveClock(next.deadline);
      // Also at a deadline, so that a rule which has come true since its last evaluation is not reported.
      if (next.judgeAgainAt < Infinity) this.judgeAgain(next);
      next.expire(clock);
      this.file(next);
    }
    this.moveClock(time);
  }

  private moveClock(time: number): void {
    const { clock } = this;
    clock.now = Math.max(clock.now, time);
    clock.earliest = Math.min(clock.now, this.behindSince);
  }

  /** Called on both sides of the state that follows lost ones, since that state may end an interval or begin one. */
  private excuseUnseen(tracked: TrackedObject<Source>): void {
    if (this.behindSince === Infinity) return;
    tracked.excuseUnseen(this.clock);
    this.file(tracked);
  }

  private judgeNow(policy: CompiledPolicy, write: Omit<Write, 'now'>, isWrite: boolean): MomentResult {
    // With the spread first, Node 20 would make a new hidden class on each call.
    return judgeMoment(policy, { context: this.options.context, now: this.clock.now, ...write }, isWrite, this.options);
  }

  private judgeAgain(tracked: TrackedObject<Source>): void {
    const object = tracked.state as KubeObject;
    this.apply(tracked, object, this.judgeNow(tracked.policy, { object }, false), false);
  }

  private apply(tracked: TrackedObject<Source>, object: KubeObject, result: MomentResult, isWrite: boolean): void {
    const { now } = this.clock;
    tracked.update(result.items, isWrite, this.clock);
    tracked.judgeAgainAt = Math.min(result.readsNow ? now + JUDGE_AGAIN_MS : Infinity, firstExpiryIn(result));
    tracked.state = result.readsContext || tracked.judgeAgainAt < Infinity ? object : undefined;
    const { readContext } = this.policies.get(tracked.policy) as PolicyState<Source>;
    if (result.readsContext) readContext.add(tracked);
    else readContext.delete(tracked);
    this.file(tracked);
  }

  /** Schedules an object's next deadline, or lets it go if there is nothing to remember. */
  private file(entry: TrackedObject<Source>): void {
    const { tracked } = this.policies.get(entry.policy) as PolicyState<Source>;
    if (entry.state || entry.intervals.size > 0) tracked.set(entry.key, entry);
    else tracked.delete(entry.key);
    this.deadlines.set(entry, entry.nextDeadline());
  }
}

function isWorthFollowing({ items, readsContext, readsNow }: MomentResult): boolean {
  const opens = items.some(
    ({ rule, outcome }) => outcome === 'fail' || (outcome === 'pass' && rule.timing.kind === 'eventually'),
  );
  return opens || readsContext || readsNow;
}

/** When the first of the exemptions that lift a failing state lapses. */
function firstExpiryIn({ items }: MomentResult): number {
  let first = Infinity;
  for (const { rule, exemption } of items) {
    if (!exemption || rule.timing.kind === 'atMost') continue;
    const expires = rule.exemptions.find(({ info }) => info.id === exemption.exemption)?.info.expires;
    first = Math.min(first, (expires ?? Infinity) + 1);
  }
  return first;
}
