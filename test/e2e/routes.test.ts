// Each route by which a status can be stored reaches its policy, and no other write waits on the webhook.
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { fillCertDir, readCertDir } from '../../src/commands/serve/certs/index.js';
import type { KubeObject } from '../../src/model/index.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { policyDocument } from '../policy/widgets.js';
import { statusgate } from '../support/cli.js';
import { MERGE, succeeds } from '../support/rollout.js';

const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const counting = (field) => ({
  type: 'object',
  properties: { status: { type: 'object', properties: { [field]: { type: 'integer' } } } },
});

const matchOf = (kind, more = {}) => ({ group: 'example.com', kind, resource: `${kind.toLowerCase()}s`, ...more });
const crdOf = (kind, versions, conversion?) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${matchOf(kind).resource}.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { kind, plural: matchOf(kind).resource },
    conversion,
    versions: Object.entries(versions).map(([name, { status = true, schema = ANYTHING }]) => ({
      name,
      served: true,
      storage: name === 'v1',
      schema: { openAPIV3Schema: schema },
      ...(status && { subresources: { status: {} } }),
    })),
  },
});

/** From `openssl req -new -newkey ed25519 -subj /CN=a`. Its key was not kept. */
const SIGNING_REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIGLMD8CAQAwDDEKMAgGA1UEAwwBYTAqMAUGAytlcAMhAOUXPJRg9MVoi4wcgvp6
yqRxUQR77X2X126NyNxLLHM6oAAwBQYDK2VwA0EAJbqE8c7s8HQ8SSge9FTNBa/8
zEDXZ27TZ0a/tU+kyq38og6T65Lra6uQ/mjJz5+PCdBQMDZildFbesaxq9l9BQ==
-----END CERTIFICATE REQUEST-----`;

const SMALL = { path: 'status.fired', rule: 'self <= 10' };
const POLICIES = {
  pinned: { match: [matchOf('Kiln', { version: 'v1' })], rules: [SMALL] },
  second: { match: [matchOf('Kiln')], triggers: ['status.other'], rules: [{ path: 'status.other', rule: 'self > 0' }] },
  pots: { match: ['Vat', 'Urn', 'Oven'].map((kind) => matchOf(kind)), triggers: ['status.fired'], rules: [SMALL] },
  jugs: {
    match: [matchOf('Jug')],
    triggers: ['status.a.b.c'],
    rules: ['type(self) == map || self > 0', '"%s".format([[self]]) == "%s".format([[oldSelf]])'].map((rule) => ({
      path: 'status.a.b.c',
      rule,
    })),
  },
  requests: {
    match: [
      { group: 'certificates.k8s.io', kind: 'CertificateSigningRequest', resource: 'certificatesigningrequests' },
    ],
    triggers: ['status.conditions'],
    rules: [{ path: 'status.conditions[type].reason', rule: "self != 'Whim'" }],
  },
  nodes: {
    match: [{ kind: 'Node', resource: 'nodes' }],
    rules: [{ path: 'status.nodeInfo.architecture', rule: "self != 'abacus'" }],
  },
};

function folderOf(name, documents) {
  const folder = join(plane.dir, name);
  mkdirSync(folder);
  for (const [file, value] of Object.entries(documents))
    writeFileSync(join(folder, `${file}.json`), JSON.stringify(value));
  return folder;
}

const filesOf = (specs) =>
  folderOf(
    Object.keys(specs).join('-'),
    Object.fromEntries(Object.entries(specs).map(([name, spec]) => [name, policyDocument(spec, { name })])),
  );

let plane: ControlPlane;
let webhook: WebhookProcess;
let converter: Server;
let exported: KubeObject;

/** In v1beta1, an Oven's `fired` is `firings`. */
async function convert(incoming, response) {
  const { request, ...type } = JSON.parse(Buffer.concat(await incoming.toArray()));
  const apiVersion = request.desiredAPIVersion;
  const field = apiVersion.endsWith('/v1') ? 'fired' : 'firings';
  const convertedObjects = request.objects.map(({ status, ...rest }) => ({
    ...rest,
    apiVersion,
    status: status && { [field]: status.fired ?? status.firings },
  }));
  response.setHeader('content-type', 'application/json');
  response.end(
    JSON.stringify({ ...type, response: { uid: request.uid, result: { status: 'Success' }, convertedObjects } }),
  );
}

async function exportWebhook(...flags) {
  const { stdout, stderr } = await statusgate(['export', 'webhook', '--failure-policy=Fail', '--timeout=30', ...flags]);
  expect(stderr).not.toContain('error');
  return parseObjects(stdout)[0];
}

const pathOf = (kind, version = 'v1') => `/apis/example.com/${version}/${matchOf(kind).resource}`;
const create = (kind, name, more = {}) =>
  plane.api('POST', pathOf(kind), { apiVersion: 'example.com/v1', kind, metadata: { name }, ...more });
const patch = (kind, version, subresource, body) =>
  plane.api('PATCH', `${pathOf(kind, version)}/a${subresource}`, body, MERGE);
const node = (name, architecture) => ({ metadata: { name }, status: { nodeInfo: { architecture } } });

beforeAll(async () => {
  plane = await ControlPlane.start();
  const certs = folderOf('serving', {});
  await fillCertDir(certs);
  const ca = join(certs, 'ca.crt');
  converter = createServer(readCertDir(certs), convert).listen(0, '127.0.0.1');
  await once(converter, 'listening');
  const clientConfig = { url: `https://127.0.0.1:${converter.address().port}`, caBundle: readFileSync(ca, 'base64') };
  const crds = {
    Kiln: crdOf('Kiln', { v1: {}, v1beta1: {} }),
    Vat: crdOf('Vat', { v1: { status: false } }),
    Urn: crdOf('Urn', { v1: {}, v1beta1: { status: false } }),
    Jug: crdOf('Jug', { v1: {} }),
    Oven: crdOf(
      'Oven',
      { v1: { schema: counting('fired') }, v1beta1: { schema: counting('firings') } },
      { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
    ),
  };
  await Promise.all(Object.values(crds).map((crd) => plane.installCrd(crd)));
  for (const crd of parseObjects((await statusgate(['export', 'api'])).stdout)) await plane.installCrd(crd);
  for (const kind of Object.keys(crds)) await succeeds(create(kind, 'a'));

  const policy = `--policy=${filesOf(POLICIES)}`;
  const flags = ['--cluster-policies', '--webhook-configuration=statusgate', `--kubeconfig=${plane.kubeconfig}`];
  webhook = await WebhookProcess.start([policy, `--cert-dir=${certs}`, ...flags]);
  const url = `--url=https://127.0.0.1:${webhook.port}`;
  exported = await exportWebhook(policy, url, `--ca-file=${ca}`, `--crd=${folderOf('crds', crds)}`);
  await succeeds(
    plane.api('POST', CONFIGURATIONS, { ...exported, webhooks: [{ ...exported.webhooks[0], rules: [] }] }),
  );
  await until('the replica has registered the version that fits', async () => {
    const { status } = await patch('Oven', 'v1beta1', '/status?dryRun=All', { status: { firings: 11 } });
    return status === 422;
  });
});

