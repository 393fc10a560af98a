// One release, from install to uninstall. The tests build on one another.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { generate } from 'selfsigned';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { certificatesIn, DAY_MS, issueCa, issueLeaf } from '../../src/sources/certs/index.js';
import { CHART, CONFIGURATION, CORE, decode, NAMESPACE, Release } from '../support/release.js';
import { fallback, IDLE, node, TWO_TARGETS } from '../support/reviews.js';
import {
  goodAndBadWrites,
  INFRASTRUCTURE_CRD,
  MERGE,
  OPERATOR_CRD,
  patchStatus,
  resetTo,
  setTopology,
  succeeds,
  tryBadWrite,
  untilEnforced,
} from '../support/rollout.js';
import { amid } from '../support/traffic.js';

const SECRET = `${CORE}/secrets/statusgate-certs`;
const servername = `statusgate.${NAMESPACE}.svc`;
/** The waits are as short as a busy machine allows. */
const CLOSED = {
  failurePolicy: 'Fail',
  timeoutSeconds: 20,
  shutdownDelaySeconds: 2,
  certificates: { selfManaged: { caOverlap: '2s' } },
};

const clientCa = await issueCa(Date.now());
let plane: ControlPlane;
let release: Release;

const stored = async () => decode((await plane.api('GET', SECRET)).body.data);
const serialOf = (pem) => certificatesIn(pem)[0]?.serialNumber;
const allServe = (pem) =>
  release.pods.every((pod) => pod.logged('using a certificate').at(-1).serialNumber === serialOf(pem));
const allLogs = (message) => release.pods.flatMap((pod) => pod.logged(message));

/** Waits until the Secret, the configuration and every pod agree on one CA that is not `before`. */
function untilOneCa(before?) {
  return until('all agree on one CA', async () => {
    const { 'ca.crt': ca, 'tls.crt': leaf } = await stored();
    return (
      ca !== before && certificatesIn(ca).length === 1 && allServe(leaf) && (await release.caBundle()) === ca && ca
    );
  });
}

/** Runs `work` amid good and bad writes, and expects each of them to get the right answer. */
async function withoutLoss(work) {
  // The API server keeps its connections, so a wrong certificate would not show. These are new ones, made by the
  // lights of an API server whose copy of the bundle is a little behind.
  const dial = async () => {
    const ca = await release.caBundle();
    await Promise.all(
      release.endpoints.map((pod) => pod.call('/healthz', undefined, { ca, servername, agent: false })),
    );
  };
  await amid(goodAndBadWrites(plane), 25, () => amid([dial], 5, work));
}

beforeAll(async () => {
  // The API server has a client certificate for webhooks, set up as docs/certificates.md says.
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'kube-apiserver' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ca: clientCa,
  });
  const flags = (dir) => {
    const write = (name, value) => {
      writeFileSync(join(dir, name), typeof value === 'string' ? value : JSON.stringify(value));
      return join(dir, name);
    };
    const user = { 'client-certificate': write('client.crt', cert), 'client-key': write('client.key', key) };
    const kubeConfigFile = write('clients.json', { apiVersion: 'v1', kind: 'Config', users: [{ name: '*', user }] });
    const apiVersion = 'apiserver.config.k8s.io/v1';
    const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile };
    const plugins = [{ name: 'ValidatingAdmissionWebhook', configuration }];
    return [
      `--admission-control-config-file=${write('admission.json', { apiVersion, kind: 'AdmissionConfiguration', plugins })}`,
    ];
  };
  plane = await ControlPlane.start({ flags });
  release = new Release(plane);
  await Promise.all([plane.installCrd(OPERATOR_CRD), plane.installCrd(INFRASTRUCTURE_CRD)]);
  await setTopology(plane, 'HighlyAvailable');
  await resetTo(plane, ['a', 'b'], 6);
});
afterAll(() => Promise.all([release?.stop(), plane?.stop()]));

test('the packaged chart holds no key, and three replicas that start at once agree on one CA', async () => {
  const { stdout } = await succeeds(plane.run('helm', ['package', CHART, `--destination=${plane.dir}`]));
  const archive = /\S+\.tgz/.exec(stdout)[0];
  expect(gunzipSync(readFileSync(archive)).toString()).not.toMatch(/PRIVATE KEY|genCA|genSignedCert/);
  await release.install(archive, CLOSED);
  await release.startPods(3);
  await untilOneCa();
  expect([allLogs('issued a CA').length, allLogs('issued a serving certificate').length]).toEqual([1, 1]);
  // This server has only one of the kinds that the default policy matches.
  const isTrouble = ({ level, code }) => level !== 'info' && code !== 'unknown-kind';
  expect(release.pods.flatMap(({ logs }) => logs.filter(isTrouble))).toEqual([]);
});

