// `serve` checks its policies against the schemas that a real API server publishes.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { array, object, widgetCrd } from '../crd/widget.js';
import { policyDocument } from '../policy/widgets.js';
import { scratch } from '../support/cli.js';
import { OPERATOR_CRD } from '../support/rollout.js';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

test('it types built-in kinds and CRDs with no RBAC of its own, and follows a CRD that comes later', async () => {
  const deployments = policyDocument(
    {
      match: [{ group: 'apps', kind: 'Deployment', resource: 'deployments' }],
      context: { pods: { apiVersion: 'v1', kind: 'Pod' } },
      rules: [
        {
          rule: "object.spec.strategy.rollingUpdate.maxSurge != '25%' && object.status.conditions[0].lastUpdateTime != ''",
        },
        { rule: "object.spec.template.spec.containers.all(c, c.resources.limits.cpu != '1')" },
        { rule: 'object.status.readyReplica > 0' },
        { rule: "context.?pods.orValue([]).all(p, p.status.phase != 'Runing')" },
      ],
    },
    { name: 'deployments' },
  );
  const widgets = policyDocument({ rules: [{ path: 'status', rule: 'self.sizes > 3' }] }, { name: 'widgets' });
  await plane.run('kubectl', ['create', 'serviceaccount', 'nobody']);
  const { stdout: token } = await plane.run('kubectl', ['create', 'token', 'nobody']);
  const webhook = await WebhookProcess.start([
    `--policy=${scratch({ 'a.json': deployments, 'b.json': widgets })}`,
    `--kubeconfig=${plane.writeKubeconfig(join(plane.dir, 'nobody'), token.trim())}`,
  ]);
  onTestFinished(() => webhook.stop());
  const logged = (name) => webhook.logs.filter(({ policy }) => policy === name).map(({ msg }) => msg);
  const count = (code) => webhook.metric(`statusgate_policy_findings{policy="widgets",code="${code}"}`);

  await until('the missing kind is counted', () => count('unknown-kind'));
  expect(logged('widgets')).toEqual([expect.stringMatching(/b\.json:.*the server has no kind Widget\.example\.com/)]);
  expect(logged('deployments')).toEqual([
    expect.stringContaining('Deployment has no field "readyReplica" here (did you mean "readyReplicas"?)'),
    expect.stringContaining('Pod.status.phase is never "Runing"'),
  ]);

  const status = object({ sizes: array({ type: 'integer' }) });
  await plane.installCrd(widgetCrd({ status }, { version: { subresources: { status: {} } } }));
  await until('the type error is counted', () => count('crd-type'));
  expect(await count('unknown-kind')).toBeUndefined();
  expect(logged('widgets')[1]).toContain("applied to '(list(int), int)'");
  expect(logged('deployments')).toHaveLength(2);
});

test('a policy from a file counts as a mismatch if it is wrong about a kind that the server has', async () => {
  const match = { group: 'apps', kind: 'Deployment', resource: 'deployments' };
  const rule = { path: 'status.replicas', rule: 'self >= 0' };
  const wrong = {
    path: { rules: [{ ...rule, path: 'status.replica' }] },
    trigger: { triggers: ['status.replica'] },
    plural: { match: [{ ...match, resource: 'deployment' }] },
    kind: { match: [match, { ...match, kind: 'Daemonset', resource: 'daemonsets' }] },
    version: { match: [{ ...match, version: 'v2' }] },
  };
  const sound = { right: {}, early: { match: [{ group: 'example.com', kind: 'Later', resource: 'laters' }] } };
  const files = Object.entries({ ...wrong, ...sound }).map(([name, spec]) => [
    `${name}.json`,
    policyDocument({ match: [match], rules: [rule], ...spec }, { name }),
  ]);
  await plane.installCrd(OPERATOR_CRD);
  const webhook = await WebhookProcess.start([
    `--policy=${scratch(Object.fromEntries(files))}`,
    '--policy=static-pod-rollout',
    `--kubeconfig=${plane.kubeconfig}`,
  ]);
  onTestFinished(() => webhook.stop());
  const count = (name) => webhook.metric(`statusgate_policy_file_mismatches{policy="${name}"}`);
  for (const name of Object.keys(wrong)) await until(`the wrong ${name} is counted`, () => count(name));
  for (const name of [...Object.keys(sound), 'static-pod-rollout']) expect(await count(name), name).toBeUndefined();
});
