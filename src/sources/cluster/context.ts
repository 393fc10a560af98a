import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type ApiObject, type Cluster, hasStatus } from './client.js';
import { Watch, type WatchTarget, type WatchTiming } from './watch.js';

export interface ContextSource extends WatchTarget {
  /** Equal for two sources that select the same objects. */
  key: string;
  /** Equal for two sources whose `prune` keeps the same fields. */
  fields: string;
  prune(object: ApiObject, previous: ApiObject | undefined): ApiObject;
}

export interface ContextHealth {
  /** Such as `config.openshift.io/v1 Infrastructure cluster`. */
  source: string;
  healthy: boolean;
  /** Whether rules see a value, be it only the last known one. */
  known: boolean;
  staleSeconds: number;
  /** False when the server says that it has no such kind. */
  served: boolean;
}

/**
 * How long forbidden context keeps its last known value. Helm takes a policy's RBAC away at once, but the kubelet
 * needs a minute or two to take the policy out of the pod. The alert on stale context fires before this is over.
 */
const FORBIDDEN_MS = 15 * 60_000;

const idOf = ({ key, fields }: ContextSource): string => `${key}|${fields}`;

function describe({ apiVersion, kind, namespace, name, labelSelector }: WatchTarget): string {
  const which = [namespace, name ?? '*'].filter(Boolean).join('/');
  return [apiVersion, kind, which, labelSelector].filter(Boolean).join(' ');
}

/** The objects that policies read as `context`, held in memory so that no review waits on the API. */
export class ContextWatches {
  /** By key and fields. While a reload changes the fields of a source, it has two. */
  private readonly watches = new Map<string, Watch>();
  /** Those that have had neither a list nor a refusal. */
  private readonly unlisted = new WeakSet<Watch>();
  /** Those that reviews read, by key. */
  private readonly current = new Map<string, Watch>();

  constructor(
    private readonly cluster: Cluster,
    private readonly log: Logger,
    private readonly timing: Partial<WatchTiming> = {},
  ) {}

  objectsOf({ key }: Pick<ContextSource, 'key'>): readonly ApiObject[] | undefined {
    return this.current.get(key)?.objects;
  }

  /** Whether the first list is still awaited. After 403 or 404 it is not, since it may never come. */
  isUnlisted({ key }: Pick<ContextSource, 'key'>): boolean {
    const watch = this.current.get(key);
    return watch !== undefined && this.unlisted.has(watch);
  }

  isForbidden({ key }: Pick<ContextSource, 'key'>): boolean {
    return hasStatus(this.current.get(key)?.error, 403);
  }

  /**
   * Starts the watches that are new, and resolves when each has been tried once or `waitMs` is over. One that is to
   * replace a watch with objects is waited for however long it lists, or rules would lose what they now see.
   */
  async add(sources: readonly ContextSource[], waitMs: number): Promise<void> {
    const waited = sleep(waitMs, undefined, { ref: false });
    await Promise.all(
      sources.map((source) => {
        const { tried } = this.watches.get(idOf(source)) ?? this.start(source);
        return this.objectsOf(source) ? tried : Promise.race([tried, waited]);
      }),
    );
  }

  /** Serves these from now on, once added, and stops every other watch. */
  keepOnly(sources: readonly ContextSource[]): void {
    this.current.clear();
    for (const [id, watch] of this.watches) {
      const source = sources.find((wanted) => idOf(wanted) === id);
      if (source) {
        this.current.set(source.key, watch);
      } else {
        watch.stop();
        this.watches.delete(id);
      }
    }
  }

  health(): ContextHealth[] {
    return [...this.current.values()].map(({ target, healthy, objects, staleSeconds, error }) => ({
      source: describe(target),
      healthy,
      known: objects !== undefined,
      staleSeconds,
      served: !hasStatus(error, 404),
    }));
  }

  private start(target: ContextSource): Watch {
    const source = describe(target);
    const timing = { forbiddenMs: FORBIDDEN_MS, ...this.timing };
    const onTrouble = (error?: Error): void => {
      if (hasStatus(error, 403) || hasStatus(error, 404)) this.unlisted.delete(watch);
      const keptForSeconds = hasStatus(error, 403) && watch.objects ? timing.forbiddenMs / 1000 : undefined;
      if (error) this.log.warn({ source, cause: error.message, keptForSeconds }, 'cannot watch context');
      else this.log.info({ source }, 'watching context again');
    };
    const onDrop = (): void => this.log.error({ source }, 'dropped the last known context');
    const onList = (): void => void this.unlisted.delete(watch);
    const handlers = { transform: target.prune, onList, onTrouble, onDrop };
    const watch: Watch = new Watch(this.cluster, target, handlers, timing);
    this.unlisted.add(watch);
    this.watches.set(idOf(target), watch);
    return watch;
  }
}
