// The objects of one kind, and what is wrong with them now.

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type FailureInterval, OverTimeTracker, type TimedViolation } from '../../../../engine/history/index.js';
import {
  type CompiledPolicy,
  type Context,
  type ContextSelector,
  type StoredJudge,
  storedJudge,
} from '../../../../engine/policy/index.js';
import { type KubeObject, namespacedName, type ObjectEvent } from '../../../../model/index.js';
import {
  type ApiObject,
  type Cluster,
  hasStatus,
  PackedObjects,
  steadyNow,
  Watch,
  type WatchHandlers,
  type WatchTarget,
} from '../../../../sources/cluster/index.js';
import { ruleOf } from '../../admission/response.js';
import { findingsOn, type MonitorFinding, PastFindings, referenceOf, uidOf } from './finding.js';
import { type KindState, resumable } from './state.js';
import { fingerprintOf, StoredWriteJudge, type Suspect, withoutUserRules } from './stored-writes.js';

export interface KindFindings {
  violations: readonly MonitorFinding[];
  /** The intervals whose time is not up. */
  pending: readonly MonitorFinding[];
}

export interface KindHandlers {
  context: Context;
  /** Whether these objects have been known, and the same, from that time on. */
  isSteady(selector: ContextSelector, since: number): boolean;
  /** Called once for each, also across leaders. */
  onViolation(finding: MonitorFinding): void;
  onError(error: Error): void;
}

/** How long a forbidden write, or the violation of an `eventually` rule, stays in its object's report. */
const KEEP_MISSED_MS = 86_400_000;
/** A watch is confirmed every 15 seconds. */
const SILENT_AFTER_S = 20;
const SLICE_MS = 20;
const WAIT_MS = 100;
/** A policy may be for a kind that this cluster will never have. */
const RETRY_MS = 10_000;
/** A scan can bring deadlines due, so it goes on for only this long after the server has confirmed the watch. */
const CONFIRMED_MS = 3000;
/** Another replica may get a changed policy file this much sooner, and rightly allow what the old one denies. */
const POLICY_LAG_MS = 180_000;
const NO_FINDINGS: KindFindings = { violations: [], pending: [] };

function findingsOf({ object, violation, since, at, afterGap }: FailureInterval & { at?: number }): MonitorFinding[] {
  return violation ? [{ object: referenceOf(object), violation, since, at, afterGap }] : [];
}

export class KindTracker {
  private readonly packed = new PackedObjects();
  /** Set when what `findings` or `save` gives may have changed. The reader clears it. */
  changed = true;
  private readonly watch: Watch;
  private policies: readonly CompiledPolicy[] = [];
  /** Set if only the objects that have had a status are judged. It holds their uids. */
  private hadStatus: Set<string> | undefined;
  private tracker: OverTimeTracker;
  private stored: StoredJudge = storedJudge([]);
  private writes: StoredWriteJudge = new StoredWriteJudge([], []);
  private suspects: Suspect[] = [];
  private policiesAt = 0;
  private readonly missed: PastFindings;
  /** The rules that the last leader had found broken, for each object that has not been scanned since. */
  private readonly announced: Map<string, string[]>;
  private complete = NO_FINDINGS;
  /** What the scan has found, by uid. */
  private readonly scanned = new Map<string, MonitorFinding[]>();
  /** The objects that wait for a turn, by uid. */
  private queue = new Map<string, ApiObject>();
  /** Set until `tracker` has seen every object. With `gap`, changes before that may have been missed. */
  private catchUp: { gap: boolean } | undefined = { gap: true };
  private inList = false;
  private draining = false;
  private confirmedAt = 0;
  private confirming: Promise<void> | undefined;
  private contextChanged = false;

  constructor(
    cluster: Cluster,
    readonly target: WatchTarget,
    saved: KindState | undefined,
    private readonly handlers: KindHandlers,
  ) {
    this.tracker = new OverTimeTracker([], { resume: saved?.stretches });
    this.missed = new PastFindings(saved?.missed ?? []);
    this.announced = new Map(Object.entries(saved?.scanned ?? {}));
    const watching: WatchHandlers = {
      transform: this.packed.pack,
      onList: () => {
        this.inList = true;
        this.confirmedAt = steadyNow();
      },
      onEvent: (event) => this.inList || this.take(event, true),
      onBehind: (since) => this.tracker.setBehind(since),
      onChange: () => {
        if (this.inList) this.restart(true);
        this.inList = false;
      },
      onDrop: () => {
        this.scanned.clear();
        this.complete = NO_FINDINGS;
        if (!this.isServed) this.missed.keepOnly(() => false);
        this.restart(true);
      },
      onTrouble: (error) => error && this.isServed && handlers.onError(error),
    };
    this.watch = new Watch(cluster, target, watching, { retryMs: RETRY_MS, resume: true });
  }

