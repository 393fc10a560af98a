// `statusgate watch` on a real API server, with a real kube-controller-manager where a controller is needed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { policyDocument } from '../policy/widgets.js';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { MERGE, succeeds } from '../support/rollout.js';
import { widgetCrd } from '../support/suites.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
let plane: ControlPlane;

beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

const isAboutPolicies = (flag) => /^--(policy|match|param)=/.test(flag);

/** Starts a watch, and resolves once its first lists are in. */
async function watching(policies, ...flags) {
  const dir = scratch({ 'policy.json': { apiVersion: 'v1', kind: 'List', items: policies } });
  const common = ['--policy', join(dir, 'policy.json'), '--format', 'json', ...flags.filter(isAboutPolicies)];
  const record = join(dir, 'history.jsonl');
  // The command ends when the test closes its input.
  const command = ['sh', '-c', 'echo started; cat'];
  const child = spawn(process.execPath, [
    BIN,
    'watch',
    ...common,
    '--kubeconfig',
    plane.kubeconfig,
    '--record',
    record,
    ...flags.filter((flag) => !isAboutPolicies(flag)),
    '--',
    ...command,
  ]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  const closed = once(child, 'close');
  await until('the command has started', () => output.stderr.includes('started') || child.exitCode !== null);
  expect(child.exitCode, output.stderr).toBe(null);
  return {
    child,
    output,
    // The last line may be half written.
    recorded: () => readFileSync(record, 'utf8').split('\n').slice(0, -1).map(JSON.parse),
    /** The result, once a replay of the recording has given the same. */
    async end() {
      child.stdin.end();
      const [status] = await closed;
      expect(output.stdout, output.stderr).not.toBe('');
      const result = JSON.parse(output.stdout);
      const replayed = await statusgate(['replay', record, ...common]);
      expect({ ...JSON.parse(replayed.stdout), status: replayed.status }).toMatchObject({ ...result, status });
      return { status, ...result };
    },
  };
}

test('catches a Deployment that sticks, with no write after it stuck', async () => {
  const flags = ['--secure-port=0', '--leader-elect=false', '--controllers=deployment,replicaset'];
  const manager = spawn(findProgram('kube-controller-manager'), [`--kubeconfig=${plane.kubeconfig}`, ...flags], {
    stdio: 'ignore',
  });
  onTestFinished(() => void manager.kill('SIGKILL'));
  await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const create = (name, replicas) => {
    const labels = { app: name };
    const template = { metadata: { labels }, spec: { containers: [{ name, image: name }] } };
    return succeeds(
      plane.api('POST', DEPLOYMENTS, {
        metadata: { name },
        spec: { replicas, selector: { matchLabels: labels }, template },
      }),
    );
  };
  await create('idle', 0);
  await until(
    'the controller runs',
    async () => (await plane.api('GET', `${DEPLOYMENTS}/idle`)).body.status.observedGeneration,
  );

  const available = {
    id: 'available',
    rule: 'self.status.?availableReplicas.orValue(0) == self.spec.replicas',
    within: '8s',
  };
  const policy = policyDocument({
    match: [{ group: 'apps', kind: 'Deployment', resource: 'deployments' }],
    overTime: [available],
  });
  const run = await watching(
    [policy],
    '--policy=controller-health',
    '--match=apps/Deployment/deployments',
    '--param=catchUpWithin=1h',
  );
  // There is no kubelet, so its pod never runs.
  await create('web', 1);
  const since = (await until('it is seen', () => run.recorded().find(({ object }) => object?.metadata?.name === 'web')))
    .time;
  await until('the deadline has passed', () => Date.parse(run.recorded().at(-1).time) >= Date.parse(since) + 8000);
  manager.kill('SIGKILL');
  await once(manager, 'exit');
  await succeeds(plane.api('PATCH', `${DEPLOYMENTS}/idle`, { spec: { minReadySeconds: 1 } }, MERGE));

  const { status, violations, pending } = await run.end();
  const writes = run.recorded().filter(({ object }) => object?.metadata?.name === 'web');
  const time = new Date(Date.parse(since) + 8000).toISOString().replace('.000Z', 'Z');
  expect({ status, violations }).toMatchObject({
    status: 1,
    violations: [{ rule: 'available', object: 'Deployment/default/web', since, time }],
  });
  expect(writes.length).toBeGreaterThan(1);
  expect(Date.parse(writes.at(-1).time)).toBeLessThan(Date.parse(time));
  expect(pending).toMatchObject([{ rule: 'generation-catches-up', object: 'Deployment/default/idle' }]);
});

const rises = { id: 'rises', path: 'status.n', rule: 'self >= oldSelf' };
const ready = { id: 'ready', rule: 'self.?status.?n.orValue(0) > 0', within: '3s' };
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const create = (name, labels = {}) =>
  succeeds(plane.api('POST', WIDGETS, { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name, labels } }));
