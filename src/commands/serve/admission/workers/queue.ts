import { cpuTime, type Job, type JobResult, monotonicNow } from './messages.js';
import type { ReviewThread } from './thread.js';

export interface WorkQueueOptions {
  /** The most bytes of bodies that may wait. */
  room: number;
  /** Jobs that can deny always go before the others. Among equals, the order is otherwise that of arrival. */
  smallestFirst?: boolean;
  startThread(): Pick<ReviewThread, 'runJob' | 'judging' | 'stop' | 'usable'>;
  onError(cause: 'overloaded' | 'internal', error: Error): void;
}

interface Entry {
  job: Job;
  signal: AbortSignal;
  resolve(outcome: JobResult | undefined): void;
}

/** How long a thread is kept after its last job. */
const IDLE_MS = 10_000;
/** A job that no one waits for gets this much CPU time to end by itself, which is cheaper than a new thread. */
const LINGER_MS = 200;
/** What a waiting request holds beside its body. */
const REQUEST_BYTES = 16 * 1024;
/** Reading is seldom quicker than this. */
const BYTES_PER_MS = 50_000;

const sizeOf = ({ job }: Entry): number => job.body.length + REQUEST_BYTES;

/** A bounded queue in front of one thread, which is started for the first job and ended when idle. */
export class WorkQueue {
  private readonly waiting: Entry[] = [];
  private held = 0;
  private busy = false;
  private thread: ReturnType<WorkQueueOptions['startThread']> | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(private readonly options: WorkQueueOptions) {}

  /** Gives nothing if the queue has no room, the thread fails, or the signal aborts first. */
  run(job: Job, signal: AbortSignal): Promise<JobResult | undefined> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(undefined);
      const entry = { job, signal, resolve };
      const { room, onError } = this.options;
      const next = this.waiting.findIndex((other) => this.goesBefore(entry, other));
      this.waiting.splice(next < 0 ? this.waiting.length : next, 0, entry);
      this.held += sizeOf(entry);
      signal.addEventListener('abort', () => {
        this.take(this.waiting.indexOf(entry));
        resolve(undefined);
      });
      if (!this.busy) void this.work();
      while (this.held > room) {
        this.take(this.waiting.length - 1)?.resolve(undefined);
        onError('overloaded', new Error('too many reviews are waiting, so one was not judged'));
      }
    });
  }

  stop(): void {
    clearTimeout(this.idle);
    this.thread?.stop();
    this.thread = undefined;
  }

  private goesBefore(entry: Entry, other: Entry): boolean {
    if (entry.job.canDeny !== other.job.canDeny) return entry.job.canDeny;
    return this.options.smallestFirst === true && sizeOf(entry) < sizeOf(other);
  }

  private take(index: number): Entry | undefined {
    const [entry] = index < 0 ? [] : this.waiting.splice(index, 1);
    if (entry) this.held -= sizeOf(entry);
    return entry;
  }

  private async work(): Promise<void> {
    this.busy = true;
    clearTimeout(this.idle);
    for (let entry = this.take(0); entry; entry = this.take(0)) {
      const { job } = entry;
      // To start on what cannot be read in time would only make the next job late too.
      const tooLate = monotonicNow() + job.body.length / BYTES_PER_MS > job.due;
      entry.resolve(tooLate ? undefined : await this.runJob(entry));
    }
    this.busy = false;
    this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
  }

  private async runJob({ job, signal }: Entry): Promise<JobResult | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const stopSoon = (): void => {
      const since = cpuTime();
      // A thread that is getting ready is left to finish. Were it ended, a slow machine would never have one.
      timer = setInterval(() => {
        if (this.thread?.judging && cpuTime() - since >= LINGER_MS) this.stop();
      }, LINGER_MS);
    };
    signal.addEventListener('abort', stopSoon);
    try {
      if (!this.thread?.usable) this.thread = this.options.startThread();
      return await this.thread.runJob(job, signal);
    } catch (error) {
      this.options.onError('internal', error as Error);
      this.stop();
      return undefined;
    } finally {
      signal.removeEventListener('abort', stopSoon);
      clearInterval(timer);
    }
  }
}
