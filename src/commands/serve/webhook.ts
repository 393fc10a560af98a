import type { Logger } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import {
  compilePolicies,
  type PolicyDocument,
  type PolicySet,
  type PolicyStore,
  prunedSelectors,
  type ServedPolicies,
  type SourceReading,
} from '../../engine/policy/index.js';
import type { KubeObject } from '../../model/index.js';
import { checkPair, issueForLocalhost, type KeyPair } from '../../sources/certs/index.js';
import { type Cluster, ContextWatches, EventRecorder, type NamespacedName } from '../../sources/cluster/index.js';
import { readClientCa } from './admission/client-certificate.js';
import { answerBehind, type Caller, dispatch, timeBudgetFor } from './admission/dispatch.js';
import { HttpError } from './admission/http-error.js';
import type { Body } from './admission/receive.js';
import type { Recorders } from './admission/record.js';
import { type ExpectedRevision, WebhookServer } from './admission/server.js';
import { warmUp } from './admission/warm-up.js';
import { WorkerPool } from './admission/workers/pool.js';
import type { Served } from './admission/workers/thread.js';
import {
  fillCertDir,
  pairFiles,
  readCertDir,
  SelfManagedCertificate,
  type SelfManagedSettings,
} from './certs/index.js';
import { canary, refuseCanary } from './controllers/canary.js';
import { Manager, type Runnable, running } from './controllers/manager.js';
import { Monitor, type MonitorSettings } from './controllers/monitor/index.js';
import { PolicyController } from './controllers/policies/controller.js';
import { LastGoodFiles, type LastGoodSettings } from './controllers/policies/last-good.js';
import { PolicyObjectSource } from './controllers/policies/object-source.js';
import { isMisfit } from './controllers/policies/readiness.js';
import { Registrar } from './controllers/registration.js';
import { prepareReloads, type Reloadable } from './controllers/reload.js';
import { SchemaChecker } from './controllers/schemas/checker.js';
import { VersionGaps } from './controllers/schemas/version-gaps.js';
import { within } from './controllers/work-loop.js';
import { type ErrorCause, Metrics } from './metrics.js';

/** Something read from files, at the start and again whenever they change. */
export interface FromFiles<T, Args extends unknown[] = []> {
  files(): string[];
  load(...args: Args): T;
}

export interface WebhookSettings {
  log: Logger;
  /** With none, every address. */
  host?: string;
  port: number;
  store: PolicyStore;
  /** It may be left out with `clusterPolicies`. */
  policies?: FromFiles<SourceReading[]>;
  /** The ConfigMap that keeps the last good version of those files. */
  lastGood?: LastGoodSettings;
  /** Serves the policy objects of `cluster` too. */
  clusterPolicies?: boolean;
  /** The ValidatingWebhookConfiguration that calls this webhook. Without `mayWrite`, it is only watched. */
  configuration?: { name: string; mayWrite: boolean };
  /** Takes the place of watching the cluster. */
  context?: FromFiles<KubeObject[], [selectors: PolicySet['contextSelectors']]>;
  cluster?: Cluster;
  events: boolean;
  /** The Lease that elects the leader. With none, this replica leads. */
  lease?: NamespacedName;
  /** Needs `cluster`. */
  monitor?: MonitorSettings;
  /** The ConfigMap whose dry runs show whether the API server reaches the webhook. Needs `cluster`. */
  canary?: NamespacedName;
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
  private readonly controller: PolicyController;
  private monitor: Monitor | undefined;
  private server: WebhookServer | undefined;
  private pair: KeyPair | undefined;
  private clientCa: string | undefined;

