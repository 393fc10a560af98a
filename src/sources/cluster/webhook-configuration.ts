import type { ApiObject, Cluster } from './client.js';

/** A ValidatingWebhookConfiguration as read. */
export interface ConfigurationVersion {
  /**
   * Makes this the `caBundle` of each webhook, and says whether that changed anything.
   * Throws an ApiError with status 409 if the configuration was written since it was read.
   */
  injectCaBundle(bundle: string): Promise<boolean>;
}

type Configuration = ApiObject & { webhooks?: { name: string; clientConfig: { caBundle?: string } }[] };

export const WEBHOOK_CONFIGURATION = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
} as const;

export function webhookConfigurationPath(name: string): string {
  return `/apis/${WEBHOOK_CONFIGURATION.apiVersion}/validatingwebhookconfigurations/${encodeURIComponent(name)}`;
}

/** A missing configuration is never created: deleting it is how an operator switches the webhook off. */
export async function readWebhookConfiguration(
  cluster: Cluster,
  name: string,
  signal: AbortSignal,
): Promise<ConfigurationVersion | undefined> {
  const path = webhookConfigurationPath(name);
  const found = await cluster.find<Configuration>(path, { signal });
  if (!found) return undefined;
  const { metadata, webhooks = [] } = found;
  return {
    async injectCaBundle(bundle) {
      const caBundle = Buffer.from(bundle).toString('base64');
      if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return false;
      const body = {
        metadata: { resourceVersion: metadata.resourceVersion },
        webhooks: webhooks.map((webhook) => ({ name: webhook.name, clientConfig: { caBundle } })),
      };
      await cluster.request('PATCH', path, { body, contentType: 'application/strategic-merge-patch+json', signal });
      return true;
    },
  };
}