const setN = (name, n) => succeeds(plane.api('PATCH', `${WIDGETS}/${name}/status`, { status: { n } }, MERGE));

test('waits for a CRD that the run installs, and misses none of the last writes', async () => {
  const run = await watching([policyDocument({ rules: [rises] })], '-l', 'team=a');
  await plane.installCrd(widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } }));
  await until('the kind is listed', () => run.recorded().some(({ object }) => object));
  await create('ours', { team: 'a' });
  await create('theirs');
  for (const n of [1, 0]) await setN('theirs', n);
  for (let n = 1; n <= 50; n++) await setN('ours', n);
  await setN('ours', 0);
  const { status, writes, violations, warnings } = await run.end();
  expect({ status, writes, violations }).toMatchObject({
    status: 1,
    writes: 51,
    violations: [{ rule: 'rises', object: 'Widget/default/ours' }],
  });
  expect(warnings).toEqual([expect.stringContaining('does not serve Widget.example.com')]);
});

test('outlives a restart of the server, and judges an object that stayed stuck through it', async () => {
  await succeeds(plane.api('DELETE', WIDGETS));
  const run = await watching([policyDocument({ rules: [rises], overTime: [{ ...ready, within: '6s' }] })]);
  await create('stuck');
  const { time } = await until('it is seen', () => run.recorded().find(({ type }) => type === 'ADDED'));
  await plane.stopApiServer();
  await plane.startApiServer();
  await until('the deadline has passed', () =>
    run.recorded().some((line) => !line.notBefore && Date.parse(line.time) >= Date.parse(time) + 6000),
  );
  expect(await run.end()).toMatchObject({
    violations: [{ rule: 'ready', object: 'Widget/default/stuck' }],
    incomplete: [],
  });
});

test('a wildcard picks up a kind that the run installs, and what was written before it did is no pass', async () => {
  const crd = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });
  const match = [{ group: 'later.example.com', kind: '*', resource: '*' }];
  const run = await watching([policyDocument({ match, rules: [rises] })]);
  run.child.kill('SIGSTOP');
  const spec = { ...crd.spec, group: 'later.example.com' };
  const path = await plane.installCrd({ ...crd, metadata: { name: 'widgets.later.example.com' }, spec });
  const set = (name, n) => succeeds(plane.api('PATCH', `${path}/${name}/status`, { status: { n } }, MERGE));
  for (const name of ['created', 'written'])
    await succeeds(plane.api('POST', path, { apiVersion: 'later.example.com/v1', kind: 'Widget', metadata: { name } }));
  await set('written', 1);
  run.child.kill('SIGCONT');
  await until('the kind is listed', () => run.recorded().some(({ object }) => object));
  for (const n of [2, 1]) await set('created', n);
  expect(await run.end()).toMatchObject({
    violations: [{ rule: 'rises', object: 'Widget/default/created' }],
    gaps: [{ object: 'Widget/default/written' }],
  });
});

test('a wildcard covers a kind with no status subresource, but not its objects that have no status', async () => {
  const group = 'plain.example.com';
  const crd = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });
  const spec = { ...crd.spec, group, versions: [{ ...crd.spec.versions[0], subresources: {} }] };
  const path = await plane.installCrd({ ...crd, metadata: { name: `widgets.${group}` }, spec });
  const create = (name) =>
    succeeds(plane.api('POST', path, { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name } }));
  await create('early');
  const policy = policyDocument({
    match: [{ group, kind: '*', resource: '*' }],
    triggers: ['status.n'],
    rules: [rises, { id: 'small', rule: 'self.status.n < 5' }],
    overTime: [{ id: 'reports', rule: 'has(self.status)', within: '1h' }],
  });
  const run = await watching([policy]);
  await until('the kind is listed', () => run.recorded().some(({ object }) => object));
  await create('settings');
  for (const n of [7, 6]) await succeeds(plane.api('PATCH', `${path}/early`, { status: { n } }, MERGE));
  const { violations, ...watched } = await run.end();
  expect(violations.map(({ rule }) => rule).sort()).toEqual(['rises', 'small', 'small']);
  expect(watched).toMatchObject({ status: 1, writes: 2, pending: [], incomplete: [] });

  const flags = ['--policy', scratch({ 'p.json': policy }), '--kubeconfig', plane.kubeconfig, '--format=json'];
  expect(JSON.parse((await statusgate(['scan', ...flags])).stdout)).toMatchObject({
    violations: [{ rule: 'small', object: 'Widget/default/early' }],
    objects: 1,
    incomplete: [],
  });
});

