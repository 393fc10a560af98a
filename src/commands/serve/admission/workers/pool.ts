import { getHeapStatistics } from 'node:v8';
import type { Answer } from '../answer.js';
import { HttpError } from '../http-error.js';
import { MIB } from '../receive.js';
import type { Job } from './messages.js';
import { WorkQueue, type WorkQueueOptions } from './queue.js';
import { ReviewThread, type Served } from './thread.js';

/** Bodies up to this size never wait behind larger ones. */
const MEDIUM_BODY = MIB / 2;
/** The time that rules get on their first turn in a thread. */
const SLICE_MS = { least: 50, perMiB: 100 };
/** Node gives its heap half of a container's limit. The heaps below are for the chart's, and shrink with a lower one. */
const CHART_HEAP = 512 * MIB;

export function heapScale(): number {
  return Math.min(1, getHeapStatistics().heap_size_limit / CHART_HEAP);
}

const isDenied = ({ report }: Answer): boolean => (report?.violations.deny.length ?? 0) > 0;

/** A second turn may have had less time than the first. Rules that deny matter most. */
function moreComplete(earlier: Answer | undefined, later: Answer): Answer {
  if (!earlier) return later;
  if (isDenied(earlier) !== isDenied(later)) return isDenied(later) ? later : earlier;
  const [before = [], after = []] = [earlier, later].map(({ unjudged }) => unjudged ?? []);
  const [denyingBefore = 0, denyingAfter = 0] = [before, after].map(
    (rules) => rules.filter(({ action }) => action === 'deny').length,
  );
  return (denyingAfter - denyingBefore || after.length - before.length) <= 0 ? later : earlier;
}

/**
 * Judges the reviews that are not surely quick. Each gets a short turn in the queue for its size. One that needs more
 * starts again in a slow queue, so that it holds up only others that are known to be slow. A turn there can last until
 * the deadline, so those that can only warn or audit have a thread of their own.
 */
export class WorkerPool {
  private readonly medium: WorkQueue;
  private readonly large: WorkQueue;
  private readonly slow: WorkQueue;
  private readonly slowAdvisory: WorkQueue;

  constructor(
    private readonly served: Served,
    onError: WorkQueueOptions['onError'],
  ) {
    const scale = heapScale();
    const threadOf = (heapMiB: number) => (): ReviewThread =>
      new ReviewThread(served, heapMiB * scale, (error) => onError('internal', error));
    this.medium = new WorkQueue({ startThread: threadOf(80), room: 16 * MIB, onError });
    this.large = new WorkQueue({ startThread: threadOf(448), room: 48 * MIB, onError, smallestFirst: true });
    this.slow = new WorkQueue({ startThread: threadOf(160), room: 16 * MIB, onError });
    this.slowAdvisory = new WorkQueue({ startThread: threadOf(80), room: 16 * MIB, onError });
  }

  /**
   * The best answer that there is when the signal aborts, which it must soon after `due`. `begun` is an unfinished
   * answer to improve on. Throws an HttpError if the body holds no review.
   */
  async answer(job: Omit<Job, 'slice'>, begun: Answer | undefined, signal: AbortSignal): Promise<Answer | undefined> {
    const { length } = job.body;
    let best = begun;
    let schemas: Job['schemas'];
    for (const slice of [SLICE_MS.least + (SLICE_MS.perMiB * length) / MIB, Number.POSITIVE_INFINITY]) {
      // Once one rule has denied the write, more time can only add to the message.
      const canDeny = best ? !best.allowed && !isDenied(best) : job.canDeny;
      const first = length <= MEDIUM_BODY ? this.medium : this.large;
      const second = canDeny ? this.slow : this.slowAdvisory;
      const queue = Number.isFinite(slice) ? first : second;
      let outcome = await queue.run({ ...job, canDeny, slice, schemas }, signal);
      if (outcome?.type === 'schemas') {
        const reading = this.served.schemas?.read(outcome.kinds, signal);
        schemas = (await reading?.catch(({ message }: Error) => ({ error: message }))) ?? {
          error: 'there is no cluster',
        };
        outcome = await queue.run({ ...job, canDeny, slice, schemas }, signal);
      }
      // Once a body has been read, a refusal means only that this queue's heap is too small for it.
      if (outcome?.type === 'refusal' && !best) throw new HttpError(outcome.cause, outcome.message);
      if (outcome?.type !== 'answer') break;
      if (!outcome.answer.unfinished) return outcome.answer;
      best = moreComplete(best, outcome.answer);
    }
    return best;
  }

  stop(): void {
    for (const queue of [this.medium, this.large, this.slow, this.slowAdvisory]) queue.stop();
  }
}
