// Follows objects through time, and says when `overTime` rules come due. It has no clock of its own and does no I/O.
import {
  coversKind,
  fieldOf,
  groupBy,
  type KubeObject,
  kindOf,
  type ObjectEvent,
  qualifiedKind,
} from '../../model/index.js';
import { type CompiledPolicy, judgeMoment, type MomentResult, type Write } from '../policy/index.js';
import { DeadlineQueue } from './deadlines.js';
import { type Clock, markGapIn, type OpenInterval, TrackedObject } from './tracked-object.js';
import type { EventDetails, FailureInterval, SavedInterval, TimedViolation, TrackerOptions } from './types.js';

/** The longest that a result which read `now` stands. */
const JUDGE_AGAIN_MS = 10_000;

interface PolicyState<Source> {
  policy: CompiledPolicy;
  /** By the object's key. One that keeps every rule, and whose rules read only itself, is not among them. */
  followed: Map<string, TrackedObject<Source>>;
  /** Those whose last evaluation read the context. */
  readContext: Set<TrackedObject<Source>>;
}

/** The same for every API version of an object, and for its replacement. */
function keyOf(object: KubeObject): string {
  const { metadata } = object;
  return [qualifiedKind(kindOf(object)), fieldOf(metadata, 'namespace'), fieldOf(metadata, 'name')].join('/');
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
  /** Saved stretches whose objects have not been observed yet, by policy and object. */
  private readonly unseen: Map<string, SavedInterval[]>;
  private due: TimedViolation<Source>[] = [];
  private readonly clock = {
    now: -Infinity,
    gaps: 0,
    report: (due) => void this.due.push(due),
    onEnd: (due): void => this.options.onEnd?.(due, this.clock.now),
  } satisfies Clock<Source> as Clock<Source> & { now: number; gaps: number };

  constructor(
    policies: readonly CompiledPolicy[],
    private readonly options: TrackerOptions<Source> = {},
  ) {
    const timed = policies.filter(({ overTime }) => overTime.length > 0);
    this.policies = new Map(timed.map((policy) => [policy, { policy, followed: new Map(), readContext: new Set() }]));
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
    { source, write }: EventDetails<Source> = {},
  ): TimedViolation<Source>[] {
    const states = [...this.policies.values()].filter(({ policy }) => matchesKind(policy, object));
    const key = states.length > 0 ? keyOf(object) : '';
    for (const { followed } of gap ? states : []) {
      const known = followed.get(key);
      if (known) markGapIn(known);
    }
    this.advance(at);
    for (const state of states) {
      let followed = state.followed.get(key) ?? this.resume(state.policy, key, gap);
      if (followed && (type === 'DELETED' || isReplacedBy(followed.object, object))) {
        this.apply(followed, object, { items: [], readsContext: false, readsNow: false }, true);
        followed = undefined;
      }
      if (type === 'DELETED') continue;
      const isWrite = type === 'ADDED' ? write !== undefined : oldObject !== undefined;
      const result = this.judge(state.policy, { object, oldObject, ...write }, isWrite);
      if (!followed && !isWorthFollowing(result)) continue;
      followed ??= new TrackedObject(state.policy, key, referenceTo(object));
      followed.source = source;
      this.apply(followed, object, result, isWrite);
    }
    return this.advanceTo(at);
  }

  advanceTo(time: number): TimedViolation<Source>[] {
    this.advance(time);
    return this.due.splice(0);
  }

  /**
   * Judges again what depends on the context, or on the needs that have this object's kind. Call `advanceTo(at)` before
   * the context changes, so that earlier deadlines see the old one.
   */
  contextChanged(at: number, changed?: KubeObject): TimedViolation<Source>[] {
    this.advance(at);
    for (const { policy, readContext } of this.policies.values()) {
      if (changed && !Object.values(policy.context).some(({ kind }) => kind === changed.kind)) continue;
      for (const followed of [...readContext]) this.judgeAgain(followed);
    }
    return this.advanceTo(at);
  }

  /** Events of any object may have been missed. Call it before the clock moves over the gap. */
  markGap(): void {
    this.clock.gaps++;
  }

  /** The next time at which `advanceTo` has work to do. */
  nextDeadline(): number | undefined {
    return this.deadlines.first?.deadline;
  }

  /** The stretches that will be violations if they go on, or for `eventually`, if they end as they are. */
  pending(): FailureInterval<Source>[] {
    return this.stretches(
      ({ violation, reported, satisfied, failures }) => !!violation && !reported && !satisfied && !failures,
    );
  }

  /** The violations that are not over. */
  broken(): FailureInterval<Source>[] {
    return this.stretches(({ violation, reported }) => violation !== undefined && reported?.as === 'violation');
  }

  /** All that another monitor needs to go on, with these policies or with later versions of them. */
  save(): SavedInterval[] {
    const gapsOf = (gaps: number): number => (gaps === this.clock.gaps ? 0 : -1);
    const open = this.allTracked().flatMap(({ object, stretches }) =>
      Array.from(stretches, ([item, { rule, source: _source, due: _due, ...state }]): SavedInterval => {
        return { ...state, policy: rule.policy, rule: rule.id, kind: rule.timing.kind, object, item };
      }),
    );
    return [...open, ...[...this.unseen.values()].flat()].map((saved) => ({
      ...saved,
      gaps: gapsOf(saved.gaps),
      ...(saved.failures && { failures: saved.failures.map(({ at, gaps }) => ({ at, gaps: gapsOf(gaps) })) }),
    }));
  }

  /** Forgets the saved stretches of objects that have not been observed since. Call it after the first lists. */
  dropUnseen(): void {
    this.unseen.clear();
  }

  private allTracked(): TrackedObject<Source>[] {
    return [...this.policies.values()].flatMap(({ followed }) => [...followed.values()]);
  }

  private stretches(wanted: (stretch: OpenInterval<Source>) => boolean): FailureInterval<Source>[] {
    return this.allTracked()
      .flatMap((followed) =>
        [...followed.stretches.values()].filter(wanted).map((one) => followed.describe(one, this.clock)),
      )
      .sort((a, b) => a.since - b.since);
  }

  private resume(policy: CompiledPolicy, key: string, gap: boolean | undefined): TrackedObject<Source> | undefined {
    const saved = this.unseen.size > 0 ? this.unseen.get(`${policy.name}/${key}`) : undefined;
    if (!saved?.[0]) return undefined;
    this.unseen.delete(`${policy.name}/${key}`);
    const followed = new TrackedObject<Source>(policy, key, saved[0].object);
    for (const { policy: _policy, object: _object, rule: id, kind, item, ...state } of structuredClone(saved)) {
      const rule = policy.overTime.find((one) => one.id === id && one.timing.kind === kind);
      if (!rule) continue;
      const stretch: OpenInterval<Source> = { ...state, rule };
      if (state.reported?.as === 'violation')
        stretch.due = { ...followed.describe(stretch, this.clock), at: state.reported.at };
      followed.stretches.set(item, stretch);
    }
    if (gap) markGapIn(followed);
    return followed;
  }

  private advance(time: number): void {
    const { clock, deadlines } = this;
    for (let next = deadlines.first; next && next.deadline <= Math.max(time, clock.now); next = deadlines.first) {
      clock.now = Math.max(clock.now, next.deadline);
      // Also at a deadline, so that a rule which has come true since its last evaluation is not reported.
      if (next.judgeAgainAt < Infinity) this.judgeAgain(next);
      next.expire(clock);
      this.file(next);
    }
    clock.now = Math.max(clock.now, time);
  }

  private judge(policy: CompiledPolicy, write: Omit<Write, 'now'>, isWrite: boolean): MomentResult {
    // With the spread first, Node 20 would make a new hidden class on each call.
    return judgeMoment(policy, { context: this.options.context, now: this.clock.now, ...write }, isWrite, this.options);
  }

  private judgeAgain(followed: TrackedObject<Source>): void {
    const object = followed.state as KubeObject;
    this.apply(followed, object, this.judge(followed.policy, { object }, false), false);
  }

  private apply(followed: TrackedObject<Source>, object: KubeObject, result: MomentResult, isWrite: boolean): void {
    const { now } = this.clock;
    followed.update(result.items, isWrite, this.clock);
    followed.judgeAgainAt = Math.min(result.readsNow ? now + JUDGE_AGAIN_MS : Infinity, firstExpiryIn(result));
    followed.state = result.readsContext || followed.judgeAgainAt < Infinity ? object : undefined;
    const { readContext } = this.policies.get(followed.policy) as PolicyState<Source>;
    if (result.readsContext) readContext.add(followed);
    else readContext.delete(followed);
    this.file(followed);
  }

  /** Schedules an object's next deadline, or lets it go if there is nothing to remember. */
  private file(entry: TrackedObject<Source>): void {
    const { followed } = this.policies.get(entry.policy) as PolicyState<Source>;
    if (entry.state || entry.stretches.size > 0) followed.set(entry.key, entry);
    else followed.delete(entry.key);
    this.deadlines.set(entry, entry.nextDeadline());
  }
}

function matchesKind({ matches }: CompiledPolicy, object: KubeObject): boolean {
  const kind = kindOf(object);
  return matches.some((match) => coversKind(match, kind));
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
