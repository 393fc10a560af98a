import { expect, test } from 'vitest';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { audited, found, jsonLines, replayOf, STALE, state, stored, watched } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const EVENTS = watched(STALE);
const STALE_WRITE = ['current-follows-target@4'];

const sorted = (value) =>
  Array.isArray(value)
    ? value.map(sorted)
    : typeof value === 'object'
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, sorted(value[key])]),
        )
      : value;
/** As kubectl writes it, with sorted keys. */
const yaml = (values) => values.map((value) => stringifyYaml(sorted(value))).join('---\n');

test.each([
  ['JSON events', jsonLines(EVENTS)],
  ['YAML events', yaml(EVENTS)],
  ['JSON objects', STALE.map((object) => JSON.stringify(object, null, 4)).join('\n')],
  ['YAML objects', yaml(STALE)],
  ['YAML objects with no final line break', yaml(STALE).trimEnd()],
  ['a List, then objects', yaml([{ apiVersion: 'v1', kind: 'List', items: [STALE[0]] }, ...STALE.slice(1)])],
])('finds the stale write in %s', async (_name, text) => {
  const result = await replayOf({ 'watch.json': text });
  expect([found(result), result.writes, result.judged]).toEqual([STALE_WRITE, 3, 3]);
});

test.each([
  ['events', watched],
  ['objects', (objects) => objects],
])('a YAML stream of %s that is cut in its last document raises no false alarm', async (_name, wrap) => {
  const whole = yaml(wrap(STALE.slice(0, 3)));
  for (let end = whole.lastIndexOf('---\n') + 5; end < whole.length - 2; end += 3) {
    // A document that ends on a line break cannot be told from a whole one, unless it is an event.
    if (whole[end - 1] === '\n' && wrap !== watched) continue;
    const result = await replayOf({ 'watch.yaml': whole.slice(0, end) });
    expect(found(result), whole.slice(0, end)).toEqual([]);
  }
});

test('a deleted object starts afresh', async () => {
  const again = watched([state(6, 1, 0, { uid: undefined }), state(7, 1, 2, { uid: undefined })]);
  const result = await replayOf([...EVENTS.slice(0, 3), { type: 'DELETED', object: state(5, 7) }, ...again]);
  expect(result).toMatchObject({ judged: 3, violations: [] });
});

test('a watch that fails and starts again is not blamed for what it missed', async () => {
  const result = await replayOf([
    ...EVENTS.slice(0, 3),
    { type: 'BOOKMARK', object: { kind: 'KubeAPIServer', metadata: { resourceVersion: '3' } } },
    { type: 'ERROR', object: { kind: 'Status', message: 'too old resource version' } },
    ...watched([state(9, 9), state(10, 9, 10)]),
  ]);
  expect(result).toMatchObject({ judged: 3, violations: [] });
  expect(result.warnings.slice(0, 1)).toEqual([
    expect.stringContaining(':5: the watch failed (too old resource version)'),
  ]);
});

test('a policy on /status does not see a change to the spec', async () => {
  const objects = [widget({ n: 1 }), { ...widget({ n: 1 }), spec: { n: 2 } }, widget({ n: 2 })];
  const policies = [widgetPolicy([{ id: 'never', rule: 'false' }])];
  const stream = watched(objects.map((object, at) => stored(object, at + 1)));
  expect(found(await replayOf(stream, { policies }))).toEqual(['never@3']);
});

test('the time and the writer come from managedFields', async () => {
  const managed = (object, time, fieldsV1) => ({
    ...object,
    metadata: {
      ...object.metadata,
      managedFields: [
        { manager: 'loser', time: '2026-03-01T09:00:00Z', fieldsV1 },
        { manager: 'installer', time },
      ],
    },
  });
  const stream = [managed(STALE[2], '2026-03-01T10:00:00Z', { a: {} }), managed(STALE[3], '2026-03-01T10:05:00Z', {})];
  expect((await replayOf(stream)).violations).toMatchObject([
    { time: '2026-03-01T10:05:00Z', user: '', manager: 'installer' },
  ]);
});

test('a write in both a watch and an audit log counts once, with its user', async () => {
  const result = await replayOf({
    'a.json': jsonLines(EVENTS),
    'b.log': jsonLines(STALE.map((object) => audited(object))),
  });
  expect(result).toMatchObject({ judged: 3, violations: [{ user: 'operator' }] });
});

test.each([
  [{ hello: 'world' }, /:2:1: expected an audit event, a watch event or an object/],
  [{ ...STALE[1], kind: 'KubeApiServer' }, /:2:1: the kind is "KubeApiServer.operator.openshift.io", but/],
  [{ type: 'CHANGED', object: STALE[1] }, /:2:1: a watch event needs a type/],
])('%j is an error with its line', async (record, message) => {
  await expect(replayOf([EVENTS[0], record, EVENTS[1]])).rejects.toThrow(message);
});
