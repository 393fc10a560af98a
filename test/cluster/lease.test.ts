import { expect, onTestFinished, test, vi } from 'vitest';
import { ApiError, LeaderElection } from '../../src/sources/cluster/index.js';
import { stopClock } from '../support/clock.js';

vi.mock('node:timers/promises', async () => (await import('../support/clock.js')).promisedTimers);

const TIMING = { leaseMs: 3000, renewMs: 1500, retryMs: 50 };
const pass = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);

/** Candidates for one Lease, each with its own way to the server, which `cut` closes. */
function election() {
  stopClock();
  const history = [];
  let lease = { metadata: { name: 'one', resourceVersion: '1' } };
  function candidate(name) {
    let isCut = false;
    const cluster = {
      async find() {
        if (isCut) throw new ApiError(500, 'unreachable');
        return lease;
      },
      async request(_method, _path, { body }) {
        const version = (await this.find()) && lease.metadata.resourceVersion;
        if (body.metadata.resourceVersion !== version) throw new ApiError(409, 'conflict');
        lease = { ...body, metadata: { name: 'one', resourceVersion: String(Number(version) + 1) } };
      },
    };
    const handlers = {
      onElected: () => history.push(`${name} leads`),
      onLost: () => history.push(`${name} stops`),
      onError: () => {},
    };
    const running = new LeaderElection(cluster, { namespace: 'guard', name: 'one' }, handlers, TIMING);
    onTestFinished(() => running.resign());
    return {
      resign: () => running.resign(),
      cut() {
        isCut = true;
      },
    };
  }
  return { history, candidate, spec: () => lease.spec };
}

test('a leader that cannot reach the server stops before the next one starts', async () => {
  const { history, candidate, spec } = election();
  const first = candidate('a');
  await pass(0);
  candidate('b');
  first.cut();
  await pass(TIMING.leaseMs - 1);
  expect(history).toEqual(['a leads', 'a stops']);
  await pass(TIMING.retryMs);
  expect(history).toEqual(['a leads', 'a stops', 'b leads']);
  expect(spec().leaseTransitions).toBe(1);
});

test('of candidates that start together one leads, and the next need not wait when it resigns', async () => {
  const { history, candidate } = election();
  const candidates = [0, 1, 2].map(candidate);
  await pass(2 * TIMING.leaseMs);
  const [first] = history;
  expect(history).toHaveLength(1);
  await candidates[Number.parseInt(first, 10)].resign();
  await pass(TIMING.retryMs);
  expect(history).toEqual([first, expect.stringMatching(/leads/)]);
});
