import { type Cluster, hasStatus, type KubeObject } from './client.js';
import type { WatchTarget } from './watch.js';

/** A ValidatingWebhookConfiguration as read. */
export interface ConfigurationVersion {
  /**
   * Makes this the `caBundle` of each webhook, and says whether that changed anything.
   * Throws an ApiError with status 409 if the configuration was written since it was read.
   */
  trust(bundle: string): Promise<boolean>;
}

type Configuration = KubeObject & { webhooks?: { name: string; clientConfig: { caBundle?: string } }[] };

const API_VERSION = 'admissionregistration.k8s.io/v1';

export class WebhookConfiguration {
  readonly target: WatchTarget;
  private readonly path: string;

  constructor(
    private readonly cluster: Cluster,
    name: string,
  ) {
    this.target = { apiVersion: API_VERSION, kind: 'ValidatingWebhookConfiguration', name };
    this.path = `/apis/${API_VERSION}/validatingwebhookconfigurations/${encodeURIComponent(name)}`;
  }

  /** A missing configuration is never created: deleting it is how an operator switches the webhook off. */
  async read(signal: AbortSignal): Promise<ConfigurationVersion | undefined> {
    const found = await this.cluster.request<Configuration>('GET', this.path, { signal }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
    return found ? { trust: (bundle) => this.trust(found, bundle, signal) } : undefined;
  }

  private async trust(
    { metadata, webhooks = [] }: Configuration,
    bundle: string,
    signal: AbortSignal,
  ): Promise<boolean> {
    const caBundle = Buffer.from(bundle).toString('base64');
    if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return false;
    const body = {
      metadata: { resourceVersion: metadata.resourceVersion },
      webhooks: webhooks.map(({ name }) => ({ name, clientConfig: { caBundle } })),
    };
    const contentType = 'application/strategic-merge-patch+json';
    await this.cluster.request('PATCH', this.path, { body, contentType, signal });
    return true;
  }
}
