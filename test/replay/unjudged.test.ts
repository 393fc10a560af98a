import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { audited, found, jsonLines, replayOf, STALE, stored, timeAt, watched } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const STATES = [1, 2].map((n) => stored(widget({ n }), n));
const GOOD = jsonLines(STALE.slice(0, 3).map((object) => audited(object)));

describe('a rule that needs what the input lacks', () => {
  const judge = (input, rule, spec = {}, options = {}) =>
    replayOf(input, {
      policies: [
        widgetPolicy(
          [
            { id: 'r', rule },
            { id: 'plain', rule: 'false' },
          ],
          spec,
        ),
      ],
      ...options,
    });
  const isOperator = 'request.userInfo.username == "operator"';
  const context = { limits: { apiVersion: 'v1', kind: 'ConfigMap', name: 'limits' } };
  const log = STATES.map((object) => audited(object));

  test.each([
    ['the user', watched(STATES), isOperator, {}],
    ['the user', watched(STATES), `!(${isOperator})`, {}],
    ['the user', watched(STATES), 'variables.ok', { variables: [{ name: 'ok', expression: isOperator }] }],
    [
      'the user',
      watched(STATES),
      'false',
      { exemptions: [{ id: 'e', rules: ['r'], reason: 'why', when: isOperator }] },
    ],
    ['the time', watched(STATES), 'now < timestamp("2020-01-01T00:00:00Z")', {}],
    ['the context ConfigMap/limits', log, 'context.limits.data.max == "1"', { context }],
    ['the context ConfigMap/limits', log, '!has(context.limits)', { context }],
  ])('%s (case %#) is named, and the others are judged', async (what, input, rule, spec) => {
    const result = await judge(input, rule, spec);
    expect(found(result)).toEqual(input === log ? ['plain@1', 'plain@2'] : ['plain@2']);
    expect(result.unjudged).toEqual([
      { policy: 'widgets', rule: 'r', reason: expect.stringContaining(`needs ${what}`) },
    ]);
    expect(result.incomplete).toEqual([expect.stringContaining('widgets/r was not judged')]);
  });

  test('is judged where the input has it, or where --context says what there is', async () => {
    expect((await judge(log, isOperator)).incomplete).toEqual([]);
    expect((await judge(log, '!has(context.limits)', { context }, { context: [] })).incomplete).toEqual([]);
  });
});

test.each([
  ['text', 'the export failed\n'],
  ['CSV', `@timestamp,@message\n2026-03-01 10:00:00.000,"{""kind"":""Event""}"\n`],
  ['one record that is cut short', '{"records":[{"time":'],
])('a file of %s beside a good log is an error', async (_name, content) => {
  await expect(replayOf({ 'a.log': GOOD, 'b.log': content })).rejects.toThrow(/b\.log:\d+:\d+: /);
});

test('gzip data that is cut short is no pass', async () => {
  const result = await replayOf({ 'a.gz': gzipSync(GOOD).subarray(0, -8) });
  expect(result).toMatchObject({ judged: 2, incomplete: [expect.stringContaining('cut short')] });
});

describe('a restore', () => {
  const rising = (field) => ({
    id: field,
    path: `status.${field.replace('list', 'list[name].n')}`,
    rule: 'self >= oldSelf',
  });
  const policies = [widgetPolicy([rising('n'), rising('list')])];
  const at = (version, n, inList, more = {}, ref = {}, metadata = {}) =>
    audited(stored(widget({ n, list: [{ name: 'a', n: inList }] }), version, metadata), more, ref);
  const apply = (status) => ({ requestObject: { kind: 'Widget', status } });
  const BEFORE = [at(10, 1, 1), at(11, 5, 5)];
  const later = { stageTimestamp: timeAt(3600) };

  test.each([
    ['a merge patch did not name the field', at(20, 5, 2, { requestObject: { status: { n: 5 } } })],
    ['a JSON patch did not', at(20, 2, 5, { requestObject: [{ op: 'add', path: '/status/list/0/x' }] })],
    ['an apply did not', at(20, 3, 2, apply({ n: 3 }))],
    ['an update replaced an older version', at(20, 2, 2, { verb: 'update' }, { resourceVersion: '10' })],
    ['the resourceVersion is lower after a silence', at(9, 2, 2, later)],
  ])('is a gap and no violation if %s', async (_name, first) => {
    const version = Number(first.responseObject.metadata.resourceVersion);
    const result = await replayOf([...BEFORE, first, at(version + 1, 0, 9, { stageTimestamp: timeAt(3601) })], {
      policies,
    });
    expect(result).toMatchObject({ judged: 2, gaps: [{ resourceVersion: String(version) }] });
    expect(result.incomplete).toEqual([expect.stringContaining('audit.log:3: a gap in the history')]);
    expect(found(result)).toEqual([`n@${version + 1}`]);
  });

  test('is a gap if the generation went back', async () => {
    const log = [at(10, 5, 5, {}, {}, { generation: 3 }), at(11, 1, 5, {}, {}, { generation: 2 })];
    expect(await replayOf(log, { policies })).toMatchObject({
      violations: [],
      gaps: [{}],
      incomplete: [expect.stringContaining('generation went back'), expect.stringContaining('nothing to replay')],
    });
  });

  const mutated = { 'mutation.webhook.admission.k8s.io/round_0_index_0': '{"webhook":"w","mutated":true}' };
  test.each([
    ['the patch names the field', BEFORE, at(20, 2, 5, { requestObject: { status: { n: 2 } } })],
    ['a webhook mutated it', BEFORE, at(20, 2, 5, { requestObject: { status: { x: 1 } }, annotations: mutated })],
    [
      'the manager stopped applying the field',
      [at(10, 5, 5, apply({ n: 5, list: [] }))],
      at(20, 5, 1, apply({ n: 5 })),
    ],
    ['a default may have filled a field that was dropped', BEFORE, at(20, 1, 5, apply({ list: [] }))],
  ])('is not suspected if %s', async (_name, before, last) => {
    expect(await replayOf([...before, last], { policies })).toMatchObject({
      gaps: [],
      violations: [{ resourceVersion: '20' }],
    });
  });

  test('that seems to happen again and again is a log with holes, and no pass', async () => {
    const patch = { requestObject: { status: { n: 5 } } };
    const result = await replayOf([...BEFORE, at(12, 5, 4, patch), at(13, 5, 3, patch)], { policies });
    expect(result.incomplete).toEqual([expect.stringContaining(':3: a gap'), expect.stringContaining(':4: a gap')]);
  });
});
