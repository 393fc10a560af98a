import { setTimeout as sleep } from 'node:timers/promises';
import { kindOf, namespacedName, ObjectCache, type ObjectEvent, sameJson } from '../../model/index.js';
import { ApiError, type ApiObject, type Cluster, hasStatus } from './client.js';
import { type ApiResource, collectionPath, listPages, type Selection, selectorQuery } from './resources.js';
import { onPause, steadyNow } from './steady-clock.js';

export interface WatchTarget extends Selection {
  /** The version `*` is the one that the server prefers. */
  apiVersion: string;
  kind: string;
}

/** The resourceVersions between which a watch saw nothing. */
export interface WatchGap {
  /** Undefined if the kind was not served before. */
  from: number | undefined;
  to: number;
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
  /** After the events of a list that a 410 made necessary, or that had no copy before it. */
  onGap?(gap: WatchGap): void;
  /** `objects` has changed: once for an event, and once after the events of a list. */
  onChange?(): void;
  /** The copy was given up, so `objects` is now undefined. */
  onDrop?(last: readonly ApiObject[]): void;
  /** Called once for each new kind of trouble, and with nothing when it is over. */
  onTrouble(error?: Error): void;
  /** With `resume`: `behindSince` has changed. It is called before the first event that is late. */
  onBehind?(since: number | undefined): void;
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
  /**
   * For a reader that needs every write, and not only the latest state. After a break the watch goes on from its last
   * resourceVersion, and lists again only if the server no longer has that. Events are timed by `steadyNow`.
   */
  resume?: boolean;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: ApiObject & { code?: number; message?: string };
}

type ListMarks = Pick<ObjectEvent, 'listed' | 'gap'>;

