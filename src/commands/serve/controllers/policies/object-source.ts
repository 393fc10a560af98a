// The cluster's objects as a source of the store: which of their versions may go in force, and what their status says.
import type { Logger } from 'pino';
import {
  type CompiledPolicy,
  type ContextSelector,
  matchWarnings,
  overruledIn,
  type PolicyDocument,
  type PolicyEntry,
  type PolicyGroup,
  type PolicyStore,
  type Rejection,
  type Resolution,
} from '../../../../engine/policy/index.js';
import type { Diagnostic } from '../../../../model/index.js';
import { type Cluster, type ContextWatches, isWatchForbidden } from '../../../../sources/cluster/index.js';
import type { Runnable } from '../manager.js';
import type { Registrar } from '../registration.js';
import type { SchemaChecker } from '../schemas/checker.js';
import type { WorkLoop } from '../work-loop.js';
import { type PolicyObject, PolicyObjects } from './objects.js';
import { describeAll, forbidden, MonitorCheck, mismatchOf, notReady, type Readiness } from './readiness.js';
import { isReady, statusWriter } from './status.js';

export interface ObjectSourceOptions {
  cluster: Cluster;
  log: Logger;
  store: PolicyStore;
  schemas: SchemaChecker;
  registrar: Registrar | undefined;
  /** Absent if context comes from files. */
  watches: ContextWatches | undefined;
  monitored: boolean;
  onChange(): void;
}

/** One pass over the policies. */
export interface Round {
  /** Whether it is known which objects there are. A policy is not put in force without the overrides that may soften it. */
  known: boolean;
  entries: readonly PolicyEntry[];
  /** The policies to check against the schemas, in force or not. */
  candidates: CompiledPolicy[];
  /** False while a new version waits for that check. */
  settled: boolean;
  resolve(group: PolicyGroup): Promise<Resolution>;
  has(reason: string): boolean;
  /** Call it once the resolutions are served. */
  end(): void;
}

/** What became of one version of an object. */
interface ObjectOutcome {
  version: PolicyDocument;
  policy: CompiledPolicy | undefined;
  rejection: Rejection | undefined;
  /** Whether an earlier version stands in for one that is rejected. */
  keepsLastGood: boolean;
  /** What later overrides replace of this one. */
  overruled: readonly Diagnostic[];
}

/** For a new version until its types have been checked. It is never reported. */
const UNCHECKED: Rejection = { reason: 'Unchecked', diagnostics: [] };

export class PolicyObjectSource {
  readonly statuses: WorkLoop;
  private readonly objects: PolicyObjects;
  private readonly monitor: MonitorCheck;
  private readonly stopped = new AbortController();
  private outcomes = new Map<PolicyEntry, ObjectOutcome>();
  private served: readonly CompiledPolicy[] = [];

  constructor(private readonly options: ObjectSourceOptions) {
    const { cluster, log, monitored, onChange } = options;
    this.objects = new PolicyObjects(cluster, log, onChange);
    this.monitor = new MonitorCheck(cluster, monitored);
    this.statuses = statusWriter(
      cluster,
      log,
      () => this.objects.all(),
      (object, signal) => this.readinessOf(object, signal),
    );
  }

