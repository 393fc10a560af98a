import { apiVersionOf, type GroupVersionKind } from '../../model/index.js';
import { type ApiObject, type CallLimits, type Cluster, hasStatus } from './client.js';
import { discover, listPages, type Selection } from './resources.js';

/** Some objects of one kind. The version `*` is the one that the server prefers. */
export type ListTarget = GroupVersionKind & Selection;

/** How often a list starts over when the server forgets it between two pages. */
const RESTARTS = 2;

/** The objects as they stood at one moment. Throws an ApiError, with status 404 if the kind is not served. */
export async function takeSnapshot(cluster: Cluster, target: ListTarget, limits: CallLimits): Promise<ApiObject[]> {
  const resource = await discover(cluster, apiVersionOf(target), target.kind, limits);
  for (let restarts = 0; ; restarts++) {
    try {
      const objects: ApiObject[] = [];
      for await (const { items } of listPages(cluster, resource, target, limits))
        for (const item of items) objects.push(item);
      return objects;
    } catch (error) {
      if (!hasStatus(error, 410) || restarts === RESTARTS) throw error;
    }
  }
}
