// What the replica that holds the Lease does: follow each kind, store the state, and publish what is wrong.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type CompiledPolicy, type Match, prunedSelectors, storedJudge } from '../../../../engine/policy/index.js';
import { apiVersionOf, formatTime, groupBy, kindOf, qualifiedKind } from '../../../../model/index.js';
import {
  type Cluster,
  ContextWatches,
  EventRecorder,
  isWildcard,
  listsFor,
  type ObjectReference,
} from '../../../../sources/cluster/index.js';
import { KindTracker, type MonitorFinding } from './kind.js';
import type { FromMonitor, MonitorSettings, MonitorStatus, RuleCount } from './messages.js';
import { reportOn } from './report.js';
import { REPORT_RESOURCES, ReportWriter } from './report-writer.js';
import { type MonitorState, StateStore } from './state.js';

const TICK_MS = 1000;
const RETRY_MS = 2000;
/** Rules that ran before their context is in would all end in errors. */
const CONTEXT_WAIT_MS = 600_000;

const groupKindOf = ({ apiVersion, kind }: Pick<ObjectReference, 'apiVersion' | 'kind'>): string =>
  qualifiedKind(kindOf({ apiVersion, kind }));

/** Following a wildcard could hold the whole cluster in memory. Following reports would write reports without end. */
function canFollow(match: Match): boolean {
  const isReport = REPORT_RESOURCES.some((resource) => groupKindOf(resource) === qualifiedKind(match));
  return !isWildcard(match) && !isReport;
}

/** How many objects break each rule. */
function countByRule(violations: readonly MonitorFinding[]): (RuleCount & { action: string })[] {
  const groups = groupBy(violations, ({ violation }) => `${violation.policy}/${violation.rule}/${violation.action}`);
  return Array.from(groups.values(), (all) => {
    const { policy, rule, action } = (all[0] as MonitorFinding).violation;
    return { policy, rule, action, objects: new Set(all.map(({ object }) => object.uid)).size };
  });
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
  private selectors: { key: string; objects?: unknown }[] = [];
  private counts: Pick<MonitorStatus, 'violations' | 'pending'> = { violations: [], pending: [] };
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

  /** Resolves after `stop`, once the state is stored. */
  async run(): Promise<void> {
    const { signal } = this.stopping;
    let saved = await this.loadState();
    if (!(await this.reports.isServed()))
      this.log.warn('the server has neither openreports.io nor wgpolicyk8s.io, so the monitor writes no reports yet');
    let scanAt = Date.now() + this.settings.scanIntervalMs;
    while (!signal.aborted) {
      const changedPolicies = await this.usePolicies(saved);
      saved = {};
      const startedAt = Date.now();
      if (startedAt >= scanAt) {
        for (const kind of this.kinds.values()) kind.scan();
        scanAt = startedAt + this.settings.scanIntervalMs;
      }
      const changed = this.advance(startedAt) || changedPolicies;
      // With many violations a tick takes a while, and must leave time for events.
      const pause = Math.max(TICK_MS, 5 * (Date.now() - startedAt));
      this.unsaved ||= changed;
      // First, so that the next leader knows of whatever has been reported.
      if (this.store.isDue(this.unsaved)) await this.saveState();
      if (changed || this.reports.changed) this.reconcileReports();
      this.sendStatus();
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
    if (this.kinds.size > 0) await this.saveState();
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

  private async saveState(): Promise<void> {
    try {
      await this.store.save(Object.fromEntries(Array.from(this.kinds, ([key, kind]) => [key, kind.save()])));
      this.unsaved = false;
    } catch (error) {
      this.failed('cannot store its state')(error as Error);
    }
  }

  /** Takes up new policies, and tells whether there were any. */
  private async usePolicies(saved: MonitorState): Promise<boolean> {
    const all = this.nextPolicies;
    this.nextPolicies = undefined;
    if (!all) return false;
    const policies = all.filter((policy) => policy.overTime.length > 0 || storedJudge([policy]).policies.length > 0);
    const selectors = prunedSelectors(policies);
    await this.context.add(selectors, CONTEXT_WAIT_MS);
    this.context.keepOnly(selectors);
    this.selectors = selectors.map(({ key }) => ({ key, objects: this.context.objectsOf({ key }) }));

    const uses = policies.flatMap((policy) => {
      if (!policy.matches.every(canFollow))
        this.log.warn({ policy: policy.name }, 'the monitor follows no wildcard, and no report');
      // One version of each kind, so that a policy sees an object once.
      const matches = new Map(policy.matches.filter(canFollow).map((match) => [qualifiedKind(match), match]));
      return Array.from(matches.values(), (match) => ({ ...match, reader: policy }));
    });
    const wanted = new Map(listsFor(uses).map((list) => [`${apiVersionOf(list)}/${list.kind}`, list]));
    for (const [key, kind] of this.kinds) {
      if (wanted.has(key)) continue;
      kind.stop();
      this.kinds.delete(key);
    }
    for (const [key, { kind, readers, ...list }] of wanted) {
      const apiVersion = apiVersionOf(list);
      const monitor =
        this.kinds.get(key) ??
        new KindTracker(this.cluster, { apiVersion, kind }, saved[key], {
          context: (selector) => this.context.objectsOf(selector),
          onViolation: (finding) => this.reportViolation(finding),
          onError: this.failed(`cannot watch ${groupKindOf({ apiVersion, kind })}`),
        });
      this.kinds.set(key, monitor);
      monitor.setPolicies(readers);
    }
    return true;
  }

  /** Moves the clock, and tells whether anything has changed since the last time. */
  private advance(now: number): boolean {
    const selectors = this.selectors.map(({ key }) => ({ key, objects: this.context.objectsOf({ key }) }));
    const contextChanged = selectors.some(({ objects }, at) => objects !== this.selectors[at]?.objects);
    this.selectors = selectors;
    let changed = false;
    for (const kind of this.kinds.values()) {
      kind.advance(now, contextChanged);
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
    this.counts = {
      violations: countByRule(violations),
      pending: countByRule(findings.flatMap(({ pending }) => pending)),
    };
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

  private reportViolation({ object, violation, since }: MonitorFinding): void {
    const { policy, rule, field, message, action } = violation;
    const { kind, namespace, name } = object;
    const from = since === undefined ? undefined : formatTime(since);
    this.log[action === 'audit' ? 'info' : 'warn'](
      { kind, namespace, name, policy, rule, field, message, since: from },
      'violated',
    );
    if (action === 'audit') return;
    const topic = `${policy}/${rule}`;
    // The rule comes first, since a long message is cut.
    const text = `${topic}${from ? `, since ${from}` : ''}: ${[field, message].filter(Boolean).join(': ')}`;
    this.events?.record({ target: object, type: 'Warning', reason: 'StatusViolation', topic, message: text });
  }
}
