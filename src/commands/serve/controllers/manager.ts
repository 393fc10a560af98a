// Starts and stops the background parts of `serve`, and holds the one election that they share.
import type { Logger } from 'pino';
import { type Cluster, LeaderElection, type NamespacedName } from '../../../sources/cluster/index.js';

export interface Runnable {
  /** It runs only in the replica that leads, and is started again each time that replica is elected. */
  readonly needsLeader?: boolean;
  /** It stops when the replica begins to shut down, as the leader's parts do. Others run until the last review. */
  readonly stopsOnDrain?: boolean;
  /** Runs until the signal aborts. The Lease is handed on only once the promise, if there is one, has settled. */
  start(signal: AbortSignal): Promise<void> | void;
}

/** The reason of the signal when the Lease is lost. Another replica may lead already, so nothing more may be written. */
export const LEASE_LOST: Error = new Error('the Lease was lost');

export interface Election {
  cluster: Cluster;
  lease: NamespacedName;
  onError(error: Error): void;
}

/** For a part that runs from the moment that it is made. */
export function running(part: { stop(): void }): Runnable {
  return { start: (signal) => signal.addEventListener('abort', () => part.stop()) };
}

export class Manager {
  private readonly leaderParts: Runnable[] = [];
  private readonly draining = new AbortController();
  private readonly stopping = new AbortController();
  /** Set while this replica leads. */
  private term: { over: AbortController; runs: Promise<void>[] } | undefined;
  private election: LeaderElection | undefined;
  private drained: Promise<void> | undefined;

  constructor(private readonly log: Logger) {}

  /** Each part starts at once, or at the election if it needs the leader. */
  add(...parts: (Runnable | undefined)[]): void {
    for (const part of parts) {
      if (!part) continue;
      if (part.needsLeader) {
        this.leaderParts.push(part);
        this.term?.runs.push(this.run(part, this.term.over.signal));
      } else void this.run(part, (part.stopsOnDrain ? this.draining : this.stopping).signal);
    }
  }

  /** Call it once the replica is fit to lead. With no election, it leads by itself. */
  campaign(election: Election | undefined): void {
    if (this.drained) return;
    if (!election) {
      this.lead();
      return;
    }
    const { cluster, lease, onError } = election;
    this.election = new LeaderElection(cluster, lease, {
      onElected: () => {
        if (this.drained) return;
        this.log.info({ lease: lease.name }, 'leading');
        this.lead();
      },
      onLost: () => {
        this.log.warn({ lease: lease.name }, 'lost the Lease');
        this.term?.over.abort(LEASE_LOST);
        this.term = undefined;
      },
      onError,
    });
  }

  /** Stops the parts that write to the cluster, and hands the Lease on. */
  drain(): Promise<void> {
    this.drained ??= (async () => {
      this.draining.abort();
      this.term?.over.abort();
      await Promise.all(this.term?.runs ?? []);
      await this.election?.resign();
    })();
    return this.drained;
  }

  async stop(): Promise<void> {
    await this.drain();
    this.stopping.abort();
  }

  private lead(): void {
    const over = new AbortController();
    this.term = { over, runs: this.leaderParts.map((part) => this.run(part, over.signal)) };
  }

  private async run(part: Runnable, signal: AbortSignal): Promise<void> {
    try {
      if (!signal.aborted) await part.start(signal);
    } catch (error) {
      // A replica that went on without the part would look healthy, so it crashes and is restarted.
      if (!signal.aborted) throw error;
    }
  }
}
