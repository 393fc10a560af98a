import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { application } from '../support/applications.js';
import { BIN } from '../support/cli.js';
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
  const args = [
    BIN,
    'gate',
    '--policy',
    policy,
    '--timeout',
    timeout,
    '--interval',
    '100ms',
    '--format',
    'json',
    ...flags,
  ];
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
