import { createHash, X509Certificate } from 'node:crypto';
import { isIPv6 } from 'node:net';
import type { PolicySet } from '../../engine/policy/index.js';
import review from './example-review.json' with { type: 'json' };

/** A shell command that draws a denial from this server, or nothing if its policies would allow the example. */
export function exampleCommand(
  policies: PolicySet,
  certificate: string,
  host: string,
  port: number,
): string | undefined {
  const { kind, object, oldObject, subResource } = review.request;
  if (policies.review({ kind, object, oldObject, subresource: subResource, now: Date.now() }).allowed) return undefined;
  const key = new X509Certificate(certificate).publicKey.export({ type: 'spki', format: 'der' });
  const address = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  // Pinning the key checks the server with no CA file to find. curl enforces the pin even with --insecure.
  return [
    `curl -sS --noproxy '*' --insecure --pinnedpubkey sha256//${createHash('sha256').update(key).digest('base64')}`,
    `https://${address}:${port}/validate -H 'Content-Type: application/json' -d '${JSON.stringify(review)}'`,
  ].join(' ');
}