  private constructor(private readonly options: WebhookSettings) {
    const { log, store, policies, context, cluster, configuration, clients, clusterPolicies = false } = options;
    const watches = cluster && !context ? new ContextWatches(cluster, log) : undefined;
    this.watches = watches;
    this.manager = new Manager(log);
    const recorders = { log, metrics: this.metrics };
    const reload = (): Promise<void> => this.controller.reload();
    if (policies) this.reloaders.push(prepareReloads({ source: 'policies', files: policies.files, reload }, recorders));
    this.events = cluster && options.events ? this.eventRecorder(cluster) : undefined;
    this.schemas =
      cluster &&
      new SchemaChecker(cluster, log, () => {
        this.trackFindings();
        this.gaps?.update();
        this.controller.wake();
      });
    if (cluster && this.schemas)
      this.gaps = new VersionGaps(cluster, configuration?.name, this.schemas, log, (gaps) => {
        this.state.gaps = gaps;
      });
    if (cluster && configuration)
      this.registrar = new Registrar(cluster, { ...configuration, hasObjects: clusterPolicies }, log, {
        wanted: () => this.controller.wanted,
        catchUp: (milliseconds) => this.controller.catchUp(milliseconds),
        onChange: () => {
          // While an upgrade turns them on, the replicas that it has yet to replace are sent their reviews too.
          if (this.registrar?.chartHasObjects) this.followObjects();
          // If they are turned off again first, nothing replaces this replica.
          else if (this.registrar?.chartHasObjects === false && !clusterPolicies) this.controller.dropObjects();
          this.controller.objects?.statuses.wake();
        },
      });
    const lastGood = cluster && options.lastGood && new LastGoodFiles(cluster, options.lastGood, log);
    this.controller = new PolicyController({
      ...recorders,
      store,
      readFiles: policies?.load,
      lastGood,
      schemas: this.schemas,
      use: (set) => this.usePolicies(set),
      onChange: () => {
        this.registrar?.wake();
        this.controller.objects?.statuses.wake();
      },
    });
    this.state = {
      ...recorders,
      policies: NO_POLICIES,
      context: watches ? (selector) => (watches.isUnlisted(selector) ? 'unlisted' : watches.objectsOf(selector)) : [],
      schemas: this.schemas,
      events: this.events,
      authenticated: clients !== undefined,
    };
    this.pool = new WorkerPool(this.state, (cause, error) => {
      this.metrics.countError(cause);
      this.logThrottled(cause === 'internal' ? 'a worker failed' : 'overloaded', error.message);
    });
    const parts = [this.events, this.registrar?.watch, this.gaps, this.pool, { stop: () => watches?.keepOnly([]) }];
    this.manager.add(this.registrar, lastGood, ...parts.map((part) => part && running(part)));
    if (context) {
      this.load('context', context.files, () => {
        this.state.context = Object.freeze(context.load(this.state.policies.contextSelectors));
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
      if (options.clusterPolicies) webhook.followObjects();
      await webhook.controller.load();
      // Only now is it known whether the context files suit the policies.
      options.context?.load(webhook.policies.contextSelectors);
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

  private followObjects(): void {
    const { cluster, log, store, monitor } = this.options;
    const { controller, schemas, registrar, watches } = this;
    if (!cluster || !schemas || controller.objects) return;
    const [monitored, onChange] = [monitor !== undefined, (): void => controller.wake()];
    controller.objects = new PolicyObjectSource({
      cluster,
      log,
      store,
      schemas,
      registrar,
      watches,
      monitored,
      onChange,
    });
    this.manager.add(...controller.objects.parts);
  }

  private async startPolicies(): Promise<void> {
    const { controller, schemas } = this;
    // Until the schemas are read, a write in a version that a policy does not fit would pass for judged.
    const loaded = Promise.all([controller.first, schemas?.check()]);
    this.manager.add(controller, schemas);
    await within(CLUSTER_WAIT_MS, loaded);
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
    this.trackFindings();
    this.monitor?.setPolicies(set);
  }

  private trackFindings(): void {
    const { policyFindings, policyMismatches } = this.metrics;
    policyFindings.reset();
    policyMismatches.reset();
    for (const policy of this.state.policies.policies)
      for (const finding of this.schemas?.findingsOf(policy) ?? []) {
        policyFindings.inc({ policy: policy.name, code: finding.code });
        // An object's status tells of its own mistakes.
        const inCluster = (finding.at?.source as PolicyDocument | undefined)?.inCluster;
        if (!inCluster && isMisfit(finding)) policyMismatches.inc({ policy: policy.name });
      }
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
      await within(CLUSTER_WAIT_MS, certificate.first);
    } else {
      const { cert, key } = await issueForLocalhost();
      this.usePair({ cert, key });
    }
  }

  /** Why the replica is not ready. */
  private awaited(): string | undefined {
    if (!this.pair) return 'waiting for a certificate';
    const { incomplete } = this.controller;
    return (
      this.awaitedPolicies() ??
      (incomplete.length > 0 ? `no version of ${incomplete.join(', ')} has loaded` : undefined)
    );
  }

  private awaitedPolicies(): string | undefined {
    return this.controller.synced ? undefined : "waiting for the cluster's policies";
  }

  private validate(body: Body, caller: Caller): ReturnType<typeof dispatch> {
    // Not even the policies from files can answer yet, since an override in the cluster may change them.
    const awaited = this.awaitedPolicies();
    if (awaited) throw new HttpError('not_loaded', awaited);
    return refuseCanary(body) ?? dispatch(body, caller, this.state, this.pool);
  }

  /** The leader has registered other policy objects than this replica serves. Only a new list tells which is behind. */
  private async validateOnceCurrent(
    body: Body,
    caller: Caller,
    expected: ExpectedRevision,
  ): Promise<string | undefined> {
    const { controller, registrar } = this;
    const left = (): number => caller.arrivedAt + timeBudgetFor(caller.timeout) / 2 - performance.now();
    // The entry may be left over from when the objects were on, or be the first sign that they are.
    const knowsSources = controller.objects || !registrar || (await within(left(), registrar.readChartSetting()));
    if ((knowsSources && (await controller.catchUp(left()))) || controller.hasReached(expected.revision))
      return this.validate(body, caller);
    expected.hangUp();
    this.metrics.reviews.inc({ verdict: 'unjudged' });
    this.logThrottled("behind the cluster's policies", undefined);
    return answerBehind(body);
  }

  private async listen(): Promise<void> {
    const { host, port, clients, log } = this.options;
    // Until the Secret can be read, a stand-in lets the kubelet see a replica that is alive but not ready.
    const standIn = this.pair ?? (await issueForLocalhost());
    const { cert, key } = this.pair ?? standIn;
    this.server = new WebhookServer(
      {
        validate: (body, caller, expected) =>
          expected && !this.controller.hasReached(expected.revision)
            ? this.validateOnceCurrent(body, caller, expected)
            : this.validate(body, caller),
        unready: () => this.awaited(),
        metrics: () => {
          this.metrics.trackEnforcement(this.controller.objects?.readyObjects() ?? [], this.registrar?.registered);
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
    void this.controller.first.then(() => this.campaign());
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
    this.manager.add(this.monitor, this.options.canary && canary(cluster, this.options.canary, this.state));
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
