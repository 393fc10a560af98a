// Two lists that agree do not show that nothing happened between them: an object may have come and gone.
import { kindOf, objectName } from '../../model/index.js';
import {
  type ApiObject,
  type Cluster,
  collectionPath,
  type WatchGap,
  type WatchTarget,
} from '../../sources/cluster/index.js';

/** Each revision costs the server one list from etcd. */
const MOST_REVISIONS = 2000;
const MOST_OBJECTS = 50_000;

/** Lists the kind as it was at each revision in a gap. Returns why the gap may hide a stranger, or nothing. */
export async function whyGapMayHide(
  cluster: Cluster,
  target: WatchTarget,
  { from, to }: WatchGap,
  isStranger: (object: ApiObject) => boolean,
  signal: AbortSignal,
): Promise<string | undefined> {
  const unknown = (cause: string): string => `an object may have been created and deleted in it: ${cause}`;
  if (!(to >= from)) return unknown(`the resourceVersion went from ${from} to ${to}`);
  if (to - from > MOST_REVISIONS) return unknown(`its ${to - from} revisions are too many to search`);
  try {
    const resource = await cluster.kinds.resourceOf(kindOf({ ...target }), { signal });
    const path = collectionPath(resource, target.namespace);
    for (let revision = from + 1, left = MOST_OBJECTS; revision < to; revision++) {
      const query = { resourceVersion: String(revision), resourceVersionMatch: 'Exact', limit: String(left + 1) };
      const items = (await cluster.request<{ items: ApiObject[] | null }>('GET', path, { query, signal })).items ?? [];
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
