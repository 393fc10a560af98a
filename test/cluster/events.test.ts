import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { EventRecorder } from '../../src/sources/cluster/index.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function recorder(request = vi.fn().mockResolvedValue({})) {
  const outcomes = [];
  const events = new EventRecorder({ request }, (outcome) => outcomes.push(outcome));
  const record = (name, more = {}) =>
    events.record({
      target: { apiVersion: 'v1', kind: 'K', name },
      type: 'Warning',
      reason: 'R',
      topic: 't',
      message: 'm',
      ...more,
    });
  return { request, outcomes, record };
}

test('writes after the caller has returned, in the namespace of the object', async () => {
  const { request, record } = recorder();
  record('a');
  record('b', { target: { name: 'b', namespace: 'team' }, message: 'x'.repeat(5000) });
  expect(request).not.toHaveBeenCalled();
  await vi.runAllTimersAsync();
  expect(request.mock.calls.map(([, path, { body }]) => [path, body.message.length])).toEqual([
    ['/api/v1/namespaces/default/events', 1],
    ['/api/v1/namespaces/team/events', 1024],
  ]);
});

test('repeats an Event once a minute, whatever its message', async () => {
  const { outcomes, record } = recorder();
  for (const wait of [59_000, 1_000, 0]) {
    record('a', { message: `after ${wait}` });
    await vi.advanceTimersByTimeAsync(wait);
  }
  expect(outcomes).toEqual(['sent', 'limited', 'sent']);
});

test('holds a flood over many objects to a burst and then a trickle', async () => {
  const { request, record } = recorder();
  for (const round of ['first', 'second']) {
    for (let index = 0; index < 1000; index++) record(`${round}-${index}`);
    await vi.advanceTimersByTimeAsync(10_000);
  }
  expect(request).toHaveBeenCalledTimes(25 + 5);
});

test('reports a failure without throwing', async () => {
  const { outcomes, record } = recorder(vi.fn().mockRejectedValue(new Error('forbidden')));
  record('a');
  await vi.runAllTimersAsync();
  expect(outcomes).toEqual(['failed']);
});

test.each(['..', '\ud800'])('sends nothing for the namespace %j', async (namespace) => {
  const { request, outcomes, record } = recorder();
  record('a', { target: { name: 'a', namespace } });
  await vi.runAllTimersAsync();
  expect([request.mock.calls, outcomes]).toEqual([[], ['failed']]);
});
