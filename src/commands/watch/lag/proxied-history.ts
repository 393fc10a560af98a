// The history of one API server, with a proxy in front of it.

import { setTimeout as sleep } from 'node:timers/promises';
import type { CompiledPolicy } from '../../../engine/policy/index.js';
import { cached, type ObjectScope } from '../../../model/index.js';
import type { Cluster } from '../../../sources/cluster/index.js';
import { LiveHistory } from '../live.js';
import type { HistorySink } from '../types.js';
import type { GroupResource } from './api-request.js';
import type { ProxyFront } from './front.js';
import { LaggedKinds } from './kinds.js';
import { ApiProxy } from './proxy.js';
import { lagTap } from './tap.js';
import type { LagTotals } from './totals.js';
import { ClientViews } from './views.js';
import { WriteJoiner } from './writes.js';

export interface ProxiedOptions {
  policies: readonly CompiledPolicy[];
  scope: ObjectScope;
  totals: LagTotals;
  /** The shapes of the writes in `--baseline`. */
  baseline: ReadonlySet<string> | undefined;
}

/** How long the first write to a kind may wait for statusgate's own watch of it. */
const FOLLOW_MS = 10_000;

export class ProxiedHistory {
  readonly live: LiveHistory;
  readonly kinds: LaggedKinds;
  readonly proxy: ApiProxy;
  private readonly writes: WriteJoiner;
  private readonly followed = new Map<string, Promise<void>>();
  private isOver = false;

  constructor(
    private readonly cluster: Cluster,
    front: ProxyFront,
    { policies, scope, totals }: ProxiedOptions,
    private readonly sink: HistorySink,
  ) {
    const views = new ClientViews(totals.longestDelayMs);
    const hasLag = totals.rules.length > 0;
    this.writes = new WriteJoiner(views, (line) => sink.onLine(line));
    this.live = new LiveHistory(cluster, policies, scope, {
      onLine: (line) => (hasLag ? this.writes.push(line) : sink.onLine(line)),
      mark: (marks) => sink.mark(marks),
      nextDeadline: () => sink.nextDeadline(),
    });
    this.kinds = new LaggedKinds(cluster, policies, totals.rules);
    const said = new Set<string>();
    const tap = lagTap({
      kinds: this.kinds,
      totals,
      views,
      writes: this.writes,
      follows: (resource) => this.follows(resource),
      onIncomplete: (incomplete) => {
        if (!this.isOver && !said.has(incomplete)) sink.mark({ incomplete });
        said.add(incomplete);
      },
    });
    this.proxy = new ApiProxy({ ...front, tap });
  }

  /** The proxy goes on serving until `stop`, since what the command left running may still clean up. */
  async finish(signal: AbortSignal): Promise<boolean> {
    const isSeen = await this.live.finish(signal);
    if (!(await this.writes.drain(signal)))
      this.sink.mark({
        incomplete: 'the run ended before the server had answered a write that went through the proxy',
      });
    this.isOver = true;
    return isSeen;
  }

  stop(): void {
    this.isOver = true;
    this.live.stop();
    this.proxy.close();
  }

  /** If this fails, the write goes on, and the history reports whatever it then misses. */
  private follows({ group, resource }: GroupResource): Promise<void> {
    const key = `${resource}.${group}`;
    const follow = async (): Promise<boolean> => {
      const { kinds } = await this.cluster.kinds.catalog({});
      await this.live.follows(group);
      return kinds.some((kind) => kind.group === group && kind.plural === resource);
    };
    return cached(this.followed, key, async () => {
      const isServed = await Promise.race([follow(), sleep(FOLLOW_MS, true, { ref: false })]).catch(() => true);
      if (!isServed) this.followed.delete(key);
    });
  }
}
