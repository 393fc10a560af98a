// The monitor, the canary and the clean-up after an uninstall, under the chart's own RBAC.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { statusgate } from '../support/cli.js';
import { CHART, CORE, NAMESPACE, Release } from '../support/release.js';
import { MERGE, smallCrd, succeeds } from '../support/rollout.js';

const LEASE = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases/statusgate-monitor`;
const OLD_REPORTS = '/apis/wgpolicyk8s.io/v1alpha2/policyreports';
const REPORTS = '/apis/openreports.io/v1alpha1/reports';
const WITHIN_S = 8;

const phase = "self.?status.?phase.orValue('')";
const policy = {
  match: [{ group: 'example.com', kind: 'Widget', resource: 'widgets' }],
  rules: [
    { id: 'known-phase', action: 'warn', rule: `${phase} != 'Odd'`, message: 'no such phase' },
    { id: 'stays-done', path: 'status.phase', rule: "oldSelf != 'Done' || self == 'Done'", message: 'was done' },
  ],
  overTime: [{ id: 'settles', rule: `${phase} != 'Stuck'`, within: `${WITHIN_S}s`, message: 'is stuck' }],
};
const gadgets = {
  match: [{ group: 'gadgets.example.com', kind: '*', resource: '*' }],
  overTime: [{ ...policy.overTime[0], rule: `${phase} == 'Fine'`, within: '1s' }],
};
const values = { customPolicies: { widgets: policy, gadgets }, shutdownDelaySeconds: 0 };

function namespacedCrd(group, kind, version = 'v1') {
  const crd = smallCrd(group, kind);
  crd.spec.scope = 'Namespaced';
  crd.spec.versions[0].name = version;
  crd.spec.versions[0].schema.openAPIV3Schema['x-kubernetes-preserve-unknown-fields'] = true;
  return crd;
}

let plane: ControlPlane;
let release: Release;
let widgets: string;
beforeAll(async () => {
  plane = await ControlPlane.start();
  widgets = await plane.installCrd(namespacedCrd('example.com', 'Widget'));
  await plane.installCrd(namespacedCrd('wgpolicyk8s.io', 'PolicyReport', 'v1alpha2'));
  release = new Release(plane);
  await release.install(CHART, values);
  await release.startPods(2);
});
afterAll(async () => {
  await release?.stop();
  await plane?.stop();
});

const setPhase = (name, phase) =>
  succeeds(plane.api('PATCH', `${widgets}/${name}/status`, { status: { phase } }, MERGE));
async function create(name, phase) {
  await succeeds(plane.api('POST', widgets, { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name } }));
  return (await setPhase(name, phase)).body;
}
const reportOn = async (name, path = OLD_REPORTS) =>
  (await plane.api('GET', path)).body.items?.find(({ scope }) => scope.name === name);
const hasNoReport = (name, path?) => until(`${name} has no report`, async () => !(await reportOn(name, path)));
const leaders = async () => {
  const flags = await Promise.all(release.pods.map((pod) => pod.metric('statusgate_monitor_leader')));
  return release.pods.filter((_, index) => flags[index] === 1);
};
const leader = () => until('a replica leads', async () => (await leaders())[0]);

test('a stuck object is reported until it heals, across a killed leader', async () => {
  const first = await leader();
  await until('it follows Widgets', () => first.metric('statusgate_monitor_up{kind="Widget.example.com"}'));
  const { metadata } = await create('stuck', 'Stuck');
  await until('it is pending', () => first.metric('statusgate_pending_violations{policy="widgets",rule="settles"}'));
  const report = await until('it is reported', () => reportOn('stuck'));
  expect(report).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Widget', uid: metadata.uid }] },
    summary: { fail: 1 },
    results: [{ policy: 'widgets', rule: 'settles', result: 'fail', message: 'is stuck' }],
  });
  const { since } = report.results[0].properties;
  expect(report.results[0].timestamp.seconds).toBeGreaterThanOrEqual(Math.floor(Date.parse(since) / 1000) + WITHIN_S);
  expect(await first.metric('statusgate_violations{policy="widgets",rule="settles",action="deny"}')).toBe(1);
  expect(await leaders()).toEqual([first]);
  // The default policy is for OpenShift. Its kinds and its context are not served here, which is no cause for an alert.
  const { text } = await first.call('/metrics');
  expect(text.match(/^statusgate_monitor_up.*/gm)).toHaveLength(1);
  expect(text.match(/(?<=^statusgate_context_served.* )\d$/gm)).toEqual(['0']);

  // The time of both runs out while there is no leader, and one heals then.
  await create('late', 'Stuck');
  await create('heals-unseen', 'Stuck');
  await until(
    'both are pending',
    async () => (await first.metric('statusgate_pending_violations{policy="widgets",rule="settles"}')) === 2,
  );
  const killedAt = Date.now();
  for (const list of ['pods', 'endpoints']) release[list] = release[list].filter((pod) => pod !== first);
  await first.stop('SIGKILL');
  await setPhase('heals-unseen', 'Fine');

  const second = await leader();
  const late = await until('the late one is reported', () => reportOn('late'));
  expect(Date.parse(late.results[0].properties.since)).toBeLessThan(killedAt);
  expect(late.results[0].properties.afterGap).toBe('true');
  expect(await reportOn('stuck')).toMatchObject({
    metadata: { uid: report.metadata.uid },
    results: [{ properties: { since } }],
  });
  expect(await reportOn('heals-unseen')).toBeUndefined();
  const events = await plane.api('GET', '/api/v1/events?fieldSelector=reason=StatusViolation');
  expect(events.body.items.map(({ involvedObject }) => involvedObject.name).sort()).toEqual(['late', 'stuck']);

  await setPhase('stuck', 'Fine');
  await hasNoReport('stuck');
  await succeeds(plane.api('DELETE', `${widgets}/late`));
  await hasNoReport('late');
  expect(await second.metric('statusgate_errors_total{cause="monitor"}')).toBe(0);
});

test('the scan reports what is stored, mends a deleted report, and moves to the newer API', async () => {
  await create('odd', 'Odd');
  const { metadata, results } = await until('it is reported', () => reportOn('odd'));
  expect(results).toMatchObject([{ rule: 'known-phase', category: 'scan', result: 'warn' }]);
  await succeeds(
    plane.api('DELETE', `/apis/wgpolicyk8s.io/v1alpha2/namespaces/default/policyreports/${metadata.name}`),
  );
  await until('it is reported again', () => reportOn('odd'));

  await plane.installCrd(namespacedCrd('openreports.io', 'Report', 'v1alpha1'));
  await until('it is in the newer API', () => reportOn('odd', REPORTS));
  await hasNoReport('odd');
});

test('cut off from the API server, it says so, and reports the forbidden write that got in', async () => {
  await create('done', 'Done');
  const undo = () => plane.api('PATCH', `${widgets}/done/status`, { status: { phase: 'Running' } }, MERGE);
  expect((await undo()).status).toBe(422);
  const [first] = release.pods;
  await until('its canary is refused', () => first.metric('statusgate_enforcing'));
  expect(first.logged('denied')).toHaveLength(1);
  expect((await plane.api('GET', `${CORE}/configmaps/statusgate-canary`)).status).toBe(404);

  release.cutOff(true);
  // A new pod sends its first canary at once.
  const [pod] = await release.startPods(1);
  await until('its canary is allowed', async () => (await pod.metric('statusgate_enforcing')) === 0);
  await succeeds(undo());
  const { results } = await until('the write is reported', () => reportOn('done', REPORTS));
  expect(results).toMatchObject([{ rule: 'stays-done', category: 'write', result: 'fail' }]);
  const { stdout } = await plane.run('kubectl', ['get', '--raw', '/metrics']);
  expect(stdout).toMatch(/^apiserver_admission_webhook_fail_open_count\{name="validate.statusgate.dev"/m);
  release.cutOff(false);
  await until('its canary is refused', () => pod.metric('statusgate_enforcing'));
});

test('a leader that stops hands the Lease on, and a policy that goes takes its reports', async () => {
  const old = await leader();
  const holder = async () => (await plane.api('GET', LEASE)).body.spec.holderIdentity;
  const before = await holder();
  expect(await release.terminate(old)).toBe(0);
  expect(await holder()).not.toBe(before);
  const next = await leader();
  await until('it has scanned', () =>
    next.metric('statusgate_violations{policy="widgets",rule="known-phase",action="warn"}'),
  );

  const path = await plane.installCrd(namespacedCrd('gadgets.example.com', 'Gadget'));
  await succeeds(
    plane.api('POST', path, { apiVersion: 'gadgets.example.com/v1', kind: 'Gadget', metadata: { name: 'gadget' } }),
  );
  await succeeds(plane.api('PATCH', `${path}/gadget/status`, { status: { phase: 'Stuck' } }, MERGE));
  const plain = namespacedCrd('gadgets.example.com', 'Gizmo');
  delete plain.spec.versions[0].subresources;
  const gizmos = await plane.installCrd(plain);
  for (const [name, status] of [['blank'], ['gizmo', { phase: 'Stuck' }]])
    await succeeds(
      plane.api('POST', gizmos, { apiVersion: 'gadgets.example.com/v1', kind: 'Gizmo', metadata: { name }, status }),
    );
  await release.upgrade({ ...values, customPolicies: { gadgets } });
  await hasNoReport('odd', REPORTS);
  await until('a kind that a wildcard has come to cover is followed', () => reportOn('gadget', REPORTS));
  await until('so is one with no status subresource', () => reportOn('gizmo', REPORTS));
  expect(await reportOn('blank', REPORTS)).toBeUndefined();
});

test('a single node has no disruption budget, and an uninstall leaves no report and no policy in force', async () => {
  const budget = `/apis/policy/v1/namespaces/${NAMESPACE}/poddisruptionbudgets/statusgate`;
  await succeeds(plane.api('GET', budget));
  await succeeds(plane.api('POST', '/api/v1/nodes', { metadata: { name: 'only' } }));
  await release.killPods();
  await release.upgrade({ ...values, clusterPolicies: { enabled: true } });
  expect((await plane.api('GET', budget)).status).toBe(404);

  const policies = '/apis/statusgate.dev/v1/statuspolicies';
  const object = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicy', metadata: { name: 'left' }, spec: policy };
  await until('the policy is stored', async () => (await plane.api('POST', policies, object)).status === 201);
  const now = '2026-01-01T00:00:00Z';
  const ready = { type: 'Ready', status: 'True', reason: 'InForce', message: '', lastTransitionTime: now };
  await succeeds(
    plane.api('PATCH', `${policies}/left/status`, { status: { conditions: [ready], lastGoodSpec: '{}' } }, MERGE),
  );
  const foreign = { apiVersion: 'openreports.io/v1alpha1', kind: 'Report', metadata: { name: 'foreign' } };
  await succeeds(plane.api('POST', '/apis/openreports.io/v1alpha1/namespaces/default/reports', foreign));

  // This plays the Job's controller and its pod.
  const uninstalled = succeeds(plane.run('helm', ['uninstall', 'statusgate', `--namespace=${NAMESPACE}`]));
  const job = `/apis/batch/v1/namespaces/${NAMESPACE}/jobs/statusgate-clean-up`;
  const { serviceAccountName, containers } = await until(
    'the Job is made',
    async () => (await plane.api('GET', job)).body.spec?.template.spec,
  );
  const { body } = await succeeds(plane.api('POST', `${CORE}/serviceaccounts/${serviceAccountName}/token`, {}));
  const kubeconfig = plane.writeKubeconfig(join(plane.dir, 'job.kubeconfig'), body.status.token, NAMESPACE);
  const { status, stderr } = await statusgate([...containers[0].args, `--kubeconfig=${kubeconfig}`]);
  expect(status, stderr).toBe(0);
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await succeeds(
    plane.api(
      'PATCH',
      `${job}/status`,
      { status: { startTime: now, completionTime: now, succeeded: 1, conditions } },
      MERGE,
    ),
  );
  await uninstalled;

  expect((await plane.api('GET', REPORTS)).body.items.map(({ metadata }) => metadata.name)).toEqual(['foreign']);
  expect((await plane.api('GET', `${policies}/left`)).body.status).toMatchObject({
    conditions: [{ type: 'Ready', status: 'False', reason: 'Uninstalled' }],
    lastGoodSpec: '{}',
  });
  expect((await plane.api('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/statusgate-clean-up')).status).toBe(
    404,
  );
});
