import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusEdits } from '../../src/engine/history/lag/status-changes.js';
import { renderLines } from '../../src/report/lines.js';
import { stepLines } from '../../src/report/replay.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { readBaseline } from '../../src/sources/logs/index.js';
import { scratch } from '../support/cli.js';
import { found, jsonLines, replayOf } from '../support/history.js';
import { blindly, condition, erased, LAG_POLICY, lines } from '../support/lag.js';

const replay = (input, options = {}) => replayOf(input, { policies: [LAG_POLICY], ...options });
const baselineOf = (input) => {
  const dir = scratch({ 'p.json': LAG_POLICY, 'calm.jsonl': jsonLines(input) });
  return readBaseline(loadPolicySet([join(dir, 'p.json')]), join(dir, 'calm.jsonl'));
};

test.each([
  [{ a: 1 }, { a: 2 }, ['status.a: up']],
  [{ a: 1, b: true }, { a: 0 }, ['status.a: down', 'status.b: cleared']],
  [undefined, { pool: { size: 0, image: 'a' } }, ['status.pool: image set, size set']],
  [
    { phase: 'Done', hash: 'a1' },
    { phase: 'Running', hash: 'b2' },
    ['status.phase: from Done to Running', 'status.hash: changed'],
  ],
  [{ at: '2030-01-01T00:00:00Z', message: 'a' }, { message: 'b' }, []],
  [{ ids: ['a'] }, { ids: ['a', 'b'] }, ['status.ids: longer']],
  [{ ids: ['a', 'b'] }, { ids: ['a'] }, ['status.ids: shorter']],
  [{ ids: ['a'] }, { ids: ['b'] }, ['status.ids: changed']],
  [
    { nodes: [{ nodeName: 'a', now: 7, next: 8 }, { nodeName: 'b' }] },
    { nodes: [{ nodeName: 'b' }, { nodeName: 'a', now: 8 }] },
    ['status.nodes[*]: next cleared, now up'],
  ],
  [
    { conditions: [condition('Ready', 'True')] },
    { conditions: [condition('Ready', 'False')] },
    ['status.conditions[type=Ready]: status to False'],
  ],
])('the shapes of %j to %j', (old, value, shapes) => {
  expect(statusEdits(old, value).map(({ shape }) => shape)).toEqual(shapes);
});

test('with no baseline a stale overwrite is a note, which says what was seen, undone and sent', async () => {
  const steps = [];
  const result = await replay(erased(), { onStep: (step) => steps.push(step) });
  expect(result).toMatchObject({ violations: [], incomplete: [], lag: { delayed: 3, blindWrites: 1 } });
  expect(result.notes).toMatchObject([
    { policy: 'lag', rule: 'stale-overwrite', field: 'status.conditions[type=Finished]', resourceVersion: '3' },
  ]);
  const text = renderLines(steps.flatMap(stepLines));
  expect(text).toContain('Widget/default/one  by controller');
  expect(text).toContain('note: status.conditions[type=Finished]: was erased by a write that had no precondition');
  expect(text).toContain('had seen: resourceVersion 1: status.conditions[type=Finished] unset\n');
  expect(text).toContain('undid: resourceVersion 2: status.conditions[type=Finished].type "Finished", .status "True"');
  expect(text).toContain('request: PATCH /widgets/one/status (application/merge-patch+json) from controller');
  expect(text).toContain('help: put metadata.resourceVersion in the patch');
});

test('an erased item that the writer had seen in part is not reported as unseen', async () => {
  const steps = [];
  const [seen, stored] = [condition('Ready', 'False'), { ...condition('Ready'), reason: 'Up', observedGeneration: 2 }];
  await replay(blindly([{ conditions: [seen] }, { conditions: [stored] }, {}]), { onStep: (step) => steps.push(step) });
  expect(renderLines(steps.flatMap(stepLines))).toContain(
    'had seen: resourceVersion 1: status.conditions[type=Ready].reason unset, .observedGeneration unset\n',
  );
});

test('the writer is the field manager that the request named, and not the start of its User-Agent', async () => {
  const named = (line) => (line.request ? { ...line, request: { ...line.request, fieldManager: 'admission' } } : line);
  expect((await replay(erased().map(named))).notes).toMatchObject([{ manager: 'admission' }]);
});

test('it is a violation only if the baseline lacks its shape, whether that is given or recorded', async () => {
  const finished = { conditions: [condition('Finished')] };
  const lacking = await baselineOf(lines([{}, finished]));
  const having = await baselineOf(lines([finished, {}]));
  expect(found(await replay(erased(), { baseline: lacking }))).toEqual(['stale-overwrite@3']);
  expect(found(await replay(erased([...lacking])))).toEqual(['stale-overwrite@3']);
  expect(await replay(erased([...lacking]), { baseline: having })).toMatchObject({
    violations: [],
    notes: [{ stale: { inBaseline: true } }],
  });
});

test('a blind write of a new value, or of a timestamp or a message, undoes nothing', async () => {
  const seen = { count: 1, message: 'a', at: '2030-01-01T00:00:00Z' };
  const stored = { count: 2, message: 'b', at: '2030-01-02T00:00:00Z' };
  expect(await replay(blindly([seen, stored, { ...seen, count: 3 }]))).toMatchObject({
    lag: { blindWrites: 1 },
    notes: [],
  });
  const { notes } = await replay(blindly([seen, stored, seen]));
  expect(notes.map(({ field, stale }) => [field, stale.undid])).toEqual([
    ['status.count', [{ field: 'status.count', stored: 2, seen: 1 }]],
  ]);
});

test.each([
  ['parents', 'parentRef'],
  ['ancestors', 'ancestorRef'],
])("an entry of Gateway API's %s is erased when another takes its position", async (list, ref) => {
  const entries = (...names) => ({ [list]: names.map((name) => ({ controllerName: 'c', [ref]: { name } })) });
  const { notes } = await replay(blindly([entries('a'), entries('a', 'b'), entries('a', 'c')]));
  expect(notes).toMatchObject([
    { field: expect.stringMatching(/controllerName=c,.*b/), message: expect.stringContaining('was erased') },
  ]);
});

test('a baseline must be a run with no lag, of the matched kinds', async () => {
  await expect(baselineOf(erased())).rejects.toThrow(/calm\.jsonl: it was recorded with --lag/);
  await expect(baselineOf(lines([]))).rejects.toThrow(/--baseline .*calm\.jsonl/);
});

test('a damaged request is an error at its line', async () => {
  const input = erased().map((line) => (line.request ? { ...line, request: { ...line.request, view: 1 } } : line));
  await expect(replay(input)).rejects.toThrow(/audit\.log:4.*request\.view/);
});

test('each server of a recording has its own history', async () => {
  const [first, second] = [lines([{ count: 5 }, { count: 6 }]), lines([{ count: 1 }, { count: 0 }])];
  const input = first.flatMap((line, at) => [
    { ...line, server: 1 },
    { ...second[at], server: 2 },
  ]);
  const policy = structuredClone(LAG_POLICY);
  policy.spec.rules = [{ id: 'rises', path: 'status.count', rule: 'self >= oldSelf' }];
  const { violations, incomplete } = await replay(input, { policies: [policy] });
  expect(incomplete).toEqual([]);
  expect(violations).toMatchObject([{ rule: 'rises', server: 2, changes: [{ old: 1, new: 0 }] }]);
});
