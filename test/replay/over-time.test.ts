import { expect, test } from 'vitest';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { Replay } from '../../src/sources/logs/index.js';
import { audited, MAIN, replayOf, stored, timeAt, watched } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const policyOf = (overTime, spec = {}) => widgetPolicy(undefined, { overTime: [{ id: 't', ...overTime }], ...spec });
const CATCHES_UP = { rule: 'self.status.observedGeneration == self.metadata.generation', within: '5m' };
const policies = [policyOf(CATCHES_UP)];
const state = (seconds, generation, observedGeneration, metadata = {}) =>
  stored(widget({ observedGeneration }), seconds, { generation, ...metadata });
const other = (seconds) => audited(stored({ apiVersion: 'v1', kind: 'Lease', metadata: { name: 'l' } }, seconds));
const time = (seconds) => timeAt(seconds).replace('.000', '');
const STUCK = [audited(state(1, 1, 1)), audited(state(10, 2, 1), { user: { username: 'alice' } }, MAIN)];

test('a dead controller is a violation once any later event shows that the time has passed, in any order', async () => {
  for (const log of [
    [...STUCK, other(3600)],
    [other(3600), other(5), ...STUCK.toReversed()],
  ]) {
    expect(await replayOf(log, { policies })).toMatchObject({
      violations: [{ rule: 't', object: 'Widget/one', since: time(10), time: time(310), user: 'alice' }],
      pending: [],
      until: time(3600),
      objects: [{ object: 'Widget/one', policies: ['widgets'] }],
      incomplete: [],
    });
  }
});

test('a stretch that is open at the end is pending, and `until` moves the end either way', async () => {
  const pending = [{ policy: 'widgets', rule: 't', field: '', object: 'Widget/one', since: time(10) }];
  expect(await replayOf([...STUCK, other(309)], { policies })).toMatchObject({ violations: [], pending });
  expect((await replayOf(STUCK, { policies, until: Date.parse(timeAt(310)) })).violations).toHaveLength(1);
  const healed = [...STUCK, audited(state(400, 2, 2))];
  expect(await replayOf(healed, { policies, until: Date.parse(timeAt(100)) })).toMatchObject({
    violations: [],
    pending,
  });
  expect((await replayOf(healed, { policies })).violations).toMatchObject([{ endedAt: time(400) }]);
});

test('a delete ends a stretch', async () => {
  const remove = audited(state(20, 2, 1), { verb: 'delete', responseObject: { kind: 'Status' } }, MAIN);
  expect(await replayOf([...STUCK, remove, other(3600)], { policies })).toMatchObject({ violations: [], pending: [] });
});

test('a stretch that spans a restore says so', async () => {
  const restored = audited(state(5, 2, 1), { stageTimestamp: timeAt(1000) });
  expect((await replayOf([...STUCK, restored], { policies })).violations).toMatchObject([
    { time: time(310), afterGap: true },
  ]);
});

test('a change to the spec with no body is no pass for a rule that reads the generation', async () => {
  const hidden = audited(state(10, 2, 1), { responseObject: undefined }, MAIN);
  expect((await replayOf([STUCK[0], hidden, other(3600)], { policies })).incomplete).toEqual([
    expect.stringContaining('no object body'),
  ]);
});

test('atMost counts writes, and eventually follows the context', async () => {
  const flaps = policyOf({ path: 'status.n', rule: 'self == oldSelf', atMost: { times: 2, per: '1m' } });
  const log = [1, 2, 3, 4].map((n) => audited(stored(widget({ n }), n)));
  expect((await replayOf(log, { policies: [flaps] })).violations).toMatchObject([
    { since: time(2), resourceVersion: '4' },
  ]);

  const context = { plan: { apiVersion: 'v1', kind: 'ConfigMap', name: 'plan' } };
  const moves = policyOf(
    { when: 'context.?plan.?data.?on.hasValue()', rule: 'self.status.n > 1', eventually: true },
    { context },
  );
  const plan = (seconds, data) =>
    audited(stored({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'plan' }, data }, seconds), {}, MAIN);
  expect(await replayOf([log[0], plan(10, { on: '1' }), plan(20, {})], { policies: [moves] })).toMatchObject({
    violations: [{ since: time(10), time: time(20) }],
    incomplete: [],
  });
});

test("kubectl's watch is timed by managedFields, from its first write, and without them is not judged", async () => {
  const managed = (seconds, ...generations) =>
    state(Math.max(seconds, 1), ...generations, { managedFields: [{ manager: 'm', time: timeAt(seconds) }] });
  const stream = [managed(-1e6, 2, 1), managed(10, 3, 1), managed(400, 3, 3)];
  expect((await replayOf(watched(stream), { policies })).violations).toMatchObject([{ since: time(10) }]);
  const bare = [state(1, 1, 1, { creationTimestamp: timeAt(0) }), state(2, 2, 1)];
  expect(await replayOf(watched(bare), { policies, until: Date.parse(timeAt(900)) })).toMatchObject({
    violations: [],
    unjudged: [{ rule: 't', reason: expect.stringContaining('needs the time') }],
  });
});

test('a recording gives the same result pushed or read', async () => {
  const lines = [
    { type: 'BOOKMARK', time: timeAt(0), object: { apiVersion: 'example.com/v1', kind: 'Widget' } },
    { type: 'ADDED', time: timeAt(0), listed: true, object: state(1, 2, 1) },
    { type: 'ADDED', time: timeAt(0), listed: true, contextOnly: true, object: state(2, 2, 1, { name: 'other' }) },
    { type: 'BOOKMARK', time: timeAt(100), gap: true },
    { type: 'BOOKMARK', time: timeAt(300) },
  ];
  const live = new Replay(loadPolicySet(policies));
  for (const value of lines.slice(0, 2)) live.push({ value, file: 'live', line: 1 });
  expect(live.nextDeadline()).toBe(Date.parse(timeAt(300)));
  for (const value of lines.slice(2)) live.push({ value, file: 'live', line: 1 });
  const expected = { writes: 0, violations: [{ since: time(0), time: time(300), afterGap: true }] };
  expect(live.finish().result).toMatchObject(expected);
  expect(await replayOf(lines, { policies })).toMatchObject(expected);
});
