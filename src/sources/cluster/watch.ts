import { setTimeout as sleep } from 'node:timers/promises';
import { kindOf, namespacedName, ObjectCache, type ObjectEvent, sameJson } from '../../model/index.js';
import { ApiError, type ApiObject, type Cluster, hasStatus } from './client.js';
import { type ApiResource, collectionPath, listPages, type Selection, selectorQuery } from './resources.js';

export interface WatchTarget extends Selection {
  /** The version `*` is the one that the server prefers. */
  apiVersion: string;
  kind: string;
}

export interface WatchHandlers {
  /** What to store of an object. If it returns `previous`, the object counts as unchanged. */
  transform?(object: ApiObject, previous: ApiObject | undefined): ApiObject;
  /**
   * One change to `objects`, which already shows it. The first list gives ADDED for each object. A later list gives what
   * differs from the copy, with `gap` set. An object that was replaced gives DELETED and then ADDED.
   */
  onEvent?(event: ObjectEvent): void;
  /** A list is complete, and its events follow. With `gap`, changes before it may have been missed. */
  onList?(gap: boolean): void;
  /** `objects` has changed: once for an event, and once after the events of a list. */
  onChange?(): void;
  /** The copy was given up, so `objects` is now undefined. */
  onDrop?(last: readonly ApiObject[]): void;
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
  /** How long the copy outlasts 403, if that is to be longer. */
  forbiddenMs?: number;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: ApiObject & { code?: number; message?: string };
}

type ListMarks = Pick<ObjectEvent, 'listed' | 'gap'>;

const TIMING: WatchTiming = { periodMs: 15_000, graceMs: 5_000, retryMs: 3_000, refusalMs: 5_000 };
const FIRST_RETRY_MS = 200;
/** The shortest watch that a server offers. */
const LAST_PERIOD_MS = 1000;
/** A page is parsed in one go, and nothing else runs meanwhile. */
const PAGE_SIZE = 100;

/**
 * A copy of some objects, kept up to date. While the server is unreachable the copy stands and `staleSeconds`
 * grows; once the server has said for long enough that they are forbidden or not served, it is dropped.
 */
export class Watch {
  /** Resolves after the first attempt to list, whatever came of it. */
  readonly tried: Promise<void>;
  /** Why the last attempt failed, until a watch is open again. */
  error: Error | undefined;
  readonly cache: ObjectCache<ApiObject> = new ObjectCache();
  private heardAt = Date.now();
  private listed = false;
  private readonly timing: WatchTiming;
  private readonly stopping = new AbortController();
  /** Ends the watch call that is under way. */
  private interrupt: AbortController | undefined;
  private finishing = false;
  private running: Promise<void> | undefined;

  constructor(
    private readonly cluster: Cluster,
    readonly target: WatchTarget,
    private readonly handlers: WatchHandlers,
    timing: Partial<WatchTiming> = {},
  ) {
    this.timing = { ...TIMING, ...timing };
    this.tried = new Promise((resolve) => {
      this.running = this.run(resolve);
    });
  }

  /** One frozen array until they change. Undefined when they are not known, which is not the same as there being none. */
  get objects(): readonly ApiObject[] | undefined {
    return this.cache.snapshot();
  }

  get healthy(): boolean {
    return this.cache.state === 'known';
  }

  /** How long ago the server last confirmed the copy. */
  get staleSeconds(): number {
    return (Date.now() - this.heardAt) / 1000;
  }

  stop(): void {
    this.stopping.abort();
    this.interrupt?.abort();
  }

  /** Takes in every change that was made before this call, and stops. It goes on trying until `stop` is called. */
  async finish(): Promise<void> {
    this.finishing = true;
    this.interrupt?.abort();
    await this.running;
  }

  private async run(onTried: () => void): Promise<void> {
    const { signal } = this.stopping;
    let pause = FIRST_RETRY_MS;
    let refusal: { status: number; since: number } | undefined;
    while (!signal.aborted) {
      try {
        // Any break leads to a new list: after a restore from backup, the old resourceVersion means nothing.
        const limits = { signal, timeoutMs: this.timing.periodMs };
        const resource = await this.cluster.kinds.discover(kindOf({ ...this.target }), limits);
        const resourceVersion = await this.relist(resource);
        refusal = undefined;
        this.heardAt = Date.now();
        onTried();
        const finished = await this.follow(resource, resourceVersion, () => {
          pause = FIRST_RETRY_MS;
        });
        if (finished) return;
      } catch (error) {
        onTried();
        if (signal.aborted) return;
        if (!hasStatus(error, 410)) this.report(error as Error);
        const status = error instanceof ApiError ? error.status : 0;
        if (refusal?.status !== status) refusal = { status, since: Date.now() };
        if (this.cache.state !== 'unknown' && Date.now() - refusal.since >= this.keepCopyFor(status)) {
          const last = this.cache.replace(undefined);
          this.handlers.onDrop?.([...last.values()]);
        }
        if (this.finishing && status === 404 && this.cache.size === 0) return;
      }
      await sleep(pause * (0.75 + Math.random() / 4), undefined, { signal }).catch(() => {});
      pause = Math.min(pause * 2, this.timing.retryMs);
    }
  }