test("a bad write is refused through the chart's configuration, and becomes one Event unless it is a dry run", async () => {
  await untilEnforced(plane);
  for (let count = 0; count < 3; count++)
    expect((await patchStatus(plane, { latestAvailableRevision: 7, nodeStatuses: TWO_TARGETS })).status).toBe(422);
  const events = async () =>
    (await plane.api('GET', '/api/v1/events?fieldSelector=reason=StatusWriteDenied')).body.items;
  await until('there is an Event', async () => (await events()).length > 0);
  expect((await plane.run('kubectl', ['describe', 'kubeapiserver', 'cluster'])).stdout).toContain(
    'static-pod-rollout/single-target',
  );
  expect(JSON.stringify(await events())).not.toContain('current-follows-target');
  expect((await events()).length).toBeLessThanOrEqual(release.pods.filter((pod) => pod.logged('denied').length).length);
});

test('the ServiceAccount can touch no other Secret or configuration', async () => {
  const as = [`--namespace=${NAMESPACE}`, `--as=system:serviceaccount:${NAMESPACE}:statusgate`];
  const can = async (what) => (await plane.run('kubectl', ['auth', 'can-i', ...what.split(' '), ...as])).stdout.trim();
  expect(await can('get secrets/statusgate-certs')).toBe('yes');
  for (const what of ['list secrets', 'create secrets', 'patch validatingwebhookconfigurations/other']) {
    expect(await can(what), what).toBe('no');
  }
});

test('a certificate near its end is renewed with no request lost', async () => {
  const before = await stored();
  const old = await issueLeaf(
    { cert: before['ca.crt'], key: before['ca.key'] },
    [servername],
    Date.now() - 70 * DAY_MS,
    90 * DAY_MS,
  );
  await withoutLoss(async () => {
    await succeeds(plane.api('PATCH', SECRET, { stringData: { 'tls.crt': old.cert, 'tls.key': old.key } }, MERGE));
    await until('it is renewed', async () => {
      const { 'tls.crt': leaf } = await stored();
      return leaf !== old.cert && allServe(leaf);
    });
  });
  expect((await stored())['ca.crt']).toBe(before['ca.crt']);
  expect((await stored())['tls.crt']).not.toBe(before['tls.crt']);
});

test.each([
  ['its key is removed', () => plane.api('PATCH', SECRET, { data: { 'ca.key': null } }, MERGE)],
  ['the Secret is deleted', () => plane.api('DELETE', SECRET)],
])('when %s, the CA is rotated with no request lost', async (_when, cause) => {
  const before = (await stored())['ca.crt'];
  await withoutLoss(async () => {
    await succeeds(cause());
    await untilOneCa(before);
  });
});

test('an upgrade changes the policies with no restart and no request lost', async () => {
  const [template, certificates] = [await release.podTemplate(), await stored()];
  const repair = {
    id: 'repair',
    rules: ['latest-available-monotonic'],
    reason: 'revision 6 never existed',
    expires: new Date(Date.now() + DAY_MS).toISOString(),
    when: 'object.status.latestAvailableRevision == 5',
  };
  const settings = {
    actions: { 'new-node-starts-empty': 'warn', 'latest-available-monotonic': 'deny' },
    exemptions: [repair],
  };
  await withoutLoss(async () => {
    await release.upgrade({ ...CLOSED, builtinPolicies: { 'static-pod-rollout': settings } });
    await until('every pod has reloaded', () => release.pods.every((pod) => pod.logged('reloaded').length > 0));
  });
  expect([await release.podTemplate(), await stored()]).toEqual([template, certificates]);
  const attempt = (status) => patchStatus(plane, status, '?dryRun=All');
  expect((await attempt({ latestAvailableRevision: 5 })).status).toBe(200);
  expect((await attempt({ latestAvailableRevision: 4 })).status).toBe(422);
  expect((await attempt({ nodeStatuses: [...IDLE, node('c', 6)] })).warnings).toHaveLength(1);
});

test('a rolling restart loses no request', async () => {
  await withoutLoss(async () => {
    for (const old of [...release.pods]) {
      await release.startPods(1);
      expect(await release.terminate(old)).toBe(0);
    }
  });
});

test('a caBundle that is wiped comes back', async () => {
  const wipe = [{ op: 'remove', path: '/webhooks/0/clientConfig/caBundle' }];
  await succeeds(plane.api('PATCH', CONFIGURATION, wipe, 'application/json-patch+json'));
  await untilOneCa();
  await untilEnforced(plane);
});

