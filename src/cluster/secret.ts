import { type Cluster, hasStatus, type KubeObject } from './client.js';
import type { WatchTarget } from './watch.js';

/** A Secret's entries as read, and the way to change them. */
export interface SecretVersion {
  entries: Record<string, string>;
  /** Sets these entries and keeps the others. Throws an ApiError with status 409 if someone else wrote first. */
  update(entries: Record<string, string>): Promise<void>;
}

type SecretObject = KubeObject & { data?: Record<string, string> };

function recode(entries: Record<string, string>, from: BufferEncoding, to: BufferEncoding): Record<string, string> {
  return Object.fromEntries(
    Object.entries(entries).map(([key, value]) => [key, Buffer.from(value, from).toString(to)]),
  );
}

/** One Secret whose entries are text. */
export class Secret {
  readonly target: WatchTarget;
  private readonly path: string;

  constructor(
    private readonly cluster: Cluster,
    namespace: string,
    name: string,
  ) {
    this.target = { apiVersion: 'v1', kind: 'Secret', namespace, name };
    this.path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
  }

  /** Reads the Secret, creating it empty if it is missing. */
  async read(signal: AbortSignal): Promise<SecretVersion> {
    const secret = await this.cluster.request<SecretObject>('GET', this.path, { signal }).catch((error: unknown) => {
      if (hasStatus(error, 404)) return this.create(signal);
      throw error;
    });
    return {
      entries: recode(secret.data ?? {}, 'base64', 'utf8'),
      update: async (entries) => {
        const body = { ...secret, data: { ...secret.data, ...recode(entries, 'utf8', 'base64') } };
        await this.cluster.request('PUT', this.path, { body, signal });
      },
    };
  }

  /** By server-side apply, not POST: then RBAC can limit `create` to this one name. */
  private create(signal: AbortSignal): Promise<SecretObject> {
    return this.cluster.request('PATCH', this.path, {
      body: { apiVersion: 'v1', kind: 'Secret', metadata: { name: this.target.name } },
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager: 'statusgate' },
      signal,
    });
  }
}
