import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { waitUntilReady } from '../../src/commands/gate/index.js';
import { changesOnlyItself } from '../../src/engine/policy/index.js';
import { ApiError } from '../../src/sources/cluster/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { application } from '../support/applications.js';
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

/** Watches whose objects are ready. Once started they tell of these changes, and each verdict takes `costMs`. */
function busyWatches(changes, costMs) {
  const asked = [];
  let [started, spent] = [false, 0];
  const start = (onChange) => {
    if (started) return;
    started = true;
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + spent);
    for (const change of changes) onChange(change);
    clock.mockRestore();
  };
  const verdictOf = (only) => {
    if (!started) return undefined;
    asked.push(only);
    spent += costMs;
    return verdict({ ready: true });
  };
  return { asked, watches: { start, verdict: verdictOf } };
}
const STABLE = { timeoutMs: 20_000, intervalMs: 600_000, stableForMs: 10_000 };

test('a change that only one object can see is judged on that object, and does not start --stable-for over', async () => {
  const { asked, watches } = busyWatches([{ only: 'a' }, { only: 'b' }], 1);
  expect(await wait(script(verdict({ ready: true })), { ...STABLE, watches })).toMatchObject({ ready: true });
  expect([asked.slice(0, 2), performance.now()]).toEqual([['a', 'b'], 10_000]);
});

test('changes that there is no time to judge are not judged, and start --stable-for over', async () => {
  const { asked, watches } = busyWatches(Array(500).fill({}), 100);
  await wait(script(verdict({ ready: true })), { ...STABLE, watches });
  expect(asked.length).toBeLessThan(20);
  expect(performance.now()).toBeGreaterThan(10_000);
});

test('argocd-ready sees the health of other Applications, but not when they were reconciled', () => {
  const isLocal = changesOnlyItself(loadPolicySet(['argocd-ready']).gates);
  expect(isLocal(application('a'), application('a', [], { reconciledAt: '2026-03-01T10:00:00Z' }))).toBe(true);
  expect(isLocal(application('a'), application('a', [], { health: { status: 'Degraded' } }))).toBe(false);
  expect(isLocal(application('a'), application('a', ['b']))).toBe(false);
});
