import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { stopClock } from '../support/clock.js';
import { fakeApi } from '../support/fake-api.js';

vi.mock('node:timers/promises', () => ({ setTimeout: vi.fn() }));

/** A server that answers 429 this many times. Time passes only while the client pauses, after `onPause`. */
async function busy(times, retryAfter, onPause = () => {}) {
  stopClock();
  sleep.mockImplementation(async (milliseconds, _value, { signal }) => {
    onPause();
    signal?.throwIfAborted();
    await vi.advanceTimersByTimeAsync(milliseconds);
  });
  const asked = [];
  const { cluster } = await fakeApi((_url, response) => {
    if (asked.push(performance.now()) > times) return { done: true };
    response.writeHead(429, retryAfter === undefined ? {} : { 'retry-after': retryAfter }).end('slow down');
  });
  return { cluster, asked };
}

test('waits for as long as Retry-After says, which is not part of the time limit', async () => {
  const { cluster, asked } = await busy(1, '1');
  expect(await cluster.request('GET', '/', { timeoutMs: 900 })).toEqual({ done: true });
  expect(asked[1] - asked[0]).toBe(1000);
});

test.each([
  ['0', 11],
  [undefined, 1],
  ['600', 1],
])('with Retry-After: %s, the 429 is the error after %d tries', async (retryAfter, tries) => {
  const caller = new AbortController();
  const { cluster, asked } = await busy(99, retryAfter, () => retryAfter === '600' && caller.abort());
  await expect(cluster.request('GET', '/', { signal: caller.signal })).rejects.toThrow('429 slow down');
  expect(asked).toHaveLength(tries);
});

test('a stream times out when it falls silent, however long it has been bringing values', async () => {
  let answer: ServerResponse;
  const { cluster } = await fakeApi((_url, response) => {
    answer = response;
    response.write('1\n');
  });
  stopClock();
  const values = [];
  const streamed = cluster.stream('/', { timeoutMs: 1000 }, (value) => {
    values.push(value);
    setImmediate(() => {
      vi.advanceTimersByTime(value < 4 ? 600 : 1000);
      if (value < 4) answer.write(`${value + 1}\n`);
    });
  });
  await expect(streamed).rejects.toThrow('no answer within 1s');
  expect(values).toEqual([1, 2, 3, 4]);
});