const TIMING: WatchTiming = { periodMs: 15_000, graceMs: 5_000, retryMs: 3_000, refusalMs: 5_000 };
const FIRST_RETRY_MS = 200;
/** The shortest watch that a server offers. */
const SHORTEST_PERIOD_MS = 1000;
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
  /**
   * With `resume`: set after a break or a pause of this process, until the watch has caught up. An event that comes
   * meanwhile happened at some time since then, and silence proves nothing.
   */
  behindSince: number | undefined;
  private heardAt: number;
  private listed = false;
  /** The resourceVersion that the copy has reached. Without one, the next attempt starts with a list. */
  private position: string | undefined;
  /** The position that the server no longer had. */
  private lostAt: string | undefined;
  private readonly timing: WatchTiming;
  private readonly now: () => number;
  private readonly stopping = new AbortController();
  /** Who waits for the watch to catch up, in the order in which they asked. */
  private readonly waiting: (() => void)[] = [];
  private wake: (() => void) | undefined;
  /** How often the watch has fallen behind. */
  private lapses = 0;

  constructor(
    private readonly cluster: Cluster,
    readonly target: WatchTarget,
    private readonly handlers: WatchHandlers,
    timing: Partial<WatchTiming> = {},
  ) {
    this.timing = { ...TIMING, ...timing };
    this.now = timing.resume ? steadyNow : () => Date.now();
    this.heardAt = this.now();
    if (timing.resume) onPause((since) => this.fallBehind(since), this.stopping.signal);
    this.tried = new Promise((resolve) => void this.run(resolve));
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
    return (this.now() - this.heardAt) / 1000;
  }

  stop(): void {
    this.stopping.abort();
    this.release(this.waiting.length);
  }

  /**
   * Resolves once every change that was made before this call has been taken in, the server has said that it does not
   * serve the kind, or `stop` is called. It costs a list of one object, and a watch of up to a second.
   */
  catchUp(): Promise<void> {
    if (this.stopping.signal.aborted) return Promise.resolve();
    this.wake?.();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private release(count: number): void {
    for (const onCaughtUp of this.waiting.splice(0, count)) onCaughtUp();
  }

  private fallBehind(since: number): void {
    if (!this.timing.resume || this.cache.state === 'unknown') return;
    this.lapses++;
    this.wake?.();
    if (since < (this.behindSince ?? Infinity)) this.setBehind(since);
  }

  private setBehind(since: number | undefined): void {
    if (since === this.behindSince) return;
    this.behindSince = since;
    this.handlers.onBehind?.(since);
  }

  private async run(onTried: () => void): Promise<void> {
    const { signal } = this.stopping;
    let pause = FIRST_RETRY_MS;
    let refusal: { status: number; since: number } | undefined;
    while (!signal.aborted) {
      const [asked, resumes] = [this.waiting.length, this.position !== undefined];
      try {
        const limits = { signal, timeoutMs: this.timing.periodMs };
        const resource = await this.cluster.kinds.discover(kindOf(this.target), limits);
        if (!resumes) {
          await this.relist(resource);
          refusal = undefined;
        }
        onTried();
        await this.follow(resource, () => {
          [pause, refusal] = [FIRST_RETRY_MS, undefined];
        });
        this.fallBehind(this.heardAt);
      } catch (error) {
        onTried();
        if (signal.aborted) return;
        this.fallBehind(this.heardAt);
        const status = error instanceof ApiError ? error.status : 0;
        if (status === 410) [this.lostAt, this.position] = [this.position ?? this.lostAt, undefined];
        else this.report(error as Error);
        // A kind that cannot be watched shows its changes only in lists.
        if (status === 405) this.position = undefined;
        if (refusal?.status !== status) refusal = { status, since: performance.now() };
        if (this.cache.state !== 'unknown' && performance.now() - refusal.since >= this.keepCopyFor(status)) {
          const last = this.cache.replace(undefined);
          [this.lostAt, this.position] = [undefined, undefined];
          this.handlers.onDrop?.([...last.values()]);
          this.setBehind(undefined);
        }
        if (this.cache.state === 'unknown' && hasStatus(error, 404, 405)) this.release(asked);
        // Each moment until the next list widens the gap.
        if (resumes && status === 410) continue;
      }
      // A list is the surest way to the latest state, even after a restore from backup.
      if (!this.timing.resume) this.position = undefined;
      await sleep(pause * (0.75 + Math.random() / 4), undefined, { signal }).catch(() => {});
      pause = Math.min(pause * 2, this.timing.retryMs);
    }
  }

  /** How long the copy stands while every attempt fails with this status. */
  private keepCopyFor(status: number): number {
    const { refusalMs, forbiddenMs = refusalMs } = this.timing;
    return status === 403 ? forbiddenMs : status === 404 ? refusalMs : Infinity;
  }

  /** The old copy stands until the last page is in. */
  private async relist(resource: ApiResource): Promise<void> {
    const limits = { signal: this.stopping.signal, timeoutMs: this.timing.periodMs, pageSize: PAGE_SIZE };
    const listed = new Map<string, ApiObject>();
    let resourceVersion = '';
    for await (const page of listPages(this.cluster, resource, this.target, limits)) {
      for (const item of page.items) listed.set(namespacedName(item), this.toStored(item));
      resourceVersion = page.resourceVersion;
    }
    const isFirst = this.cache.state === 'unknown';
    const [before, gap] = [this.cache.replace(listed), this.listed];
    [this.listed, this.position, this.heardAt] = [true, resourceVersion, this.now()];
    if (this.error) this.cache.state = 'stale';
    this.handlers.onList?.(gap);
    const marks = { listed: true, ...(gap && { gap }) };
    for (const [key, old] of before) if (!listed.has(key)) this.emit({ type: 'DELETED', object: old }, marks);
    for (const [key, object] of listed) this.emitChange(before.get(key), object, marks);
    const from = this.lostAt === undefined ? undefined : Number(this.lostAt);
    if (isFirst || from !== undefined) this.handlers.onGap?.({ from, to: Number(resourceVersion) });
    this.lostAt = undefined;
    this.handlers.onChange?.();
  }

  /** Watches for as long as each call lasts its full period, and catches up whenever that is asked for. */
  private async follow(resource: ApiResource, onFullPeriod: () => void): Promise<void> {
    for (;;) {
      const call = new AbortController();
      const asked = new Promise<'asked'>((resolve) => {
        this.wake = () => resolve('asked');
      });
      const isAsked = this.waiting.length > 0 || this.behindSince !== undefined;
      const watching = isAsked ? undefined : this.watchFor(resource, this.timing.periodMs, call);
      const ended = watching ? await Promise.race([watching, asked]) : 'asked';
      if (ended === 'early') return;
      if (ended !== 'asked') {
        onFullPeriod();
        continue;
      }
      const [count, lapses] = [this.waiting.length, this.lapses];
      // The watch stays open meanwhile, so that the changes of this moment do not come late.
      const latest = await this.latestVersion(resource).finally(() => call.abort());
      if ((await watching) === 'early' || !(await this.reach(resource, latest))) return;
      this.report(undefined);
      if (lapses === this.lapses) this.setBehind(undefined);
      this.release(count);
    }
  }

  /** How far the server has got, which may be past the last change to this kind. */
  private async latestVersion(resource: ApiResource): Promise<number> {
    const reached = Number(this.position);
    const limits = { signal: this.stopping.signal, timeoutMs: this.timing.periodMs, pageSize: 1 };
    const latest = Number((await listPages(this.cluster, resource, this.target, limits).next()).value?.resourceVersion);
    // After a restore from backup, the server would take the watch and send nothing.
    if (latest < reached) throw new ApiError(410, `the resourceVersion went back from ${reached} to ${latest}`);
    return latest;
  }

  /** Takes in the changes up to a resourceVersion. A watch that brings nothing also shows that none is left. */
  private async reach(resource: ApiResource, latest: number): Promise<boolean> {
    for (let brought = true; brought && !(Number(this.position) >= latest); ) {
      brought = false;
      const call = new AbortController();
      const ended = await this.watchFor(resource, SHORTEST_PERIOD_MS, call, (version, isChange) => {
        brought ||= isChange;
        // The connection before this one should have brought it, so that one had stalled.
        if (isChange && version <= latest && this.behindSince === undefined) this.fallBehind(this.heardAt);
        if (version >= latest) call.abort();
      });
      if (ended === 'early') return false;
    }
    this.heardAt = this.now();
    return true;
  }

  /** One watch call. An early end means that the server is going down, or that the CRD has changed. */
  private async watchFor(
    resource: ApiResource,
    periodMs: number,
    call: AbortController,
    beforeEvent?: (version: number, isChange: boolean) => void,
  ): Promise<'full' | 'early' | 'aborted'> {
    const path = collectionPath(resource, this.target.namespace);
    const onEvent = ({ type, object }: WatchEvent): void => {
      if (type === 'ERROR') throw new ApiError(object.code ?? 500, `watch of ${path}: ${object.message}`);
      const now = this.now();
      beforeEvent?.(Number(object.metadata.resourceVersion), type !== 'BOOKMARK');
      [this.position, this.heardAt] = [object.metadata.resourceVersion ?? this.position, now];
      if (type !== 'BOOKMARK') this.update(this.toStored(object), type === 'DELETED');
    };
    const query = {
      ...selectorQuery(this.target),
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.position,
      timeoutSeconds: String(Math.ceil(periodMs / 1000)),
    };
    const { signal } = this.stopping;
    const [startedAt, lapses, abort] = [this.now(), this.lapses, (): void => call.abort()];
    signal.throwIfAborted();
    signal.addEventListener('abort', abort);
    try {
      const options = { query, signal: call.signal, timeoutMs: periodMs + this.timing.graceMs };
      await this.cluster.stream(path, { ...options, onOpen: () => this.report(undefined) }, onEvent);
    } catch (error) {
      if (signal.aborted || !call.signal.aborted || !hasStatus(error, 0)) throw error;
    } finally {
      signal.removeEventListener('abort', abort);
    }
    if (call.signal.aborted) return 'aborted';
    const now = this.now();
    if (now - startedAt < periodMs / 2) return 'early';
    // What was read after a pause may have been sent long before.
    if (lapses === this.lapses) this.heardAt = now;
    return 'full';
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
    this.handlers.onEvent?.({ ...change, at: this.now(), ...marks });
  }

  private report(error: Error | undefined): void {
    const isNews = error?.message !== this.error?.message;
    this.error = error;
    if (this.cache.state !== 'unknown') this.cache.state = error ? 'stale' : 'known';
    if (isNews) this.handlers.onTrouble(error);
  }
}
