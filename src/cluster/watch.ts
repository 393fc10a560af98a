import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type Cluster, hasStatus, type KubeObject } from './client.js';
import { collectionPath, discover, list, type Resource, type Selection, selectorQuery } from './resources.js';

export interface WatchTarget extends Selection {
  apiVersion: string;
  kind: string;
}

export interface WatchHandlers {
  /** `objects` has changed. */
  onChange?(): void;
  /** Called once for each new kind of trouble, and with nothing when it is over. */
  onTrouble(error?: Error): void;
}

export interface WatchTiming {
  /** The server is asked to end each watch after this long, which proves that the connection is alive. */
  periodMs: number;
  /** How much longer to wait for that before calling the connection dead. */
  graceMs: number;
  /** The longest pause between attempts. */
  retryMs: number;
  /** How long 403 or 404 must last to be believed: a server that is starting gives both for a moment. */
  refusalMs: number;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: KubeObject & { code?: number; message?: string };
}

const TIMING: WatchTiming = { periodMs: 15_000, graceMs: 5_000, retryMs: 3_000, refusalMs: 5_000 };
const FIRST_RETRY_MS = 200;

const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/**
 * A copy of some objects, kept up to date. While the server is unreachable the copy stands and `staleSeconds`
 * grows; once the server says that they are forbidden or not served, it is dropped.
 */
export class Watch {
  /** Resolves after the first attempt to list, whatever came of it. */
  readonly tried: Promise<void>;
  private known: Map<string, KubeObject> | undefined;
  private snapshot: KubeObject[] | undefined;
  private heardAt = Date.now();
  private trouble: Error | undefined;
  private readonly stopping = new AbortController();

  constructor(
    private readonly cluster: Cluster,
    readonly target: WatchTarget,
    private readonly handlers: WatchHandlers,
    private readonly timing: WatchTiming = TIMING,
  ) {
    this.tried = new Promise((resolve) => void this.run(resolve));
  }

  /** Undefined when they are not known, which is not the same as there being none. */
  get objects(): KubeObject[] | undefined {
    this.snapshot ??= this.known && [...this.known.values()];
    return this.snapshot;
  }

  get healthy(): boolean {
    return this.known !== undefined && !this.trouble;
  }

  /** How long ago the server last confirmed the copy. */
  get staleSeconds(): number {
    return (Date.now() - this.heardAt) / 1000;
  }

  stop(): void {
    this.stopping.abort();
  }

  private async run(onTried: () => void): Promise<void> {
    const { signal } = this.stopping;
    let pause = FIRST_RETRY_MS;
    let refusedAt: number | undefined;
    while (!signal.aborted) {
      try {
        // Any break leads to a new list: after a restore from backup, the old resourceVersion means nothing.
        const limits = { signal, timeoutMs: this.timing.periodMs };
        const resource = await discover(this.cluster, this.target.apiVersion, this.target.kind, limits);
        const { items, resourceVersion } = await list(this.cluster, resource, this.target, limits);
        refusedAt = undefined;
        this.replace(items);
        this.heardAt = Date.now();
        onTried();
        await this.follow(resource, resourceVersion, () => {
          pause = FIRST_RETRY_MS;
        });
      } catch (error) {
        onTried();
        if (signal.aborted) return;
        if (!hasStatus(error, 410)) this.report(error as Error);
        refusedAt = hasStatus(error, 403, 404) ? (refusedAt ?? Date.now()) : undefined;
        if (refusedAt && Date.now() - refusedAt >= this.timing.refusalMs && this.known) this.replace(undefined);
      }
      await sleep(pause * (0.75 + Math.random() / 4), undefined, { signal }).catch(() => {});
      pause = Math.min(pause * 2, this.timing.retryMs);
    }
  }

  /** Watches from a list's resourceVersion for as long as each watch lasts its full period. */
  private async follow(resource: Resource, from: string, onFullPeriod: () => void): Promise<void> {
    const { periodMs, graceMs } = this.timing;
    const path = collectionPath(resource, this.target.namespace);
    let resourceVersion = from;
    const onEvent = ({ type, object }: WatchEvent): void => {
      if (type === 'ERROR') throw new ApiError(object.code ?? 500, `watch of ${path}: ${object.message}`);
      resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
      this.heardAt = Date.now();
      if (type === 'BOOKMARK') return;
      if (type === 'DELETED') this.known?.delete(keyOf(object));
      else this.known?.set(keyOf(object), object);
      this.changed();
    };
    for (;;) {
      const startedAt = Date.now();
      const query = {
        ...selectorQuery(this.target),
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion,
        timeoutSeconds: String(Math.ceil(periodMs / 1000)),
      };
      const options = { query, signal: this.stopping.signal, timeoutMs: periodMs + graceMs };
      await this.cluster.stream(path, { ...options, onOpen: () => this.report(undefined) }, onEvent);
      // An early end means that the server is going down, or that the CRD has changed.
      if (Date.now() - startedAt < periodMs / 2) return;
      this.heardAt = Date.now();
      onFullPeriod();
    }
  }

  private replace(items: KubeObject[] | undefined): void {
    this.known = items && new Map(items.map((item) => [keyOf(item), item]));
    this.changed();
  }

  private changed(): void {
    this.snapshot = undefined;
    this.handlers.onChange?.();
  }

  private report(error: Error | undefined): void {
    const isNews = error?.message !== this.trouble?.message;
    this.trouble = error;
    if (isNews) this.handlers.onTrouble(error);
  }
}
