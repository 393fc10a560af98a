// Puts a cluster's policy objects in force beside the policies from files, and says in each one's status what came of it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import {
  type ClusterInputs,
  type ClusterObject,
  ClusterStore,
  type CompiledPolicy,
  type ContextSelector,
  groupPolicies,
  type PolicyDocument,
  type PolicyGroup,
  type Rejection,
  type Resolution,
  type ServedPolicies,
  type Settings,
  withFittingVersions,
} from '../../../../engine/policy/index.js';
import { type Cluster, type ContextWatches, isWatchForbidden } from '../../../../sources/cluster/index.js';
import { type Runnable, running } from '../manager.js';
import type { Registrar } from '../registration.js';
import type { SchemaChecker } from '../schemas/checker.js';
import { WorkLoop } from '../work-loop.js';
import { withDefinitionReview } from './admission.js';
import { type PolicyObject, PolicyObjects } from './objects.js';
import { describeAll, forbidden, mismatchOf, notReady, type Readiness } from './readiness.js';
import { statusWriter } from './status.js';

export interface ControllerOptions {
  cluster: Cluster;
  log: Logger;
  settings: Settings;
  schemas: SchemaChecker;
  registrar: Registrar | undefined;
  /** Serves a set, once its context has been asked for. */
  use(set: ServedPolicies): Promise<void>;
  /** Absent if context comes from files. */
  watches: ContextWatches | undefined;
}

/** What became of one version of an object. */
interface ObjectOutcome {
  version: PolicyDocument;
  policy: CompiledPolicy | undefined;
  rejection: Rejection | undefined;
  /** Whether an earlier version stands in for one that is rejected. */
  keepsLastGood: boolean;
}

const IDLE_MS = 60_000;
const UNKNOWN_MS = 500;
/** No event tells of a permission that has been granted. */
const FORBIDDEN_MS = 2_000;
/** How long compiling may keep the main thread. */
const SLICE_MS = 5;
/** For a new version until its types have been checked. It is never reported. */
const UNCHECKED: Rejection = { reason: 'Unchecked', diagnostics: [] };

export class PolicyController {
  /** Resolves once the cluster's policies have been read and are served. */
  readonly first: Promise<void>;
  synced = false;
  private onSynced: (() => void) | undefined;
  private readonly store: ClusterStore;
  private readonly objects: PolicyObjects;
  private readonly loop = new WorkLoop((signal) => this.reconcile(signal));
  private readonly statuses: WorkLoop;
  private outcomes = new Map<ClusterObject, ObjectOutcome>();
  private served: readonly CompiledPolicy[] | undefined;

  constructor(
    private readonly options: ControllerOptions,
    private files: ServedPolicies,
  ) {
    const { cluster, log, settings } = options;
    this.first = new Promise((resolve) => {
      this.onSynced = resolve;
    });
    this.store = new ClusterStore(settings);
    this.objects = new PolicyObjects(cluster, log, () => this.wake());
    this.statuses = statusWriter(
      cluster,
      log,
      () => this.objects.all(),
      (object) => this.readinessOf(object),
    );
  }

  setFiles(files: ServedPolicies): void {
    this.files = files;
    this.wake();
  }

  wake(): void {
    this.loop.wake();
  }

  writeStatuses(): void {
    this.statuses.wake();
  }

  /** A replica that is shutting down follows the policies to its end, but leaves the writing to the others. */
  get parts(): Runnable[] {
    return [running(this.objects), this.loop, { stopsOnDrain: true, start: (signal) => this.statuses.start(signal) }];
  }

  /** For each object that has been judged, whether it is Ready. */
  readyObjects(): { kind: string; policy: string; ready: boolean }[] {
    return this.objects.all().flatMap((object) => {
      const readiness = this.readinessOf(object);
      const { kind = '', metadata } = object.stored;
      return readiness ? { kind, policy: metadata.name, ready: readiness.status === 'True' } : [];
    });
  }

  private async reconcile(signal: AbortSignal): Promise<number> {
    const { schemas, log } = this.options;
    const { known } = this.objects;
    try {
      const candidates: CompiledPolicy[] = [];
      const outcomes = new Map<ClusterObject, ObjectOutcome>();
      const resolutions: Resolution[] = [];
      let unsettled = false;
      let sliceEnd = performance.now() + SLICE_MS;
      // A policy is not put in force without the overrides that may soften it.
      for (const group of groupPolicies(this.files, known ? this.objects.all() : [])) {
        const versions = group.objects.map(({ current }) => current);
        const { resolution, checked: typed } = await this.resolveChecked(group, candidates, signal);
        // An edit that came meanwhile has asked for another run.
        const checked = typed && group.objects.every(({ current }, at) => current === versions[at]);
        resolutions.push(resolution);
        unsettled ||= !checked;
        for (const object of checked ? group.objects : []) outcomes.set(object, this.outcomeOf(object, resolution));
        if (performance.now() < sliceEnd) continue;
        await nextTurn();
        sliceEnd = performance.now() + SLICE_MS;
      }
      this.store.sweep();
      if (signal.aborted) return IDLE_MS;
      const reasons = new Set([...outcomes.values()].map(({ rejection }) => rejection?.reason));
      schemas.setPolicies(candidates, reasons.has('KindNotFound'));
      await this.serve(resolutions);
      if (!known) return UNKNOWN_MS;
      this.outcomes = outcomes;
      // A replica that has just started must not take away what another has registered.
      this.synced ||= !unsettled;
      if (this.synced) this.register(unsettled);
      if (this.synced) this.onSynced?.();
      this.writeStatuses();
      return reasons.has('Forbidden') ? FORBIDDEN_MS : IDLE_MS;
    } catch (error) {
      log.error({ err: error }, 'cannot load the cluster policies');
      return UNKNOWN_MS;
    }
  }

