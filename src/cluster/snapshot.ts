import { ApiError, type CallOptions, type Cluster, hasStatus, type KubeObject } from './client.js';
import { discover, list, type Resource, type Selection } from './resources.js';

/** Some objects of one kind. The version `*` is the one that the server prefers. */
export interface ListTarget extends Selection {
  group: string;
  version: string;
  kind: string;
}

type Limits = Pick<CallOptions, 'signal' | 'timeoutMs'>;

/** How often a list starts over when the server forgets it between two pages. */
const RESTARTS = 2;

/** Lists kinds again and again, and asks the server only once how it serves each. */
export class Snapshots {
  private readonly resources = new Map<string, Resource>();

  constructor(private readonly cluster: Cluster) {}

  /** The objects as they stood at one moment. Throws an ApiError, with status 404 if the kind is not served. */
  async take(target: ListTarget, limits: Limits = {}): Promise<KubeObject[]> {
    const key = [target.group, target.version, target.kind].join('/');
    const resource = this.resources.get(key) ?? (await this.find(target, limits));
    this.resources.set(key, resource);
    for (let restarts = 0; ; restarts++) {
      try {
        return (await list(this.cluster, resource, target, limits)).items;
      } catch (error) {
        if (hasStatus(error, 404)) this.resources.delete(key);
        if (!hasStatus(error, 410) || restarts === RESTARTS) throw error;
      }
    }
  }

  private async find({ group, version, kind }: ListTarget, limits: Limits): Promise<Resource> {
    // A group's preferred version need not have every kind.
    for (const name of version === '*' ? await this.versionsOf(group, limits) : [version]) {
      try {
        return await discover(this.cluster, group ? `${group}/${name}` : name, kind, limits);
      } catch (error) {
        if (!hasStatus(error, 404) || version !== '*') throw error;
      }
    }
    throw new ApiError(404, `the server does not serve ${kind} in ${group || 'v1'}: is its CRD installed?`);
  }

  /** The most preferred comes first. */
  private async versionsOf(group: string, limits: Limits): Promise<string[]> {
    if (group === '') return ['v1'];
    try {
      const { versions } = await this.cluster.request<{ versions: { version: string }[] }>(
        'GET',
        `/apis/${group}`,
        limits,
      );
      return versions.map(({ version }) => version);
    } catch (error) {
      if (hasStatus(error, 404)) return [];
      throw error;
    }
  }
}
