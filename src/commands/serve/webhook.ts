import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import {
  compilePolicies,
  type PolicySet,
  prunedSelectors,
  type ServedPolicies,
  type SetAside,
  type Settings,
  type StoreUpdate,
} from '../../engine/policy/index.js';
import { formatDiagnostic, type KubeObject } from '../../model/index.js';
import { type Cluster, ContextWatches, EventRecorder, type NamespacedName } from '../../sources/cluster/index.js';
import { readClientCa } from './admission/client-certificate.js';
import { dispatch } from './admission/dispatch.js';
import { HttpError } from './admission/http-error.js';
import type { Recorders } from './admission/record.js';
import { WebhookServer } from './admission/server.js';
import { warmUp } from './admission/warm-up.js';
import { WorkerPool } from './admission/workers/pool.js';
import type { Served } from './admission/workers/thread.js';
import {
  checkPair,
  fillCertDir,
  issueForLocalhost,
  type KeyPair,
  pairFiles,
  readCertDir,
  SelfManagedCertificate,
  type SelfManagedSettings,
} from './certs/index.js';
import { PolicyController } from './controllers/cluster-policies/controller.js';
import { Manager, type Runnable, running } from './controllers/manager.js';
import { Monitor, type MonitorSettings } from './controllers/monitor/index.js';
import { Registrar } from './controllers/registration.js';
import { prepareReloads, type Reloadable } from './controllers/reload.js';
import { SchemaChecker } from './controllers/schemas/checker.js';
import { VersionGaps } from './controllers/schemas/version-gaps.js';
import { type ErrorCause, Metrics } from './metrics.js';

/** Something read from files, at the start and again whenever they change. */
export interface FromFiles<T> {
  files(): string[];
  load(): T;
}

export interface WebhookSettings {
  log: Logger;
  /** With none, every address. */
  host?: string;
  port: number;
  /** It may be left out with `clusterPolicies`. */
  policies?: FromFiles<StoreUpdate>;
  /** Serves the policy objects of `cluster` too. With `register`, it keeps the rules of `configuration` equal to them. */
  clusterPolicies?: { settings: Settings; register: boolean };
  /** The name of the ValidatingWebhookConfiguration that calls this webhook. */
  configuration?: string;
  /** Takes the place of watching the cluster. */
  context?: FromFiles<KubeObject[]>;
  cluster?: Cluster;
  events: boolean;
  /** The Lease that elects the leader. With none, this replica leads. */
  lease?: NamespacedName;
  /** Needs `cluster`. */
  monitor?: MonitorSettings;
  /** With neither this nor `selfManaged`, a certificate for localhost is made and kept in memory. */
  certDir?: string;
  selfManaged?: SelfManagedSettings;
  clients?: { caFile: string; names: readonly string[] };
}

/** How long the start, or a reload, waits for the cluster. A control plane in trouble must not hold the webhook up. */
const CLUSTER_WAIT_MS = 3_000;
const REPEAT_LOG_AFTER_MS = 10_000;
const NO_POLICIES: ServedPolicies = Object.assign(compilePolicies([]), { inputs: { documents: [], settings: {} } });

/** A running webhook: the server, and everything that keeps its policies, context and certificate current. */
export class Webhook {
  port = 0;
  private readonly metrics = new Metrics();
  private readonly state: Recorders & Served;
  private readonly pool: WorkerPool;
  private readonly watches: ContextWatches | undefined;
  private readonly manager: Manager;
  private readonly reloaders: Runnable[] = [];
  private readonly loggedAt = new Map<string, number>();
  private readonly events: EventRecorder | undefined;
  private readonly schemas: SchemaChecker | undefined;
  private readonly gaps: VersionGaps | undefined;
  private readonly registrar: Registrar | undefined;
  private controller: PolicyController | undefined;
  private monitor: Monitor | undefined;
  private server: WebhookServer | undefined;
  private pair: KeyPair | undefined;
  private clientCa: string | undefined;
  private setAside: readonly SetAside[] = [];

