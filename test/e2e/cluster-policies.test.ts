// Policies as cluster objects, with two replicas under the chart's own RBAC. The tests build on one another.
import { spawn } from 'node:child_process';
import { request } from 'node:https';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { object, widget, widgetCrd } from '../crd/widget.js';
import { MATCH, policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { fakeApi } from '../support/fake-api.js';
import { CHART, CONFIGURATION, NAMESPACE, Release } from '../support/release.js';
import { MERGE, smallCrd, succeeds } from '../support/rollout.js';
import { amid } from '../support/traffic.js';

const VALUES = {
  clusterPolicies: { enabled: true },
  builtinPolicies: { 'static-pod-rollout': { enabled: false } },
  monitor: { enabled: false },
  failurePolicy: 'Fail',
  timeoutSeconds: 20,
  shutdownDelaySeconds: 2,
};
const NAMESPACES = ['staging', 'production'];
const WRITERS = 20;

let plane: ControlPlane;
let release: Release;

const widgets = (namespace) => `/apis/example.com/v1/namespaces/${namespace}/widgets`;
const write = (status, { namespace = 'production', name = 'w', query = '?dryRun=All' } = {}) =>
  plane.api('PATCH', `${widgets(namespace)}/${name}/status${query}`, { status }, MERGE);
const validWrite = (turn) => succeeds(write({ size: turn % 7 }, { name: `w${turn % WRITERS}`, query: '' }));

const atMost = (limit, name = 'sizes', spec = {}) =>
  policyDocument({ rules: [{ id: 'small', path: 'status', rule: `self.size <= ${limit}` }], ...spec }, { name });
const withRule = (rule, name = 'sizes') => atMost(0, name, { rules: [{ id: 'small', path: 'status', rule }] });
const override = (name, spec) => policyDocument({ policy: 'sizes', ...spec }, { kind: 'StatusPolicyOverride', name });
const pathOf = ({ kind, metadata }) =>
  `/apis/statusgate.dev/v1/${kind === 'StatusPolicy' ? 'statuspolicies' : 'statuspolicyoverrides'}/${metadata.name}`;
const apply = (document, query = '') =>
  plane.api(
    'PATCH',
    `${pathOf(document)}?fieldManager=test&force=true${query}`,
    document,
    'application/apply-patch+yaml',
  );
const remove = (document) => succeeds(plane.api('DELETE', pathOf(document)));
const entries = async () => (await plane.api('GET', CONFIGURATION)).body.webhooks;

/** Waits for this reason in the Ready condition of the object's current generation, and gives its message. */
async function hasReason(document, reason) {
  return until(`${document.metadata.name} has the reason ${reason}`, async () => {
    const { metadata, status } = (await plane.api('GET', pathOf(document))).body;
    const [ready] = status?.observedGeneration === metadata.generation ? status.conditions : [];
    return ready?.reason === reason && ready.status === (reason === 'InForce' ? 'True' : 'False') && ready.message;
  });
}

async function putInForce(document) {
  await succeeds(apply(document));
  await hasReason(document, 'InForce');
}

/** Waits until the API server and each replica give this verdict on a size. */
async function untilAllowed(allowed, size, namespace = 'production') {
  const metadata = { name: 'w', namespace };
  const request = {
    uid: 'u',
    operation: 'UPDATE',
    kind: { group: 'example.com', version: 'v1', kind: 'Widget' },
    subResource: 'status',
    dryRun: true,
    object: widget({ metadata, status: { size } }),
    oldObject: widget({ metadata, status: { size: 0 } }),
  };
  const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
  await until(`the size ${size} is ${allowed ? 'allowed' : 'denied'} in ${namespace}`, async () => {
    const answers = await Promise.all(release.pods.map((pod) => pod.review(review)));
    const { status } = await write({ size }, { namespace });
    return status === (allowed ? 200 : 422) && answers.every((answer) => answer.allowed === allowed);
  });
}

beforeAll(async () => {
  plane = await ControlPlane.start();
  release = new Release(plane);
  const status = object({ size: { type: 'integer' } });
  await plane.installCrd(widgetCrd({ status }, { version: { subresources: { status: {} } } }));
  for (const name of NAMESPACES) {
    await succeeds(plane.api('POST', '/api/v1/namespaces', { metadata: { name, labels: { stage: name } } }));
    await succeeds(plane.api('POST', widgets(name), widget()));
  }
  for (let at = 0; at < WRITERS; at++)
    await succeeds(plane.api('POST', widgets('production'), widget({ metadata: { name: `w${at}` } })));
  await release.install(CHART, VALUES);
  await release.startPods(2);
});
afterAll(() => Promise.all([release?.stop(), plane?.stop()]));

test('a policy is applied, broken, exempted from and deleted, and no valid write is refused', async ({ annotate }) => {
  const seconds = {};
  const timed = async (what, change, effect) => {
    const startedAt = performance.now();
    await change();
    await effect();
    seconds[what] = Math.round((performance.now() - startedAt) / 100) / 10;
  };
  const rate = await amid([validWrite], 50, async () => {
    const kubectlApply = () => succeeds(plane.run('kubectl', ['apply', '-f', '-'], JSON.stringify(atMost(100))));
    await timed('enforced', kubectlApply, () => untilAllowed(false, 101));
    await hasReason(atMost(100), 'InForce');
    expect((await write({ size: 101 })).text).toContain('(sizes/small)');

    // One mistake is refused at admission, and the other shows only against the server's schemas.
    const refused = await apply(withRule('self.size <='));
    expect([refused.status, refused.body.message]).toEqual([
      422,
      expect.stringMatching(/spec\.rules\[0\]\.rule.*Syntax/),
    ]);
    const misspelt = withRule('self.sise <= 100');
    await succeeds(apply(misspelt));
    expect(await hasReason(misspelt, 'SchemaMismatch')).toMatch(
      /did you mean "size".*last good version stays in force/,
    );
    for (const pod of release.pods)
      await until(
        'it is counted',
        async () => (await pod.metric('statusgate_policy_ready{kind="StatusPolicy",policy="sizes"}')) === 0,
      );
    await untilAllowed(false, 101);

    await putInForce(atMost(50, 'other'));
    await untilAllowed(false, 51);
    await putInForce(atMost(500, 'other'));
    await untilAllowed(true, 51);

    // A replica that starts now finds the last good version in the status.
    await release.startPods(1);
    expect(await release.terminate(release.pods[0])).toBe(0);
    await untilAllowed(false, 101);

    const exemptions = [{ id: 'repair', rules: ['small'], reason: 'a repair', when: 'self.size == 101' }];
    await timed(
      'exempted',
      () => succeeds(apply(override('repair', { exemptions }))),
      () => untilAllowed(true, 101),
    );
    await untilAllowed(false, 102);

    await timed(
      'gone',
      () => remove(misspelt),
      () => untilAllowed(true, 102),
    );
    await hasReason(override('repair', {}), 'PolicyNotFound');
    await remove(override('repair', {}));
    await remove(atMost(0, 'other'));
    await until('no write is sent', async () => !JSON.stringify(await entries()).includes('widgets'));
  });
  await annotate(`at ${rate.toFixed(1)} writes a second, seconds until ${JSON.stringify(seconds)}`);
});

test('what kubectl prints of a policy loads as a file, and its columns say that it is ready', async () => {
  await putInForce(atMost(100));
  const { stdout } = await succeeds(plane.run('kubectl', ['get', 'statuspolicies', '-o', 'yaml']));
  const folder = scratch({ 'policy.yaml': stdout, 'w.json': widget({ status: { size: 101 } }) });
  const checked = await statusgate(['check', `${folder}/w.json`, `--policy=${folder}/policy.yaml`]);
  expect([checked.status, checked.stdout]).toEqual([1, expect.stringContaining('sizes/small')]);
  expect((await plane.run('kubectl', ['get', 'spol'])).stdout).toMatch(/sizes +Widget +True +InForce/);
});

test('deny starts in staging, and selectors reach the configuration', async () => {
  const namespaceSelector = { matchLabels: { stage: 'staging' } };
  const staging = override('staging', { action: 'deny', namespaceSelector });
  await putInForce(atMost(100, 'sizes', { action: 'warn' }));
  await putInForce(staging);
  await untilAllowed(false, 101, 'staging');
  await untilAllowed(true, 101);
  expect((await write({ size: 101 })).warnings).toHaveLength(1);
  await remove(staging);

  await putInForce(atMost(100, 'sizes', { match: [{ ...MATCH, namespaceSelector }] }));
  await until('it has the selector', async () =>
    (await entries()).some(({ namespaceSelector }) => namespaceSelector.matchLabels?.stage === 'staging'),
  );
  await untilAllowed(false, 101, 'staging');
  await untilAllowed(true, 101);
});

test('an override says that a later one undoes it, and a policy that an override takes off its kind', async () => {
  const strict = override('strict', { policy: 'layered', actions: { small: 'deny' } });
  const incident = override('incident', { policy: 'layered', action: 'warn' });
  const layered = atMost(7, 'layered');
  await putInForce(layered);
  await putInForce(strict);
  const cause = 'StatusPolicyOverride/strict applies later, and replaces the action of small';
  await until('the write is warned of', async () =>
    (await apply(incident, '&dryRun=All')).warnings.join().includes(cause),
  );
  await succeeds(apply(incident));
  expect(await hasReason(incident, 'Overruled')).toContain(cause);
  await remove(strict);
  await hasReason(incident, 'InForce');

  const match = [{ group: 'example.com', kind: 'Wodget', resource: 'wodgets' }];
  const moved = override('moved', { policy: 'layered', match });
  await succeeds(apply(moved));
  expect(await hasReason(layered, 'KindNotFound')).toMatch(/StatusPolicyOverride\/moved.*no kind Wodget/);
  await remove(moved);
  await hasReason(layered, 'InForce');
  await remove(incident);
  await remove(layered);
});

test('no forbidden write is stored after Ready, though the only replica that is called hears of no policy', async () => {
  // The proxy withholds the answers to some requests for policies.
  let withholds = (_url) => false;
  const { kubeconfig } = await fakeApi((url, response, incoming) => {
    const isSilent = () => url.pathname.includes('/statuspolic') && withholds(url);
    const headers = { ...incoming.headers, authorization: `Bearer ${plane.token}` };
    const options = { method: incoming.method, headers, agent: plane.agent };
    const call = request(plane.url + incoming.url, options, (answer) => {
      if (isSilent()) return;
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('data', (chunk) => isSilent() || response.write(chunk)).on('end', () => isSilent() || response.end());
    });
    incoming.pipe(call.on('error', () => response.destroy()));
    response.on('close', () => response.writableEnded || call.destroy());
  });
  const [lagging] = await release.startPods(1, undefined, [`--kubeconfig=${kubeconfig}`]);
  const others = release.endpoints.filter((pod) => pod !== lagging);
  release.endpoints = [lagging];
  const statusOf = async (size) => (await write({ size }, { query: '?dryRun=All&timeout=4s' })).status;

  withholds = (url) => url.searchParams.has('watch');
  await putInForce(atMost(90));
  expect(await statusOf(91)).not.toBe(200);
  await until('it has listed the policies', async () => (await statusOf(91)) === 422);

  withholds = () => true;
  await putInForce(atMost(80));
  expect([await statusOf(81), await statusOf(81)]).toEqual([429, 429]);

  release.endpoints = others;
  await release.terminate(lagging);
  await putInForce(
    atMost(100, 'sizes', { match: [{ ...MATCH, namespaceSelector: { matchLabels: { stage: 'staging' } } }] }),
  );
});

test('a policy is not Ready while nothing judges its rule over time', async () => {
  const overTime = [{ id: 'settles', rule: 'has(self.status)', within: '1h' }];
  const timed = atMost(100, 'timed', { overTime });
  await succeeds(apply(timed));
  expect(await hasReason(timed, 'MonitorDisabled')).toMatch(/nothing judges settles.*monitor\.enabled/);
  await release.upgrade({ ...VALUES, monitor: { enabled: true } });
  await release.rollPods();
  expect(await hasReason(timed, 'Forbidden')).toContain('list and watch widgets.example.com');
  const plain = atMost(100, 'plain');
  await succeeds(apply(plain));
  expect(await hasReason(plain, 'InForce')).toMatch(/the monitor reports no violation.*watch widgets\.example\.com/);
  const metadata = { name: 'widgets' };
  const rules = [{ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['list', 'watch'] }];
  await succeeds(plane.api('POST', '/apis/rbac.authorization.k8s.io/v1/clusterroles', { metadata, rules }));
  const binding = [
    'clusterrolebinding',
    'widgets',
    '--clusterrole=widgets',
    `--serviceaccount=${NAMESPACE}:statusgate`,
  ];
  await succeeds(plane.run('kubectl', ['create', ...binding]));
  await hasReason(timed, 'InForce');
  await until('the warning is gone', async () => !(await hasReason(plain, 'InForce')).includes('monitor'));
  await remove(plain);
  await remove(timed);
});

test('a policy on Pods draws a warning, and spares the pods of statusgate', async () => {
  const rules = [{ id: 'known', path: 'status.phase', rule: "self != 'Unknown'" }];
  const pods = atMost(0, 'pods', { match: [{ kind: 'Pod', resource: 'pods' }], action: 'audit', rules });
  const warning = 'matching pods/status puts the webhook in the way';
  expect((await succeeds(apply(pods))).warnings.join()).toContain(warning);
  expect(await hasReason(pods, 'InForce')).toContain(warning);
  expect(JSON.stringify(release.pods[0].logs)).toContain(warning);
  expect(JSON.stringify(await entries())).toContain('not-statusgate');
  await remove(pods);
});

test('a policy that lacks a permission names it, and waits for an aggregated ClusterRole', async () => {
  const limited = atMost(0, 'limited', {
    context: { limit: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'staging', name: 'limit' } },
    rules: [{ id: 'small', path: 'status', rule: 'self.size <= int(context.limit.data.size)' }],
  });
  const configMap = { metadata: { name: 'limit' }, data: { size: '10' } };
  await succeeds(plane.api('POST', '/api/v1/namespaces/staging/configmaps', configMap));
  const flags = ['--controllers=clusterrole-aggregation', '--leader-elect=false', '--secure-port=0'];
  const manager = spawn(findProgram('kube-controller-manager'), [...flags, `--kubeconfig=${plane.kubeconfig}`], {
    stdio: 'ignore',
  });
  onTestFinished(() => void manager.kill('SIGKILL'));

  await amid([validWrite], 20, async () => {
    await succeeds(apply(limited));
    expect(await hasReason(limited, 'Forbidden')).toContain(
      'list and watch configmaps named limit in the namespace staging',
    );
    const metadata = { name: 'limits', labels: { 'statusgate.dev/aggregate-to-context': 'true' } };
    const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: ['limit'], verbs: ['list', 'watch'] }];
    await succeeds(plane.api('POST', '/apis/rbac.authorization.k8s.io/v1/clusterroles', { metadata, rules }));
    await hasReason(limited, 'InForce');
    await untilAllowed(false, 11);
  });
});

