// What each client has been shown of each object, and the states that those versions had.

import { cached, type KubeObject, parseJson, stringAt, stringifyJson } from '../../../model/index.js';
import type { GroupResource } from './api-request.js';
import type { ObjectVersion } from './wire.js';

type NamedObject = Pick<ObjectVersion, 'namespace' | 'name'>;

interface KeptVersion {
  /** As JSON, which takes far less memory. */
  status: string;
  /** When a newer version was seen. */
  replacedAt: number;
}

/** Beyond the delay, how long after its replacement a version may still reach a client, through a cache or a queue. */
const SLACK_MS = 60_000;

const keyOf = ({ group, resource }: GroupResource, { namespace, name }: NamedObject): string =>
  [group, resource, namespace, name].join('/');

export class ClientViews {
  /** By object and then by client, the last version that a watch or a list gave. */
  private readonly views = new Map<string, Map<string, ObjectVersion>>();
  /** By uid and then by resourceVersion, oldest first. */
  private readonly versions = new Map<string, Map<string, KeptVersion>>();
  /** How many views there are of each `uid/resourceVersion`. */
  private readonly viewers = new Map<string, number>();

  constructor(private readonly longestDelayMs: number) {}

  viewOf(client: string, target: GroupResource & NamedObject): ObjectVersion | undefined {
    return this.views.get(keyOf(target, target))?.get(client);
  }

  show(client: string, resource: GroupResource, object: ObjectVersion, isDeleted = false): void {
    const key = keyOf(resource, object);
    const byClient = this.views.get(key) ?? new Map<string, ObjectVersion>();
    const before = byClient.get(client);
    if (before) this.pin(before, -1);
    if (isDeleted) byClient.delete(client);
    else {
      byClient.set(client, object);
      this.pin(object, 1);
    }
    if (byClient.size > 0) this.views.set(key, byClient);
    else this.views.delete(key);
  }

  /** Keeps a version's state for as long as its count is above 0. */
  pin({ uid, resourceVersion }: ObjectVersion, change: 1 | -1): void {
    const key = `${uid}/${resourceVersion}`;
    const count = (this.viewers.get(key) ?? 0) + change;
    if (count > 0) this.viewers.set(key, count);
    else this.viewers.delete(key);
  }

  /** Takes a state from statusgate's own watch, which is not delayed. Gives the version that it replaces. */
  store(object: KubeObject): string | undefined {
    const uid = stringAt(object, 'metadata', 'uid') ?? '';
    const kept = cached(this.versions, uid, () => new Map<string, KeptVersion>());
    const now = performance.now();
    // A watch that the server ends is opened again only once its events are out, so an event can be twice as late.
    const tooOld = now - 2 * this.longestDelayMs - SLACK_MS;
    let replaced: string | undefined;
    for (const [resourceVersion, version] of kept) {
      replaced = resourceVersion;
      version.replacedAt = Math.min(version.replacedAt, now);
      if (version.replacedAt < tooOld && !this.viewers.has(`${uid}/${resourceVersion}`)) kept.delete(resourceVersion);
    }
    const resourceVersion = stringAt(object, 'metadata', 'resourceVersion') ?? '';
    kept.set(resourceVersion, { status: stringifyJson({ status: object.status }), replacedAt: Infinity });
    return replaced;
  }

  forget(object: KubeObject): void {
    this.versions.delete(stringAt(object, 'metadata', 'uid') ?? '');
  }

  has({ uid, resourceVersion }: ObjectVersion): boolean {
    return this.versions.get(uid)?.has(resourceVersion) ?? false;
  }

  /** Undefined if statusgate's own watch never showed that version. */
  stateOf({ uid, resourceVersion }: ObjectVersion): { status?: unknown } | undefined {
    const kept = this.versions.get(uid)?.get(resourceVersion);
    return kept && (parseJson(kept.status) as { status?: unknown });
  }
}
