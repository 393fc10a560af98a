// What the replica that holds the Lease does: follow each kind, store the state, and publish what is wrong.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type CompiledPolicy, prunedSelectors, storedJudge } from '../../../../engine/policy/index.js';
import { apiVersionOf, formatTime, groupBy, qualifiedKind } from '../../../../model/index.js';
import {
  type Cluster,
  ContextWatches,
  EventRecorder,
  isWildcard,
  planLists,
  steadyNow,
} from '../../../../sources/cluster/index.js';
import { type Counts, countAll, groupKindOf } from './counts.js';
import type { MonitorFinding } from './finding.js';
import { KindTracker } from './kind.js';
import type { FromMonitor, MonitorSettings } from './messages.js';
import { reportOn } from './report.js';
import { REPORT_RESOURCES, ReportWriter } from './report-writer.js';
import { type KindState, type MonitorState, StateStore, shifted } from './state.js';
import { watchableRules } from './stored-writes.js';

const TICK_MS = 1000;
const LONGEST_TICK_MS = 10_000;
const RETRY_MS = 2000;
/** Rules that ran before their context is in would all end in errors. */
const CONTEXT_WAIT_MS = 600_000;
/** How often a wildcard is expanded again. */
const PLAN_MS = 30_000;
/** The system's clock has been set if it is this far from the steady one. */
const STEP_MS = 2000;
/** To follow what the monitor writes could have it write without end. */
const NOT_FOLLOWED = new Set([...REPORT_RESOURCES.map(groupKindOf), 'Event', 'Event.events.k8s.io']);

function hasWork(policy: CompiledPolicy): boolean {
  return policy.overTime.length > 0 || watchableRules(policy).length > 0 || storedJudge([policy]).policies.length > 0;
}

/** How far the system's clock has been set since this thread started. */
function clockStep(): number {
  const step = Date.now() - steadyNow();
  return Math.abs(step) < STEP_MS ? 0 : step;
}

/** A kind may come to be followed in another version, so this takes what is known in any. */
function stateOf(kind: string, state: MonitorState): KindState {
  const all = Object.entries(state).flatMap(([key, one]) => {
    const cut = key.lastIndexOf('/');
    return groupKindOf({ apiVersion: key.slice(0, cut), kind: key.slice(cut + 1) }) === kind ? one : [];
  });
  return {
    stretches: all.flatMap(({ stretches }) => stretches),
    missed: all.flatMap(({ missed }) => missed),
    scanned: Object.assign({}, ...all.map(({ scanned }) => scanned)),
  };
}

