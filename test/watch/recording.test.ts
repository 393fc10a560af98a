import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratch, statusgate } from '../support/cli.js';
import { jsonLines, replayOf } from '../support/history.js';
import { widgetPolicy } from '../support/reviews.js';
import { cluster, rises } from './cluster.js';

const policies = [widgetPolicy([{ id: 'grows', path: 'status.count', rule: 'self >= oldSelf' }])];
const time = '2026-01-01T00:00:00Z';
const state = (type, count) => ({
  type,
  time,
  object: {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'a', resourceVersion: `${count}` },
    status: { count },
  },
});
const WHOLE = [
  { type: 'BOOKMARK', time, recording: 2 },
  state('ADDED', 1),
  state('MODIFIED', 2),
  state('MODIFIED', 3),
  { type: 'BOOKMARK', time, end: 5 },
];

test.each([
  ['whole', WHOLE, []],
  ['cut at the end of a line', WHOLE.slice(0, -1), ['cut short']],
  ['without its start', WHOLE.slice(1), ['lacks its start']],
  [
    'without either end',
    WHOLE.map((one, at) => ({ ...one, line: at + 1 })).slice(1, -1),
    ['lacks its start', 'cut short'],
  ],
  ['without a line', WHOLE.toSpliced(2, 1), ['written with 5 lines, and has 4']],
  ['cut, with a whole one after it', [...WHOLE.slice(0, 1), ...WHOLE], ['cut short']],
])('a recording that is %s', async (_what, lines, causes) => {
  const { incomplete } = await replayOf(lines, { policies });
  expect(incomplete).toEqual(causes.map((cause) => expect.stringContaining(cause)));
});

test.each([
  ['never listed', [], ['a policy matches Gadget.example.com, which the recording did not watch']],
  ['listed only as context', [{ contextOnly: true }], [expect.stringContaining('did not watch')]],
  ['listed, with no object', [{}], []],
])('a policy on a kind that the recording %s', async (_what, marks, incomplete) => {
  const listed = (kind, more) => ({ type: 'BOOKMARK', time, object: { apiVersion: 'example.com/*', kind }, ...more });
  const lines = [WHOLE[0], listed('Widget', {}), ...marks.map((more) => listed('Gadget', more)), ...WHOLE.slice(1, -1)];
  const match = ['Widget', 'Gadget'].map((kind) => ({
    group: 'example.com',
    kind,
    resource: `${kind.toLowerCase()}s`,
  }));
  const both = widgetPolicy(policies[0].spec.rules, { match });
  const result = await replayOf([...lines, { ...WHOLE.at(-1), end: lines.length + 1 }], { policies: [both] });
  expect(result.incomplete).toEqual(incomplete);
});

const ANY = { group: 'example.com', version: '*', kind: '*', resource: '*', subresource: 'status' };

test.each([
  [{ kind: 'Widget', resource: 'widgets' }, {}, false],
  [{}, { group: '*' }, false],
  [{ version: 'v1' }, {}, false],
  [{}, { subresource: '' }, false],
  [{ subresource: '' }, {}, true],
  [{}, {}, true],
  [{ group: '*' }, {}, true],
])('a recording of the match %j covers the wildcard %j: %s', async (recorded, replayed, isCovered) => {
  const lines = [
    { ...WHOLE[0], matches: [{ ...ANY, ...recorded }] },
    { type: 'BOOKMARK', time, object: { apiVersion: 'example.com/*', kind: 'Widget' } },
    ...WHOLE.slice(1, -1),
    { ...WHOLE.at(-1), end: 6 },
  ];
  const policy = widgetPolicy(policies[0].spec.rules, { match: [{ ...ANY, ...replayed }] });
  const { incomplete } = await replayOf(lines, { policies: [policy] });
  expect(incomplete).toEqual(isCovered ? [] : [expect.stringContaining('the recording did not watch all of')]);
});

