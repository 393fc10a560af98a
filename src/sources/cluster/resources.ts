import { ApiError, type ApiObject, type CallLimits, type Cluster, hasStatus } from './client.js';

/** How the server serves one kind. */
export interface ApiResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

/** Some objects of one kind. With no namespace, those of every namespace. */
export interface Selection {
  name?: string;
  namespace?: string;
  labelSelector?: string;
}

interface ListPage {
  items: ApiObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

const PAGE_SIZE = 500;

export function apiRoot(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionPath({ apiVersion, plural, namespaced }: ApiResource, namespace?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${apiRoot(apiVersion)}${scope}/${plural}`;
}

/** A name is sent as a field selector, which is also what RBAC's `resourceNames` asks of a list or a watch. */
export function selectorQuery({ name, labelSelector }: Selection): Record<string, string | undefined> {
  return { fieldSelector: name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`, labelSelector };
}

/**
 * Lists page by page. The pages are one snapshot: if the server has forgotten it before the last page,
 * this throws an ApiError with status 410 rather than mix two, unless `mixSnapshots` allows that.
 */
export async function* listPages(
  cluster: Cluster,
  resource: ApiResource,
  selection: Selection,
  { pageSize = PAGE_SIZE, mixSnapshots, ...limits }: CallLimits & { pageSize?: number; mixSnapshots?: boolean },
): AsyncGenerator<{ items: ApiObject[]; resourceVersion: string }> {
  const path = collectionPath(resource, selection.namespace);
  const { apiVersion, kind } = resource;
  const pageAt = (from: string | undefined): Promise<ListPage> => {
    const query = { ...selectorQuery(selection), limit: String(pageSize), continue: from };
    return cluster.request<ListPage>('GET', path, { ...limits, query });
  };
  let token: string | undefined;
  do {
    const { items, metadata } = await pageAt(token).catch((error: unknown) => {
      if (mixSnapshots && error instanceof ApiError && error.continueToken) return pageAt(error.continueToken);
      // The kind's CRD may have been deleted or changed since it was looked up.
      if (hasStatus(error, 404)) cluster.kinds.forget(resource);
      throw error;
    });
    token = metadata.continue;
    // Items of built-in kinds come with no apiVersion or kind.
    yield {
      items: (items ?? []).map((item) => ({ apiVersion, kind, ...item })),
      resourceVersion: metadata.resourceVersion,
    };
  } while (token);
}
