import { setTimeout as sleep } from 'node:timers/promises';

/** Runs some work again and again, one run at a time: when woken, or after the pause that the last run asked for. */
export class WorkLoop {
  private readonly stopping = new AbortController();
  private pause = new AbortController();

  /** `work` must not throw. It gives the milliseconds until its next run. */
  constructor(private readonly work: (signal: AbortSignal) => Promise<number>) {}

  async start(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      this.pause = new AbortController();
      const milliseconds = await this.work(signal);
      await sleep(milliseconds, undefined, { signal: this.pause.signal, ref: false }).catch(() => {});
    }
  }

  /** During a run, this makes another follow it. */
  wake(): void {
    this.pause.abort();
  }

  stop(): void {
    this.stopping.abort();
    this.wake();
  }
}
