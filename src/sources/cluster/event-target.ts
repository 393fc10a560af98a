// Checks an object reference that came from a caller who could be anyone, before an Event repeats it.
import { kindOf, nameChecks } from '../../model/index.js';
import { type ApiObject, type CallLimits, type Cluster, hasStatus } from './client.js';
import type { ObjectReference } from './events.js';
import { collectionPath, selectorQuery } from './resources.js';

const NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;
const UID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

/**
 * The reference, if the server has that object. With no right to list the kind that cannot be known, so the reference
 * need only have the form that the server gives to one: a kind that it serves, a DNS name and a UUID.
 */
export async function confirmTarget(
  cluster: Cluster,
  { apiVersion, kind, name, namespace, uid }: ObjectReference,
  limits: CallLimits,
): Promise<ObjectReference | undefined> {
  // The namespace goes into a URL.
  if (!name || (namespace && nameChecks.dns1123Label(namespace).length > 0)) return undefined;
  const resource = await cluster.kinds.discover(kindOf({ apiVersion, kind }), limits).catch(() => undefined);
  if (resource?.apiVersion !== apiVersion || resource.namespaced !== Boolean(namespace)) return undefined;
  const target = { apiVersion, kind, name, namespace, uid };
  try {
    const { items } = await cluster.request<{ items: ApiObject[] | null }>('GET', collectionPath(resource, namespace), {
      ...limits,
      query: selectorQuery({ name }),
      accept: METADATA_ONLY,
    });
    const stored = items?.find(({ metadata }) => metadata.name === name)?.metadata;
    return stored && (!uid || uid === stored.uid) ? { ...target, uid: stored.uid } : undefined;
  } catch (error) {
    return hasStatus(error, 403) && NAME.test(name) && UID.test(uid ?? '') ? target : undefined;
  }
}
