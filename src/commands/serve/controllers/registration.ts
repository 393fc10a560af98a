// The leader's entries in a ValidatingWebhookConfiguration: they register what the entries of whoever made it do not.
import type { Logger } from 'pino';
import { type JsonObject, sameJson } from '../../../model/index.js';
import {
  type Cluster,
  hasStatus,
  Watch,
  WEBHOOK_CONFIGURATION,
  webhookConfigurationPath,
} from '../../../sources/cluster/index.js';
import { markPoliciesUnserved } from '../clean-up.js';
import type { Runnable } from './manager.js';
import {
  chartSetting,
  hasOwnEntries,
  isRewritten,
  releasedFields,
  type StoredConfiguration,
  servesObjects,
  type WantedPolicies,
  webhooksFor,
} from './webhook-entries.js';
import { WorkLoop } from './work-loop.js';

export interface RegistrarHost {
  /** Undefined while it is too early to say. */
  wanted(): WantedPolicies | undefined;
  /** Tells whether, in this time, it has come to serve every change that was made to a policy object before the call. */
  catchUp(milliseconds: number): Promise<boolean>;
  onChange(): void;
}

/** Entries of the chart that guard no one's status. */
const OWN_CHECKS = ['policy-files.statusgate.dev', 'canary.statusgate.dev'];
const IDLE_MS = 60_000;
const RETRY_MS = 1_000;
const CATCH_UP_MS = 2_000;
const CONFLICT_MS = 50;
/** A replica of 0.1.0 undoes a change within 8 s, and gets new connections for a moment after it has stopped doing so. */
const OLDER_REPLICA_MS = 12_000;

/** A missing configuration is never created: deleting it is how an operator switches the webhook off. */
export class Registrar implements Runnable {
  readonly needsLeader = true;
  /** Why the configuration does not have the wanted entries. Only the leader knows. */
  error: Error | undefined;
  /** Whether the chart that made the configuration has policy objects on. Undefined if no chart says. */
  chartHasObjects: boolean | undefined;
  readonly watch: Watch;
  /** Whether the chart has been rolled back to 0.1.0, whose replicas register for themselves. */
  private rolledBack = false;
  /** What this term as leader last found or made the entries to be. */
  private last: { wanted: WantedPolicies | undefined; stored: StoredConfiguration } | undefined;
  private undoneAt = 0;
  /** The resourceVersion of the configuration when the policies were last listed for its sake. */
  private caughtUpWith: string | undefined;
  /** Replicas of 0.1.0 know only the path /validate. Until this time, one may be running. */
  private plainUntil = 0;
  private readonly loop = new WorkLoop((signal) => this.reconcile(signal));

  /** With `mayWrite`, it was told to keep the configuration, and not only to watch it. */
  constructor(
    private readonly cluster: Cluster,
    private readonly settings: { name: string; mayWrite: boolean; hasObjects: boolean },
    private readonly log: Logger,
    private readonly host: RegistrarHost,
  ) {
    const onChange = (): void => {
      const { seen } = this;
      if (seen) {
        const setting = chartSetting(seen);
        this.rolledBack = setting === undefined && (this.rolledBack || this.chartHasObjects !== undefined);
        this.chartHasObjects = setting;
        if (isRewritten(seen)) this.plainUntil = Date.now() + OLDER_REPLICA_MS;
      }
      this.wake();
      host.onChange();
    };
    const onTrouble = (error?: Error): void =>
      error && log.warn({ cause: error.message }, 'cannot watch the webhook configuration');
    this.watch = new Watch(cluster, { ...WEBHOOK_CONFIGURATION, name: settings.name }, { onChange, onTrouble });
  }

  /** Whether the API server is set to call the webhook. Undefined while that is not known. */
  get registered(): boolean | undefined {
    if (this.error) return false;
    const guards = ({ name, rules }: JsonObject): unknown => rules && !OWN_CHECKS.includes(String(name));
    return this.watch.objects && (this.seen?.webhooks ?? []).some(guards);
  }

  /** Whether policy objects are registered by statusgate, and not by hand. */
  get registersObjects(): boolean {
    return this.chartHasObjects !== undefined || (this.settings.mayWrite && this.settings.hasObjects);
  }

  /** What is registered. The API server learns of it by a watch, so it counts only once a watch has shown it. */
  get confirmed(): WantedPolicies | undefined {
    const { last, seen } = this;
    return last && sameJson(seen?.webhooks, last.stored.webhooks) ? last.wanted : undefined;
  }

