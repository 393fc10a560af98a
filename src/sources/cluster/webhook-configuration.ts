import type { ApiObject, Cluster } from './client.js';

type Configuration = ApiObject & { webhooks?: { name: string; clientConfig: { caBundle?: string } }[] };

export const WEBHOOK_CONFIGURATION = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
} as const;

export function webhookConfigurationPath(name: string): string {
  return `/apis/${WEBHOOK_CONFIGURATION.apiVersion}/validatingwebhookconfigurations/${encodeURIComponent(name)}`;
}

/**
 * Makes this the `caBundle` of each webhook, and says whether that changed anything.
 * Throws an ApiError with status 409 if the configuration was written since it was read.
 */
export async function injectCaBundle(
  cluster: Cluster,
  configuration: ApiObject,
  bundle: string,
  signal: AbortSignal,
): Promise<boolean> {
  const { metadata, webhooks = [] } = configuration as Configuration;
  const caBundle = Buffer.from(bundle).toString('base64');
  if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return false;
  const body = {
    metadata: { resourceVersion: metadata.resourceVersion },
    webhooks: webhooks.map(({ name }) => ({ name, clientConfig: { caBundle } })),
  };
  const contentType = 'application/strategic-merge-patch+json';
  await cluster.request('PATCH', webhookConfigurationPath(metadata.name), { body, contentType, signal });
  return true;
}