  get isServed(): boolean {
    return !hasStatus(this.watch.error, 404);
  }

  /** Nothing is judged while the watch is down: an object may have healed unseen. */
  private get isLive(): boolean {
    return this.watch.healthy && this.watch.staleSeconds < SILENT_AFTER_S;
  }

  /** Whether `findings` is about every object as it stands now. */
  get isCurrent(): boolean {
    return this.isLive && !this.catchUp;
  }

  get size(): number {
    return this.watch.cache.size;
  }

  get readers(): readonly CompiledPolicy[] {
    return this.policies;
  }

  get needsStatus(): boolean {
    return this.hadStatus !== undefined;
  }

  setPolicies(policies: readonly CompiledPolicy[], needsStatus = false): void {
    this.hadStatus = needsStatus ? (this.hadStatus ?? new Set()) : undefined;
    const before = new Set(this.policies.map(fingerprintOf));
    const edited = new Set(
      policies.flatMap((one) => (before.size === 0 || before.has(fingerprintOf(one)) ? [] : one.name)),
    );
    this.policies = policies;
    this.policiesAt = steadyNow();
    this.stored = storedJudge(policies);
    this.writes = new StoredWriteJudge(policies, this.handlers.context);
    const timed = new Set(policies.flatMap(({ overTime }) => overTime.map(({ policy, id }) => `${policy}/${id}`)));
    const stands = ({ violation, write, at = 0 }: MonitorFinding): boolean =>
      write
        ? this.writes.has(violation) && !(edited.has(violation.policy) && this.policiesAt - at < POLICY_LAG_MS)
        : timed.has(ruleOf(violation));
    this.missed.keepOnly(stands);
    this.suspects = this.suspects.filter(({ finding }) => stands(finding));
    this.restart(false);
  }

  /** Resolves once the deadlines up to now have been dealt with, which waits for as long as the server is down. */
  async advance(contextChanged: boolean): Promise<void> {
    const now = steadyNow();
    if (this.missed.keepOnly(({ at = 0 }) => now - at < KEEP_MISSED_MS)) this.changed = true;
    const ripe = this.suspects.filter(({ until }) => until <= now);
    this.suspects = this.suspects.slice(ripe.length);
    for (const suspect of ripe) this.settle(suspect);
    this.contextChanged ||= contextChanged;
    if ((this.tracker.nextDeadline() ?? Infinity) <= now) await this.confirm();
    else if (this.isLive) this.moveClock(now);
  }

  /** Judges every object again, as the time or the context may have changed its verdict. */
  scan(): void {
    if (this.queue.size === 0) this.enqueueAll();
  }

  /** While it catches up, these are the last complete ones, so that a gauge does not dip. */
  findings(): KindFindings {
    if (this.catchUp) return this.complete;
    this.complete = {
      violations: [
        ...this.tracker.broken().flatMap(findingsOf),
        ...this.missed.all(),
        ...[...this.scanned.values()].flat(),
      ],
      pending: this.tracker.pending().flatMap(findingsOf),
    };
    return this.complete;
  }

  save(): KindState {
    const scanned = Object.fromEntries(this.announced);
    for (const uid of this.scanned.keys()) scanned[uid] = this.rulesBrokenBy(uid);
    return { stretches: this.tracker.save(), missed: this.missed.all(), scanned };
  }

  stop(): void {
    this.watch.stop();
    this.queue.clear();
  }

  /** Silence may be a stalled connection, so a deadline passes only once the server has shown that nothing is on its way. */
  private confirm(): Promise<void> {
    const askedAt = steadyNow();
    this.confirming ??= this.watch.catchUp().then(() => {
      this.confirming = undefined;
      this.confirmedAt = steadyNow();
      if (this.isLive) this.moveClock(askedAt);
    });
    return this.confirming;
  }

  private moveClock(time: number): void {
    if (this.contextChanged) this.record(this.tracker.contextChanged(time));
    else if ((this.tracker.nextDeadline() ?? Infinity) <= time) this.record(this.tracker.advanceTo(time));
    this.contextChanged = false;
  }

  /** A resumed interval comes due only after its object has been seen again, so a gap cannot invent a violation. */
  private restart(gap: boolean): void {
    const { behindSince } = this.watch;
    const resume = resumable(this.tracker.save(), gap && behindSince ? steadyNow() - behindSince : 0);
    this.tracker = new OverTimeTracker(this.policies.map(withoutUserRules), { context: this.handlers.context, resume });
    this.tracker.setBehind(behindSince);
    this.catchUp = { gap: gap || this.catchUp?.gap === true };
    this.changed = true;
    this.enqueueAll();
    if (!this.watch.objects) return;
    for (const known of [this.scanned, this.announced, this.hadStatus])
      for (const uid of known?.keys() ?? []) if (!this.queue.has(uid)) known?.delete(uid);
    this.missed.keepOnly(({ object }) => this.queue.has(object.uid ?? ''));
  }

