import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { waitUntilReady } from '../../src/commands/gate/index.js';
import { ApiError } from '../../src/sources/cluster/index.js';
import { stopClock } from '../support/clock.js';

vi.mock('node:timers/promises', async () => (await import('../support/clock.js')).promisedTimers);

/** On a clock that jumps to the next timer whenever there is nothing else to do. */
async function wait(poll, options) {
  stopClock();
  const [result] = await Promise.all([waitUntilReady(poll, options), vi.runAllTimersAsync()]);
  return result;
}

const verdict = (more = {}) => ({ ready: false, terminal: false, violations: [], exemptions: [], objects: 1, ...more });

/** Gives these outcomes in turn, and then the last for ever. */
const script =
  (...outcomes) =>
  async () => {
    const next = outcomes.length > 1 ? outcomes.shift() : outcomes[0];
    if (next instanceof Error) throw next;
    return next;
  };
const PATIENT = { timeoutMs: 600_000, intervalMs: 1 };

test('waits through API errors, and reports the snapshot that passed', async () => {
  const waited = [];
  const attempt = script(new ApiError(404, 'no CRD yet'), verdict(), verdict({ ready: true, objects: 3 }));
  const result = await wait(attempt, { ...PATIENT, onWaiting: ({ error }) => waited.push(error) });
  expect(result).toEqual(verdict({ ready: true, objects: 3, attempts: 3 }));
  expect(waited).toEqual(['no CRD yet', undefined]);
});

test('stops at once on a terminal rule', async () => {
  const attempt = script(verdict(), verdict({ terminal: true }), verdict({ ready: true }));
  expect(await wait(attempt, PATIENT)).toMatchObject({ ready: false, terminal: true, attempts: 2 });
});

test('the last attempt is at the deadline, however long the interval', async () => {
  const attempt = script(verdict(), new ApiError(403, 'forbidden'));
  const result = await wait(attempt, { timeoutMs: 500, intervalMs: 600_000 });
  expect(result).toMatchObject({ ready: false, error: 'forbidden', attempts: 2 });
  expect(performance.now()).toBe(500);
});

test('a server that never answers does not hold the gate', async () => {
  const hang = async (signal) => {
    await once(signal, 'abort');
    throw new ApiError(0, 'aborted');
  };
  expect((await wait(hang, { timeoutMs: 0, intervalMs: 1 })).error).toBe('no answer within 5s: aborted');
});

test('a fault of our own is not retried', async () => {
  await expect(wait(script(new TypeError('bug')), PATIENT)).rejects.toThrow('bug');
});

test('a silent watch does not prove that the objects stayed ready', async () => {
  const watches = { start() {}, verdict: () => verdict({ ready: true }) };
  const options = { timeoutMs: 200, intervalMs: 10, stableForMs: 20, watches };
  expect(await wait(script(new ApiError(0, 'down')), options)).toMatchObject({ ready: false, error: 'down' });
});

test('objects that become ready too late for --stable-for are not ready', async () => {
  const result = await wait(script(verdict(), verdict({ ready: true })), {
    timeoutMs: 100,
    intervalMs: 600_000,
    stableForMs: 50,
  });
  expect(result).toMatchObject({ ready: false, violations: [{ rule: 'stable-for' }] });
});