  private constructor(private readonly options: WebhookSettings) {
    const { log, policies, context, cluster, configuration, clients } = options;
    const watches = cluster && !context ? new ContextWatches(cluster, log) : undefined;
    this.watches = watches;
    this.manager = new Manager(log);
    const recorders = { log, metrics: this.metrics };
    const reload = (): Promise<void> => this.reloadPolicies();
    if (policies) this.reloaders.push(prepareReloads({ source: 'policies', files: policies.files, reload }, recorders));
    this.events = cluster && options.events ? this.eventRecorder(cluster) : undefined;
    this.schemas =
      cluster &&
      new SchemaChecker(cluster, log, () => {
        this.trackFindings();
        this.gaps?.update();
        this.controller?.wake();
      });
    if (cluster && this.schemas)
      this.gaps = new VersionGaps(cluster, configuration, this.schemas, log, (gaps) => {
        this.state.gaps = gaps;
      });
    if (cluster && configuration)
      this.registrar = new Registrar(cluster, configuration, log, () => this.controller?.writeStatuses());
    this.state = {
      ...recorders,
      policies: this.loadPolicies(),
      context: watches ? (selector) => (watches.isUnlisted(selector) ? 'unlisted' : watches.objectsOf(selector)) : [],
      events: this.events,
      authenticated: clients !== undefined,
    };
    this.pool = new WorkerPool(this.state, (cause, error) => {
      this.metrics.countError(cause);
      this.logThrottled(cause === 'internal' ? 'a worker failed' : 'overloaded', error.message);
    });
    const parts = [this.events, this.gaps, this.pool, { stop: () => watches?.keepOnly([]) }];
    this.manager.add(this.registrar, ...parts.map((part) => part && running(part)));
    if (context) {
      this.load('context', context.files, () => {
        this.state.context = Object.freeze(context.load());
      });
    }
    if (clients)
      this.load(
        'client-ca',
        () => [clients.caFile],
        () => this.useClientCa(clients.caFile),
      );
  }

  /** Resolves once it is listening. */
  static async start(options: WebhookSettings): Promise<Webhook> {
    const webhook = new Webhook(options);
    try {
      await Promise.all([webhook.startPolicies(), webhook.findCertificate()]);
      warmUp(webhook.state.policies);
      await webhook.listen();
    } catch (error) {
      await webhook.manager.stop();
      throw error;
    }
    return webhook;
  }

  get policies(): PolicySet {
    return this.state.policies;
  }

  /** The certificate being served, as PEM. */
  get certificate(): string | undefined {
    return this.pair?.cert;
  }

  /** Turns readiness off. Reviews are still answered. */
  drain(): void {
    this.server?.drain();
    void this.manager.drain();
  }

  async close(): Promise<void> {
    await Promise.all([this.server?.close(), this.manager.drain()]);
    await this.manager.stop();
  }

  private load(source: Reloadable['source'], files: () => string[], reload: () => void): void {
    this.reloaders.push(prepareReloads({ source, files, reload }, this.state));
    reload();
  }

  private loadPolicies(): ServedPolicies {
    const { log, policies } = this.options;
    if (!policies) return NO_POLICIES;
    const { set, setAside } = policies.load();
    for (const warning of set.warnings) log.warn({ code: warning.code }, formatDiagnostic(warning));
    for (const { source, reason, served } of setAside) log.error({ source, cause: reason, served }, 'set aside');
    this.metrics.trackSetAside(setAside);
    this.setAside = setAside;
    return set;
  }

  private async startPolicies(): Promise<void> {
    const { cluster, clusterPolicies, log } = this.options;
    const { schemas, watches } = this;
    const files = this.state.policies;
    await this.usePolicies(files);
    if (!cluster || !schemas) return;
    if (!clusterPolicies) {
      // Until the schemas are read, a write in a version that a policy does not fit would pass for judged.
      this.manager.add(schemas);
      return Promise.race([schemas.first, sleep(CLUSTER_WAIT_MS, undefined, { ref: false })]);
    }
    const { settings, register } = clusterPolicies;
    const registrar = register ? this.registrar : undefined;
    const use = (set: ServedPolicies): Promise<void> => this.usePolicies(set);
    this.controller = new PolicyController({ cluster, log, settings, schemas, registrar, watches, use }, files);
    this.manager.add(...this.controller.parts, schemas);
    await Promise.race([this.controller.first, sleep(CLUSTER_WAIT_MS, undefined, { ref: false })]);
  }

  /** Counts as failed while any source is set aside, though the others are taken up. */
  private async reloadPolicies(): Promise<void> {
    if (this.controller) this.controller.setFiles(this.loadPolicies());
    else await this.usePolicies(this.loadPolicies());
    if (this.setAside.length > 0) throw new Error(this.setAside.map(({ reason }) => reason).join('\n'));
  }

  private async usePolicies(set: ServedPolicies): Promise<void> {
    const selectors = prunedSelectors(set.policies);
    // Readiness never waits for context. A reload does, since the policies that it replaces can serve meanwhile.
    const adding = this.watches?.add(selectors, CLUSTER_WAIT_MS);
    if (this.server && !this.awaitedPolicies()) await adding;
    this.metrics.track(set, this.state.policies);
    this.state.policies = set;
    this.gaps?.update(set.policies);
    this.watches?.keepOnly(selectors);
    // The controller has the versions that are not in force checked too.
    if (this.controller) this.trackFindings();
    else this.schemas?.setPolicies(set.policies);
    this.monitor?.setPolicies(set);
  }

  private trackFindings(): void {
    const { policyFindings } = this.metrics;
    policyFindings.reset();
    for (const policy of this.state.policies.policies)
      for (const { code } of this.schemas?.findingsOf(policy) ?? []) policyFindings.inc({ policy: policy.name, code });
  }

