// Joins each write that went through the proxy to the line of the history that shows it stored. Either may come first,
// so a line waits, with those behind it, for the answers to the writes that may have caused it.

import type { BlindRequest } from '../../../engine/history/index.js';
import { kindOf, objectName, stringAt } from '../../../model/index.js';
import type { RecordedEvent } from '../types.js';
import type { ClientViews } from './views.js';
import type { ObjectVersion } from './wire.js';

export interface ProxiedWrite extends Pick<ObjectVersion, 'namespace' | 'name'> {
  request: Omit<BlindRequest, 'view'>;
  /** What its client had been shown when it arrived. */
  view: ObjectVersion | undefined;
  /** Known once it is answered: that it had no precondition. */
  isBlind?: boolean;
}

interface WaitingLine {
  line: RecordedEvent;
  /** The writes that were under way when the line came, and still are. */
  open: Set<ProxiedWrite>;
  /** `uid/resourceVersion`, until a write is found to have stored it. */
  unclaimed?: string | undefined;
  /** The version that the line's state replaced. */
  replaced?: string | undefined;
}

/** A write to an object that is out of scope never gets a line. One that does gets it within moments. */
const MOST_UNSEEN = 10_000;

export class WriteJoiner {
  private readonly open = new Set<ProxiedWrite>();
  private readonly waiting = new Set<WaitingLine>();
  /** By `uid/resourceVersion`, the stored writes whose lines have not come. */
  private readonly unseen = new Map<string, ProxiedWrite>();
  private onDrained: (() => void) | undefined;

  constructor(
    private readonly views: ClientViews,
    private readonly onLine: (line: RecordedEvent) => void,
  ) {}

  begin(write: ProxiedWrite): void {
    this.open.add(write);
    if (write.view) this.views.pin(write.view, 1);
  }

  /** `answer` is the version that the server returned. A write that changed nothing gets one that another stored. */
  end(write: ProxiedWrite, answer?: ObjectVersion): void {
    if (!this.open.delete(write)) return;
    const key = answer && `${answer.uid}/${answer.resourceVersion}`;
    for (const waiting of this.waiting)
      if (waiting.open.delete(write) && key && waiting.unclaimed === key) this.claim(waiting, write);
    if (key && !this.views.has(answer) && !this.unseen.has(key)) this.unseen.set(key, write);
    if (this.unseen.size > MOST_UNSEEN) this.unseen.delete(this.unseen.keys().next().value as string);
    if (write.view) this.views.pin(write.view, -1);
    this.release();
  }

  /** Resolves once no line is waiting. If the signal aborts first, they are given as they are, and the answer is false. */
  async drain(signal: AbortSignal): Promise<boolean> {
    if (this.waiting.size > 0 && !signal.aborted)
      await new Promise<void>((resolve) => {
        this.onDrained = resolve;
        signal.addEventListener('abort', () => resolve());
      });
    const isDrained = this.waiting.size === 0;
    for (const { open } of this.waiting) open.clear();
    this.release();
    return isDrained;
  }

  push(line: RecordedEvent): void {
    const waiting: WaitingLine = { line, open: new Set() };
    const { type, object } = line;
    // A kind that is recorded in several versions is followed in the first.
    const isCopy = object && line.versions && kindOf(object).version !== line.versions[0];
    if (object && type !== 'BOOKMARK' && !line.contextOnly && !isCopy) {
      const text = (name: string): string => stringAt(object, 'metadata', name) ?? '';
      waiting.replaced = this.views.store(object);
      const key = `${text('uid')}/${text('resourceVersion')}`;
      const write = this.unseen.get(key);
      this.unseen.delete(key);
      if (type === 'MODIFIED' && !line.listed) {
        waiting.unclaimed = key;
        if (write) this.claim(waiting, write);
        else
          for (const one of this.open)
            if (one.name === text('name') && one.namespace === text('namespace')) waiting.open.add(one);
      }
    }
    this.waiting.add(waiting);
    this.release();
  }

  private claim(waiting: WaitingLine, { request, view, isBlind }: ProxiedWrite): void {
    waiting.unclaimed = undefined;
    waiting.open.clear();
    const { line, replaced } = waiting;
    // A view of an earlier object of the same name is no view of this one.
    if (!isBlind || !view || view.uid !== stringAt(line.object, 'metadata', 'uid')) return;
    if (view.resourceVersion === replaced) return;
    const state = this.views.stateOf(view);
    if (state)
      waiting.line = { ...line, request: { ...request, view: { resourceVersion: view.resourceVersion, ...state } } };
    else {
      const incomplete = `a write to ${objectName(line.object ?? {})} was made from resourceVersion ${view.resourceVersion}, which the history lacks, so it may be a stale overwrite`;
      waiting.line = { ...line, incomplete };
    }
  }

  private release(): void {
    for (const waiting of this.waiting) {
      if (waiting.open.size > 0) return;
      this.waiting.delete(waiting);
      const { line } = waiting;
      if (line.type === 'DELETED' && line.object) this.views.forget(line.object);
      this.onLine(line);
    }
    this.onDrained?.();
  }
}