test.each([[[]], [['--kind', 'Widget']], [['--match', '*/*/*']]])(
  'init %j learns from a recording of one kind',
  async (flags) => {
    const phases = ['Pending', 'Running', 'Succeeded'].map((phase, at) => {
      const line = state(at === 0 ? 'ADDED' : 'MODIFIED', at + 1);
      return { ...line, object: { ...line.object, status: { phase } } };
    });
    const lines = [
      { ...WHOLE[0], matches: [{ ...ANY, kind: 'Widget' }] },
      { type: 'BOOKMARK', time, object: { apiVersion: 'example.com/*', kind: 'Widget' } },
      ...phases,
      { ...WHOLE.at(-1), end: 6 },
    ];
    const cwd = scratch({ 'calm.jsonl': jsonLines(lines) });
    const result = await statusgate(['init', '--from', 'calm.jsonl', '--output', 'out', ...flags], { cwd });
    expect(result.status, result.stderr).toBe(0);
  },
);

test('a recording names the matches of its policies', async () => {
  const { start, seen } = await cluster({ rules: [rises] });
  await (await start())();
  expect(seen.has(({ recording }) => recording).matches).toEqual([{ ...ANY, kind: 'Widget', resource: undefined }]);
});

test.each([
  [{ name: 'limits' }, undefined, true],
  [{ name: 'limits' }, [{ name: 'limits' }], true],
  [{ name: 'limits', namespace: 'a' }, [{ labelSelector: 'x' }, { namespace: 'a' }], true],
  [{ name: 'limits' }, [{ name: 'other' }], false],
  [{ name: 'limits' }, [{ labelSelector: 'x' }], false],
  [{ labelSelector: 'x' }, [{ labelSelector: 'x' }], true],
  [{ labelSelector: 'x' }, [{ name: 'other' }], false],
  [{}, [{ namespace: 'a' }], false],
])('the context %j, in a recording of only %j of its kind, is known: %s', async (entry, only, isKnown) => {
  const type = { apiVersion: 'v1', kind: 'ConfigMap' };
  const other = { ...type, metadata: { name: 'other', namespace: 'a', labels: { x: '' } } };
  const lines = [
    WHOLE[0],
    { type: 'BOOKMARK', time, object: { apiVersion: 'example.com/*', kind: 'Widget' } },
    { type: 'BOOKMARK', time, contextOnly: true, only, object: type },
    { type: 'ADDED', time, contextOnly: true, listed: true, object: other },
    ...WHOLE.slice(1, -1),
  ];
  const rules = [{ id: 'reads', rule: '!has(context.it) || size(dyn(context.it)) == 1' }];
  const policy = widgetPolicy(rules, { context: { it: { ...type, ...entry } } });
  const result = await replayOf([...lines, { ...WHOLE.at(-1), end: lines.length + 1 }], { policies: [policy] });
  expect(result.incomplete).toEqual(isKnown ? [] : [expect.stringContaining('needs the context ConfigMap')]);
});

test('a recording names the part of a kind that it holds', async () => {
  const context = { main: { apiVersion: 'example.com/v1', kind: 'Switch', name: 'main' } };
  const { start, seen } = await cluster({ context, rules: [rises] });
  await (await start())();
  const listed = (kind) => seen.has(({ type, object }) => type === 'BOOKMARK' && object?.kind === kind);
  expect(listed('Switch').only).toEqual([{ name: 'main' }]);
  expect(listed('Widget')).not.toHaveProperty('only');
});

test('a recording in a later format is refused', async () => {
  await expect(replayOf([{ ...WHOLE[0], recording: 3 }, ...WHOLE.slice(1)], { policies })).rejects.toThrow(
    'has format 3',
  );
});

// The first release made this file. It must never be changed.
const FORMAT_1 = readFileSync(new URL('format-1.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map(JSON.parse);

test('a recording in format 1 gives its verdict, and its gap is no pass', async () => {
  expect(await replayOf(FORMAT_1, { policies })).toMatchObject({
    violations: [{ rule: 'grows', changes: [{ old: 3, new: 2 }] }],
    gaps: [{ object: 'Widget/default/a' }],
    incomplete: [expect.stringContaining('while the watch was down')],
  });
  expect(await replayOf(FORMAT_1.slice(0, 3), { policies })).toMatchObject({ judged: 1, incomplete: [] });
});
