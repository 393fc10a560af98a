import type { RecordedEvent } from '../types.js';
import type { LagRule } from './kinds.js';

const MOST_HELD_MIB = 256;

/** What has been delayed in one run, through however many proxies. */
export class LagTotals {
  private readonly delayed = new Map<string, number>();
  private heldBytes = 0;
  private isFull = false;

  constructor(
    readonly rules: readonly LagRule[],
    /** Called once, with the reason, if the run cannot go on. */
    private readonly onFull: (reason: string) => void,
    private readonly mostBytes: number = MOST_HELD_MIB * 2 ** 20,
  ) {}

  get longestDelayMs(): number {
    return Math.max(0, ...this.rules.map(({ delayMs }) => delayMs));
  }

  countDelay({ kind }: LagRule): void {
    this.delayed.set(kind, (this.delayed.get(kind) ?? 0) + 1);
  }

  /** False once the limit has been passed, after which nothing more is delayed. */
  hold(bytes: number): boolean {
    this.heldBytes += bytes;
    if (!this.isFull && this.heldBytes > this.mostBytes) {
      this.isFull = true;
      this.onFull(
        `--lag was holding more than ${MOST_HELD_MIB} MiB of watch events, which is the limit; give a shorter delay, or fewer kinds`,
      );
    }
    return !this.isFull;
  }

  /** For the last line about the lag. A delay that was asked for and never happened tested nothing. */
  summary(): Pick<RecordedEvent, 'lag' | 'incomplete'> {
    const delayed = [...this.delayed.values()].reduce((sum, count) => sum + count, 0);
    const idle = new Set(this.rules.map(({ kind }) => kind).filter((kind) => !this.delayed.has(kind)));
    const incomplete = `--lag ${[...idle].join(', ')} delayed nothing: no change to that kind went to a watch through the proxy. Check the name, and that the controller runs inside the command and uses its connection`;
    return { lag: { delayed }, ...(idle.size > 0 && { incomplete }) };
  }
}