export class Leader {
  /** By `apiVersion/kind`, where the version may be `*`. */
  private readonly kinds = new Map<string, KindTracker>();
  private readonly context: ContextWatches;
  private readonly reports: ReportWriter;
  private readonly store: StateStore;
  private readonly events: EventRecorder | undefined;
  private readonly stopping = new AbortController();
  /** Those that the next tick takes up. */
  private nextPolicies: readonly CompiledPolicy[] | undefined;
  private policies: readonly CompiledPolicy[] = [];
  private planAt = 0;
  /** The last leader's state, until the kinds have been chosen. */
  private inherited: MonitorState | undefined;
  /** By the selector's key. */
  private contextSeen = new Map<string, { objects: unknown; changedAt: number }>();
  private counts: Counts = countAll([], []);
  private unsaved = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: MonitorSettings,
    private readonly log: Logger,
    private readonly send: (message: FromMonitor) => void,
  ) {
    this.context = new ContextWatches(cluster, log.child({ in: 'monitor' }));
    this.reports = new ReportWriter(cluster, settings.lease.name, this.failed('cannot write a report'));
    this.store = new StateStore(cluster, settings.lease, this.failed('cannot keep all its state'));
    if (settings.events) this.events = new EventRecorder(cluster, (outcome) => send({ type: 'event', outcome }));
  }

  setPolicies(policies: readonly CompiledPolicy[]): void {
    this.nextPolicies = policies;
  }

  stop(): void {
    this.stopping.abort();
  }

  /**
   * Resolves once the state is stored: after `stop`, or when the system's clock has been set. Timers here ignore that
   * clock, but reports and the next leader go by it, so a new thread must take over from its new time.
   */
  async run(): Promise<void> {
    const { signal } = this.stopping;
    this.inherited = await this.loadState();
    if (!(await this.reports.isServed()))
      this.log.info('the server has neither openreports.io nor wgpolicyk8s.io, so the monitor writes no reports yet');
    let scanAt = steadyNow() + this.settings.scanIntervalMs;
    while (!signal.aborted && clockStep() === 0) {
      await this.usePolicies();
      const planned = steadyNow() >= this.planAt && (await this.plan());
      const startedAt = steadyNow();
      if (startedAt >= scanAt) {
        for (const kind of this.kinds.values()) kind.scan();
        scanAt = startedAt + this.settings.scanIntervalMs;
      }
      if (!this.inherited) await this.publish(this.advance(startedAt) || planned);
      // With many violations a tick takes a while, and must leave time for events.
      const pause = Math.min(Math.max(TICK_MS, 5 * (steadyNow() - startedAt)), LONGEST_TICK_MS);
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
    if (!signal.aborted) this.log.info({ seconds: clockStep() / 1000 }, 'the clock was set, so the monitor restarts');
    if (this.kinds.size > 0) await this.saveState();
  }

  private async publish(changed: boolean): Promise<void> {
    this.unsaved ||= changed;
    // First, so that the next leader knows of whatever has been reported.
    if (this.store.isDue(this.unsaved)) await this.saveState();
    if (changed || this.reports.changed) this.reconcileReports();
    this.sendStatus();
  }

  private failed(what: string): (error: Error) => void {
    return ({ message }) => this.send({ type: 'error', what: `the monitor ${what}`, cause: message });
  }

  /** To start without it would restart every timer, and withdraw the reports that they led to. */
  private async loadState(): Promise<MonitorState> {
    for (; ; await sleep(RETRY_MS)) {
      const state = await this.store.load().catch(this.failed('cannot read its state'));
      if (state) return state;
    }
  }

  private state(): MonitorState {
    return Object.fromEntries(Array.from(this.kinds, ([key, kind]) => [key, kind.save()]));
  }

  private async saveState(): Promise<void> {
    try {
      const step = clockStep();
      await this.store.save(step === 0 ? this.state() : shifted(this.state(), step));
      this.unsaved = false;
    } catch (error) {
      this.failed('cannot store its state')(error as Error);
    }
  }

  private async usePolicies(): Promise<void> {
    const policies = this.nextPolicies?.filter(hasWork);
    this.nextPolicies = undefined;
    if (!policies) return;
    const selectors = prunedSelectors(policies);
    await this.context.add(selectors, CONTEXT_WAIT_MS);
    this.context.keepOnly(selectors);
    const seen = (key: string) =>
      this.contextSeen.get(key) ?? { objects: this.context.objectsOf({ key }), changedAt: 0 };
    this.contextSeen = new Map(selectors.map(({ key }) => [key, seen(key)]));
    this.policies = policies;
    this.planAt = 0;
  }

  /** Chooses the kinds to follow, and tells whether it could. */
  private async plan(): Promise<boolean> {
    const { policies } = this;
    const plan = await planLists(this.cluster, policies, { signal: this.stopping.signal }).catch(
      this.failed('cannot learn which kinds the server has'),
    );
    const pause = !plan ? RETRY_MS : policies.some(({ matches }) => matches.some(isWildcard)) ? PLAN_MS : Infinity;
    this.planAt = steadyNow() + pause;
    if (!plan) return false;
    for (const cause of plan.incomplete) this.failed('cannot follow every kind')(new Error(cause));
    const lists = plan.lists.filter((list) => !NOT_FOLLOWED.has(qualifiedKind(list)));
    const wanted = new Map(lists.map((list) => [`${apiVersionOf(list)}/${list.kind}`, list]));
    const state = this.inherited ?? ([...wanted.keys()].every((key) => this.kinds.has(key)) ? {} : this.state());
    this.inherited = undefined;
    for (const [key, kind] of this.kinds) {
      // Discovery leaves out the kinds of a server that does not answer, but they are not gone.
      const isHidden =
        plan.incomplete.length > 0 && kind.isServed && kind.readers.every((one) => policies.includes(one));
      if (wanted.has(key) || isHidden) continue;
      kind.stop();
      this.kinds.delete(key);
    }
    for (const [key, { readers, ...list }] of wanted) {
      const target = { apiVersion: apiVersionOf(list), kind: list.kind };
      const kind =
        this.kinds.get(key) ??
        new KindTracker(this.cluster, target, stateOf(qualifiedKind(list), state), {
          context: (selector) => this.context.objectsOf(selector),
          isSteady: (selector, since) =>
            !this.context.isForbidden(selector) && (this.contextSeen.get(selector.key)?.changedAt ?? since) < since,
          onViolation: (finding) => this.reportViolation(finding),
          onError: this.failed(`cannot watch ${qualifiedKind(list)}`),
        });
      this.kinds.set(key, kind);
      const isSame = readers.length === kind.readers.length && readers.every((one) => kind.readers.includes(one));
      if (!isSame || kind.needsStatus !== list.needsStatus) kind.setPolicies(readers, list.needsStatus);
    }
    return true;
  }

  /** Moves the clock, and tells whether anything has changed since the last time. */
  private advance(now: number): boolean {
    let contextChanged = false;
    for (const [key, seen] of this.contextSeen) {
      const objects = this.context.objectsOf({ key });
      if (objects === seen.objects) continue;
      this.contextSeen.set(key, { objects, changedAt: now });
      contextChanged = true;
    }
    let changed = false;
    for (const kind of this.kinds.values()) {
      void kind.advance(contextChanged);
      changed ||= kind.changed;
      kind.changed = false;
    }
    return changed;
  }

  /** Everything here is read in one turn, so that a kind counts as current only with the violations that it has then. */
  private reconcileReports(): void {
    const kinds = [...this.kinds.values()];
    const findings = kinds.map((kind) => kind.findings());
    const violations = findings.flatMap((ofKind) => ofKind.violations);
    const desired = Array.from(groupBy(violations, ({ object }) => object.uid ?? '').values(), (all) =>
      reportOn((all[0] as MonitorFinding).object, all),
    );
    const unknown = new Set(
      kinds.flatMap((kind) => (kind.isCurrent || !kind.isServed ? [] : groupKindOf(kind.target))),
    );
    this.reports.reconcile(desired, (scope) => !unknown.has(groupKindOf(scope)));
    this.counts = countAll(
      violations,
      findings.flatMap(({ pending }) => pending),
    );
  }

  private sendStatus(): void {
    const served = [...this.kinds.values()].filter(({ isServed }) => isServed);
    const kinds = Array.from(
      groupBy(served, ({ target }) => groupKindOf(target)),
      ([kind, versions]) => ({
        kind,
        up: versions.every(({ isCurrent }) => isCurrent),
        objects: versions[0]?.size ?? 0,
      }),
    );
    this.send({ type: 'status', status: { ...this.counts, kinds, unwrittenReports: this.reports.unwritten } });
  }

  private reportViolation({ object, violation, since, write }: MonitorFinding): void {
    const { policy, rule, field, message, action } = violation;
    const { kind, namespace, name } = object;
    const from = since === undefined ? undefined : formatTime(since);
    this.log[action === 'audit' ? 'info' : 'warn'](
      { kind, namespace, name, policy, rule, field, message, since: from, write },
      'violated',
    );
    if (action === 'audit') return;
    const topic = `${policy}/${rule}`;
    // The rule comes first, since a long message is cut.
    const when = write ? ', by a write that it should have stopped' : from ? `, since ${from}` : '';
    const text = `${topic}${when}: ${[field, message].filter(Boolean).join(': ')}`;
    this.events?.record({ target: object, type: 'Warning', reason: 'StatusViolation', topic, message: text });
  }
}
