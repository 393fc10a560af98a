// What an API server serves: its kinds, from discovery, and where the OpenAPI v3 document of each group version is.
import { arrayBuffer } from 'node:stream/consumers';
import { apiVersionOf, type GroupVersionKind } from '../../model/index.js';
import type { CallLimits, Cluster } from './client.js';

export interface DiscoveredKind extends GroupVersionKind {
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
  /** Of the OpenAPI document that describes it, once there is one. It changes whenever the document does. */
  schemaUrl: string | undefined;
}

interface ApiCatalog {
  kinds: DiscoveredKind[];
  /** The groups of aggregated servers that do not answer, whose kinds are not known. */
  unavailable: Set<string>;
}

interface DiscoveredResource {
  resource: string;
  responseKind?: { kind: string };
  scope: string;
  subresources?: { subresource: string }[];
}

interface DiscoveryList {
  items?: {
    metadata?: { name?: string };
    versions?: { version: string; freshness?: string; resources?: DiscoveredResource[] }[];
  }[];
}

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

/** Any authenticated user may read these. */
export async function readCatalog(cluster: Cluster, limits: CallLimits): Promise<ApiCatalog> {
  type Index = { paths: Record<string, { serverRelativeURL: string }> };
  const { paths } = await cluster.request<Index>('GET', '/openapi/v3', limits);
  const catalog: ApiCatalog = { kinds: [], unavailable: new Set() };
  for (const root of ['api', 'apis']) {
    const { items } = await cluster.request<DiscoveryList>('GET', `/${root}`, { ...limits, accept: AGGREGATED });
    if (!items) throw new Error(`GET /${root}: the server has no aggregated discovery, which came with 1.30`);
    for (const { metadata, versions = [] } of items) {
      const group = metadata?.name ?? '';
      for (const { version, freshness, resources = [] } of versions) {
        if (freshness === 'Stale') catalog.unavailable.add(group);
        const schemaUrl = paths[`${root}/${apiVersionOf({ group, version })}`]?.serverRelativeURL;
        for (const { resource: plural, responseKind, scope, subresources = [] } of resources) {
          const hasStatus = subresources.some(({ subresource }) => subresource === 'status');
          const kind = responseKind?.kind;
          if (kind)
            catalog.kinds.push({
              group,
              version,
              kind,
              plural,
              namespaced: scope === 'Namespaced',
              hasStatus,
              schemaUrl,
            });
        }
      }
    }
  }
  return catalog;
}

/** Left unparsed, since it can be many megabytes. The server redirects a URL that is out of date, so the hash is left off. */
export async function readSchemaDocument(cluster: Cluster, schemaUrl: string, limits: CallLimits): Promise<Uint8Array> {
  return new Uint8Array(await cluster.call('GET', schemaUrl.replace(/\?.*/, ''), limits, arrayBuffer));
}