  get parts(): Runnable[] {
    const orStopped = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, this.stopped.signal]);
    return [
      { start: (signal) => this.objects.start(orStopped(signal)) },
      { needsLeader: true, start: (signal) => this.statuses.start(orStopped(signal)) },
    ];
  }

  stop(): void {
    this.stopped.abort();
  }

  resync(): Promise<boolean> {
    return this.objects.resync();
  }

  readyAreAmong(documents: readonly PolicyDocument[]): boolean {
    const inForce = new Set(documents);
    return this.objects.all().every(({ stored, current }) => !isReady(stored) || inForce.has(current));
  }

  /** For each object, whether its status says that it is Ready. */
  readyObjects(): { kind: string; policy: string; ready: boolean }[] {
    return this.objects
      .all()
      .map(({ stored }) => ({ kind: stored.kind ?? '', policy: stored.metadata.name, ready: isReady(stored) }));
  }

  begin(served: readonly CompiledPolicy[], signal: AbortSignal): Round {
    const { known } = this.objects;
    const outcomes = new Map<PolicyEntry, ObjectOutcome>();
    this.served = served;
    const round: Round = {
      known,
      entries: known ? this.objects.all() : [],
      candidates: [],
      settled: true,
      resolve: async (group) => {
        const objects = group.entries.filter(({ current }) => current.inCluster);
        const versions = objects.map(({ current }) => current);
        const { resolution, checked } = await this.resolveChecked(group, round.candidates, signal);
        // An edit that came meanwhile has asked for another run.
        if (checked && objects.every(({ current }, at) => current === versions[at]))
          for (const object of objects) outcomes.set(object, this.outcomeOf(object, resolution));
        else round.settled = false;
        return resolution;
      },
      has: (reason) => [...outcomes.values()].some(({ rejection }) => rejection?.reason === reason),
      end: () => {
        this.outcomes = outcomes;
      },
    };
    return round;
  }

  /**
   * A new version is put in force only once it fits the server's schemas, or those cannot be read, and its context may
   * be read. `checked` is false until all that `candidates` gained have been checked.
   */
  private async resolveChecked(
    group: PolicyGroup,
    candidates: CompiledPolicy[],
    signal: AbortSignal,
  ): Promise<{ resolution: Resolution; checked: boolean }> {
    const { schemas, store } = this.options;
    const rejected = new Map<PolicyDocument, Rejection>();
    let checked = true;
    for (;;) {
      const resolution = store.resolver.resolve(group, rejected);
      const { policy, documents, rejections } = resolution;
      if (policy?.kind !== 'StatusPolicy') return { resolution, checked };
      candidates.push(policy);
      const findings = schemas.findingsOf(policy);
      const before = rejected.size;
      const untried = group.entries
        .filter(({ current, lastGood }) => current.inCluster && current !== lastGood && documents.includes(current))
        .map((object) => ({ object, version: object.current, isNew: !object.lastGood }));
      for (const { version, isNew } of untried) {
        const mismatch = findings ? mismatchOf(policy, findings, version) : schemas.error ? undefined : UNCHECKED;
        // With nothing to fall back on, a policy whose kind is missing is in force from the moment that the kind is there.
        const waits =
          isNew &&
          mismatch?.reason === 'KindNotFound' &&
          mismatch.diagnostics.every(({ at }) => at?.path[1] === 'match');
        const rejection = mismatch && !waits ? mismatch : await this.checkPermissions(policy, version, signal);
        if (rejection) rejected.set(version, rejection);
        checked &&= mismatch !== UNCHECKED;
      }
      if (rejected.size > before) continue;
      if (findings && checked)
        for (const { object, version } of untried)
          if (!rejections.has(object) && !mismatchOf(policy, findings, version)) object.lastGood = version;
      return { resolution, checked };
    }
  }

  /** Only for context that a version adds, so that a permission that was taken away never holds up a switch to `warn`. */
  private async checkPermissions(
    policy: CompiledPolicy,
    version: PolicyDocument,
    signal: AbortSignal,
  ): Promise<Rejection | undefined> {
    const { cluster, watches } = this.options;
    if (!watches || version !== policy.origin.source) return undefined;
    const held = Object.values(this.served.find(({ name }) => name === policy.name)?.context ?? {});
    const missing: ContextSelector[] = [];
    for (const selector of Object.values(policy.context)) {
      // If the server cannot say, the watch will.
      if (
        held.every(({ key }) => key !== selector.key) &&
        (await isWatchForbidden(cluster, selector, signal).catch(() => false))
      )
        missing.push(selector);
    }
    return missing.length > 0 ? forbidden(missing, version) : undefined;
  }

  private outcomeOf(object: PolicyEntry, resolution: Resolution): ObjectOutcome {
    const { policy, documents, rejections } = resolution;
    const { current: version, lastGood } = object;
    const findings = policy && this.options.schemas.findingsOf(policy);
    const { diagnostics: overruled, whole } = overruledIn(resolution, version);
    // A policy guards nothing if its match does not work, even where that match is an override's.
    const depended = version === policy?.origin.source ? [version, policy.definition.match.origin.source] : [version];
    const mismatch = depended.map((one) => policy && findings && mismatchOf(policy, findings, one as PolicyDocument));
    const rejection =
      rejections.get(object) ??
      mismatch.find(Boolean) ??
      (whole ? { reason: 'Overruled', diagnostics: overruled } : undefined);
    const keepsLastGood = lastGood !== undefined && lastGood !== version && documents.includes(lastGood);
    const logged = this.outcomes.get(object)?.rejection;
    const cause = rejection && describeAll(rejection.diagnostics, version);
    if (cause && cause !== (logged && describeAll(logged.diagnostics, version)))
      this.options.log.error(
        { source: version.file, cause, served: keepsLastGood || documents.includes(version) },
        'not ready',
      );
    return { version, policy, rejection, keepsLastGood, overruled };
  }

  private async readinessOf(object: PolicyObject, signal: AbortSignal): Promise<Readiness | undefined> {
    const { schemas, registrar, watches } = this.options;
    const { version, policy, rejection, keepsLastGood, overruled = [] } = this.outcomes.get(object) ?? {};
    // Once the chart has turned the objects off, the registrar has the last word.
    if (version !== object.current || registrar?.chartHasObjects === false) return undefined;
    if (rejection) {
      const kept = keepsLastGood ? '; the last good version stays in force' : '';
      return notReady(rejection.reason, describeAll(rejection.diagnostics, version) + kept);
    }
    if (!policy) return undefined;
    const missing = Object.values(policy.context).filter((selector) => watches?.isForbidden(selector));
    if (missing.length > 0) return notReady('Forbidden', describeAll(forbidden(missing, version).diagnostics, version));
    if (registrar?.registersObjects && policy.rules.length > 0) {
      if (registrar.error) return notReady('NotRegistered', registrar.error.message);
      if (!registrar.confirmed?.policies.includes(policy)) return undefined;
    }
    const unmonitored = await this.monitor.readinessOf(policy, version, signal);
    if (unmonitored !== true) return unmonitored;
    const first = [...overruled, ...(await this.monitor.warningsOf(policy, version, signal))];
    const findings = schemas
      .findingsOf(policy)
      ?.toSpliced(0, 0, ...first)
      .concat(matchWarnings(policy))
      .filter(({ at }) => at?.source === version);
    if (!findings) {
      const message = `in force, but the server's schemas cannot be read: ${schemas.error?.message}`;
      return schemas.error && { status: 'Unknown', reason: 'SchemasUnavailable', message };
    }
    const warnings = findings.length > 0 ? `, with warnings: ${describeAll(findings, version)}` : '';
    return { status: 'True', reason: 'InForce', message: `in force${warnings}` };
  }
}
