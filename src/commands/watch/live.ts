// Turns a cluster's watches into one stream of timed lines, which is what `watch` judges and what `--record` keeps.

import {
  counted,
  formatTime,
  inScope,
  type KubeObject,
  kindOf,
  type ObjectEvent,
  type ObjectScope,
  qualifiedKind,
} from '../../model/index.js';
import {
  type ApiObject,
  type Cluster,
  hasStatus,
  PackedObjects,
  Watch,
  type WatchTiming,
} from '../../sources/cluster/index.js';
import type { WatchPlan } from './targets.js';

/** One line of a recording. */
export interface RecordedEvent {
  /** A BOOKMARK only moves the clock. With an object, which holds only a type, it says that the kind was listed. */
  type: ObjectEvent['type'] | 'BOOKMARK';
  time: string;
  /** The state came from a list, or into scope, and so shows no write. */
  listed?: true;
  /** Changes before this line may have been missed. */
  gap?: true;
  /** The object is out of scope, and is here only because rules read it. */
  contextOnly?: true;
  /** What a reader of the verdict should know. */
  warning?: string;
  /** On the last line: why the end of the history is missing. */
  incomplete?: string;
  object?: KubeObject;
}

/** A kind whose CRD is installed during the run is found this soon, and a server that is back is too. */
const TIMING: Partial<WatchTiming> = { retryMs: 500, forbiddenMs: Infinity };

interface WatchedKind extends WatchPlan {
  watch: Watch;
  packed: PackedObjects;
  /** Such as `Deployment.apps`. */
  name: string;
  /** Whether changes may be going unseen. */
  broken: boolean;
}

/** What is kept of an object that is neither judged nor read. It never changes, so such an object gives no events. */
const placeholderFor = ({ metadata: { name, namespace, uid } }: ApiObject): ApiObject => ({
  metadata: { name, namespace, uid },
});
const isPlaceholder = (object: KubeObject): boolean => object.kind === undefined;
/** 405 is for a kind that cannot be listed or watched, which a wildcard may match. */
const isUnserved = (error: unknown): boolean => hasStatus(error, 404, 405);

export class LiveHistory {
  private readonly sources: WatchedKind[];
  private started = false;
  private now = 0;
  private time = '';

  constructor(
    cluster: Cluster,
    plans: readonly WatchPlan[],
    private readonly scope: ObjectScope,
    private readonly onLine: (event: RecordedEvent) => void,
  ) {
    this.sources = plans.map((plan) => {
      const packed = new PackedObjects();
      const watch = new Watch(
        cluster,
        plan.target,
        {
          transform: (object) =>
            this.isJudged(plan, object) || this.isRead(plan, object) ? packed.pack(object) : placeholderFor(object),
          onList: (gap) => this.onList(source, gap),
          onEvent: (event) => this.onEvent(source, event),
          onTrouble: (error) => this.onTrouble(source, error),
          onDrop: (last) => {
            for (const object of last) this.onEvent(source, { type: 'DELETED', object, gap: true });
          },
        },
        TIMING,
      );
      const source: WatchedKind = {
        ...plan,
        watch,
        packed,
        name: qualifiedKind(kindOf({ ...plan.target })),
        broken: false,
      };
      return source;
    });
  }

  /** Whether every watch is following its kind, so that silence means that nothing has changed. */
  get current(): boolean {
    return this.sources.every(({ watch, broken }) => !broken || (isUnserved(watch.error) && !watch.objects?.length));
  }

  /**
   * Waits for the first lists. Throws if a matched kind cannot be read. One that is not served is watched for, but
   * unless `mayInstall` says that something may yet install them, at least one must be.
   */
  async open(mayInstall: boolean): Promise<void> {
    await Promise.all(this.sources.map(({ watch }) => watch.tried));
    const judged = this.sources.filter((source) => source.judged);
    const failed = judged.find(({ watch }) => watch.error && !isUnserved(watch.error));
    if (judged.length === 0) throw new Error('the server has no kind that the policies match');
    const unread = failed ?? (mayInstall || judged.some(({ watch }) => watch.objects) ? undefined : judged[0]);
    if (unread) throw new Error(`cannot watch ${unread.name}: ${unread.watch.error?.message}`);
  }