  private get seen(): StoredConfiguration | undefined {
    return this.watch.objects?.[0];
  }

  /** Reads what the chart says now, in case the watch is behind. Tells whether that worked. */
  async readChartSetting(): Promise<boolean> {
    const stored = await this.cluster
      .find<StoredConfiguration>(webhookConfigurationPath(this.settings.name))
      .catch(() => {});
    if (!stored) return false;
    if (chartSetting(stored)) this.chartHasObjects = true;
    this.host.onChange();
    return true;
  }

  wake(): void {
    this.loop.wake();
  }

  async start(signal: AbortSignal): Promise<void> {
    await this.loop.start(signal);
    [this.last, this.error] = [undefined, undefined];
  }

  /** The chart grants the permission to write while it has policy objects on, and until their entries are gone. */
  private get hasWork(): boolean {
    const { seen, chartHasObjects, settings } = this;
    if (chartHasObjects === undefined && !this.rolledBack) return this.registersObjects;
    const leftovers = seen !== undefined && (hasOwnEntries(seen) || isRewritten(seen));
    return this.rolledBack ? leftovers && !isRewritten(seen) : settings.mayWrite || chartHasObjects || leftovers;
  }

  private async reconcile(signal: AbortSignal): Promise<number> {
    const { name } = this.settings;
    let pause = IDLE_MS;
    try {
      if (this.hasWork) pause = await this.register(signal);
      this.error = undefined;
    } catch (thrown) {
      if (hasStatus(thrown, 409) || signal.aborted) return CONFLICT_MS;
      const error = new Error(`the ValidatingWebhookConfiguration ${name}: ${(thrown as Error).message}`);
      if (error.message !== this.error?.message)
        this.log.error({ cause: error.message }, 'cannot register the policies');
      this.error = error;
      if (this.watch.objects?.length !== 0) pause = RETRY_MS;
    }
    this.host.onChange();
    return pause;
  }

  private async register(signal: AbortSignal): Promise<number> {
    const { cluster, host, last } = this;
    const path = webhookConfigurationPath(this.settings.name);
    let stored = await cluster.find<StoredConfiguration>(path, { signal });
    if (!stored) throw new Error('it does not exist');
    if (this.rolledBack && isRewritten(stored)) return IDLE_MS;
    const patch = (read: StoredConfiguration, metadata: object, rest = {}): Promise<StoredConfiguration> => {
      const body = { metadata: { resourceVersion: read.metadata.resourceVersion, ...metadata }, ...rest };
      return cluster.merge(path, body, { signal });
    };
    // Whoever wrote last may know of policies that this replica has not yet heard of.
    const changedByOther = !sameJson(stored.webhooks, last?.stored.webhooks);
    const { resourceVersion } = stored.metadata;
    // A chart that has turned the objects off has also taken away the permission to watch them.
    const mayList = !this.rolledBack && chartSetting(stored) !== false;
    if (changedByOther && mayList && resourceVersion !== this.caughtUpWith) {
      if (!(await host.catchUp(CATCH_UP_MS))) return RETRY_MS;
      this.caughtUpWith = resourceVersion;
    }
    const wanted = host.wanted();
    if (!wanted) return RETRY_MS;
    // The entries go last, since they are what tells a later leader that this is still to do.
    if (chartSetting(stored) === false && servesObjects(stored)) {
      // Until the watch shows the setting, this replica would say again that they are Ready.
      if (this.chartHasObjects !== false) return RETRY_MS;
      await markPoliciesUnserved(cluster, 'Disabled');
    }
    const now = Date.now();
    if (isRewritten(stored)) this.plainUntil = now + OLDER_REPLICA_MS;
    const plain = this.rolledBack || now < this.plainUntil;
    const webhooks = webhooksFor(stored, wanted, { plain, charted: this.rolledBack });
    if (!sameJson(webhooks, stored.webhooks)) {
      // Two writers that disagree must not keep the API server busy.
      if (changedByOther && now < this.undoneAt + RETRY_MS) return this.undoneAt + RETRY_MS - now;
      if (changedByOther) this.undoneAt = now;
      stored = await patch(stored, {}, { webhooks });
      this.log.info({ configuration: this.settings.name }, 'registered the policies');
    }
    const managedFields = releasedFields(stored);
    if (managedFields) stored = await patch(stored, { managedFields });
    this.last = { wanted: plain ? undefined : wanted, stored };
    return plain ? RETRY_MS : IDLE_MS;
  }
}
