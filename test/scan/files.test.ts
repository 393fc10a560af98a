import { expect, test } from 'vitest';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { MATCH } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { policy, SMALL, scan, widget, yamlList } from './widgets.js';

const TWO = yamlList([widget('good', 1), widget('bad', 9)]);

test('names each stored object that breaks a rule, and each rule that needs more than the object', async () => {
  const rules = [
    SMALL,
    { id: 'fixed', rule: 'self == oldSelf' },
    { id: 'who', rule: 'request.userInfo.username == "a"' },
  ];
  const overTime = [{ id: 'soon', rule: 'false', within: '1m' }];
  const cwd = scratch({ 'p.json': policy({ rules, overTime }), 'all.yaml': TWO });
  const { status, stdout } = await statusgate(['scan', '--policy', 'p.json', '--from', '-'], { cwd, input: TWO });
  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "deny: Widget/a/bad: status.n: failed rule: self < 5 (p/small) at <stdin>:12

    RULE     OBJECTS
    p/small  1

    skipped: p: needs the old object: fixed
    skipped: p: needs the user: who
    skipped: p: needs a history: soon
    1 violation in 2 objects; 3 rules skipped
    "
  `);
});

test('a must-gather folder counts the newest copy of each object, and passes over other files', async () => {
  const files = {
    'mg/namespaces/a/widgets.yaml': yamlList([widget('mended', 9), widget('broken', 1), widget('bad', 9)]),
    'mg/namespaces/a/widgets/bad.yaml': `---\n${stringifyYaml(widget('bad', 9))}`,
    'mg/namespaces/a/widgets/mended.yaml': widget('mended', 1, { resourceVersion: '10' }),
    'mg/namespaces/a/widgets/broken.yaml': widget('broken', 9, { resourceVersion: '10' }),
    'mg/namespaces/a/empty.yaml': 'apiVersion: example.com/v1\nitems: null\nkind: WidgetList\n',
    'mg/widget_info/health.json': '{"widget": not json',
    'mg/pods/current.log': 'kind: Widget',
  };
  const result = await scan(files, '--from', 'mg');
  expect(result).toMatchObject({ status: 1, objects: 3, incomplete: [] });
  expect(result.found.sort()).toEqual(['small Widget/a/bad', 'small Widget/a/broken']);
});

test('of two copies in one file, the newer counts, in either order and if it is out of scope', async () => {
  const copies = (name, before, after, labels = { app: 'a' }) => [
    widget(name, before, { labels: { app: 'a' } }),
    widget(name, after, { resourceVersion: '2', labels }),
  ];
  const items = [...copies('mended', 9, 1), ...copies('broken', 1, 9).reverse(), ...copies('moved', 9, 9, {})];
  const result = await scan({ 'all.yaml': yamlList(items) }, '--from', 'all.yaml', '-l', 'app');
  expect(result).toMatchObject({ status: 1, objects: 2, found: ['small Widget/a/broken'] });
});

test('scan and replay give no warning about a webhook on Pods, as check does', async () => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', namespace: 'a' }, status: {} });
  const flags = ['-', '--policy', 'conditions', '--match', '/Pod/pods'];
  expect((await statusgate(['check', ...flags], { input })).stderr).toContain('puts the webhook in the way');
  expect(await statusgate(['scan', '--from', ...flags], { input })).toMatchObject({ status: 0, stderr: '' });
  const added = JSON.stringify({ type: 'ADDED', time: '2030-01-01T00:00:00Z', object: JSON.parse(input) });
  expect(await statusgate(['replay', ...flags], { input: added })).toMatchObject({ status: 0, stderr: '' });
});

const many = Array.from({ length: 3000 }, (_, at) => widget(`w${at}`, 1));
const cut = (items) => yamlList(items).replace(/kind: List\n$/, '');

test.each([
  ['a list that is cut short', { 'in/b.yaml': cut([widget('b', 1)]) }, /b\.yaml:1.*whole List/],
  ['a long list that is cut short', { 'in/b.yaml': cut(many) }, /b\.yaml/],
  ['a damaged file', { 'in/b.yaml': 'kind: Widget\nstatus: [' }, /b\.yaml:\d/],
  ['a misspelt kind', { 'in/b.json': { ...widget('b', 9), kind: 'widget' } }, /correct the spelling/],
  [
    'a version that the policy does not match',
    {
      'in/b.json': { ...widget('b', 9), apiVersion: 'example.com/v2' },
      'p.json': policy({ match: [{ ...MATCH, version: 'v1' }] }),
    },
    /in version v2/,
  ],
  [
    'a policy with no rule to run',
    { 'p.json': policy({ rules: [{ rule: 'self == oldSelf' }] }) },
    /no rule can be judged/,
  ],
  ['no object of the kind', { 'in/a.json': { ...widget('a', 1), kind: 'Gadget' } }, /found no Widget.example.com/],
])('%s is no pass', async (_, files, cause) => {
  const { status, found, incomplete } = await scan({ 'in/a.json': widget('a', 1), ...files }, '--from', 'in');
  expect({ status, found, incomplete }).toEqual({ status: 2, found: [], incomplete: [expect.stringMatching(cause)] });
});

test('the scope narrows the objects, and an empty one passes only if allowed', async () => {
  const files = { 'all.yaml': yamlList([widget('x', 9), widget('y', 9, { namespace: 'b', labels: { app: 'y' } })]) };
  expect((await scan(files, '--from', 'all.yaml', '-l', 'app')).found).toEqual(['small Widget/b/y']);
  expect(await scan(files, '--from', 'all.yaml', '-n', 'c', '--allow-empty')).toMatchObject({ status: 0, objects: 0 });
});

test('context comes from anywhere in the input, and a rule whose context is unknown is not judged', async () => {
  const context = { limit: { apiVersion: 'v1', kind: 'ConfigMap', name: 'limit' } };
  const rules = [SMALL, { id: 'limited', rule: 'self.status.n < int(context.?limit.data.n.orValue("0"))' }];
  const limit = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'limit' }, data: { n: '3' } };
  const objects = [widget('one', 1), widget('four', 4)];
  const files = {
    'p.json': policy({ context, rules }),
    'with.yaml': yamlList([...objects, limit]),
    'without.yaml': yamlList(objects),
  };
  expect((await scan(files, '--from', 'with.yaml')).found).toEqual(['limited Widget/a/four']);
  expect(await scan(files, '--from', 'without.yaml')).toMatchObject({
    status: 2,
    found: [],
    skipped: [{ rule: 'limited', reason: 'needs the context ConfigMap/limit' }],
  });
});

test.each([
  ['has another value', { labels: { on: '' } }],
  ['is no longer selected', {}],
])('the newest copy of a context object counts, if it %s', async (_what, metadata) => {
  const type = { apiVersion: 'v1', kind: 'ConfigMap' };
  const copy = (n, more) => ({ ...type, metadata: { name: 'limit', resourceVersion: n, ...more }, data: { n } });
  const context = { limits: { ...type, labelSelector: 'on' } };
  const rules = [{ id: 'limited', rule: 'context.limits.exists(one, one.data.n == "1")' }];
  const items = [widget('a', 1), copy('2', metadata), copy('1', { labels: { on: '' } })];
  const files = { 'p.json': policy({ context, rules }), 'all.yaml': yamlList(items) };
  expect((await scan(files, '--from', 'all.yaml')).found).toEqual(['limited Widget/a/a']);
});

test('--crd judges status too, forgives nothing, and tells what it would drop and what it skipped', async () => {
  const n = {
    type: 'integer',
    maximum: 4,
    'x-kubernetes-validations': [{ rule: 'self >= oldSelf' }, { rule: 'self != 3' }],
  };
  const crd = widgetCrd({ status: object({ n }) }, { version: { subresources: { status: {} } } });
  const objects = [
    { ...widget('extra', 1), spec: {} },
    widget('three', 3),
    { ...widget('old', 9), apiVersion: 'example.com/v1beta1' },
  ];
  const result = await scan(
    { 'crd.json': crd, 'all.yaml': yamlList(objects) },
    '--crd',
    'crd.json',
    '--from',
    'all.yaml',
  );
  expect(result).toMatchObject({
    status: 1,
    objects: 3,
    violations: [
      { rule: 'FieldDropped', field: 'spec', object: 'Widget/a/extra' },
      {
        policy: 'widgets.example.com',
        action: 'deny',
        field: 'status.n',
        object: 'Widget/a/three',
        message: expect.stringContaining('self != 3'),
      },
      { object: 'Widget/a/old', message: expect.stringContaining('less than or equal to 4') },
    ],
    skipped: [{ policy: 'widgets.example.com', rule: 'status.n: self >= oldSelf', reason: 'needs the old object' }],
    warnings: [],
  });
});

test.each([1, 3000])('a page of %i objects passes only with the last page of its list', async (length) => {
  const page = (name, more) => ({
    apiVersion: 'example.com/v1',
    items: Array.from({ length }, (_, at) => widget(`${name}${at}`, 1)),
    kind: 'WidgetList',
    metadata: { continue: more, resourceVersion: '7' },
  });
  const files = { 'all/1.json': page('a', 'token'), 'all/2.json': page('b', '') };
  expect(await scan(files, '--from', 'all/1.json')).toMatchObject({
    status: 2,
    incomplete: [expect.stringContaining('1.json: the list has more pages')],
  });
  expect(await scan(files, '--from', 'all')).toMatchObject({ status: 0, objects: 2 * length });
});

test('a refusal that was saved in place of a list is no pass', async () => {
  const refusal = { kind: 'Status', apiVersion: 'v1', status: 'Failure', message: 'widgets is forbidden' };
  const files = { 'all/a.json': widget('a', 1), 'all/b.json': { ...refusal, details: { kind: 'widgets' } } };
  expect(await scan(files, '--from', 'all')).toMatchObject({
    status: 2,
    objects: 1,
    incomplete: [expect.stringMatching(/b\.json.*widgets is forbidden/)],
  });
});
