// From the released chart to this one. STATUSGATE_RELEASED may name the released dist/statusgate.cjs, for the old pods.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { policyDocument } from '../policy/widgets.js';
import { ROOT } from '../support/cli.js';
import { CONFIGURATION, CORE, Release } from '../support/release.js';
import {
  goodAndBadWrites,
  INFRASTRUCTURE_CRD,
  MERGE,
  OPERATOR_CRD,
  resetTo,
  setTopology,
  smallCrd,
  succeeds,
  untilEnforced,
} from '../support/rollout.js';
import { amid } from '../support/traffic.js';

const RELEASED = 'ca98a07';
const VALUES = { failurePolicy: 'Fail', timeoutSeconds: 20, shutdownDelaySeconds: 2 };
const WITH_OBJECTS = { ...VALUES, clusterPolicies: { enabled: true } };
const OLD_PROGRAM = process.env.STATUSGATE_RELEASED;
const GADGETS = { group: 'example.com', kind: 'Gadget', resource: 'gadgets' };
const WARN_SERIES = 'statusgate_decisions_total{policy="static-pod-rollout",rule="single-target",action="warn"}';
const POLICY = '/apis/statusgate.dev/v1/statuspolicies/gadgets';

let gadget: string;
let plane: ControlPlane;
let release: Release;
beforeAll(async () => {
  plane = await ControlPlane.start();
  release = new Release(plane);
  await Promise.all([plane.installCrd(OPERATOR_CRD), plane.installCrd(INFRASTRUCTURE_CRD)]);
  gadget = `${await plane.installCrd(smallCrd('example.com', 'Gadget'))}/g`;
  await succeeds(
    plane.api('POST', gadget.slice(0, -2), { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'g' } }),
  );
  await setTopology(plane, 'HighlyAvailable');
  await resetTo(plane, ['a', 'b'], 6);
  const archive = execFileSync('git', ['archive', RELEASED, 'charts/statusgate'], { cwd: ROOT });
  execFileSync('tar', ['-x', '-C', plane.dir], { input: archive });
  await release.install(join(plane.dir, 'charts/statusgate'), VALUES);
  await release.startPods(2, OLD_PROGRAM);
  await untilEnforced(plane);
});
afterAll(() => Promise.all([release?.stop(), plane?.stop()]));

const entries = async () => (await plane.api('GET', CONFIGURATION)).body.webhooks;
const names = async () => (await entries()).map(({ name }) => name).join();
const writeGadget = (n) => plane.api('PATCH', `${gadget}/status?dryRun=All`, { status: { n } }, MERGE);
const refusesGadget = async () => expect((await writeGadget(10)).status).toBe(422);
const atMost = (limit) => ({ match: [GADGETS], rules: [{ id: 'small', path: 'status.n', rule: `self <= ${limit}` }] });

async function putInForce(spec) {
  const policy = policyDocument(spec, { name: 'gadgets' });
  await succeeds(plane.api('PATCH', `${POLICY}?fieldManager=test`, policy, 'application/apply-patch+yaml'));
  await until('the policy is Ready', async () => {
    const { metadata, status } = (await plane.api('GET', POLICY)).body;
    return status?.observedGeneration === metadata.generation && status.conditions[0].status === 'True';
  });
}

async function withoutLoss(work, ...steps) {
  const certificates = async () => [
    (await plane.api('GET', `${CORE}/secrets/statusgate-certs`)).body.data,
    await release.caBundle(),
  ];
  const before = await certificates();
  await amid([...goodAndBadWrites(plane), () => succeeds(writeGadget(1)), ...steps], 2, work);
  expect(await certificates()).toEqual(before);
}

const upgradeWithoutLoss = (values, ...steps) =>
  withoutLoss(() => release.upgrade(values).then(() => release.rollPods()), ...steps);

test('with the same values, no write and no certificate is lost', async () => {
  await upgradeWithoutLoss(VALUES);
  expect(await names()).not.toContain('objects');
});