  private useClientCa(file: string): void {
    this.clientCa = readClientCa(file);
    if (this.pair) this.usePair(this.pair);
  }

  private usePair(pair: KeyPair): void {
    const { validTo, serialNumber } = checkPair(pair);
    const expires = new Date(validTo);
    this.server?.setTls({ ...pair, ca: this.clientCa });
    this.pair = pair;
    this.metrics.certificateExpiry.set(expires.getTime() / 1000);
    if (expires.getTime() < Date.now()) this.state.log.error({ serialNumber, expires }, 'the certificate has expired');
    else this.state.log.info({ serialNumber, expires }, 'using a certificate');
  }

  private async findCertificate(): Promise<void> {
    const { certDir, selfManaged, cluster, log } = this.options;
    if (certDir) {
      if (await fillCertDir(certDir)) log.info({ certDir }, 'wrote a certificate for localhost');
      this.load(
        'certificate',
        () => pairFiles(certDir),
        () => this.usePair(readCertDir(certDir)),
      );
    } else if (selfManaged && cluster) {
      const certificate = new SelfManagedCertificate(cluster, selfManaged, {
        log,
        onPair: (pair) => this.usePair(pair),
        onError: () => this.metrics.countError('certificate'),
      });
      this.manager.add(certificate);
      await Promise.race([certificate.first, sleep(CLUSTER_WAIT_MS, undefined, { ref: false })]);
    } else {
      const { cert, key } = await issueForLocalhost();
      this.usePair({ cert, key });
    }
  }

  /** Why the replica is not ready. */
  private awaited(): string | undefined {
    if (!this.pair) return 'waiting for a certificate';
    return this.awaitedPolicies();
  }

  private awaitedPolicies(): string | undefined {
    return this.controller?.synced === false ? "waiting for the cluster's policies" : undefined;
  }

  private async listen(): Promise<void> {
    const { host, port, clients, log } = this.options;
    // Until the Secret can be read, a stand-in lets the kubelet see a replica that is alive but not ready.
    const standIn = this.pair ?? (await issueForLocalhost());
    const { cert, key } = this.pair ?? standIn;
    this.server = new WebhookServer(
      {
        validate: (body, caller) => {
          // Not even the policies from files can answer yet, since an override in the cluster may change them.
          const awaited = this.awaitedPolicies();
          if (awaited) throw new HttpError('not_loaded', awaited);
          return dispatch(body, caller, this.state, this.pool);
        },
        unready: () => this.awaited(),
        metrics: () => {
          this.metrics.trackEnforcement(this.controller?.readyObjects() ?? [], this.registrar?.registered);
          return this.metrics.render(this.watches?.health() ?? []);
        },
        onError: (cause, error) => this.noteError(cause, error),
      },
      { tls: { cert, key, ca: this.clientCa }, clientNames: clients?.names },
    );
    this.port = await this.server.listen(port, host).catch((error: Error) => {
      throw new Error(`cannot listen on port ${port}: ${error.message}`);
    });
    collectDefaultMetrics({ register: this.metrics.registry });
    this.manager.add(...this.reloaders);
    void Promise.resolve(this.controller?.first).then(() => this.campaign());
    if (this.setAside.length > 0) this.metrics.lastReloadSuccessful.set({ source: 'policies' }, 0);
    log.info({ host, port: this.port, policies: this.policies.policies.map(({ name }) => name) }, 'listening');
  }

  /** Call it once every policy is loaded: the monitor withdraws the reports of a policy that it does not have. */
  private campaign(): void {
    const { cluster, lease, monitor, log } = this.options;
    if (!cluster) return;
    const onError = (what: string, cause: string): void => {
      this.metrics.countError('monitor');
      this.logThrottled(what, cause);
    };
    this.monitor = monitor && new Monitor(monitor, this.state.policies, { log, metrics: this.metrics, onError });
    this.manager.add(this.monitor);
    this.manager.campaign(
      lease && { cluster, lease, onError: ({ message }) => onError('cannot use the Lease', message) },
    );
  }

  private eventRecorder(cluster: Cluster): EventRecorder {
    return new EventRecorder(cluster, (outcome, error) => {
      this.metrics.events.inc({ outcome });
      if (error) this.logThrottled('could not write an Event', error.message);
    });
  }

  private noteError(cause: ErrorCause, error: Error): void {
    this.metrics.countError(cause);
    // The text of a parse error may quote the body, so only its kind is logged.
    this.logThrottled(`refused a request: ${cause}`, cause === 'malformed' ? undefined : error.message);
  }

  /** For what any client can cause at will. The metrics have the full count. */
  private logThrottled(message: string, cause: string | undefined): void {
    if (Date.now() - (this.loggedAt.get(message) ?? 0) < REPEAT_LOG_AFTER_MS) return;
    this.loggedAt.set(message, Date.now());
    this.options.log.warn({ cause }, message);
  }
}
