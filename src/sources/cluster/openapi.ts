// The OpenAPI v3 documents of an API server. Any authenticated user may read them.
import { arrayBuffer } from 'node:stream/consumers';
import type { CallLimits, Cluster } from './client.js';
import type { ApiCatalog } from './kind-mapper.js';
import { apiRoot } from './resources.js';

/** `schemaUrl` is that of the document that describes the kind, once there is one. It changes when the document does. */
export type DiscoveredKind = ApiCatalog['kinds'][number] & { schemaUrl: string | undefined };

export async function readCatalog(
  cluster: Cluster,
  limits: CallLimits,
): Promise<{ kinds: DiscoveredKind[]; unavailable: Set<string> }> {
  type Index = { paths: Record<string, { serverRelativeURL: string }> };
  const { paths } = await cluster.request<Index>('GET', '/openapi/v3', limits);
  const { kinds, unavailable } = await cluster.kinds.catalog(limits);
  const urlOf = (apiVersion: string): string | undefined => paths[apiRoot(apiVersion).slice(1)]?.serverRelativeURL;
  return { kinds: kinds.map((kind) => ({ ...kind, schemaUrl: urlOf(kind.apiVersion) })), unavailable };
}

/** Left unparsed, since it can be many megabytes. The server redirects a URL that is out of date, so the hash is left off. */
export async function readSchemaDocument(cluster: Cluster, schemaUrl: string, limits: CallLimits): Promise<Uint8Array> {
  return new Uint8Array(await cluster.call('GET', schemaUrl.replace(/\?.*/, ''), limits, arrayBuffer));
}
