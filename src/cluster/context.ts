import type { Logger } from 'pino';
import type { Cluster, KubeObject } from './client.js';
import { Watch, type WatchTarget } from './watch.js';

/** `key` is equal for two sources that select the same objects. */
export type ContextSource = WatchTarget & { key: string };

export interface ContextHealth {
  /** Such as `config.openshift.io/v1 Infrastructure cluster`. */
  source: string;
  healthy: boolean;
  staleSeconds: number;
}

function describe({ apiVersion, kind, namespace, name, labelSelector }: WatchTarget): string {
  const which = [namespace, name ?? '*'].filter(Boolean).join('/');
  return [apiVersion, kind, which, labelSelector].filter(Boolean).join(' ');
}

/** The objects that policies read as `context`, held in memory so that no review waits on the API. */
export class ContextWatches {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly cluster: Cluster,
    private readonly log: Logger,
  ) {}

  objectsOf({ key }: ContextSource): KubeObject[] | undefined {
    return this.watches.get(key)?.objects;
  }

  /** Starts the watches that are new, and resolves when each has been tried once. */
  async add(sources: readonly ContextSource[]): Promise<void> {
    await Promise.all(sources.map((source) => (this.watches.get(source.key) ?? this.start(source)).tried));
  }

  /** Stops every watch but these. */
  keepOnly(sources: readonly ContextSource[]): void {
    for (const [key, watch] of this.watches) {
      if (sources.some((source) => source.key === key)) continue;
      watch.stop();
      this.watches.delete(key);
    }
  }

  health(): ContextHealth[] {
    return [...this.watches.values()].map(({ target, healthy, staleSeconds }) => ({
      source: describe(target),
      healthy,
      staleSeconds,
    }));
  }

  private start(target: ContextSource): Watch {
    const source = describe(target);
    const watch = new Watch(this.cluster, target, {
      onTrouble: (error) => {
        if (error) this.log.warn({ source, cause: error.message }, 'cannot watch context');
        else this.log.info({ source }, 'watching context again');
      },
    });
    this.watches.set(target.key, watch);
    return watch;
  }
}
