import type { ContextSelector } from '../../engine/policy/index.js';
import type { ContextStore } from '../../engine/store/index.js';
import { type GroupVersionKind, kindOf, namespacedName } from '../../model/index.js';
import { type ApiObject, type CallLimits, type Cluster, hasStatus } from './client.js';
import { listPages, type Selection } from './resources.js';

/** Some objects of one kind. The version `*` is the one that the server prefers. */
export type ListTarget = GroupVersionKind & Selection;

/** How often a list starts over when the server forgets it between two pages. */
const RESTARTS = 2;

/** The objects as they stood at one moment. Throws an ApiError, with status 404 if the kind is not served. */
export async function takeSnapshot(cluster: Cluster, target: ListTarget, limits: CallLimits): Promise<ApiObject[]> {
  const resource = await cluster.kinds.resourceOf(target, limits);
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

/** Lists the objects of one selector into the store. If their kind is not served, they are unknown and not empty. */
export async function listContext(
  cluster: Cluster,
  store: ContextStore,
  selector: ContextSelector,
  limits: CallLimits,
): Promise<void> {
  const objects = await takeSnapshot(cluster, { ...selector, ...kindOf(selector) }, limits).catch((error: Error) => {
    if (!hasStatus(error, 404)) throw error;
    store.unserved.set(selector.key, error.message);
    return undefined;
  });
  store
    .cacheOf(selector)
    .replace(objects && new Map(objects.filter(selector.selects).map((one) => [namespacedName(one), one])));
}
