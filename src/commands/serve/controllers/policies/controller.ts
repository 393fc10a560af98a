// Serves the policies of the store, as its files and the cluster's objects change.
import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import {
  type CompiledPolicy,
  type PolicyStore,
  type Resolution,
  type ServedPolicies,
  type SourceReading,
  type StoreInputs,
  type StoreUpdate,
  setOf,
} from '../../../../engine/policy/index.js';
import { type Diagnostic, formatDiagnostic, sameJson, stringifyJson } from '../../../../model/index.js';
import type { Metrics } from '../../metrics.js';
import type { Runnable } from '../manager.js';
import type { SchemaChecker } from '../schemas/checker.js';
import type { WantedPolicies } from '../webhook-entries.js';
import { WorkLoop, within } from '../work-loop.js';
import { withDefinitionReview } from './admission.js';
import type { LastGoodFiles } from './last-good.js';
import type { PolicyObjectSource } from './object-source.js';

export interface ControllerOptions {
  store: PolicyStore;
  log: Logger;
  metrics: Metrics;
  readFiles: (() => SourceReading[]) | undefined;
  lastGood: LastGoodFiles | undefined;
  schemas: SchemaChecker | undefined;
  /** Serves a set, once its context has been asked for. */
  use(set: ServedPolicies): Promise<void>;
  /** After each run. */
  onChange(): void;
}

const IDLE_MS = 60_000;
const UNKNOWN_MS = 500;
/** No event tells of a permission that has been granted, or of an API server that is back. */
const RETRY_MS = 2_000;
/** How long a changed file waits to be checked against the server's schemas. */
const SCHEMA_WAIT_MS = 3_000;
/** How long compiling may keep the main thread. */
const SLICE_MS = 5;

/** Equal in two replicas that have the same versions of the same objects in force. */
function revisionOf({ inputs }: ServedPolicies): string {
  const objects = inputs.documents.filter(({ inCluster }) => inCluster).map(({ value }) => stringifyJson(value));
  return createHash('sha256').update(objects.sort().join()).digest('hex').slice(0, 20);
}

export class PolicyController implements Runnable {
  /** Resolves once every source has been read and is served. */
  readonly first: Promise<void>;
  synced = false;
  /** Names the policy objects that are served. */
  revision: string | undefined;
  /** Absent unless the cluster's objects are a source. */
  objects: PolicyObjectSource | undefined;
  private onSynced: (() => void) | undefined;
  private readonly loop = new WorkLoop((signal) => this.reconcile(signal));
  private update: StoreUpdate | undefined;
  private served: ServedPolicies | undefined;
  /** The last registration that this replica was found to serve. It can only have moved on from there. */
  private reached: string | undefined;
  private filesChanged = false;
  private restored = false;
  private wasComplete = false;

  constructor(private readonly options: ControllerOptions) {
    this.first = new Promise((resolve) => {
      this.onSynced = resolve;
    });
  }

  /** The files that keep the replica from being ready. Once it has been ready, no file takes that away. */
  get incomplete(): readonly string[] {
    return this.wasComplete ? [] : (this.update?.incomplete ?? []);
  }

  /** What to register. The versions depend on the schemas, so it is undefined until those are read, or cannot be. */
  get wanted(): WantedPolicies | undefined {
    const { served, revision, objects } = this;
    const { schemas } = this.options;
    if (!served || !schemas || (objects && revision === undefined)) return undefined;
    if (!schemas.error && !served.policies.every((policy) => schemas.fitsOf(policy))) return undefined;
    return { policies: served.policies, fitsOf: (policy) => schemas.fitsOf(policy) ?? [], revision };
  }

  /** Serves the files. Throws if there is nothing to serve, or a setting names nothing. */
  async load(): Promise<void> {
    const { store, readFiles, schemas } = this.options;
    store.objects = this.objects && [];
    store.readFiles(readFiles?.() ?? []);
    let update = store.commit();
    if (update.incomplete.length > 0 && (await this.restore())) update = store.commit();
    const reasons = update.setAside.map(({ reason }) => reason);
    if (update.set.policies.length === 0 && !this.objects)
      throw new Error(reasons.join('\n') || 'there is no StatusPolicy to serve among the policies given');
    if (readFiles && reasons.length === 0) this.warn(store.checkSettings());
    schemas?.setPolicies(update.set.policies);
    await this.serve(update, !this.objects);
  }

  start(signal: AbortSignal): Promise<void> {
    return this.loop.start(signal);
  }

  wake(): void {
    this.loop.wake();
  }

  dropObjects(): void {
    if (!this.objects) return;
    this.objects.stop();
    this.objects = undefined;
    this.wake();
  }

  /** Throws while any file is set aside, though the others are taken up. */
  async reload(): Promise<void> {
    const { store, readFiles } = this.options;
    store.readFiles(readFiles?.() ?? []);
    this.filesChanged = true;
    await this.loop.runAgain();
    const reasons = this.update?.setAside.map(({ reason }) => reason) ?? [];
    if (reasons.length > 0) throw new Error(reasons.join('\n'));
  }