  /** The versions to register depend on the schemas, so it waits until those are read, or cannot be. */
  private register(unsettled: boolean): void {
    const { schemas, registrar } = this.options;
    const { served = [] } = this;
    if (schemas.error || served.every((policy) => schemas.fitsOf(policy)))
      registrar?.register(
        withFittingVersions(served, (policy) => schemas.fitsOf(policy) ?? []),
        unsettled,
      );
  }

  private async serve(resolutions: readonly Resolution[]): Promise<void> {
    const { settings, log, use } = this.options;
    const set = this.store.setOf(resolutions);
    const { served } = this;
    if (served?.length === set.policies.length && set.policies.every((policy, at) => policy === served[at])) return;
    const loaded = (): ClusterInputs => ({
      settings,
      files: this.files.inputs,
      objects: this.objects.all().map(({ current, lastGood }) => ({ current, lastGood })),
    });
    set.inputs.cluster = loaded();
    await use(withDefinitionReview(set, loaded));
    this.served = set.policies;
    log.info({ policies: set.policies.length }, 'loaded the cluster policies');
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
    const { schemas } = this.options;
    const rejected = new Map<PolicyDocument, Rejection>();
    let checked = true;
    for (;;) {
      const resolution = this.store.resolve(group, rejected);
      const { policy, documents } = resolution;
      if (!policy) return { resolution, checked };
      candidates.push(policy);
      const findings = schemas.findingsOf(policy);
      const before = rejected.size;
      const untried = group.objects
        .filter(({ current, lastGood }) => current !== lastGood && documents.includes(current))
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
      if (findings && checked && policy.matches.length > 0)
        for (const { object, version } of untried)
          if (!mismatchOf(policy, findings, version)) object.lastGood = version;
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
    const held = Object.values(this.served?.find(({ name }) => name === policy.name)?.context ?? {});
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

  private outcomeOf(object: ClusterObject, { policy, documents, rejections }: Resolution): ObjectOutcome {
    const { current: version, lastGood } = object;
    const findings = policy && this.options.schemas.findingsOf(policy);
    const rejection = rejections.get(object) ?? (policy && findings && mismatchOf(policy, findings, version));
    const keepsLastGood = lastGood !== undefined && lastGood !== version && documents.includes(lastGood);
    const logged = this.outcomes.get(object)?.rejection;
    const cause = rejection && describeAll(rejection.diagnostics, version);
    if (cause && cause !== (logged && describeAll(logged.diagnostics, version)))
      this.options.log.error(
        { source: version.file, cause, served: keepsLastGood || documents.includes(version) },
        'not ready',
      );
    return { version, policy, rejection, keepsLastGood };
  }

  private readinessOf(object: PolicyObject): Readiness | undefined {
    const { schemas, registrar, watches } = this.options;
    const { version, policy, rejection, keepsLastGood } = this.outcomes.get(object) ?? {};
    if (version !== object.current || !this.synced) return undefined;
    if (rejection) {
      const kept = keepsLastGood ? '; the last good version stays in force' : '';
      return notReady(rejection.reason, describeAll(rejection.diagnostics, version) + kept);
    }
    if (!policy?.matches.length)
      return notReady('NoMatch', 'the policy has no match; give it one, here or in an override');
    const missing = Object.values(policy.context).filter((selector) => watches?.isForbidden(selector));
    if (missing.length > 0) return notReady('Forbidden', describeAll(forbidden(missing, version).diagnostics, version));
    if (registrar && policy.rules.length > 0) {
      if (registrar.error) return notReady('NotRegistered', registrar.error.message);
      if (!registrar.current) return undefined;
    }
    const findings = schemas.findingsOf(policy)?.filter(({ at }) => at?.source === version);
    if (!findings) {
      const message = `in force, but the server's schemas cannot be read: ${schemas.error?.message}`;
      return schemas.error && { status: 'Unknown', reason: 'SchemasUnavailable', message };
    }
    const warnings = findings.length > 0 ? `, with warnings: ${describeAll(findings, version)}` : '';
    return { status: 'True', reason: 'InForce', message: `in force${warnings}` };
  }
}
