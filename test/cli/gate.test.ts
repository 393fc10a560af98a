import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { policyDocument } from '../policy/widgets.js';
import { application } from '../support/applications.js';
import { scratch, statusgate } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { smallCrd } from '../support/rollout.js';

usePatientCommands();

const pod = (namespace, name, nodeName?, phase = 'Pending') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { namespace, name, labels: { app: name } },
  spec: { nodeName },
  status: { phase },
});

function judge(policy, items, ...flags) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  return statusgate(['gate', '--policy', policy, '--from', '-', ...flags], { input });
}

describe('--from', () => {
  test('other kinds are passed over', async () => {
    const items = [
      application('root', ['web']),
      application('web'),
      pod('a', 'b'),
      { ...application('x', ['y']), apiVersion: 'app.k8s.io/v1' },
    ];
    expect(await judge('argocd-ready', items)).toEqual({ status: 0, stdout: 'ready: 2 objects checked\n', stderr: '' });
  });

  test('a lone root is not ready, and the report says why', async () => {
    const { status, stdout } = await judge('argocd-ready', [application('root', ['web'])], '--param', 'root=root');
    expect(status).toBe(1);
    expect(stdout).toMatchInlineSnapshot(`
      "not ready: Application/default/root: status.resources: lists Applications that do not exist: web (argocd-ready/children-present)
      not ready: 1 object checked
      "
    `);
  });

  test.each([{ kind: 'application' }, { kind: 'Application ' }, { apiVersion: 'ArgoProj.io/v1alpha1' }])(
    'a root with %j is not passed over as another kind',
    async (type) => {
      const result = await judge('argocd-ready', [{ ...application('root', ['db']), ...type }, application('web')]);
      expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('matches "Application.argoproj.io"') });
    },
  );

  test('a failed pod is terminal', async () => {
    const { status, stdout } = await judge('pods-scheduled', [pod('a', 'b', 'node', 'Failed')], '--format', 'json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      ready: false,
      terminal: true,
      violations: [{ policy: 'pods-scheduled', rule: 'pod-not-failed', field: 'status.phase', object: 'Pod/a/b' }],
    });
  });

  test.each([
    [[], 1],
    [['-n', 'shop'], 0],
    [['--exclude-namespace', 'kube-system'], 1],
    [['--exclude-namespace', 'kube-system,batch'], 0],
    [['--exclude-namespace', 'kube-system', '--exclude-namespace', 'batch'], 0],
    [['-l', 'app notin (dns,job)'], 0],
    [['-n', 'empty'], 1],
  ])('%j exits %d', async (flags, expected) => {
    const pods = [pod('shop', 'web', 'node'), pod('kube-system', 'dns'), pod('batch', 'job')];
    expect((await judge('pods-scheduled', pods, ...flags)).status).toBe(expected);
  });

  test.each(['', '{"apiVersion":"v1","kind":"List","items":[]}'])(
    'the empty snapshot %j is not ready',
    async (input) => {
      const { status, stdout } = await statusgate(['gate', '--policy', 'argocd-ready', '--from', '-'], { input });
      expect([status, stdout]).toEqual([1, expect.stringContaining('an empty set is never ready')]);
    },
  );

  test.each([
    [['pod/web'], 0, 'ready: 1 object checked'],
    [['pods/web', 'Pod/gone'], 1, 'not ready: Pod/gone: not found (gate/exists)'],
    [['pod/web', '-n', 'other'], 1, 'not found'],
    [['pods'], 1, 'Pod/shop/slow: status: the pod is not Ready'],
    [['--policy', 'ready'], 1, '3 objects checked'],
    [['--policy', 'ready', '--match', 'argoproj.io/Application/applications'], 2, 'no verdict: 1 object checked'],
    [['application/app', '--policy', 'pods-scheduled'], 2, 'no gate matches Application.argoproj.io'],
  ])('%j exits %d', async (args, status, text) => {
    const items = [pod('shop', 'web', 'node', 'Succeeded'), pod('shop', 'slow'), application('app')];
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const result = await statusgate(['gate', '--from', '-', ...args], { input });
    expect([result.status, result.stdout + result.stderr]).toEqual([status, expect.stringContaining(text)]);
  });

  test('1,500 Applications are within the cost limit', async () => {
    const names = Array.from({ length: 1500 }, (_, index) => `app-${index}`);
    const { stdout } = await judge('argocd-ready', [
      application('root', names),
      ...names.map((name) => application(name)),
    ]);
    expect(stdout).toBe('ready: 1501 objects checked\n');
  });
});