test('a policy waits for its kind', async () => {
  const gadgets = policyDocument(
    { match: [{ group: 'example.com', kind: 'Gadget', resource: 'gadgets' }], rules: [{ rule: 'true' }] },
    { name: 'gadgets' },
  );
  await succeeds(apply(gadgets));
  expect(await hasReason(gadgets, 'KindNotFound')).toContain('the server has no kind Gadget.example.com');
  await plane.installCrd(smallCrd('example.com', 'Gadget'));
  await hasReason(gadgets, 'InForce');
});

test('a policy too large for the main thread is judged all the same', async () => {
  const padded = (rule) => ({
    ...withRule(rule, 'large'),
    metadata: { name: 'large', annotations: { pad: 'x'.repeat(200_000) } },
  });
  expect((await apply(padded('self.size <='), '&dryRun=All')).status).toBe(422);
  await succeeds(apply(padded('self.size <= 9'), '&dryRun=All'));
});

test('an upgrade or a rollback of the release leaves the registration as it is', async () => {
  const before = await entries();
  await amid([validWrite, async () => expect((await write({ size: 11 })).status).toBe(422)], 10, async () => {
    await release.upgrade(VALUES);
    expect(await entries()).toEqual(before);
    await release.upgrade({ ...VALUES, timeoutSeconds: 21 });
    await until('each entry has the timeout', async () =>
      (await entries()).every(({ name, timeoutSeconds }) => timeoutSeconds === 21 || name.startsWith('policy-files')),
    );
    await release.rollback();
    await expect.poll(entries, { timeout: 60_000 }).toEqual(before);
  });
});

