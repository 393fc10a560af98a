import type { ApiObject, Cluster } from './client.js';

/** A Secret's entries as read, as text, and the way to change them. */
export interface SecretVersion {
  entries: Record<string, string>;
  /** Sets these entries and keeps the others. Throws an ApiError with status 409 if someone else wrote first. */
  update(entries: Record<string, string>): Promise<void>;
}

type Secret = ApiObject & { data?: Record<string, string> };

function recode(entries: Record<string, string>, from: BufferEncoding, to: BufferEncoding): Record<string, string> {
  return Object.fromEntries(
    Object.entries(entries).map(([key, value]) => [key, Buffer.from(value, from).toString(to)]),
  );
}

/** Reads a Secret. A missing one is created empty, by server-side apply: then RBAC can limit `create` to its name. */
export async function readSecret(
  cluster: Cluster,
  { namespace, name }: { namespace: string; name: string },
  signal: AbortSignal,
): Promise<SecretVersion> {
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
  const secret =
    (await cluster.find<Secret>(path, { signal })) ??
    (await cluster.apply<Secret>(path, { apiVersion: 'v1', kind: 'Secret', metadata: { name } }, { signal }));
  return {
    entries: recode(secret.data ?? {}, 'base64', 'utf8'),
    update: async (entries) => {
      const body = { ...secret, data: { ...secret.data, ...recode(entries, 'utf8', 'base64') } };
      await cluster.request('PUT', path, { body, signal });
    },
  };
}
