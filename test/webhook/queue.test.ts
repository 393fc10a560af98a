import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { monotonicNow } from '../../src/commands/serve/admission/workers/messages.js';
import { WorkQueue } from '../../src/commands/serve/admission/workers/queue.js';

/** The process has this share of a core. */
function useCore(share) {
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: monotonicNow() * 1000 * share, system: 0 }));
}

beforeEach(() => {
  vi.useFakeTimers();
  useCore(1);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** A queue whose threads take a second for each job. */
function setUp({ judging = true, ...options } = {}) {
  const threads = [];
  const started = [];
  const onError = vi.fn();
  const startThread = () => {
    let end = (_outcome) => {};
    const thread = {
      usable: true,
      judging,
      runJob: ({ body }) =>
        new Promise((resolve) => {
          started.push(body.length);
          end = resolve;
          setTimeout(resolve, 1000, 'judged');
        }),
      stop() {
        thread.usable = false;
        end(undefined);
      },
    };
    threads.push(thread);
    return thread;
  };
  const queue = new WorkQueue({ room: 1e6, startThread, onError, ...options });
  const run = (size, signal = new AbortController().signal, canDeny = true) =>
    queue.run({ body: 'x'.repeat(size), canDeny, due: monotonicNow() + 60_000, slice: 1 }, signal);
  return { run, threads, started, onError };
}

test('a thread is started for the first job, and ended when idle', async () => {
  const { run, threads } = setUp();
  expect(threads).toEqual([]);
  run(1);
  run(2);
  await vi.advanceTimersByTimeAsync(5_000);
  expect(threads).toMatchObject([{ usable: true }]);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(threads).toMatchObject([{ usable: false }]);
});

test('a full queue turns away the largest', async () => {
  const { run, started, onError } = setUp({ smallestFirst: true });
  const outcomes = Promise.all([1, 600_000, 500_000, 2].map((size) => run(size)));
  await vi.advanceTimersByTimeAsync(5_000);
  expect(await outcomes).toEqual(['judged', undefined, 'judged', 'judged']);
  expect(started).toEqual([1, 2, 500_000]);
  expect(onError).toHaveBeenCalledOnce();
});

test('jobs that no one waits for are stopped, or never started', async () => {
  const { run, started, threads } = setUp();
  const leaving = new AbortController();
  const outcomes = Promise.all([run(1, leaving.signal), run(2, leaving.signal), run(3)]);
  leaving.abort();
  await vi.advanceTimersByTimeAsync(1_500);
  expect(await outcomes).toEqual([undefined, undefined, 'judged']);
  expect(started).toEqual([1, 3]);
  expect(threads).toMatchObject([{ usable: false }, { usable: true }]);
});

test.each([
  ['is still starting', 1, false],
  ['has had little CPU time', 0.05, true],
])('a thread that %s outlives a job that no one waits for', async (_name, share, judging) => {
  useCore(share);
  const { run, threads } = setUp({ judging });
  const leaving = new AbortController();
  const outcomes = Promise.all([run(1, leaving.signal), run(2)]);
  leaving.abort();
  await vi.advanceTimersByTimeAsync(2_500);
  expect(await outcomes).toEqual([undefined, 'judged']);
  expect(threads).toMatchObject([{ usable: true }]);
});

test.each([false, true])('jobs that can deny go first, and are turned away last (by size: %s)', async (bySize) => {
  const { run, started } = setUp({ smallestFirst: bySize });
  const advisory = [1, 2, 400_000].map((size) => run(size, undefined, false));
  const denying = [3, 600_000].map((size) => run(size));
  await vi.advanceTimersByTimeAsync(5_000);
  expect(started).toEqual([1, 3, 600_000, 2]);
  expect(await Promise.all(denying)).toEqual(['judged', 'judged']);
  expect(await Promise.all(advisory)).toEqual(['judged', 'judged', undefined]);
});

test('a step of the time of day makes no job late', async () => {
  const { run } = setUp();
  const outcomes = Promise.all([run(1), run(2)]);
  vi.setSystemTime(Date.now() + 3_600_000);
  await vi.advanceTimersByTimeAsync(2_500);
  expect(await outcomes).toEqual(['judged', 'judged']);
});
