// What an API server serves, from its discovery documents.
import { apiVersionOf, type GroupVersionKind, nameChecks, suggest } from '../../model/index.js';
import { ApiError, type CallLimits, type Cluster } from './client.js';
import { type ApiResource, apiRoot } from './resources.js';

/** A kind with the names that kubectl takes for it. */
export interface NamedKind extends GroupVersionKind {
  plural: string;
  singular?: string | undefined;
  shortNames?: string[] | undefined;
}

export interface ApiCatalog {
  /** In the server's order of preference. */
  kinds: (NamedKind &
    ApiResource & { hasStatus: boolean; canList: boolean; canWatch: boolean; replicasPath?: string[] })[];
  /** The groups of aggregated servers that do not answer, whose kinds are not known. */
  unavailable: Set<string>;
}

interface DiscoveredResource {
  resource: string;
  singularResource?: string;
  shortNames?: string[];
  responseKind?: { kind: string };
  scope: string;
  verbs?: string[];
  subresources?: { subresource: string }[];
}

interface DiscoveredGroup {
  metadata?: { name?: string };
  versions?: { version: string; freshness?: string; resources?: DiscoveredResource[] }[];
}

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join();

/** Finds a kind by a name such as `deploy`, `Deployment.apps` or `deployments.v1.apps`. Short names are tried last. */
export function findKind(kinds: readonly NamedKind[], text: string): GroupVersionKind | undefined {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const candidates = kinds.filter(({ group, version }) => ['', group, `${version}.${group}`].includes(rest.join('.')));
  const found =
    candidates.find(({ kind, plural, singular }) => [kind.toLowerCase(), plural, singular].includes(word)) ??
    candidates.find(({ shortNames }) => shortNames?.includes(word));
  return found && { group: found.group, version: found.version, kind: found.kind };
}

export function suggestKind(kinds: readonly NamedKind[], text: string): string {
  return suggest(text, new Set(kinds.flatMap(({ kind, plural }) => [kind.toLowerCase(), plural])));
}

export class KindMapper {
  /** A kind that is not served is never cached, since its CRD may be installed at any moment. */
  private readonly resources = new Map<string, ApiResource>();

  constructor(private readonly cluster: Cluster) {}

  /** Like `discover`, but it asks only once for each kind, until `forget` is called. */
  async resourceOf(wanted: GroupVersionKind, limits: CallLimits = {}): Promise<ApiResource> {
    return this.resources.get(`${apiVersionOf(wanted)}/${wanted.kind}`) ?? this.discover(wanted, limits);
  }

  forget({ kind }: { kind: string }): void {
    for (const [key, resource] of this.resources) if (resource.kind === kind) this.resources.delete(key);
  }

  /**
   * Asks the server how it serves a kind. The version `*` is the one that it prefers. Throws a 404 if there is none.
   * It does not read `catalog`, which grows with every CRD: a watch asks at each attempt.
   */
  async discover({ group, version, kind }: GroupVersionKind, limits: CallLimits = {}): Promise<ApiResource> {
    type Listing = { resources: { name: string; kind: string; namespaced: boolean }[] | null };
    const wanted = apiVersionOf({ group, version });
    const where = version === '*' ? group || 'v1' : wanted;
    const missing = (): ApiError =>
      new ApiError(404, `the server does not serve ${kind} in ${where}: is its CRD installed?`);
    // These may come from a manifest or a request, and go into a URL.
    if (group && nameChecks.dns1123Subdomain(group).length > 0) throw missing();
    if (version !== '*' && nameChecks.dns1123Label(version).length > 0) throw missing();
    let versions = [{ version: version === '*' ? 'v1' : version }];
    if (version === '*' && group)
      versions = (await this.cluster.find<{ versions: typeof versions }>(`/apis/${group}`, limits))?.versions ?? [];
    // A group's preferred version need not have every kind.
    for (const apiVersion of versions.map(({ version }) => apiVersionOf({ group, version }))) {
      const listing = await this.cluster.find<Listing>(apiRoot(apiVersion), limits);
      const found = listing?.resources?.find((resource) => resource.kind === kind && !resource.name.includes('/'));
      if (!found) continue;
      const resource = { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
      this.resources.set(`${wanted}/${kind}`, resource).set(`${apiVersion}/${kind}`, resource);
      return resource;
    }
    throw missing();
  }

  /** Every kind that the server has now. Any authenticated user may read this. */
  async catalog(limits: CallLimits): Promise<ApiCatalog> {
    const catalog: ApiCatalog = { kinds: [], unavailable: new Set() };
    for (const root of ['/api', '/apis']) {
      const options = { ...limits, accept: AGGREGATED };
      const { items } = await this.cluster.request<{ items?: DiscoveredGroup[] }>('GET', root, options);
      if (!items) throw new Error(`GET ${root}: the server has no aggregated discovery, which came with 1.27`);
      for (const { metadata, versions = [] } of items) {
        const group = metadata?.name ?? '';
        for (const { version, freshness, resources = [] } of versions) {
          if (freshness === 'Stale') catalog.unavailable.add(group);
          for (const {
            resource,
            singularResource,
            shortNames,
            responseKind,
            scope,
            verbs,
            subresources,
          } of resources) {
            if (!responseKind?.kind) continue;
            catalog.kinds.push({
              ...{ group, version, apiVersion: apiVersionOf({ group, version }), kind: responseKind.kind },
              ...{ plural: resource, singular: singularResource, shortNames, namespaced: scope === 'Namespaced' },
              hasStatus: subresources?.some(({ subresource }) => subresource === 'status') ?? false,
              // Discovery does not name the field, which is nearly always this one.
              ...(subresources?.some(({ subresource }) => subresource === 'scale') && {
                replicasPath: ['spec', 'replicas'],
              }),
              canList: verbs?.includes('list') ?? true,
              canWatch: verbs?.includes('watch') ?? true,
            });
          }
        }
      }
    }
    return catalog;
  }

  /** The kind that each of kubectl's names stands for. Throws a 404 for one that the server does not have. */
  async resolveNames(names: readonly string[], limits: CallLimits): Promise<GroupVersionKind[]> {
    if (names.length === 0) return [];
    const { kinds, unavailable } = await this.catalog(limits);
    return names.map((name) => {
      const found = findKind(kinds, name);
      if (found) return found;
      const hint = suggestKind(kinds, name);
      const cause = unavailable.size > 0 ? `; its discovery lacks ${[...unavailable].join(', ')}` : '';
      throw new ApiError(404, `the server has no resource type "${name}"${hint}${cause}`);
    });
  }
}
