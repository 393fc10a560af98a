// Gives each line its time, and holds lines back while it is not known whether others are missing.
import { formatTime, stringAt } from '../../model/index.js';
import { steadyNow } from '../../sources/cluster/index.js';
import type { HistorySink, RecordedEvent } from './types.js';

export type UntimedLine = Omit<RecordedEvent, 'time' | 'notBefore'>;

interface HeldLine {
  line: UntimedLine;
  at: number;
  /** The watch that it came through. */
  origin: unknown;
}

const MOST_HELD = 5000;

export class TimedLines {
  private held: HeldLine[] | undefined;
  /** The lines that were read from this time on came late. */
  private lateSince = Infinity;
  private time = 0;

  constructor(private readonly sink: HistorySink) {}

  add(line: UntimedLine, origin?: unknown): void {
    const at = steadyNow();
    if (!this.held) this.emit(line, at);
    else if (this.held.push({ line, at, origin }) >= MOST_HELD) this.flush();
  }

  /** Adds a remark at once, and does not move the clock. */
  remark(line: Pick<UntimedLine, 'warning' | 'incomplete'>): void {
    this.emit({ type: 'BOOKMARK', ...line }, this.time || steadyNow());
  }

  /** Holds lines until `release`. With a time, some watch has been behind since then. */
  hold(behindSince = Infinity): void {
    this.held ??= [];
    this.lateSince = Math.min(this.lateSince, behindSince);
  }

  /** Gives what was held, and then says that nothing else has happened up to this time. */
  release(now: number): void {
    if (!this.held) return;
    this.flush();
    [this.held, this.lateSince] = [undefined, Infinity];
    this.emit({ type: 'BOOKMARK' }, now);
  }

  flush(): void {
    const held = this.held?.splice(0) ?? [];
    const late = held.filter(({ at }) => at > this.lateSince);
    for (const { line, at } of [...held.slice(0, held.length - late.length), ...inStoredOrder(late)])
      this.emit(line, at);
  }

  private emit({ type, ...rest }: UntimedLine, at: number): void {
    this.time = Math.max(this.time, at);
    const notBefore = this.lateSince < this.time && { notBefore: formatTime(this.lateSince) };
    this.sink.onLine({ type, time: formatTime(this.time), ...notBefore, ...rest });
  }
}

/**
 * Watches catch up one after another, but a write must meet the context of its own moment. So the lines are merged by
 * resourceVersion, while those of each watch keep their order.
 */
function inStoredOrder(lines: readonly HeldLine[]): HeldLine[] {
  const reached = new Map<unknown, number>();
  return lines
    .map((held) => {
      const version = Number(stringAt(held.line.object, 'metadata', 'resourceVersion')) || 0;
      const rank = Math.max(reached.get(held.origin) ?? 0, version);
      reached.set(held.origin, rank);
      return { ...held, rank };
    })
    .sort((a, b) => a.rank - b.rank);
}