  /** Gives the objects as they stand, those that rules read first, and from then on each change. */
  start(): void {
    this.started = true;
    this.tick();
    for (const { name, watch, judged } of this.sources) {
      if (watch.objects) this.emit({ type: 'BOOKMARK', object: typeOf(watch) });
      else if (judged) this.warn(`the server does not serve ${name}; it is watched as soon as it does`);
      else this.warn(`cannot watch the context ${name}: ${watch.error?.message}`);
    }
    for (const read of [true, false]) {
      for (const source of this.sources) {
        for (const stored of (read && source.needs.length === 0 ? [] : source.watch.objects) ?? []) {
          const object = source.packed.unpack(stored);
          if (!isPlaceholder(object) && this.isRead(source, object) === read)
            this.emitState(source, { type: 'ADDED', listed: true, object });
        }
      }
    }
  }

  /** Says that nothing else has happened up to now. */
  bookmark(): void {
    this.tick();
    this.emit({ type: 'BOOKMARK' });
  }

  /** Takes in what was changed before this call. If the signal aborts first, the last line says so. */
  async finish(signal: AbortSignal): Promise<void> {
    const behind = new Set(
      this.sources.filter(({ watch, judged }) => watch.objects || (judged && !hasStatus(watch.error, 405))),
    );
    signal.addEventListener('abort', () => this.stop());
    await Promise.all(
      Array.from(behind, async (source) => {
        await source.watch.catchUp();
        if (!signal.aborted) behind.delete(source);
      }),
    );
    this.stop();
    const [late] = behind;
    if (!late) return this.bookmark();
    const cause = late.watch.error?.message ?? 'its watch had not caught up';
    this.emit({ type: 'BOOKMARK', gap: true, incomplete: `the last changes to ${late.name} were not seen: ${cause}` });
  }

  stop(): void {
    for (const { watch } of this.sources) watch.stop();
  }

  private isJudged({ judged }: WatchPlan, object: KubeObject): boolean {
    return judged && inScope(this.scope, object);
  }

  private isRead({ needs }: WatchPlan, object: KubeObject): boolean {
    return needs.some((need) => need.selects(object));
  }

  private onList(source: WatchedKind, gap: boolean): void {
    if (!this.started) return;
    const { name, watch } = source;
    if (gap) this.warn(`listed ${name} again after a break in its watch; writes in the gap were not seen`);
    else if (source.judged && watch.objects?.length)
      this.warn(
        `${name} is now served, with ${counted(watch.objects.length, 'object')} whose writes so far were not seen`,
      );
    source.broken = false;
    this.tick();
    this.emit({ type: 'BOOKMARK', ...(gap && { gap }), object: typeOf(watch) });
  }

  private onTrouble(source: WatchedKind, error: Error | undefined): void {
    const wasBroken = source.broken;
    // A kind that was never listed has no changes to miss.
    source.broken = error !== undefined && source.watch.objects !== undefined;
    if (!this.started || !source.broken || wasBroken || isUnserved(error)) return;
    const warning = `lost the watch of ${source.name}, and trying again: ${error?.message}`;
    this.emit({ type: 'BOOKMARK', gap: true, warning });
  }

  private onEvent(source: WatchedKind, event: Omit<ObjectEvent, 'at'>): void {
    if (!this.started) return;
    const { type, gap, listed } = event;
    const object = source.packed.unpack(event.object);
    const oldObject = event.oldObject && source.packed.unpack(event.oldObject);
    this.tick();
    const marks = gap ? { gap } : {};
    const before = oldObject && !isPlaceholder(oldObject) ? oldObject : undefined;
    // An object that moves into or out of scope comes or goes, as it would under a selector.
    const moved =
      oldObject &&
      (!before || isPlaceholder(object) || this.isJudged(source, before) !== this.isJudged(source, object));
    if (moved && before) this.emitState(source, { type: 'DELETED', ...marks, object: before });
    if (isPlaceholder(object)) return;
    this.emitState(source, {
      type: moved ? 'ADDED' : type,
      ...((moved || listed) && { listed: true }),
      ...marks,
      object,
    });
  }

  private emitState(
    source: WatchedKind,
    { object, ...event }: Omit<RecordedEvent, 'time'> & { object: KubeObject },
  ): void {
    this.emit({ ...event, ...(!this.isJudged(source, object) && { contextOnly: true }), object });
  }

  private warn(warning: string): void {
    this.emit({ type: 'BOOKMARK', warning });
  }

  private emit({ type, ...rest }: Omit<RecordedEvent, 'time'>): void {
    this.onLine({ type, time: this.time, ...rest });
  }

  /** The system's clock may be set back, but a history's may not. */
  private tick(): void {
    this.now = Math.max(this.now, Date.now());
    this.time = formatTime(this.now);
  }
}

function typeOf({ target: { apiVersion, kind } }: Watch): KubeObject {
  return { apiVersion, kind };
}
