// `gate` on saved objects passes only what it has read in full.
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { smallCrd } from '../support/rollout.js';

const widget = (name, ok, { version = 'v1', resourceVersion = '5' } = {}) => ({
  apiVersion: `example.com/${version}`,
  kind: 'Widget',
  metadata: { name, resourceVersion },
  status: { ok },
});
const list = (items, metadata = {}) => ({ apiVersion: 'v1', kind: 'List', metadata, items });
const gzipped = (value) => gzipSync(JSON.stringify(value));
const freeze = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'freeze', labels: { freeze: '' } } };
const IS_OK = { rules: [{ rule: 'self.status.ok' }] };
const NO_FREEZE = {
  context: { freezes: { apiVersion: 'v1', kind: 'ConfigMap', labelSelector: 'freeze' } },
  rules: [{ rule: 'size(context.freezes) == 0' }],
};

/** Judges a folder of these files, and of the ready widget `a`. */
async function gate(spec, files, ...flags) {
  const policy = scratch({ 'gate.json': policyDocument(spec, { kind: 'StatusGate' }) });
  const { status, stdout, stderr } = await statusgate([
    'gate',
    '--policy',
    policy,
    '--from',
    scratch({ 'a.json': widget('a', true), ...files }),
    ...flags,
  ]);
  return [status, stdout + stderr];
}
const exits = (status, text) => [status, expect.stringContaining(text)];

test('a gzipped file in a folder is read by --from, -f and --context', async () => {
  const files = { 'b.json.gz': gzipped(widget('b', false)) };
  expect(await gate(IS_OK, files)).toEqual(exits(1, 'not ready: Widget/b'));
  expect(await gate(IS_OK, {}, '-f', scratch({ 'a.json': widget('a', true), ...files }))).toEqual(
    exits(1, 'Widget/b: not found'),
  );
  expect(await gate(NO_FREEZE, {}, '--context', scratch({ 'c.json.gz': gzipped(freeze) }))).toEqual(
    exits(1, 'failed rule'),
  );
});

test('a refusal that was saved in place of a list is no pass', async () => {
  const refusal = { apiVersion: 'v1', kind: 'Status', status: 'Failure', message: 'widgets is forbidden' };
  expect(await gate(IS_OK, { 'b.json': refusal })).toEqual(exits(2, 'widgets is forbidden'));
});

test('JSON that is valid only as YAML is refused at its mistake', async () => {
  const text = JSON.stringify(widget('b', true), null, 2).replace('"ok": true', '"ok": true,');
  expect(await gate(IS_OK, { 'b.json': text })).toEqual(exits(2, 'b.json:10:3: not valid JSON'));
});

test('a list counts only with its last page', async () => {
  const first = { '1.json': list([widget('b', true)], { continue: 'more' }) };
  expect(await gate(IS_OK, first)).toEqual(exits(2, '1.json: the list has more pages'));
  expect(await gate(NO_FREEZE, {}, '--context', scratch(first))).toEqual(exits(2, '1.json: the list has more pages'));
  expect(await gate(IS_OK, { ...first, '2.json': list([widget('c', true)]) })).toEqual(exits(0, '3 objects'));
});

test('JSON that has lost bytes is not read as YAML', async () => {
  const damaged = JSON.stringify(widget('b', true)).replace('"5"', '5"');
  expect(await gate(IS_OK, { 'b.json': damaged })).toEqual(exits(2, 'b.json:1'));
});

test('an object in a version that the gate does not match is no pass', async () => {
  const spec = { ...IS_OK, match: [{ group: 'example.com', version: 'v1', kind: 'Widget', resource: 'widgets' }] };
  const files = { 'b.json': widget('b', false, { version: 'v2' }) };
  expect(await gate(spec, files)).toEqual(exits(2, 'did not judge Widget/b in version v2'));
  expect(await gate(spec, files, 'widget/a')).toEqual(exits(0, '1 object'));
  expect(await gate(spec, { 'b.json': widget('a', true, { version: 'v2' }) })).toEqual(exits(0, '1 object'));
});

test('context of a kind that no file shows is not empty, unless --context says so', async () => {
  expect(await gate(NO_FREEZE, {})).toEqual(exits(2, 'needs the context ConfigMap'));
  expect(await gate(NO_FREEZE, { 'c.json': { ...freeze, metadata: { name: 'other' } } })).toEqual(exits(0, 'ready'));
  const none = join(scratch({ 'none.json': list([]) }), 'none.json');
  expect(await gate(NO_FREEZE, {}, '--context', none)).toEqual(exits(0, 'ready'));
});

test.each([
  ['an older', widget('a', false, { resourceVersion: '4' }), exits(0, '1 object')],
  ['an equal', widget('a', true), exits(0, '1 object')],
  ['a newer', widget('a', false, { resourceVersion: '10' }), exits(1, '1 object')],
  [
    'a namesake, not a',
    { ...widget('a', false), metadata: { name: 'a', uid: 'b', resourceVersion: '4' } },
    exits(1, 'not ready: Widget/a'),
  ],
  ['an unversioned', { ...widget('a', false), metadata: { name: 'a' } }, exits(1, 'not ready: Widget/a')],
])('with %s copy of an object', async (_what, copy, expected) => {
  expect(await gate(IS_OK, { 'copy.json': copy })).toEqual(expected);
});

test.each([
  ['ns/default', exits(0, '1 object')],
  ['cm/freeze', exits(0, '1 object')],
  ['wd/a', exits(0, '1 object')],
  ['widgetry.v1.example.com/a', exits(0, '1 object')],
  ['pdb/gone', exits(1, 'PodDisruptionBudget/gone: not found')],
  ['widgit/a', exits(1, 'widgit/a: not found')],
])('%s is resolved as kubectl would', async (argument, expected) => {
  const crd = smallCrd('example.com', 'Widget');
  Object.assign(crd.spec.names, { plural: 'widgetry', shortNames: ['wd'] });
  const files = {
    'b.json': list([crd, freeze, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default' } }]),
  };
  const spec = { match: [{ group: '*', kind: '*', resource: '*' }], rules: [{ rule: 'has(self.metadata.name)' }] };
  expect(await gate(spec, files, argument)).toEqual(expected);
});

test.each([
  ['example.com', 'Widgit', 'widgets', exits(2, 'the kind of widgets is Widget')],
  ['apps', 'Deploymnt', 'deployments', exits(2, 'the kind of deployments is Deployment')],
  ['apps', 'Deployment', 'deployments', exits(0, '1 object')],
  ['example.com', 'Gadget', 'gadgets', exits(0, '1 object')],
])('a second match %s/%s/%s that has no objects', async (group, kind, resource, expected) => {
  const match = [
    { group: 'example.com', kind: 'Widget', resource: 'widgets' },
    { group, kind, resource },
  ];
  expect(await gate({ ...IS_OK, match }, {})).toEqual(expected);
});
