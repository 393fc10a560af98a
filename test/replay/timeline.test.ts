import { expect, test } from 'vitest';
import { TimelineRecorder } from '../../src/engine/history/index.js';
import { laneReader } from '../../src/engine/history/replay/lanes.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { scratch } from '../support/cli.js';
import { replayOf, state, watched } from '../support/history.js';
import { blindly, erased, LAG_POLICY, lines } from '../support/lag.js';

test('a lane has one span for each value, and a write that changes no lane takes no step', async () => {
  const recorder = new TimelineRecorder(loadPolicySet([]).policies);
  const events = [
    ...watched([state(1, 6), state(2, 6), state(3, 6, 7), state(4, 7)]),
    { type: 'DELETED', object: state(5, 7) },
    { type: 'ADDED', object: state(6, 7, 0, { uid: 'second' }) },
  ];
  await replayOf(events, { onStep: (step) => recorder.record(step) });
  const [{ steps, lanes }] = recorder.timelines();
  expect(steps.map(({ write }) => write.resourceVersion)).toEqual(['1', '3', '4', '5', '6']);
  expect(
    lanes.map(({ name, spans }) => [name, ...spans.map(({ from, to, label }) => `${from}-${to}: ${label}`)]),
  ).toEqual([
    ['latestAvailableRevision', '0-3: 7', '4-5: 7'],
    ['master-0 currentRevision', '0-2: 6', '2-3: 7', '4-5: 7'],
    ['master-0 targetRevision', '0-1: 0', '1-2: 7', '2-3: 0', '4-5: 0'],
  ]);
});

test('the lanes are what the policy reads and the conditions, and a fault is coloured as one', () => {
  const policy = {
    apiVersion: 'statusgate.dev/v1',
    kind: 'StatusPolicy',
    metadata: { name: 'p' },
    spec: {
      match: [{ group: 'example.com', kind: 'Db', resource: 'dbs' }],
      rules: [{ id: 'a', path: 'status.members[name]', rule: "self.role != '' || self.name == object.spec.leader" }],
      overTime: [{ id: 'b', path: 'status.state', rule: "self != 'Pending'", within: '1m' }],
    },
  };
  const lanesOf = laneReader(loadPolicySet([scratch({ 'p.json': policy })]).policies);
  const status = {
    state: 'Failed',
    phase: 'unread',
    members: [{ name: 'a', role: 'primary', lag: 3 }],
    conditions: [
      { type: 'Ready', status: 'False' },
      { type: 'Degraded', status: 'False' },
    ],
  };
  const lanes = lanesOf({ apiVersion: 'example.com/v1', kind: 'Db', spec: { leader: 'a' }, status });
  expect(lanes.map(({ name, label, tone }) => [name, label, tone])).toEqual([
    ['a role', 'primary', 'plain'],
    ['spec.leader', 'a', 'plain'],
    ['state', 'Failed', 'bad'],
    ['Ready', 'False', 'bad'],
    ['Degraded', 'False', 'zero'],
  ]);
});

async function lanesAfter(input) {
  const recorder = new TimelineRecorder(loadPolicySet([scratch({ 'p.json': LAG_POLICY })]).policies);
  await replayOf(input, { policies: [LAG_POLICY], onStep: (step) => recorder.record(step) });
  const [{ steps, lanes }] = recorder.timelines();
  const versionAt = (step) => steps[step]?.write.resourceVersion ?? 'end';
  return lanes.map(({ name, spans }) => [
    name,
    ...spans.map(({ from, to, label }) => `${versionAt(from)}-${versionAt(to)}: ${label}`),
  ]);
}

test('each field that a violating write changed has a lane, from the start of the history', async () => {
  const pool = [{ name: 'a', ready: true }];
  const statuses = [
    { size: 1, revision: 'r1', other: 1 },
    { size: 1, revision: 'r2', other: 2 },
    { size: 1, revision: 'r2', other: 3, pool },
    { size: -1, revision: 'r1', other: 3 },
  ];
  expect(await lanesAfter(lines(statuses))).toEqual([
    ['a ready', '3-4: true'],
    ['revision', '1-2: r1', '2-4: r2', '4-end: r1'],
    ['size', '1-4: 1', '4-end: -1'],
  ]);
});

test("under a lane that a stale overwrite took back is its writer's view", async () => {
  expect(await lanesAfter(erased())).toEqual([
    ['Evicted', '3-end: True'],
    ['Finished', '2-3: True'],
    ['as the writer saw it', '1-3: unset'],
  ]);
  expect(await lanesAfter(blindly([{ count: 1 }, { count: 2 }, { count: 3 }, { count: 1 }]))).toEqual([
    ['count', '1-2: 1', '2-3: 2', '3-4: 3', '4-end: 1'],
    ['as the writer saw it', '1-4: 1'],
  ]);
});
