import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { application } from '../support/applications.js';
import { BIN, scratch } from '../support/cli.js';
import { MERGE, smallCrd, succeeds } from '../support/rollout.js';

const PODS = '/api/v1/namespaces/default/pods';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
  await succeeds(plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } }));
});
afterAll(() => plane?.stop());

/** Starts a gate that finds its cluster through KUBECONFIG. */
function gate(policy, timeout, ...flags) {
  return start('--policy', policy, '--timeout', timeout, '--interval', '100ms', ...flags);
}

function start(...flags) {
  const args = [BIN, 'gate', '--format', 'json', ...flags];
  const child = spawn(process.execPath, args, { env: { ...process.env, KUBECONFIG: plane.kubeconfig } });
  onTestFinished(() => void child.kill());
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].on('data', (text) => {
      output[name] += text;
    });
  }
  return {
    waitsFor: async (text) => {
      await until(`the gate says ${text}`, () => output.stderr.includes(text) || child.exitCode !== null);
      expect(child.exitCode, output.stdout + output.stderr).toBeNull();
    },
    ended: once(child, 'close').then(([status]) => ({ status, ...JSON.parse(output.stdout), stderr: output.stderr })),
  };
}

test('waits while only the root Application exists, and passes when its children have synced', async () => {
  const running = gate('argocd-ready', '4m');
  await running.waitsFor('is its CRD installed?');
  const crd = smallCrd('argoproj.io', 'Application');
  crd.spec.scope = 'Namespaced';
  crd.spec.versions = [{ ...crd.spec.versions[0], name: 'v1alpha1', subresources: undefined }];
  const apps = await plane.installCrd(crd);
  await running.waitsFor('an empty set is never ready');

  await succeeds(plane.api('POST', apps, application('root', [], { operationState: undefined })));
  await running.waitsFor('is unset, not Succeeded');
  await succeeds(plane.api('PATCH', `${apps}/root`, application('root', ['web', 'db']), MERGE));
  await running.waitsFor('do not exist: web, db');
  expect(await gate('argocd-ready', '300ms', '--param', 'root=root').ended).toMatchObject({
    status: 1,
    ready: false,
    terminal: false,
    violations: [{ rule: 'children-present', object: 'Application/default/root' }],
  });

  await succeeds(plane.api('POST', apps, application('web')));
  await succeeds(plane.api('POST', apps, application('db', [], { health: { status: 'Progressing' } })));
  await running.waitsFor('only 2 of 3 Applications are settled');
  await succeeds(plane.api('PATCH', `${apps}/db`, application('db'), MERGE));
  expect(await running.ended).toMatchObject({ status: 0, ready: true, objects: 3, violations: [] });
});

test('stops early on a failed pod, past the first page of the list', async () => {
  const create = (name, nodeName?) =>
    succeeds(
      plane.api('POST', PODS, {
        metadata: { name, labels: { name } },
        spec: { nodeName, containers: [{ name: 'a', image: 'a' }] },
      }),
    );
  for (let batch = 0; batch < 10; batch++) {
    await Promise.all(Array.from({ length: 51 }, (_, index) => create(`pod-${batch}-${index}`, 'worker')));
  }
  await create('zebra');
  expect(await gate('pods-scheduled', '0', '-n', 'default', '-l', 'name!=zebra').ended).toMatchObject({
    status: 0,
    objects: 510,
  });

  const running = gate('pods-scheduled', '1h');
  await running.waitsFor('Pod/default/zebra: spec.nodeName: the pod has no node');
  await succeeds(plane.api('PATCH', `${PODS}/zebra/status`, { status: { phase: 'Failed' } }, MERGE));
  const result = await running.ended;
  expect(result).toMatchObject({ status: 1, ready: false, terminal: true, objects: 511 });
  expect(result.violations).toContainEqual(
    expect.objectContaining({ rule: 'pod-not-failed', object: 'Pod/default/zebra' }),
  );
});

// With an interval of an hour, only a watch can end these waits.
const WATCHING = ['--timeout', '4m', '--interval', '1h'];

