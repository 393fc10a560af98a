import type { ContextSelector } from '../../engine/policy/index.js';
import { kindOf } from '../../model/index.js';
import type { Cluster } from './client.js';

export type WatchPermission = Pick<ContextSelector, 'apiVersion' | 'resource' | 'namespace' | 'name'>;

/** Whether the server says that this client may not list and watch these objects. Any authenticated user may ask. */
export async function isWatchForbidden(
  cluster: Cluster,
  watched: WatchPermission,
  signal: AbortSignal,
): Promise<boolean> {
  const { apiVersion, resource, namespace, name } = watched;
  const { group } = kindOf({ apiVersion });
  const allows = async (verb: string): Promise<boolean> => {
    const body = { spec: { resourceAttributes: { verb, group, resource, namespace, name } } };
    const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
    return (await cluster.request<{ status: { allowed: boolean } }>('POST', path, { body, signal })).status.allowed;
  };
  return (await Promise.all(['list', 'watch'].map(allows))).includes(false);
}
