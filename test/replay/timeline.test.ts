import { expect, test } from 'vitest';
import { TimelineRecorder } from '../../src/replay/index.js';
import { replayOf, state, watched } from '../support/history.js';

test('a lane has one span for each value, and a write that changes no lane takes no column', async () => {
  const recorder = new TimelineRecorder();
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
    ['master-0', '0-1: 6', '1-2: 6 → 7', '2-3: 7', '4-5: 7'],
  ]);
});