test('a typo fails the upgrade and changes nothing, and a pod that meets one serves the last good version', async () => {
  const good = { ...VALUES, customPolicies: { gadgets: atMost(9) } };
  await release.upgrade(good);
  await until('it is enforced', async () => (await writeGadget(10)).status === 422);
  const files = async () => (await plane.api('GET', `${CORE}/configmaps/statusgate-policies`)).body.data;
  const before = [await files(), await entries()];
  const exemptions = [{ id: 'x', rules: ['small'], reason: 'x', expires: '2099-01-01T00:00:00Z', when: 'a = 1' }];
  const typo = { ...good, customPolicies: { gadgets: atMost('=') } };
  await expect(release.upgrade(typo)).rejects.toThrow(/custom-gadgets\.yaml:\d+/);
  await expect(release.upgrade({ ...good, overrides: { x: { policy: 'gadgets', exemptions } } })).rejects.toThrow(
    /overrides-x-\.yaml:\d+/,
  );
  expect([await files(), await entries()]).toEqual(before);
  const elsewhere = {
    ...VALUES,
    customPolicies: { gadgets: { ...atMost('='), match: [{ ...GADGETS, resource: 'gadgts' }] } },
  };
  await expect(release.upgrade(elsewhere)).rejects.toThrow('custom-gadgets.yaml');
  await until('the leader registers what is still served', async () => (await names()).includes('objects'));
  await release.upgrade(good);

  const spec = (action) => ({ policy: 'gadgets', action });
  const data = Object.fromEntries(
    Object.entries({ incident: spec('warn'), strict: spec('deny') }).map(([name, one]) => [
      `overrides-${name}-.yaml`,
      JSON.stringify({ apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicyOverride', metadata: { name }, spec: one }),
    ]),
  );
  const undone = await plane.api('PATCH', `${CORE}/configmaps/statusgate-policies?dryRun=All`, { data }, MERGE);
  expect(undone.warnings.join()).toMatch(/overrides-incident-\.yaml.*overrides-strict-\.yaml applies later/);

  // With no pod to ask, it gets in.
  await until('the good version is stored', async () =>
    (await plane.api('GET', `${CORE}/configmaps/statusgate-last-good`)).text.includes('self \\u003c= 9'),
  );
  await Promise.all([...release.pods].map((pod) => release.terminate(pod)));
  await release.upgrade(typo);
  await release.startPods(2);
  await refusesGadget();
  await release.upgrade({ ...typo, overrides: { incident: { policy: 'gadgets', action: 'warn' } } });
  await until('it only warns', async () => (await writeGadget(10)).ok);
  await release.upgrade(VALUES);
  await until('the policy is gone', async () => {
    const series = 'statusgate_decisions_total{policy="gadgets",rule="small",action="warn"}';
    return (await Promise.all(release.pods.map((pod) => pod.metric(series)))).every((value) => value === undefined);
  });
});

test('a change that is wrong about a kind fails the upgrade, unless that mistake is served already', async () => {
  const deployments = { group: 'apps', kind: 'Deployment', resource: 'deployments' };
  const policy = (match, path) => ({
    match: [{ ...deployments, ...match }],
    rules: [{ id: 'any', path, rule: 'self >= 0' }],
  });
  const values = (match, path = 'status.replicas') => ({ ...VALUES, customPolicies: { more: policy(match, path) } });
  await expect(release.upgrade(values({}, 'status.replica'))).rejects.toThrow(/custom-more\.yaml:\d+.*"replicas"/);

  const submit = (files) => {
    const data = Object.fromEntries(files.map((file) => [`${file.metadata.name}.yaml`, JSON.stringify(file)]));
    return plane.api('PATCH', `${CORE}/configmaps/statusgate-policies?dryRun=All`, { data }, MERGE);
  };
  const file = (match, path = 'status.replicas', name = 'more') => policyDocument(policy(match, path), { name });
  expect((await submit([file({ resource: 'deployment' })])).body.message).toContain('is "deployments", not');
  expect((await submit([file({ version: 'v2' })])).body.message).toContain('has no version v2');
  expect((await submit([file({ kind: 'Deploymnet' })])).body.message).toContain('did you mean "Deployment"');
  expect(await submit([file({})])).toMatchObject({ ok: true, warnings: [] });
  for (const warned of [file({ group: 'later.example.com' }), file({}, 'status.replica', 'builtin-more')])
    expect(await submit([warned])).toMatchObject({ ok: true, warnings: [expect.stringContaining('more.yaml')] });

  const later = { group: 'later.example.com', kind: 'Later', resource: 'laters' };
  await release.upgrade(values(later));
  const series = 'statusgate_decisions_total{policy="more",rule="any",action="deny"}';
  const isServed = async (pod) => (await pod.metric(series)) !== undefined;
  await until('it is served', async () => (await Promise.all(release.pods.map(isServed))).every(Boolean));
  await plane.installCrd(smallCrd(later.group, later.kind, { type: 'object', properties: { n: { type: 'integer' } } }));
  await until(
    'a new policy with that mistake is refused',
    async () => !(await submit([file(later, undefined, 'b')])).ok,
  );
  await release.upgrade({ ...values(later), overrides: { incident: { policy: 'more', action: 'warn' } } });
  await release.upgrade(VALUES);
});

test('if the upgrade that switches the webhook on has a typo, its new pods do not become ready', async () => {
  const flags = async () => (await release.podTemplate()).spec.containers[0].args;
  const switchOn = async (values) => {
    await succeeds(plane.api('DELETE', CONFIGURATION));
    await release.upgrade(values);
    await untilEnforced(plane);
  };
  const before = await flags();
  await switchOn(VALUES);
  expect(await flags()).toEqual(before);

  const good = { ...VALUES, customPolicies: { gadgets: atMost(9) } };
  const typo = { ...VALUES, customPolicies: { gadgets: atMost('=') } };
  await release.upgrade(good);
  await until('the good version is stored', async () =>
    (await plane.api('GET', `${CORE}/configmaps/statusgate-last-good`)).text.includes('self \\u003c= 9'),
  );
  await switchOn(typo);
  const after = await flags();
  expect(after).not.toEqual(before);
  const starting = release.startPods(1);
  const pod = await until('the new pod listens', async () => release.pods[2]);
  await until('it has met the typo', async () => pod.logs.some(({ msg }) => msg === 'set aside'));
  expect(await pod.ready()).toBe(false);
  await refusesGadget();

  await release.upgrade(good);
  await starting;
  await until('its rollout has loaded', async () =>
    (await plane.api('GET', `${CORE}/configmaps/statusgate-last-good`)).text.includes('rollout-'),
  );
  await release.terminate(pod);
  await release.upgrade(VALUES);
  expect(await flags()).toEqual(after);
});

test('a pod that outlives a quick on and off of cluster policies lets go of them', async () => {
  await release.upgrade(WITH_OBJECTS);
  const spec = { policy: 'static-pod-rollout', action: 'warn' };
  const override = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicyOverride', metadata: { name: 'off' }, spec };
  const overrides = '/apis/statusgate.dev/v1/statuspolicyoverrides';
  await until('the override is stored', async () => (await plane.api('POST', overrides, override)).ok);
  const warns = async (pod) => (await pod.metric(WARN_SERIES)) !== undefined;
  await until('every pod only warns', async () => (await Promise.all(release.pods.map(warns))).every(Boolean));
  await release.upgrade(VALUES);
  await untilEnforced(plane);
  await until('every pod denies', async () => !(await Promise.all(release.pods.map(warns))).some(Boolean));
  await succeeds(plane.api('DELETE', `${overrides}/off`));
});

test('cluster policies are turned on and off, and the pods that were there follow', async () => {
  await withoutLoss(async () => {
    await release.upgrade(WITH_OBJECTS);
    await until('the CRD is served', async () => (await plane.api('GET', POLICY.replace('/gadgets', ''))).ok);
    await putInForce(atMost(9));
    await refusesGadget();
    await release.rollPods();
    await release.rollback();
    await until('only the entries of the chart are left', async () => !(await names()).includes('objects'));
    await until('the object is not enforced', async () => (await writeGadget(10)).ok);
    expect((await plane.api('GET', POLICY)).body.status.conditions).toMatchObject([{ reason: 'Disabled' }]);
    await release.upgrade(WITH_OBJECTS);
    await until('it is enforced again', async () => (await writeGadget(10)).status === 422);
  });
});

test('it goes back to the released chart, and up again from entries that its replicas have rewritten', async () => {
  const [rendered] = await entries();
  await withoutLoss(async () => {
    await release.upgrade(WITH_OBJECTS, join(plane.dir, 'charts/statusgate'));
    await until('no path is new', async () =>
      (await entries()).every(({ clientConfig }) => clientConfig.service.path === '/validate'),
    );
    if (OLD_PROGRAM) return release.rollPods(OLD_PROGRAM);
    const [first, objects, own] = await entries();
    const expression = [first, objects].map(({ matchConditions }) => matchConditions[0].expression).join(' || ');
    const webhooks = [
      { ...first, rules: [...first.rules, ...objects.rules], matchConditions: [{ name: 'triggers', expression }] },
      { ...own, name: 'policies.generated.statusgate.dev' },
    ];
    await succeeds(plane.api('PATCH', `${CONFIGURATION}?fieldManager=statusgate`, { webhooks }, MERGE));
  }, refusesGadget);
  expect(await names()).toBe('validate.statusgate.dev,policies.generated.statusgate.dev');

  const { status } = (await plane.api('GET', POLICY)).body;
  await upgradeWithoutLoss(WITH_OBJECTS, refusesGadget);
  expect((await plane.api('GET', POLICY)).body.status).toEqual(status);
  await putInForce(atMost(8));
  expect((await entries())[0]).toEqual(rendered);

  // Helm 4 would refuse this if the replicas still owned a field of the first entry.
  await release.upgrade({ ...WITH_OBJECTS, customPolicies: { more: atMost(7) } });
  await release.rollback();
  await release.upgrade(WITH_OBJECTS);
  expect((await entries())[0]).toEqual(rendered);
});

test('an upgrade brings the CRDs up to date', async () => {
  const path = `${CRDS}/statuspolicies.statusgate.dev`;
  const { apiVersion, kind, metadata, spec } = (await plane.api('GET', path)).body;
  const older = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels: metadata.labels, annotations: metadata.annotations },
    spec: { ...spec, versions: [{ ...spec.versions[0], additionalPrinterColumns: [] }] },
  };
  await succeeds(plane.api('PATCH', `${path}?fieldManager=helm&force=true`, older, 'application/apply-patch+yaml'));
  await release.upgrade(WITH_OBJECTS);
  expect((await plane.api('GET', path)).body.spec).toEqual(spec);
});