  /** How long the copy stands while every attempt fails with this status. */
  private keepCopyFor(status: number): number {
    const { refusalMs, forbiddenMs = refusalMs } = this.timing;
    return status === 403 ? forbiddenMs : status === 404 ? refusalMs : Infinity;
  }

  /** Returns the list's resourceVersion. The old copy stands until the last page is in. */
  private async relist(resource: ApiResource): Promise<string> {
    const limits = { signal: this.stopping.signal, timeoutMs: this.timing.periodMs, pageSize: PAGE_SIZE };
    const listed = new Map<string, ApiObject>();
    let resourceVersion = '';
    for await (const page of listPages(this.cluster, resource, this.target, limits)) {
      for (const item of page.items) listed.set(namespacedName(item), this.toStored(item));
      resourceVersion = page.resourceVersion;
    }
    const [before, gap] = [this.cache.replace(listed), this.listed];
    this.listed = true;
    if (this.error) this.cache.state = 'stale';
    this.handlers.onList?.(gap);
    const marks = { listed: true, ...(gap && { gap }) };
    for (const [key, old] of before) if (!listed.has(key)) this.emit({ type: 'DELETED', object: old }, marks);
    for (const [key, object] of listed) this.emitChange(before.get(key), object, marks);
    this.handlers.onChange?.();
    return resourceVersion;
  }

  /** Watches from a list's resourceVersion for as long as each watch lasts its full period. Tells whether it finished. */
  private async follow(resource: ApiResource, from: string, onFullPeriod: () => void): Promise<boolean> {
    const path = collectionPath(resource, this.target.namespace);
    let resourceVersion = from;
    let changes = 0;
    const onEvent = ({ type, object }: WatchEvent): void => {
      if (type === 'ERROR') throw new ApiError(object.code ?? 500, `watch of ${path}: ${object.message}`);
      resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
      this.heardAt = Date.now();
      if (type === 'BOOKMARK') return;
      changes++;
      this.update(this.toStored(object), type === 'DELETED');
    };
    /** False for an early end, which means that the server is going down, or that the CRD has changed. */
    const watchFor = async (periodMs: number, signal: AbortSignal): Promise<boolean> => {
      const startedAt = Date.now();
      const query = {
        ...selectorQuery(this.target),
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion,
        timeoutSeconds: String(Math.ceil(periodMs / 1000)),
      };
      const options = { query, signal, timeoutMs: periodMs + this.timing.graceMs };
      await this.cluster.stream(path, { ...options, onOpen: () => this.report(undefined) }, onEvent);
      return Date.now() - startedAt >= periodMs / 2;
    };

    const { signal } = this.stopping;
    while (!this.finishing) {
      signal.throwIfAborted();
      this.interrupt = new AbortController();
      try {
        if (!(await watchFor(this.timing.periodMs, this.interrupt.signal))) return false;
      } catch (error) {
        if (this.finishing && hasStatus(error, 0)) break;
        throw error;
      }
      this.heardAt = Date.now();
      onFullPeriod();
    }
    // A list tells how far the server has got. That may be past the last change to this kind, so a watch that brings
    // nothing also shows that none is left.
    const pages = listPages(this.cluster, resource, this.target, { signal, pageSize: 1 });
    const latest = Number((await pages.next()).value?.resourceVersion);
    for (let before = -1; changes > before && !(Number(resourceVersion) >= latest); ) {
      before = changes;
      if (!(await watchFor(LAST_PERIOD_MS, signal))) return false;
    }
    this.report(undefined);
    return true;
  }

  private toStored(object: ApiObject): ApiObject {
    const previous = this.cache.get(namespacedName(object));
    const stored = this.handlers.transform?.(object, previous) ?? object;
    // A restore from backup can give one resourceVersion to two states, so the objects themselves are compared.
    return previous && sameJson(stored, previous) ? previous : stored;
  }

  private update(object: ApiObject, deleted: boolean): void {
    const key = namespacedName(object);
    const old = this.cache.get(key);
    if (old === (deleted ? undefined : object)) return;
    this.cache.set(key, deleted ? undefined : object);
    if (deleted) this.emit({ type: 'DELETED', object });
    else this.emitChange(old, object);
    this.handlers.onChange?.();
  }

  private emitChange(old: ApiObject | undefined, object: ApiObject, marks?: ListMarks): void {
    if (old === object) return;
    const isReplaced = old && old.metadata.uid !== object.metadata.uid;
    if (isReplaced) this.emit({ type: 'DELETED', object: old }, marks);
    this.emit(old && !isReplaced ? { type: 'MODIFIED', object, oldObject: old } : { type: 'ADDED', object }, marks);
  }

  private emit(change: Omit<ObjectEvent, 'at'>, marks?: ListMarks): void {
    this.handlers.onEvent?.({ ...change, at: Date.now(), ...marks });
  }

  private report(error: Error | undefined): void {
    const isNews = error?.message !== this.error?.message;
    this.error = error;
    if (this.cache.state !== 'unknown') this.cache.state = error ? 'stale' : 'known';
    if (isNews) this.handlers.onTrouble(error);
  }
}
