// Keeps a ValidatingWebhookConfiguration's rules, selectors and matchConditions equal to the policies in force.
import type { Logger } from 'pino';
import {
  ADDED_WEBHOOK,
  type CompiledPolicy,
  OWN_KINDS,
  type Registration,
  registrations,
  sparingOwnWorkload,
} from '../../../engine/policy/index.js';
import { type JsonObject, sameJson, stringAt } from '../../../model/index.js';
import {
  type ApiObject,
  type Cluster,
  hasStatus,
  Watch,
  WEBHOOK_CONFIGURATION,
  webhookConfigurationPath,
} from '../../../sources/cluster/index.js';
import { WorkLoop } from './work-loop.js';

const IDLE_MS = 60_000;
const RETRY_MS = 1_000;
/** While a change reaches one replica before another, each would undo the other's write. So each waits longer each time. */
const UNDO_AFTER_MS = { least: 250, most: 8_000 };
const NO_UNDO = { at: 0, afterMs: UNDO_AFTER_MS.least, lastAt: 0 };

/** The entry that checks statusgate's own objects. It never fails closed, so a policy can be mended with the webhook down. */
const OWN_OBJECTS = {
  name: `policies${ADDED_WEBHOOK}`,
  failurePolicy: 'Ignore',
  rules: [
    {
      apiGroups: ['statusgate.dev'],
      apiVersions: ['v1'],
      resources: OWN_KINDS.flatMap(({ group, resource }) => (group === 'statusgate.dev' ? resource : [])),
      operations: ['CREATE', 'UPDATE'],
    },
  ],
};

/** The first entry that statusgate did not add is the pattern for the rest. They are as the server would store them. */
function webhooksFor(stored: readonly JsonObject[], wanted: readonly Registration[]): JsonObject[] {
  const [first, ...others] = stored.filter(({ name }) => !String(name).endsWith(ADDED_WEBHOOK));
  if (!first) throw new Error('it has no webhook whose clientConfig to use');
  const { rules: _, matchConditions: _conditions, ...pattern } = first;
  const namespace = stringAt(first, 'clientConfig', 'service', 'namespace');
  const entries = [...wanted.map((entry) => sparingOwnWorkload(entry, namespace)), OWN_OBJECTS].map(
    ({ rules, ...rest }) => ({
      ...pattern,
      namespaceSelector: {},
      objectSelector: {},
      ...rest,
      ...(rules.length > 0 && { rules: rules.map((rule) => ({ ...rule, scope: '*' })) }),
    }),
  );
  return [...entries, ...others];
}

/**
 * Until `register` is called, it only watches. A missing configuration is never created: deleting it is how an operator
 * switches the webhook off.
 */
export class Registrar {
  readonly stopsOnDrain = true;
  /** Why the configuration does not have the wanted entries. */
  error: Error | undefined;
  private wanted: Registration[] | undefined;
  private written: Registration[] | undefined;
  private held = false;
  private undo = { ...NO_UNDO };
  private readonly watch: Watch;
  private readonly loop = new WorkLoop((signal) => this.reconcile(signal));

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly log: Logger,
    private readonly onChange: () => void,
  ) {
    this.watch = new Watch(
      cluster,
      { ...WEBHOOK_CONFIGURATION, name },
      {
        transform: ({ metadata: { uid, generation }, webhooks = [] }) => ({
          metadata: { name, uid, generation },
          hasRules: (webhooks as JsonObject[]).some(({ rules }) => rules),
        }),
        onChange: () => {
          this.loop.wake();
          onChange();
        },
        onTrouble: (error) => error && log.warn({ cause: error.message }, 'cannot watch the webhook configuration'),
      },
    );
  }

  /** Whether the API server is set to call the webhook. Undefined while that is not known. */
  get registered(): boolean | undefined {
    return this.error ? false : this.watch.objects?.some(({ hasRules }) => hasRules);
  }

  /** Whether the last policies given have been registered. */
  get current(): boolean {
    return this.wanted === this.written;
  }

  /** With `unsettled`, more changes are on their way, which another replica may have registered already. */
  register(policies: readonly CompiledPolicy[], unsettled: boolean): void {
    const wanted = registrations(policies);
    if (!sameJson(wanted, this.wanted)) [this.wanted, this.undo] = [wanted, { ...NO_UNDO }];
    this.held = unsettled;
    this.loop.wake();
  }

  async start(signal: AbortSignal): Promise<void> {
    await this.loop.start(signal);
    this.watch.stop();
  }

  private async reconcile(signal: AbortSignal): Promise<number> {
    const { name, written } = this;
    if (!this.wanted) return IDLE_MS;
    const path = webhookConfigurationPath(name);
    try {
      const stored = await this.cluster.find<ApiObject & { webhooks?: JsonObject[] }>(path, { signal });
      if (!stored) throw new Error('it does not exist');
      // Taken after the read, during which the policies may have changed.
      const { wanted } = this;
      const { webhooks: found = [] } = stored;
      const webhooks = webhooksFor(found, wanted);
      if (!sameJson(webhooks, found)) {
        // Even a replica that has news may be behind the one that wrote last.
        const changedByOther = written && !sameJson(webhooksFor(found, written), found);
        const wait = changedByOther && !this.error ? this.beforeUndo() : 0;
        if (wait > 0) return wait;
        const body = { metadata: { resourceVersion: stored.metadata.resourceVersion }, webhooks };
        await this.cluster.request('PATCH', path, { body, contentType: 'application/merge-patch+json', signal });
        this.log.info({ configuration: name }, 'registered the policies');
      }
      [this.written, this.error, this.undo.at] = [wanted, undefined, 0];
    } catch (thrown) {
      if (hasStatus(thrown, 409) || signal.aborted) return UNDO_AFTER_MS.least;
      const error = new Error(`the ValidatingWebhookConfiguration ${name}: ${(thrown as Error).message}`);
      if (error.message !== this.error?.message)
        this.log.error({ cause: error.message }, 'cannot register the policies');
      this.error = error;
    }
    this.onChange();
    return this.error && this.watch.objects?.length !== 0 ? RETRY_MS : IDLE_MS;
  }

  /** How much longer to leave someone else's change in place. */
  private beforeUndo(): number {
    const { undo } = this;
    const now = Date.now();
    if (this.held) return RETRY_MS;
    if (undo.at === 0) {
      const again = now - undo.lastAt < 2 * UNDO_AFTER_MS.most;
      undo.afterMs = again ? Math.min(undo.afterMs * 2, UNDO_AFTER_MS.most) : UNDO_AFTER_MS.least;
      undo.at = undo.lastAt = now + undo.afterMs;
    }
    return undo.at - now;
  }
}