test('a change that a pod missed takes effect after the API server has restarted and forgotten it', async () => {
  const [pod] = release.pods;
  expect((await pod.review(fallback())).allowed).toBe(false);
  pod.child.kill('SIGSTOP');
  await setTopology(plane, 'SingleReplica');
  await plane.stopApiServer();
  const etcd = async (call, body) =>
    (await fetch(`${plane.etcdUrl}/v3/kv/${call}`, { method: 'POST', body: JSON.stringify(body) })).json();
  const { revision } = (await etcd('put', { key: 'eA==' })).header;
  expect(await etcd('compaction', { revision, physical: true })).toHaveProperty('header');
  await plane.startApiServer();
  pod.child.kill('SIGCONT');

  const allGive = async (allowed) =>
    (await Promise.all(release.pods.map((each) => each.review(fallback())))).every((r) => r.allowed === allowed);
  await until('the missed change holds', () => allGive(true));
  await setTopology(plane, 'HighlyAvailable');
  await until('a later change holds too', () => allGive(false));
});

test('hung and failing closed, it holds up only the guarded write', async () => {
  await release.upgrade({ ...CLOSED, timeoutSeconds: 1 });
  await until(
    'the timeout is short',
    async () => (await plane.api('GET', CONFIGURATION)).body.webhooks[0].timeoutSeconds === 1,
  );
  for (const { child } of release.pods) child.kill('SIGSTOP');
  expect((await tryBadWrite(plane)).text).toContain('failed calling webhook');
  await succeeds(patchStatus(plane, { conditions: [{ type: 'Degraded', status: 'True' }] }));

  // What it needs to come back: its own pod, which must also pass the restricted level, and a Lease.
  const template = await release.podTemplate();
  await succeeds(
    plane.api('POST', `${CORE}/pods`, { ...template, metadata: { ...template.metadata, name: 'replica' } }),
  );
  await succeeds(plane.api('PATCH', `${CORE}/pods/replica/status`, { status: { phase: 'Running' } }, MERGE));
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;
  await succeeds(plane.api('POST', leases, { metadata: { name: 'lease' } }));
  await succeeds(plane.api('PATCH', `${leases}/lease`, { spec: { renewTime: '2030-01-01T00:00:00.000000Z' } }, MERGE));
});

test('killed, with the default values, writes go on', async () => {
  await release.killPods();
  await release.upgrade({});
  await until('the write passes', async () => (await tryBadWrite(plane)).ok);
  await succeeds(patchStatus(plane, { latestAvailableRevision: 7 }));
});

test("it serves a certificate that OpenShift's service CA would mount, to the API server alone", async () => {
  const ca = await issueCa(Date.now());
  const { cert, key } = await issueLeaf(ca, [servername], Date.now(), DAY_MS);
  const stringData = { 'tls.crt': cert, 'tls.key': key };
  await succeeds(plane.api('POST', `${CORE}/secrets`, { metadata: { name: 'statusgate-serving' }, stringData }));
  const clientAuth = { ca: clientCa.cert, commonNames: ['kube-apiserver'] };
  await release.upgrade({ clientAuth, certificates: { mode: 'openshift' }, networkPolicy: { enabled: true } });
  const { annotations } = (await plane.api('GET', `${CORE}/services/statusgate`)).body.metadata;
  expect(annotations['service.beta.openshift.io/serving-cert-secret-name']).toBe('statusgate-serving');
  const inject = [
    { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: Buffer.from(ca.cert).toString('base64') },
  ];
  await succeeds(plane.api('PATCH', CONFIGURATION, inject, 'application/json-patch+json'));
  const [pod] = await release.startPods(1);
  await untilEnforced(plane);
  await expect(pod.review(fallback())).rejects.toThrow('HTTP 403');
});

test('deleting the configuration switches it off, and an upgrade switches it on again', async () => {
  await release.killPods();
  await release.upgrade(CLOSED);
  await release.startPods(1);
  await untilEnforced(plane);
  await succeeds(plane.run('kubectl', ['delete', 'validatingwebhookconfiguration', 'statusgate']));
  await until('the write passes', async () => (await tryBadWrite(plane)).ok);
  await release.upgrade(CLOSED);
  await untilEnforced(plane);
});

test('uninstalling leaves no webhook and no key behind', async () => {
  await succeeds(plane.run('helm', ['uninstall', 'statusgate', `--namespace=${NAMESPACE}`]));
  await until('the write passes', async () => (await tryBadWrite(plane)).ok);
  expect(await release.terminate(release.pods[0])).toBe(0);
  expect([(await plane.api('GET', CONFIGURATION)).status, (await plane.api('GET', SECRET)).status]).toEqual([404, 404]);
});