test('ready agrees with kubectl rollout status through a rolling update', async () => {
  const flags = ['--secure-port=0', '--leader-elect=false', '--controllers=deployment,replicaset,statefulset'];
  const manager = spawn(findProgram('kube-controller-manager'), [`--kubeconfig=${plane.kubeconfig}`, ...flags], {
    stdio: 'ignore',
  });
  onTestFinished(() => void manager.kill('SIGKILL'));

  /** Stands in for the kubelet. */
  const nextUnreadyPod = () =>
    until('a pod is made', async () => {
      const { items } = (await plane.api('GET', `${PODS}?labelSelector=app`)).body;
      return items.find(({ status }) => status.phase === 'Pending')?.metadata.name;
    });
  const running = { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } };

  for (const [kind, short] of [
    ['Deployment', 'deploy'],
    ['StatefulSet', 'sts'],
  ]) {
    const labels = { app: short };
    const rolledOut = async () => {
      const { stdout } = await plane.run('kubectl', ['rollout', 'status', `${short}/web`, '--watch=false']);
      return /successfully rolled out|roll out complete|rolling update complete/.test(stdout);
    };
    for (const image of ['one', 'two']) {
      const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image }] } };
      const spec = { replicas: 2, selector: { matchLabels: labels }, template };
      const manifest = JSON.stringify({ apiVersion: 'apps/v1', kind, metadata: { name: 'web' }, spec });
      expect(await plane.run('kubectl', ['apply', '-f', '-'], manifest)).toMatchObject({ status: 0 });
      const waiting = start(`${short}/web`, ...WATCHING);
      for (let pods = 0; pods < 2; pods++) {
        const pod = await nextUnreadyPod();
        await waiting.waitsFor(`${kind}/default/web`);
        expect(await rolledOut()).toBe(false);
        await waiting.waitsFor(`${kind}/default/web`);
        await succeeds(plane.api('PATCH', `${PODS}/${pod}/status`, running, MERGE));
      }
      expect(await waiting.ended).toMatchObject({ status: 0, ready: true, objects: 1 });
      expect(await rolledOut()).toBe(true);
    }
  }

  const stuck = { spec: { progressDeadlineSeconds: 1, template: { metadata: { annotations: { try: '3' } } } } };
  await succeeds(plane.api('PATCH', '/apis/apps/v1/namespaces/default/deployments/web', stuck, MERGE));
  expect(await start('deployments.v1.apps/web', ...WATCHING).ended).toMatchObject({ status: 1, terminal: true });
  expect((await plane.run('kubectl', ['rollout', 'status', 'deploy/web'])).stderr).toContain('progress deadline');
});

test('an object with no status is ready only if the schema of its kind has none', async () => {
  for (const [kind, properties, status] of [
    ['Label', {}, 0],
    ['Kiln', { status: { type: 'object' } }, 1],
  ]) {
    const crd = smallCrd('plain.example.com', kind);
    crd.spec.versions[0].subresources = undefined;
    crd.spec.versions[0].schema = {
      openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object' }, ...properties } },
    };
    const object = { apiVersion: 'plain.example.com/v1', kind, metadata: { name: 'a' } };
    await succeeds(plane.api('POST', await plane.installCrd(crd), object));
    const flags = ['--timeout', status ? '2s' : '1m', '--interval', '200ms'];
    expect(await start('-f', scratch({ 'a.json': object }), ...flags).ended, kind).toMatchObject({ status });
  }
});

test('-f waits for each object of the manifests, and --stable-for starts over after a lapse', async () => {
  const crd = smallCrd('example.com', 'Widget');
  crd.spec.versions[0].subresources = undefined;
  const widgets = await plane.installCrd(crd);
  const ready = (status) => ({ status: { conditions: [{ type: 'Ready', status }] } });
  const widget = (name) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name } });
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } };
  const dir = scratch({ 'a.json': widget('a'), 'b.json': widget('b'), 'settings.json': settings });
  for (const [name, status] of Object.entries({ a: 'True', b: 'True', unnamed: 'False' }))
    await succeeds(plane.api('POST', widgets, { ...widget(name), ...ready(status) }));

  const waiting = start('-f', dir, '--stable-for', '3s', ...WATCHING);
  await waiting.waitsFor('ConfigMap/default/settings: not found');
  await succeeds(plane.api('POST', '/api/v1/namespaces/default/configmaps', settings));
  await waiting.waitsFor('not yet for 3s');
  await sleep(1000);
  await succeeds(plane.api('PATCH', `${widgets}/b`, ready('False'), MERGE));
  const lapsedAt = Date.now();
  await succeeds(plane.api('PATCH', `${widgets}/b`, ready('True'), MERGE));
  expect(await waiting.ended).toMatchObject({ status: 0, ready: true, objects: 3 });
  expect(Date.now() - lapsedAt).toBeGreaterThan(3000);

  expect(await start('widgets', '--timeout', '0').ended).toMatchObject({ status: 1, objects: 3 });
  const misspelt = await start('widgit/a', '--timeout', '0').ended;
  expect(misspelt).toMatchObject({ status: 2, error: expect.stringContaining('(did you mean "widget"?)') });
});

test('exits 2 with the cause when access is forbidden', async () => {
  const { body } = await succeeds(
    plane.api('POST', '/api/v1/namespaces/default/serviceaccounts/default/token', { spec: {} }),
  );
  const kubeconfig = plane.writeKubeconfig(join(plane.dir, 'powerless.kubeconfig'), body.status.token);
  const result = await gate('pods-scheduled', '300ms', '--kubeconfig', kubeconfig).ended;
  expect(result).toMatchObject({ status: 2, ready: false });
  expect(result.stderr).toMatch(/statusgate: .*403 pods is forbidden/);
});

test('exits 2 with the cause when the server is down', async () => {
  await plane.stopApiServer();
  const result = await gate('pods-scheduled', '300ms').ended;
  expect(result).toMatchObject({ status: 2, ready: false });
  expect(result.stderr).toMatch(/statusgate: .*ECONNREFUSED/);
});
