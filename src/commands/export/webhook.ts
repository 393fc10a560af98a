import { type CompiledPolicy, registrations, sparingOwnWorkload } from '../../engine/policy/index.js';
import type { KubeObject } from '../../model/index.js';

export interface WebhookExportOptions {
  name: string;
  /** Where the API server finds the webhook. */
  target: { url: string } | { service: { namespace: string; name: string; port: number } };
  /** PEM certificates. Leave it out where something else injects the bundle. */
  caBundle?: string;
  failurePolicy: 'Ignore' | 'Fail';
  timeoutSeconds: number;
}

/** A ValidatingWebhookConfiguration that sends the webhook just the writes that these policies judge. */
export function exportWebhook(policies: readonly CompiledPolicy[], options: WebhookExportOptions): KubeObject {
  const { name, target, caBundle, failurePolicy, timeoutSeconds } = options;
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name },
    webhooks: registrations(policies).map((registration) => ({
      name: 'validate.statusgate.dev',
      admissionReviewVersions: ['v1'],
      clientConfig: {
        ...('url' in target ? target : { service: { ...target.service, path: '/validate' } }),
        ...(caBundle !== undefined && { caBundle: Buffer.from(caBundle).toString('base64') }),
      },
      failurePolicy,
      matchPolicy: 'Equivalent',
      sideEffects: 'NoneOnDryRun',
      timeoutSeconds,
      ...sparingOwnWorkload(registration, 'service' in target ? target.service.namespace : undefined),
    })),
  };
}