test.each([
  [[], 'name a gate with --policy'],
  [['--policy', 'static-pod-rollout'], 'no StatusGate was loaded'],
  [['--policy', 'argocd-ready', '--from', 'missing.yaml'], 'missing.yaml: no such file'],
  [['--policy', 'argocd-ready', '--from', '-'], '<stdin>:1:1: an object needs an apiVersion and a kind'],
  [['--policy', 'argocd-ready', '--from', '-', '-l', 'a in b'], 'is not one of key'],
  [['--policy', 'argocd-ready', '--from', '-', '--interval', '0'], '--interval must be more than 0'],
  [['deployment', 'web'], 'deployment: expected KIND/NAME'],
  [['pod/web', '-A'], '-l, -A and --exclude-namespace do not apply'],
  [['pod/web', '--stable-for', '2m'], 'must be longer than --stable-for'],
  [['-f', '-'], '<stdin>:1:1: an object needs an apiVersion, a kind and a metadata.name'],
])('%j has no verdict', async (args, cause) => {
  const result = await statusgate(['gate', ...args], { input: 'a: 1' });
  expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

describe('ready needs evidence', () => {
  const kiln = (status?) => ({ apiVersion: 'example.com/v1', kind: 'Kiln', metadata: { name: 'a' }, spec: {}, status });

  test('a status that it cannot read gives no verdict, unless something else is not ready', async () => {
    const { status, stdout } = await judge('ready', [kiln({ heat: 900 })], '--format', 'json');
    expect([status, JSON.parse(stdout).incomplete]).toEqual([
      2,
      [expect.stringMatching(/Kiln\/a.*--param condition=/)],
    ]);
    expect((await judge('ready', [kiln({ heat: 900 }), pod('a', 'b')])).status).toBe(1);
  });

  test.each([
    [{ properties: { spec: { type: 'object' } } }, 0],
    [{ properties: { spec: { type: 'object' }, status: { type: 'object' } } }, 1],
    [{ properties: { spec: { type: 'object' } }, 'x-kubernetes-preserve-unknown-fields': true }, 1],
  ])('with the schema %j, an object with no status exits %d', async (root, status) => {
    const crd = smallCrd('example.com', 'Kiln');
    crd.spec.versions[0].schema = { openAPIV3Schema: { type: 'object', ...root } };
    const context = join(scratch({ 'crd.json': crd }), 'crd.json');
    expect((await judge('ready', [kiln()], '--context', context)).status).toBe(status);
  });
});

describe('a cluster', () => {
  const PODS = { resources: [{ name: 'pods', kind: 'Pod', namespaced: true }] };
  const page = (items, more?) => ({ items, metadata: { resourceVersion: '1', continue: more } });
  const gate = ({ kubeconfig }, policy, ...flags) =>
    statusgate(['gate', '--policy', policy, '--kubeconfig', kubeconfig, '--format', 'json', ...flags]);

  test('a list that expires between pages starts over, and its first page is forgotten', async () => {
    const answers = [
      page([pod('a', 'old', 'node', 'Failed')], 'next'),
      failure(410, 'expired'),
      page([pod('a', 'one', 'node')], 'next'),
      page([pod('a', 'two', 'node')]),
    ];
    const api = await fakeApi((url) => (url.pathname === '/api/v1' ? PODS : answers.shift()));
    const { stdout } = await gate(api, 'pods-scheduled', '--timeout', '0');
    expect(JSON.parse(stdout)).toMatchObject({ ready: true, objects: 2, attempts: 1 });
  });

  test('polls when it may list but not watch', async () => {
    let watches = 0;
    const api = await fakeApi((url) => {
      if (url.searchParams.has('watch')) return ++watches && failure(403, 'cannot watch');
      return url.pathname === '/api/v1' ? PODS : page([pod('a', 'one', watches > 0 ? 'node' : undefined)]);
    });
    const { stdout } = await gate(api, 'pods-scheduled', '--interval', '50ms', '--stable-for', '500ms');
    expect([JSON.parse(stdout).ready, watches]).toEqual([true, 1]);
  });

  test('a wildcard that covers no kind is no pass', async () => {
    const lists = { '/api': { items: [] }, '/apis': { items: [] }, '/api/v1': PODS };
    const api = await fakeApi((url) => lists[url.pathname] ?? page([pod('a', 'one', 'node')]));
    const match = [
      { kind: 'Pod', resource: 'pods' },
      { group: 'no.io', kind: '*', resource: '*' },
    ];
    const dir = scratch({
      'gate.json': policyDocument({ match, rules: [{ rule: 'has(self.spec)' }] }, { kind: 'StatusGate' }),
    });
    const { status, stderr } = await gate(api, dir, '--timeout', '0');
    expect([status, stderr]).toEqual([2, expect.stringContaining('matches *.no.io, which the server does not serve')]);
  });

  test('an error on a later page is no pass', async () => {
    const answers = [page([pod('a', 'one', 'node')], 'next'), failure(500, 'etcd is down')];
    const api = await fakeApi((url) => (url.pathname === '/api/v1' ? PODS : answers.shift()));
    const { status, stdout, stderr } = await gate(api, 'pods-scheduled', '--timeout', '0');
    expect([status, JSON.parse(stdout).ready, stderr]).toEqual([2, false, expect.stringContaining('500 etcd is down')]);
  });

  test('context is listed too, from a version that serves it, and a kind that is not served is absent', async () => {
    const lists = {
      '/api/v1': PODS,
      '/api/v1/namespaces/a/pods': page([pod('a', 'one')]),
      '/apis/example.com': { versions: [{ version: 'v2' }, { version: 'v1' }] },
      '/apis/example.com/v2': { resources: [] },
      '/apis/example.com/v1': { resources: [{ name: 'widgets', kind: 'Widget', namespaced: false }] },
      '/apis/example.com/v1/widgets': page([{ metadata: { name: 'one' } }]),
    };
    const api = await fakeApi((url) => lists[url.pathname] ?? failure(404, 'not found'));
    const spec = {
      match: [{ group: 'example.com', kind: 'Widget', resource: 'widgets' }],
      context: {
        pods: { apiVersion: 'v1', kind: 'Pod', namespace: 'a' },
        gone: { apiVersion: 'gone.io/v1', kind: 'Gone', name: 'x' },
      },
      rules: [{ id: 'sees', rule: 'size(context.pods) == 1 && !has(context.gone)' }],
    };
    const dir = scratch({
      'gate.json': { apiVersion: 'statusgate.dev/v1', kind: 'StatusGate', metadata: { name: 'g' }, spec },
    });
    const { stdout } = await gate(api, join(dir, 'gate.json'), '--timeout', '0');
    expect(JSON.parse(stdout)).toMatchObject({ ready: true, objects: 1 });
  });
});
