// One watch, as the lines of a history.
import type { KindPart } from '../../engine/store/index.js';
import {
  distinctBy,
  fieldOf,
  inScope,
  type KubeObject,
  kindOf,
  listAt,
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
  type WatchGap,
  type WatchHandlers,
  type WatchTiming,
} from '../../sources/cluster/index.js';
import type { WatchPlan } from './targets.js';
import type { UntimedLine } from './timed-lines.js';

export interface WatchedKindListeners {
  onLine(line: UntimedLine, origin: WatchedKind): void;
  onWarning(warning: string): void;
  onBehind(since: number | undefined): void;
  /** A gap has shown no change. `isStranger` tells a judged object that was there neither before it nor after it. */
  onQuietGap(kind: WatchedKind, gap: WatchGap, isStranger: (object: ApiObject) => boolean): void;
}

/** A kind whose CRD is installed during the run is found this soon, and a server that is back is too. */
const TIMING: Partial<WatchTiming> = { resume: true, retryMs: 250, forbiddenMs: Infinity };

/** What is kept of an object that is neither judged nor read. It never changes, so such an object gives no events. */
const placeholderFor = ({ metadata: { name, namespace, uid } }: ApiObject): ApiObject => ({
  metadata: { name, namespace, uid },
});
const isPlaceholder = (object: KubeObject): boolean => object.kind === undefined;

/** Whether an object's spec and status are still those that it was created with. */
function isAsCreated({ metadata, status }: KubeObject): boolean {
  const managers = listAt(metadata, 'managedFields');
  const isDefault = managers.length > 0 && !managers.some((entry) => fieldOf(fieldOf(entry, 'fieldsV1'), 'f:status'));
  return fieldOf(metadata, 'generation') === 1 && (status === undefined || isDefault);
}

export class WatchedKind {
  readonly watch: Watch;
  /** Such as `Deployment.apps`. */
  readonly name: string;
  everListed = false;
  private readonly packed = new PackedObjects();
  /** The gap that each list closed. */
  private readonly gaps: WatchGap[] = [];
  /** With `needsStatus`: the uids of the objects that have had one. */
  private readonly hadStatus = new Set<unknown>();
  private isListed = false;
  /** Whether the latest list is the first since the kind came to be served. */
  private isNew = false;
  /** Whether a judged object has been found changed in a gap, so that the run cannot pass. */
  private hasMissed = false;
  private isLost = false;
  private started = false;

  constructor(
    cluster: Cluster,
    readonly plan: WatchPlan,
    private readonly scope: ObjectScope,
    private readonly listeners: WatchedKindListeners,
  ) {
    this.name = qualifiedKind(kindOf(plan.target));
    const handlers: WatchHandlers = {
      transform: (object) =>
        this.isJudged(object) || this.isRead(object) ? this.packed.pack(object) : placeholderFor(object),
      onList: (gap) => this.onList(gap),
      onEvent: (event) => this.onEvent(event),
      onGap: (gap) => this.onGap(gap),
      onTrouble: (error) => this.onTrouble(error),
      onBehind: listeners.onBehind,
      onDrop: (last) => {
        this.isListed = false;
        for (const object of last) this.onEvent({ type: 'DELETED', object, gap: true });
      },
    };
    this.watch = new Watch(cluster, plan.target, handlers, TIMING);
  }

  /** 405 is for a kind that cannot be listed or watched. */
  get isUnserved(): boolean {
    return hasStatus(this.watch.error, 404, 405);
  }

  /** From now on it gives lines. The first says that the kind has been listed, if it has. */
  start(): void {
    this.started = true;
    if (this.isListed) this.emitListed(false);
  }

  /** Gives the objects as they stand: either those that rules read, or the others. */
  emitObjects(read: boolean): void {
    for (const stored of (read && this.plan.selectors.length === 0 ? [] : this.watch.objects) ?? []) {
      const object = this.packed.unpack(stored);
      if (!isPlaceholder(object) && this.isRead(object) === read)
        this.emitState({ type: 'ADDED', listed: true, object });
    }
  }

  /** Whether the kind was listed between two revisions, or they lie in a gap that is searched. */
  lookedBetween(first: number, last: number): boolean {
    return this.gaps.some(({ from, to }) => (from ?? to) <= last && to >= first);
  }

  private isJudged(object: KubeObject): boolean {
    return this.plan.judged && inScope(this.scope, object);
  }

  private awaitsStatus({ status, metadata }: KubeObject): boolean {
    return this.plan.needsStatus === true && status === undefined && !this.hadStatus.has(fieldOf(metadata, 'uid'));
  }