  private enqueueAll(): void {
    this.queue = new Map(this.watch.objects?.map((object) => [uidOf(object), object]));
    if (!this.draining) void this.drain();
  }

  /** In slices, so that events and timers are not kept waiting. */
  private async drain(): Promise<void> {
    this.draining = true;
    do {
      await nextTurn();
      const isTimed = this.policies.some(({ overTime }) => overTime.length > 0);
      if (isTimed && this.queue.size > 0 && steadyNow() - this.confirmedAt > CONFIRMED_MS) await this.confirm();
      while (this.queue.size > 0 && !(this.isLive && this.watch.behindSince === undefined)) await sleep(WAIT_MS);
      const until = performance.now() + SLICE_MS;
      for (const packed of this.queue.values()) {
        this.take({ type: 'ADDED', object: packed, at: steadyNow() }, false);
        if (performance.now() > until) break;
      }
    } while (this.queue.size > 0);
    this.draining = false;
    if (!this.catchUp || !this.watch.objects) return;
    this.tracker.dropUnseen();
    this.catchUp = undefined;
    this.changed = true;
  }

  private take(event: ObjectEvent, isWrite: boolean): void {
    const uid = uidOf(event.object);
    const gap = this.queue.delete(uid) && this.catchUp?.gap;
    const object = this.packed.unpack(event.object);
    if (object.status !== undefined) this.hadStatus?.add(uid);
    if (this.hadStatus?.has(uid) === false) {
      if (this.rulesBrokenBy(uid).length > 0) this.forget(uid);
      return;
    }
    const isTimed = this.tracker.follows(object);
    const oldObject =
      event.oldObject && (isTimed || !this.writes.isIdle) ? this.packed.unpack(event.oldObject) : undefined;
    if (isTimed) this.record(this.tracker.observe({ ...event, object, oldObject, gap }));
    if (event.type === 'DELETED') {
      this.forget(uid);
      return;
    }
    this.judgeStored(object, event.at);
    if (isWrite && !this.writes.isIdle) this.judgeWrite(object, oldObject, event.at);
  }

  private forget(uid: string): void {
    for (const known of [this.scanned, this.announced, this.hadStatus]) known?.delete(uid);
    this.missed.forget(uid);
    this.changed = true;
  }

  private rulesBrokenBy(uid: string): string[] {
    return this.announced.get(uid) ?? [...new Set(this.scanned.get(uid)?.map(({ violation }) => ruleOf(violation)))];
  }

  private judgeStored(object: KubeObject, now: number): void {
    const uid = uidOf(object);
    const known = this.rulesBrokenBy(uid);
    const { violations } = this.stored.judgeStored(object, { context: this.handlers.context, now });
    if (known.length + violations.length === 0) return;
    const found = findingsOn(object, violations);
    this.announced.delete(uid);
    if (found.length > 0) this.scanned.set(uid, found);
    else this.scanned.delete(uid);
    this.changed = true;
    for (const finding of found) if (!known.includes(ruleOf(finding.violation))) this.handlers.onViolation(finding);
  }

  private judgeWrite(object: KubeObject, oldObject: KubeObject | undefined, at: number): void {
    const { behindSince: earliest = at } = this.watch;
    // A write whose event comes late may be older than these policies.
    if (earliest < this.policiesAt) return;
    const suspects = this.writes.suspectsIn(object, oldObject, earliest, at);
    // What the scan has found is reported already, for as long as it lasts.
    const scanned = suspects.length > 0 ? this.rulesBrokenBy(uidOf(object)) : [];
    for (const suspect of suspects) {
      if (scanned.includes(ruleOf(suspect.finding.violation))) continue;
      if (suspect.context.length > 0) this.suspects.push(suspect);
      else this.settle(suspect);
    }
  }

  private settle({ finding, context, from }: Suspect): void {
    if (!context.every((selector) => this.handlers.isSteady(selector, from))) return;
    const { object } = finding;
    if (this.watch.cache.get(namespacedName({ metadata: object }))?.metadata.uid === object.uid)
      this.missed.add(finding);
    this.changed = true;
    this.handlers.onViolation(finding);
  }

  private record(due: readonly TimedViolation[]): void {
    this.changed = true;
    for (const finding of due.flatMap(findingsOf)) {
      const { violation } = finding;
      const rule = this.policies
        .find(({ name }) => name === violation.policy)
        ?.overTime.find(({ id }) => id === violation.rule);
      if (rule?.timing.kind === 'eventually') {
        // The rule may have been true while no one was watching.
        if (finding.afterGap) continue;
        this.missed.add(finding);
      }
      this.handlers.onViolation(finding);
    }
  }
}
