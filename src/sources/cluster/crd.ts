import type { GroupKind } from '../../model/index.js';
import { type ApiObject, type Cluster, ignoreNotFound } from './client.js';

/** Undefined if the server does not serve the kind, or serves it with no CRD. */
export async function readCrdOf(cluster: Cluster, { group, kind }: GroupKind): Promise<ApiObject | undefined> {
  const resource = await cluster.kinds.resourceOf({ group, version: '*', kind }).catch(ignoreNotFound);
  return (
    resource && cluster.find(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${resource.plural}.${group}`)
  );
}