afterAll(async () => {
  await webhook?.stop();
  await plane?.stop();
  converter?.close();
});

test('the replica registers what export webhook prints', async () => {
  const { webhooks } = (await plane.api('GET', `${CONFIGURATIONS}/statusgate`)).body;
  expect(webhooks[0].rules).toBeUndefined();
  expect(webhooks.slice(1, -1)).toMatchObject(
    exported.webhooks.map(({ name: _, clientConfig: _to, ...entry }) => entry),
  );
});

test('with no --crd, export webhook reads the CRDs from the cluster, or says that it could not', async () => {
  const args = ['export', 'webhook', `--policy=${filesOf({ pots: POLICIES.pots })}`];
  const ovens = ({ stdout }) =>
    parseObjects(stdout)[0]
      .webhooks.flatMap(({ rules }) => rules)
      .find(({ resources }) => resources[0] === 'ovens/status');
  const fitted = await statusgate(args, { env: { KUBECONFIG: plane.kubeconfig } });
  expect([ovens(fitted).apiVersions, fitted.stderr]).toEqual([['v1'], '']);
  const offline = await statusgate(args, { env: { KUBECONFIG: devNull } });
  expect([ovens(offline).apiVersions, offline.stderr]).toEqual([
    ['*'],
    expect.stringMatching(/no CRD was read for .*Oven/),
  ]);
  expect((await statusgate([...args, `--kubeconfig=${devNull}`])).status).toBe(2);
});

test('a condition that is added through /approval is judged', async () => {
  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  const spec = { request: btoa(SIGNING_REQUEST), signerName: 'example.com/a', usages: ['client auth'] };
  await succeeds(plane.api('POST', requests, { metadata: { name: 'a' }, spec }));
  const approve = (reason) =>
    plane.api(
      'PATCH',
      `${requests}/a/approval`,
      { status: { conditions: [{ type: 'Approved', status: 'True', reason }] } },
      MERGE,
    );
  expect((await approve('Whim')).body.message).toContain('(requests/');
  await succeeds(approve('Reviewed'));
});

