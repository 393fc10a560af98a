// The objects of one kind, and what is wrong with them now.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import {
  type FailureInterval,
  OverTimeTracker,
  type SavedInterval,
  type TimedViolation,
} from '../../../../engine/history/index.js';
import {
  type CompiledPolicy,
  type Context,
  type StoredJudge,
  storedJudge,
  type Violation,
} from '../../../../engine/policy/index.js';
import { groupBy, type KubeObject, type ObjectEvent } from '../../../../model/index.js';
import {
  type ApiObject,
  type Cluster,
  hasStatus,
  type ObjectReference,
  PackedObjects,
  Watch,
  type WatchHandlers,
  type WatchTarget,
} from '../../../../sources/cluster/index.js';

/** A rule that one object breaks. Only an `overTime` rule has times. The monitor's stored state holds this shape. */
export interface MonitorFinding {
  object: ObjectReference;
  violation: Violation;
  since?: number;
  at?: number;
  afterGap?: true;
}

/** What a new leader needs in order to go on. */
export interface KindState {
  stretches: SavedInterval[];
  /** The violations of `eventually` rules, which are over as soon as they are known. */
  missed: MonitorFinding[];
}

export interface KindFindings {
  violations: readonly MonitorFinding[];
  /** The intervals whose time is not up. */
  pending: readonly MonitorFinding[];
}

export interface KindHandlers {
  context: Context;
  /** Called once for each, and not for what is found when a scan starts afresh. */
  onViolation(finding: MonitorFinding): void;
  onError(error: Error): void;
}

/** How long the violation of an `eventually` rule stays in its object's report. */
const KEEP_MISSED_MS = 86_400_000;
/** A watch is confirmed every 15 seconds. */
const SILENT_AFTER_S = 20;
const SLICE_MS = 20;
const WAIT_MS = 100;
/** A policy may be for a kind that this cluster will never have. */
const RETRY_MS = 10_000;
/** The most violations kept for one rule on one object. A report shows no more than this. */
const MOST_PER_RULE = 50;
const NO_FINDINGS: KindFindings = { violations: [], pending: [] };

const uidOf = (object: KubeObject): string => (object as ApiObject).metadata.uid ?? '';
const ruleOf = ({ policy, rule }: Violation): string => `${policy}/${rule}`;

function referenceOf(object: KubeObject): ObjectReference {
  const { apiVersion = '', kind = '', metadata } = object as ApiObject;
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
}

function findingsOf({ object, violation, since, at, afterGap }: FailureInterval & { at?: number }): MonitorFinding[] {
  return violation ? [{ object: referenceOf(object), violation, since, at, afterGap }] : [];
}

export class KindTracker {
  private readonly packed = new PackedObjects();
  /** Set when what `findings` or `save` gives may have changed. The reader clears it. */
  changed = true;
  private readonly watch: Watch;
  private policies: readonly CompiledPolicy[] = [];
  private monitor: OverTimeTracker;
  private stored: StoredJudge = storedJudge([]);
  private missed: MonitorFinding[];
  private complete = NO_FINDINGS;
  /** What the scan has found, by uid. */
  private readonly scanned = new Map<string, MonitorFinding[]>();
  /** The objects that wait for a turn, by uid. */
  private queue = new Map<string, ApiObject>();
  /** Set until `monitor` has seen every object. With `gap`, changes before that may have been missed. */
  private catchUp: { gap: boolean } | undefined = { gap: true };
  private inList = false;
  private draining = false;