test("what another manager adds to each entry's selector stays", async () => {
  const added = { key: 'control-plane', operator: 'NotIn', values: ['true'] };
  const path = (at) => `/webhooks/${at}/namespaceSelector/matchExpressions`;
  const patch = (await entries()).map((_, at) => ({ op: 'add', path: path(at), value: [added] }));
  await succeeds(plane.api('PATCH', `${CONFIGURATION}?fieldManager=enforcer`, patch, 'application/json-patch+json'));
  await putInForce(atMost(400, 'other'));
  await release.upgrade(VALUES);
  await remove(atMost(400, 'other'));
  expect((await entries()).map(({ namespaceSelector }) => namespaceSelector.matchExpressions)).toEqual(
    patch.map(() => [added]),
  );
});

test("no policy can gate statusgate's own kinds, a Lease or the configuration", async () => {
  const never = (match) =>
    policyDocument(
      { match: [{ ...match, subresource: '' }], rules: [{ rule: 'false', ratchet: false }] },
      { name: 'never' },
    );
  for (const match of [
    { group: 'statusgate.dev', kind: 'StatusPolicy', resource: 'statuspolicies' },
    { group: 'coordination.k8s.io', kind: 'Lease', resource: 'leases' },
  ])
    expect((await apply(never(match))).text).toContain('cannot judge');

  const everything = never({ group: '*', kind: '*', resource: '*' });
  await putInForce(everything);
  const create = (path) => plane.api('POST', `${path}?dryRun=All`, { metadata: { name: 'new' } });
  await until('all else is denied', async () => (await create('/api/v1/namespaces/staging/configmaps')).status === 422);
  await succeeds(create(`/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`));
  await succeeds(plane.api('PATCH', CONFIGURATION, { metadata: { labels: { edited: 'yes' } } }, MERGE));
  // The replicas can still ask about their own permissions, and take an override.
  await putInForce(override('undo', { policy: 'never', action: 'audit' }));
  await until('all is allowed', async () => (await create('/api/v1/namespaces/staging/configmaps')).ok);
  await remove(everything);
});

test('a deleted configuration shows in the status and a metric; a broken edit made meanwhile changes nothing', async () => {
  const registered = (value) =>
    until(
      `the metric is ${value}`,
      async () => (await release.pods[0].metric('statusgate_webhook_registered')) === value,
    );
  await registered(1);
  await succeeds(plane.api('DELETE', CONFIGURATION));
  await registered(0);
  await hasReason(atMost(0, 'limited'), 'NotRegistered');
  const broken = withRule('self.size <=');
  await until('the edit is stored', async () => (await apply(broken)).ok);
  expect(await hasReason(broken, 'Invalid')).toContain('last good version');
  await release.upgrade(VALUES);
  await registered(1);
  await remove(atMost(0, 'limited'));
  await untilAllowed(true, 11, 'staging');
  await untilAllowed(false, 101, 'staging');
});

test('uninstalling keeps the CRDs and the policies', async () => {
  await succeeds(plane.run('helm', ['uninstall', 'statusgate', `--namespace=${NAMESPACE}`]));
  expect(
    (await plane.api('GET', `${CRDS}/statuspolicies.statusgate.dev`)).body.metadata.deletionTimestamp,
  ).toBeUndefined();
  await succeeds(plane.api('GET', pathOf(atMost(0))));
});