test.each([
  ['a named version', 'Kiln', 'v1', '/status', 'fired'],
  ['another version, with a second policy on the kind', 'Kiln', 'v1beta1', '/status', 'fired'],
  ['a version that names the field differently', 'Oven', 'v1beta1', '/status', 'firings'],
  ['a kind with no status subresource', 'Vat', 'v1', '', 'fired'],
  ['a version with no status subresource', 'Urn', 'v1beta1', '', 'fired'],
])('a write through %s is judged', async (_route, kind, version, subresource, field) => {
  expect((await patch(kind, version, subresource, { status: { [field]: 11 } })).status).toBe(422);
  await succeeds(patch(kind, version, subresource, { status: { [field]: 5 } }));
});

test.each(['v1', 'v1beta1'])('the second policy judges a write through %s', async (version) => {
  expect((await patch('Kiln', version, '/status', { status: { other: -1 } })).status).toBe(422);
});

test('a create that stores a status is judged', async () => {
  expect((await create('Vat', 'b', { status: { fired: 11 } })).status).toBe(422);
  await succeeds(create('Vat', 'b', { status: { fired: 1 } }));
  expect((await plane.api('POST', '/api/v1/nodes', node('n', 'abacus'))).status).toBe(422);
  await succeeds(plane.api('POST', '/api/v1/nodes', node('n', 'amd64')));
});

const SHAPES = [[1], 'text', 1, 1.5, true, null, {}].flatMap((value) => [value, { b: value }]);
const setJug = (a) =>
  plane.api(
    'PATCH',
    `${pathOf('Jug')}/a/status`,
    [{ op: 'add', path: '/status', value: { a } }],
    'application/json-patch+json',
  );

test('a write is judged whatever stood on the way to its trigger', async () => {
  for (const shape of SHAPES) {
    await succeeds(setJug(shape));
    expect((await setJug({ b: { c: -1 } })).status, JSON.stringify(shape)).toBe(422);
  }
});

/** `json` is sent as it is spelt, since JavaScript has one kind of number. */
const putJug = async (json) => {
  const { body } = await plane.api('GET', `${pathOf('Jug')}/a`);
  const text = JSON.stringify({ ...body, status: { a: { b: { c: '?' } } } }).replace('"?"', json);
  return plane.api('PUT', `${pathOf('Jug')}/a/status`, text);
};

test.each([
  ['9007199254740993', '9007199254740992.0'],
  ['{"d": [9007199254740993]}', '{"d": [9.007199254740992e15]}'],
  ['9223372036854775808', '9223372036854775807'],
])('a change from %s to %s is judged, though CEL calls the two equal', async (old, rounded) => {
  await succeeds(setJug({}));
  await succeeds(putJug(old));
  expect((await putJug(rounded)).body.message).toContain('(jugs/');
  await succeeds(setJug({}));
});

test('with the webhook down and failing closed, only writes to guarded status are held up', async () => {
  await webhook.stop();
  await succeeds(patch('Vat', 'v1', '', '{"status": {"fired": 5.0}}'));
  expect((await patch('Vat', 'v1', '', { status: { fired: 6 } })).status).toBe(500);
  await succeeds(patch('Vat', 'v1', '', { spec: { size: 1 }, status: { unguarded: 1 } }));
  await succeeds(create('Vat', 'c'));
  await succeeds(create('Kiln', 'c', { status: { fired: 11 } }));
  await succeeds(patch('Kiln', 'v1beta1', '', { spec: { size: 1 }, status: { fired: 11 } }));
  await succeeds(plane.api('PATCH', '/api/v1/nodes/n', { spec: { unschedulable: true } }, MERGE));
  for (const shape of SHAPES) await succeeds(setJug(shape));
});

test("a policy on every kind holds up no pod's creation, and no write to statusgate's own pods", async () => {
  const all = { match: [{ group: '*', kind: '*', resource: '*' }], rules: [{ rule: 'true' }] };
  const pods = '/api/v1/namespaces/default/pods';
  await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const configuration = await exportWebhook(`--policy=${filesOf({ all })}`, '--name=all', '--service=default/absent');
  await succeeds(plane.api('POST', CONFIGURATIONS, configuration));
  const unguarded = { status: { unguarded: 2 } };
  await until('it is in force', async () => !(await patch('Vat', 'v1', '?dryRun=All', unguarded)).ok);
  for (const [name, code] of Object.entries({ statusgate: 200, other: 500 })) {
    const metadata = { name, labels: { 'app.kubernetes.io/name': name } };
    await succeeds(plane.api('POST', pods, { metadata, spec: { containers: [{ name, image: name }] } }));
    const { status } = await plane.api('PATCH', `${pods}/${name}/status`, { status: { phase: 'Running' } }, MERGE);
    expect(status).toBe(code);
  }
});
