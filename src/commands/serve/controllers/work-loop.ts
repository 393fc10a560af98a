import { setTimeout as sleep } from 'node:timers/promises';
import type { Runnable } from './manager.js';

/** What the work gives, or undefined if it takes longer than this. The work goes on either way. */
export function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work, sleep(Math.max(milliseconds, 0), undefined, { ref: false })]);
}

/** Runs some work again and again, one run at a time: when woken, or after the pause that the last run asked for. */
export class WorkLoop implements Runnable {
  private pause = new AbortController();
  private next: { run: Promise<void>; done(): void } | undefined;

  /** `work` must not throw. It gives the milliseconds until its next run. */
  constructor(private readonly work: (signal: AbortSignal) => Promise<number>) {}

  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.wake());
    while (!signal.aborted) {
      const pause = new AbortController();
      this.pause = pause;
      const { next } = this;
      this.next = undefined;
      const milliseconds = await this.work(signal);
      next?.done();
      if (!signal.aborted) await sleep(milliseconds, undefined, { signal: pause.signal, ref: false }).catch(() => {});
    }
  }

  /** Resolves at the end of a run that begins after the call. */
  runAgain(): Promise<void> {
    let done = (): void => {};
    const run = new Promise<void>((resolve) => {
      done = resolve;
    });
    this.next ??= { run, done };
    this.wake();
    return this.next.run;
  }

  /** During a run, this makes another follow it. */
  wake(): void {
    this.pause.abort();
  }
}
