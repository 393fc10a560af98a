// The names that kubectl takes for a kind: `deploy`, `deployments`, `Deployment.apps`, `deployments.v1.apps`.
import { type GroupVersionKind, kindOf, suggest } from '../../model/index.js';
import { ApiError, type CallLimits, type Cluster } from './client.js';

/** One entry of a discovery document. */
export interface NamedResource {
  apiVersion: string;
  kind: string;
  name: string;
  singularName?: string;
  shortNames?: string[];
}

/** The first of these resources that goes by this name. A short name yields to any full one. */
export function findResource(resources: readonly NamedResource[], text: string): GroupVersionKind | undefined {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.');
  const candidates = resources.filter(({ apiVersion, name }) => {
    const { group, version } = kindOf({ apiVersion });
    return !name.includes('/') && ['', group, `${version}.${group}`].includes(qualifier);
  });
  const found =
    candidates.find(({ kind, name, singularName }) => [kind.toLowerCase(), name, singularName].includes(word)) ??
    candidates.find(({ shortNames }) => shortNames?.includes(word));
  return found && kindOf({ ...found });
}

/** Asks the server which kind each name stands for. Throws an ApiError with status 404 for one that it does not serve. */
export async function resolveResources(
  cluster: Cluster,
  names: readonly string[],
  limits: CallLimits,
): Promise<GroupVersionKind[]> {
  type GroupList = { groups: { versions: { groupVersion: string }[] }[] };
  const { groups } = (await cluster.find<GroupList>('/apis', limits)) ?? { groups: [] };
  // In the server's order of preference.
  const apiVersions = ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  let failure: unknown;
  // An aggregated API that is down, as metrics often is, matters only if a name is found nowhere else.
  const listings = apiVersions.map(async (apiVersion) => {
    const path = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const listing = await cluster.find<{ resources: NamedResource[] | null }>(path, limits).catch((error: unknown) => {
      failure ??= error;
    });
    return (listing?.resources ?? []).map((resource) => ({ ...resource, apiVersion }));
  });
  const resources = (await Promise.all(listings)).flat();
  return names.map((name) => {
    const found = findResource(resources, name);
    if (found) return found;
    const hint = suggest(name, new Set(resources.flatMap((known) => [known.kind.toLowerCase(), known.name])));
    const cause = failure instanceof Error ? `; its discovery is incomplete: ${failure.message}` : '';
    throw new ApiError(404, `the server has no resource type "${name}"${hint}${cause}`);
  });
}
