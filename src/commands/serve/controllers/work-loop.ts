import { setTimeout as sleep } from 'node:timers/promises';
import type { Runnable } from './manager.js';

/** Runs some work again and again, one run at a time: when woken, or after the pause that the last run asked for. */
export class WorkLoop implements Runnable {
  private pause = new AbortController();

  /** `work` must not throw. It gives the milliseconds until its next run. */
  constructor(private readonly work: (signal: AbortSignal) => Promise<number>) {}

  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.wake());
    while (!signal.aborted) {
      const pause = new AbortController();
      this.pause = pause;
      const milliseconds = await this.work(signal);
      if (!signal.aborted) await sleep(milliseconds, undefined, { signal: pause.signal, ref: false }).catch(() => {});
    }
  }

  /** During a run, this makes another follow it. */
  wake(): void {
    this.pause.abort();
  }
}