  constructor(
    cluster: Cluster,
    readonly target: WatchTarget,
    saved: KindState | undefined,
    private readonly handlers: KindHandlers,
  ) {
    this.monitor = new OverTimeTracker([], { resume: saved?.stretches });
    this.missed = saved?.missed ?? [];
    const watching: WatchHandlers = {
      transform: this.packed.pack,
      onList: () => {
        this.inList = true;
      },
      onEvent: (event) => this.inList || this.take(event),
      onChange: () => {
        if (this.inList) this.restart(true);
        this.inList = false;
      },
      onDrop: () => {
        this.scanned.clear();
        this.complete = NO_FINDINGS;
        if (!this.isServed) this.missed = [];
        this.restart(true);
      },
      onTrouble: (error) => error && this.isServed && handlers.onError(error),
    };
    this.watch = new Watch(cluster, target, watching, { retryMs: RETRY_MS });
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

  setPolicies(policies: readonly CompiledPolicy[]): void {
    this.policies = policies;
    this.stored = storedJudge(policies);
    const rules = new Set(policies.flatMap(({ overTime }) => overTime.map(({ policy, id }) => `${policy}/${id}`)));
    this.missed = this.missed.filter(({ violation }) => rules.has(ruleOf(violation)));
    this.restart(false);
  }

  advance(now: number, contextChanged: boolean): void {
    const kept = this.missed.filter(({ at = 0 }) => now - at < KEEP_MISSED_MS);
    this.changed ||= kept.length < this.missed.length;
    this.missed = kept;
    if (!this.isLive) return;
    if (contextChanged) this.record(this.monitor.contextChanged(now));
    else if ((this.monitor.nextDeadline() ?? Infinity) <= now) this.record(this.monitor.advanceTo(now));
  }

  /** Judges every object again, as the time or the context may have changed its verdict. */
  scan(): void {
    if (this.queue.size === 0) this.enqueueAll();
  }

  /** While it catches up, these are the last complete ones, so that a gauge does not dip. */
  findings(): KindFindings {
    if (this.catchUp) return this.complete;
    this.complete = {
      violations: [...this.monitor.broken().flatMap(findingsOf), ...this.missed, ...[...this.scanned.values()].flat()],
      pending: this.monitor.pending().flatMap(findingsOf),
    };
    return this.complete;
  }

  save(): KindState {
    return { stretches: this.monitor.save(), missed: this.missed };
  }

  stop(): void {
    this.watch.stop();
    this.queue.clear();
  }

  /** A resumed interval comes due only after its object has been seen again, so a gap cannot invent a violation. */
  private restart(gap: boolean): void {
    this.monitor = new OverTimeTracker(this.policies, { context: this.handlers.context, resume: this.monitor.save() });
    this.catchUp = { gap: gap || this.catchUp?.gap === true };
    this.changed = true;
    this.enqueueAll();
    if (!this.watch.objects) return;
    for (const uid of this.scanned.keys()) if (!this.queue.has(uid)) this.scanned.delete(uid);
    this.missed = this.missed.filter(({ object }) => this.queue.has(object.uid ?? ''));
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
      while (!this.isLive && this.queue.size > 0) await sleep(WAIT_MS);
      const until = performance.now() + SLICE_MS;
      for (const packed of this.queue.values()) {
        this.take({ type: 'ADDED', object: packed, at: Date.now() });
        if (performance.now() > until) break;
      }
    } while (this.queue.size > 0);
    this.draining = false;
    if (!this.catchUp || !this.watch.objects) return;
    this.monitor.dropUnseen();
    this.catchUp = undefined;
    this.changed = true;
  }

  private take(event: ObjectEvent): void {
    const uid = uidOf(event.object);
    const gap = this.queue.delete(uid) && this.catchUp?.gap;
    const object = this.packed.unpack(event.object);
    if (this.monitor.follows(object))
      this.record(
        this.monitor.observe({
          ...event,
          object,
          oldObject: event.oldObject && this.packed.unpack(event.oldObject),
          gap,
        }),
      );
    if (event.type !== 'DELETED') this.judgeStored(object);
    else this.forget(uid);
  }

  private forget(uid: string): void {
    this.scanned.delete(uid);
    this.missed = this.missed.filter((finding) => finding.object.uid !== uid);
    this.changed = true;
  }

  private judgeStored(object: KubeObject): void {
    const uid = uidOf(object);
    const before = this.scanned.get(uid) ?? [];
    const { violations } = this.stored.judgeStored(object, { context: this.handlers.context, now: Date.now() });
    if (before.length + violations.length === 0) return;
    const reference = referenceOf(object);
    const found = [...groupBy(violations, ruleOf).values()]
      .flatMap((ofRule) => ofRule.slice(0, MOST_PER_RULE))
      .map((violation) => ({ object: reference, violation }));
    if (found.length > 0) this.scanned.set(uid, found);
    else this.scanned.delete(uid);
    this.changed = true;
    const known = new Set(before.map(({ violation }) => ruleOf(violation)));
    for (const finding of this.catchUp ? [] : found)
      if (!known.has(ruleOf(finding.violation))) this.handlers.onViolation(finding);
  }

  private record(due: readonly TimedViolation[]): void {
    this.changed = true;
    for (const finding of due.flatMap(findingsOf)) {
      const { object, violation } = finding;
      const rule = this.policies
        .find(({ name }) => name === violation.policy)
        ?.overTime.find(({ id }) => id === violation.rule);
      if (rule?.timing.kind === 'eventually') {
        // The rule may have been true while no one was watching.
        if (finding.afterGap) continue;
        const isOther = (old: MonitorFinding): boolean =>
          old.object.uid !== object.uid ||
          ruleOf(old.violation) !== ruleOf(violation) ||
          old.violation.field !== violation.field;
        this.missed = [...this.missed.filter(isOther), finding];
      }
      this.handlers.onViolation(finding);
    }
  }
}
