import type { Logger } from 'pino';
import { certificatesIn, type KeyPair } from '../../../sources/certs/index.js';
import {
  type ApiObject,
  type Cluster,
  hasStatus,
  injectCaBundle,
  readSecret,
  Watch,
  WEBHOOK_CONFIGURATION,
  webhookConfigurationPath,
} from '../../../sources/cluster/index.js';
import type { Runnable } from '../controllers/manager.js';
import { WorkLoop } from '../controllers/work-loop.js';
import { nextStep, type SecretEntries, workingLeaf } from './rotation.js';

export interface SelfManagedSettings {
  secret: { namespace: string; name: string };
  /** The ValidatingWebhookConfiguration whose `caBundle` to keep. */
  configuration: string;
  /** The names that the API server dials. */
  names: readonly string[];
  overlapMs: number;
}

interface CertificateListeners {
  log: Logger;
  onPair(pair: KeyPair): void;
  onError(): void;
}

const RECHECK_MS = 60_000;
const RETRY_MS = 2_000;
/** More than a rotation needs, so that reaching it means a fight with some other writer. */
const ROUNDS = 10;

/**
 * Keeps one Secret and one `caBundle` right. Every replica runs this, with no leader: each write names the
 * resourceVersion it read, and whoever loses reads again and finds the work done.
 */
export class SelfManagedCertificate implements Runnable {
  /** During an uninstall, this replica must not put back the Secret. */
  readonly stopsOnDrain = true;
  /** Resolves once `onPair` has been called. */
  readonly first: Promise<void>;
  private onServed: (() => void) | undefined;
  private readonly loop = new WorkLoop((signal) => this.poll(signal));
  private lastError = '';
  private serving: SecretEntries | undefined;
  private trusted: { bundle: string; since: number } | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: SelfManagedSettings,
    private readonly listeners: CertificateListeners,
  ) {
    this.first = new Promise((resolve) => {
      this.onServed = resolve;
    });
  }

  async start(signal: AbortSignal): Promise<void> {
    const { cluster, settings, listeners } = this;
    const secret = { apiVersion: 'v1', kind: 'Secret', ...settings.secret };
    const watches = [secret, { ...WEBHOOK_CONFIGURATION, name: settings.configuration }].map(
      (target) =>
        new Watch(cluster, target, {
          onChange: () => this.loop.wake(),
          onTrouble: (error) =>
            error && listeners.log.warn({ cause: error.message }, `cannot watch the ${target.kind}`),
        }),
    );
    await this.loop.start(signal);
    for (const watch of watches) watch.stop();
  }

  private async poll(signal: AbortSignal): Promise<number> {
    for (let round = 0; round < ROUNDS; round++) {
      try {
        const wrote = await this.reconcile(signal);
        this.lastError = '';
        if (wrote) continue;
        const rotating = certificatesIn(this.serving?.['ca.crt']).length > 1;
        return rotating ? Math.min(RECHECK_MS, Math.max(this.settings.overlapMs / 4, 250)) : RECHECK_MS;
      } catch (error) {
        if (hasStatus(error, 409)) continue;
        if (!signal.aborted) this.fail(error as Error);
        break;
      }
    }
    return RETRY_MS;
  }

  private fail({ message }: Error): void {
    this.listeners.onError();
    if (message !== this.lastError) this.listeners.log.error({ cause: message }, 'cannot maintain the certificate');
    this.lastError = message;
  }

  /** Tells whether it wrote to the Secret, which must then be read again. */
  private async reconcile(signal: AbortSignal): Promise<boolean> {
    const { names, overlapMs } = this.settings;
    const { log } = this.listeners;
    const path = webhookConfigurationPath(this.settings.configuration);
    // Read in this order, a bundle from an older Secret can never overwrite one from a newer.
    const configuration = await this.cluster.find<ApiObject>(path, { signal });
    const secret = await readSecret(this.cluster, this.settings.secret, signal);
    const restored = this.restore(secret.entries);
    const stored: SecretEntries = { ...secret.entries, ...restored };
    const bundle = stored['ca.crt'] ?? '';

    if (workingLeaf(stored, names, Date.now())) {
      try {
        // A missing configuration is never created: deleting it is how an operator switches the webhook off.
        if (configuration && (await injectCaBundle(this.cluster, configuration, bundle, signal))) {
          log.info({ configuration: this.settings.configuration }, 'injected the caBundle');
          this.trusted = undefined;
        }
        if (this.trusted?.bundle !== bundle) this.trusted = { bundle, since: Date.now() };
      } finally {
        // Someone else may be able to set the bundle, so a replica that cannot still serves.
        this.serve(stored);
      }
    }

    const now = Date.now();
    const trustedSince = this.trusted?.bundle === bundle ? this.trusted.since : now;
    const step = await nextStep(stored, { names, now, overlapMs, trustedSince });
    if (!step) return false;
    await secret.update({ ...restored, ...step.entries } as Record<string, string>);
    log.info({ secret: this.settings.secret.name }, step.what);
    return true;
  }

  /** A deleted or emptied Secret is refilled with what is being served, so that it rotates with no gap. */
  private restore(stored: SecretEntries): SecretEntries {
    if (!this.serving || certificatesIn(stored['ca.crt']).length > 0) return {};
    return { ...this.serving, 'ca.key': '' };
  }

  private serve({ 'ca.crt': bundle, 'tls.crt': cert = '', 'tls.key': key = '' }: SecretEntries): void {
    if (cert !== this.serving?.['tls.crt']) this.listeners.onPair({ cert, key });
    this.serving = { 'ca.crt': bundle, 'tls.crt': cert, 'tls.key': key };
    this.onServed?.();
  }
}