  /** Whether it is known to serve the objects that this registration names, or later ones. */
  hasReached(registration: string): boolean {
    if (this.revision !== undefined && registration.startsWith(this.revision)) this.reached = registration;
    return registration === this.reached;
  }

  /** Lists the objects anew, and tells whether it then serves, in time, every one that is Ready. */
  async catchUp(milliseconds: number): Promise<boolean> {
    const { objects } = this;
    if (!objects) return true;
    const endsAt = performance.now() + milliseconds;
    // A status may itself be a moment behind, as that of an override is when its policy has just been deleted.
    while (performance.now() < endsAt) {
      const served = objects.resync().then((listed) => listed && this.loop.runAgain().then(() => true));
      const done = (await within(endsAt - performance.now(), served)) && this.revision !== undefined;
      if (done && objects.readyAreAmong(this.served?.inputs.documents ?? [])) return true;
    }
    return false;
  }

  private async restore(): Promise<boolean> {
    const { store, readFiles, lastGood } = this.options;
    const files = await lastGood?.load();
    if (!files) return false;
    store.restore(files);
    store.readFiles(readFiles?.() ?? []);
    this.restored = true;
    return true;
  }

  private async reconcile(signal: AbortSignal): Promise<number> {
    const { store, schemas, lastGood, log, onChange } = this.options;
    const { objects, filesChanged } = this;
    this.filesChanged = false;
    try {
      const mayRestore = lastGood !== undefined && !this.restored && this.incomplete.length > 0;
      if (mayRestore) await this.restore();
      const round = objects?.begin(this.served?.policies ?? [], signal);
      store.objects = round?.entries;
      const resolutions: Resolution[] = [];
      let sliceEnd = performance.now() + SLICE_MS;
      for (const group of store.groups()) {
        resolutions.push(round ? await round.resolve(group) : store.resolver.resolve(group));
        if (performance.now() < sliceEnd) continue;
        await nextTurn();
        sliceEnd = performance.now() + SLICE_MS;
      }
      if (signal.aborted) return IDLE_MS;
      const update = store.commit(resolutions);
      const { policies } = update.set;
      schemas?.setPolicies([...new Set([...policies, ...(round?.candidates ?? [])])], round?.has('KindNotFound'));
      // Until a policy has been checked, a write in a version that it does not fit would pass for judged.
      if (filesChanged && schemas && !schemas.error && !policies.every((policy) => schemas.fitsOf(policy)))
        await within(SCHEMA_WAIT_MS, schemas.check());
      await this.serve(update, !round || (round.known && (round.settled || this.revision !== undefined)));
      round?.end();
      onChange();
      if (round && !round.known) return UNKNOWN_MS;
      return mayRestore || round?.has('Forbidden') ? RETRY_MS : IDLE_MS;
    } catch (error) {
      log.error({ err: error }, 'cannot load the policies');
      return UNKNOWN_MS;
    }
  }

  /** With `whole`, no source is still to be heard from. */
  private async serve(update: StoreUpdate, whole: boolean): Promise<void> {
    const { store, log, metrics, lastGood, use } = this.options;
    const { set, setAside, incomplete } = update;
    const [before, setAsideBefore] = [this.served?.policies ?? [], this.update?.setAside ?? []];
    if (!store.objects) [this.revision, this.reached] = [undefined, undefined];
    const isSame =
      this.served?.inputs.store?.hasObjects === set.inputs.store?.hasObjects &&
      sameJson(setAside, setAsideBefore) &&
      set.policies.length === before.length &&
      set.policies.every((policy, at) => policy === before[at]);
    if (!isSame) {
      const known = new Set<CompiledPolicy>(before);
      this.warn(setOf(set.policies.filter((policy) => !known.has(policy))).warnings);
      for (const { source, reason, served } of setAside) log.error({ source, cause: reason, served }, 'set aside');
      await use(withDefinitionReview(set, () => (this.update ?? update).set.inputs.store as StoreInputs));
      this.served = set;
      metrics.trackSetAside(setAside);
      if (this.options.readFiles)
        metrics.lastReloadSuccessful.set({ source: 'policies' }, Number(setAside.length === 0));
      if (store.objects && whole) log.info({ policies: set.policies.length }, 'loaded the cluster policies');
    }
    this.update = update;
    if (!whole) return;
    if (store.objects) this.revision = revisionOf(set);
    this.wasComplete ||= incomplete.length === 0;
    if (this.wasComplete) lastGood?.save(store.goodFiles);
    this.synced = true;
    this.onSynced?.();
  }

  private warn(warnings: readonly Diagnostic[]): void {
    for (const warning of warnings) this.options.log.warn({ code: warning.code }, formatDiagnostic(warning));
  }
}
