// Two lists that agree do not show that nothing happened between them: an object may have come and gone.
import { kindOf, objectName } from '../../model/index.js';
import {
  type ApiObject,
  type ApiResource,
  type Cluster,
  collectionPath,
  type WatchGap,
  type WatchTarget,
} from '../../sources/cluster/index.js';

interface Listing {
  items: ApiObject[] | null;
}

const exactlyAt = (revision: number) => ({ resourceVersion: String(revision), resourceVersionMatch: 'Exact' });

/** Each revision costs the server one list from etcd. */
const MOST_REVISIONS = 2000;
const MOST_OBJECTS = 50_000;
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** The revision that created a kind's CRD. Each state of the CRD tells where to look for the one before it. */
async function installedAt(
  cluster: Cluster,
  resource: ApiResource,
  listedAt: number,
  signal: AbortSignal,
): Promise<number> {
  const name = `${resource.plural}.${kindOf(resource).group}`;
  let earliest: number | undefined;
  for (let revision = listedAt; listedAt - revision <= MOST_REVISIONS; revision = earliest - 1) {
    const query = { ...exactlyAt(revision), fieldSelector: `metadata.name=${name}` };
    const [crd] = (await cluster.request<Listing>('GET', CRDS, { query, signal })).items ?? [];
    if (!crd) break;
    earliest = Math.min(revision, Number(crd.metadata.resourceVersion));
  }
  if (earliest === undefined) throw new Error('it has no CRD to tell when it came to be served');
  return earliest;
}

/** Lists the kind as it was at each revision in a gap. Returns why the gap may hide a stranger, or nothing. */
export async function whyGapMayHide(
  cluster: Cluster,
  target: WatchTarget,
  { from: lostAt, to }: WatchGap,
  isStranger: (object: ApiObject) => boolean,
  signal: AbortSignal,
): Promise<string | undefined> {
  const unknown = (cause: string): string => `an object may have been created and deleted in it: ${cause}`;
  try {
    const resource = await cluster.kinds.resourceOf(kindOf(target), { signal });
    const from = lostAt ?? (await installedAt(cluster, resource, to, signal));
    if (!(to >= from)) return unknown(`the resourceVersion went from ${from} to ${to}`);
    if (to - from > MOST_REVISIONS) return unknown(`its ${to - from} revisions are too many to search`);
    const path = collectionPath(resource, target.namespace);
    for (let revision = from + 1, left = MOST_OBJECTS; revision < to; revision++) {
      const query = { ...exactlyAt(revision), limit: String(left + 1) };
      const items = (await cluster.request<Listing>('GET', path, { query, signal })).items ?? [];
      const stranger = items
        .map((item) => ({ apiVersion: resource.apiVersion, kind: resource.kind, ...item }))
        .find(isStranger);
      if (stranger) return `${objectName(stranger)} came and went in it`;
      left -= items.length;
      if (left < 0) return unknown('it has too many objects to search');
    }
    return undefined;
  } catch (error) {
    return unknown((error as Error).message);
  }
}