test('a kind that the run installs is watched, though its context names a version that it lacks', async () => {
  const group = 'versions.example.com';
  const context = { old: { apiVersion: `${group}/v0`, kind: 'Widget' } };
  const rules = [rises, { id: 'absent', rule: '!has(context.old)', ratchet: false }];
  const run = await watching([
    policyDocument({ match: [{ group, kind: 'Widget', resource: 'widgets' }], context, rules }),
  ]);
  const { spec, ...crd } = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });
  const path = await plane.installCrd({ ...crd, metadata: { name: `widgets.${group}` }, spec: { ...spec, group } });
  await until('the kind is listed', () => run.recorded().some(({ object }) => object));
  await succeeds(plane.api('POST', path, { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' } }));
  for (const n of [2, 1]) await succeeds(plane.api('PATCH', `${path}/w/status`, { status: { n } }, MERGE));
  expect(await run.end()).toMatchObject({ status: 1, violations: [{ rule: 'rises' }], incomplete: [] });
});

test('a wildcard misses no CRD that came and went, though it had no status subresource', async () => {
  const group = 'fleeting.example.com';
  const { spec, ...crd } = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });
  const versions = [{ ...spec.versions[0], subresources: {} }];
  const run = await watching([policyDocument({ match: [{ group, kind: '*', resource: '*' }], rules: [rises] })]);
  run.child.kill('SIGSTOP');
  await plane.installCrd({ ...crd, metadata: { name: `widgets.${group}` }, spec: { ...spec, group, versions } });
  await succeeds(plane.api('DELETE', `${CRDS}/widgets.${group}`));
  await until('the CRD is gone', async () => !(await plane.api('GET', `${CRDS}/widgets.${group}`)).ok);
  run.child.kill('SIGCONT');
  expect((await run.end()).incomplete.join()).toContain('was installed and deleted before it could be watched');
});

test.each([
  ['nothing', 'quiet', []],
  ['an object', 'object', ['before its first list, and Widget/default/brief came and went']],
  ['an object and the CRD', 'crd', ['was installed and deleted before it could be watched']],
])('before the first list of a new kind, %s came and went', async (_what, name, causes) => {
  const group = `${name}.example.com`;
  const plain = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });
  const crd = { ...plain, metadata: { name: `widgets.${group}` }, spec: { ...plain.spec, group } };
  const match = [{ group, kind: 'Widget', resource: 'widgets' }];
  const run = await watching([policyDocument({ match, rules: [rises] })]);
  run.child.kill('SIGSTOP');
  const path = await plane.installCrd(crd);
  const use = async (name) => {
    await succeeds(plane.api('POST', path, { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name } }));
    for (const n of [1, 2]) await succeeds(plane.api('PATCH', `${path}/${name}/status`, { status: { n } }, MERGE));
    await succeeds(plane.api('DELETE', `${path}/${name}`));
  };
  if (name !== 'quiet') await use('brief');
  if (name === 'crd') {
    await succeeds(plane.api('DELETE', `${CRDS}/widgets.${group}`));
    await until('the CRD is gone', async () => !(await plane.api('GET', `${CRDS}/widgets.${group}`)).ok);
    await plane.installCrd(crd);
  }
  run.child.kill('SIGCONT');
  await until('the kind is listed', () => run.recorded().some(({ object }) => object));
  await use('later');
  expect(await run.end()).toMatchObject({
    status: causes.length > 0 ? 2 : 0,
    writes: 2,
    incomplete: causes.map((cause) => expect.stringContaining(cause)),
  });
});