  private isRead(object: KubeObject): boolean {
    return this.plan.selectors.some((selector) => selector.selects(object));
  }

  private onList(gap: boolean): void {
    [this.isNew, this.isListed, this.everListed] = [!this.isListed, true, true];
    if (!this.started) return;
    if (!this.isNew)
      this.listeners.onWarning(`listed ${this.name} again after a break in its watch; writes in the gap were not seen`);
    this.emitListed(gap);
  }

  private onGap(gap: WatchGap): void {
    this.gaps.push(gap);
    if (!this.started || !this.plan.judged || this.hasMissed) return;
    const judged = (this.watch.objects ?? [])
      .map((stored) => this.packed.unpack(stored))
      .filter((object) => !isPlaceholder(object) && this.isJudged(object));
    const known = new Set(judged.map(({ metadata }) => fieldOf(metadata, 'uid')));
    this.listeners.onQuietGap(
      this,
      gap,
      (object) => this.isJudged(object) && !this.awaitsStatus(object) && !known.has(object.metadata.uid),
    );
  }

  private onTrouble(error: Error | undefined): void {
    const wasLost = this.isLost;
    this.isLost = error !== undefined && this.isListed;
    if (this.started && this.isLost && !wasLost && !this.isUnserved)
      this.listeners.onWarning(`lost the watch of ${this.name}, and trying again: ${error?.message}`);
  }

  private onEvent(event: Omit<ObjectEvent, 'at'>): void {
    if (!this.started) return;
    const { type, listed } = event;
    const object = this.packed.unpack(event.object);
    const oldObject = event.oldObject && this.packed.unpack(event.oldObject);
    // The objects of a kind that has just come to be served were created during the run.
    const isFirstSight = listed && this.isNew;
    const marks = event.gap || (isFirstSight && this.isJudged(object)) ? { gap: true as const } : {};
    const before = oldObject && !isPlaceholder(oldObject) ? oldObject : undefined;
    // An object that moves into or out of scope comes or goes, as it would under a selector.
    const moved = oldObject && (!before || isPlaceholder(object) || this.isJudged(before) !== this.isJudged(object));
    if (moved && before) this.emitState({ type: 'DELETED', ...marks, object: before });
    if (isPlaceholder(object)) return;
    // The write that sets the first status is compared with a state that was not given when it was stored.
    if (
      before &&
      !moved &&
      !marks.gap &&
      this.isJudged(object) &&
      this.awaitsStatus(before) &&
      !this.awaitsStatus(object)
    ) {
      this.hadStatus.add(fieldOf(before.metadata, 'uid'));
      this.emitState({ type: 'ADDED', listed: true, object: before });
    }
    if (isFirstSight && isAsCreated(object)) this.emitState({ type, object });
    else this.emitState({ type: moved ? 'ADDED' : type, ...((moved || listed) && { listed: true }), ...marks, object });
  }

  /** The parts of the kind whose every object is given, unless that is the whole kind. */
  private recordedParts(): KindPart[] | undefined {
    const { judged, needsStatus, selectors } = this.plan;
    const { namespace, selector, excludedNamespaces = [] } = this.scope;
    const parts: KindPart[] = selectors.map(({ namespace, name, labelSelector }) => ({
      namespace,
      name,
      labelSelector,
    }));
    if (judged && !needsStatus && excludedNamespaces.length === 0)
      parts.push({ namespace, labelSelector: selector?.text });
    return parts.some((part) => !Object.values(part).some(Boolean))
      ? undefined
      : distinctBy(parts, (part) => JSON.stringify(part));
  }

  private emitListed(gap: boolean): void {
    const { apiVersion, kind } = this.plan.target;
    const { unserved } = this.plan;
    const marks = {
      ...(gap && { gap }),
      ...(unserved && { unserved }),
      ...(!this.plan.judged && { contextOnly: true as const }),
    };
    const only = this.recordedParts();
    this.listeners.onLine({ type: 'BOOKMARK', ...marks, ...(only && { only }), object: { apiVersion, kind } }, this);
  }

  private emitState({ object, ...line }: UntimedLine & { object: KubeObject }): void {
    const { versions } = this.plan;
    const judged = this.isJudged(object) && !this.awaitsStatus(object);
    if (!judged && !this.isRead(object)) return;
    const uid = fieldOf(object.metadata, 'uid');
    if (line.type === 'DELETED') this.hadStatus.delete(uid);
    else if (judged && this.plan.needsStatus) this.hadStatus.add(uid);
    this.hasMissed ||= line.gap === true && judged;
    const marks = { ...(!judged && { contextOnly: true as const }), ...(versions && { versions }) };
    this.listeners.onLine({ ...line, ...marks, object }, this);
  }
}
