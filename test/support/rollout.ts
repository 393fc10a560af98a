// Static-pod status writes on a real API server.
import { expect } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { BEFORE_FALLBACK, IDLE, infrastructure, node, TWO_TARGETS, WITH_SPARE } from './reviews.js';

const OPERATORS = '/apis/operator.openshift.io/v1/kubeapiservers';
const INFRASTRUCTURES = '/apis/config.openshift.io/v1/infrastructures';
export const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
export const MERGE = 'application/merge-patch+json';

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** A cluster-scoped CRD with a status subresource and no rules. */
export function smallCrd(group, kind, status = OPEN) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: OPEN, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export const OPERATOR_CRD = smallCrd('operator.openshift.io', 'KubeAPIServer', {
  ...OPEN,
  properties: {
    nodeStatuses: {
      type: 'array',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['nodeName'],
      items: { ...OPEN, required: ['nodeName'], properties: { nodeName: { type: 'string' } } },
    },
  },
});
export const INFRASTRUCTURE_CRD = smallCrd('config.openshift.io', 'Infrastructure');

const HEAD = { apiVersion: 'operator.openshift.io/v1', kind: 'KubeAPIServer', metadata: { name: 'cluster' } };
const STATUS = `${OPERATORS}/cluster/status`;

export async function succeeds(call) {
  const answer = await call;
  expect(answer.ok ?? answer.status === 0, answer.text ?? answer.stderr).toBe(true);
  return answer;
}

export const patchStatus = (plane, status, query = '') => plane.api('PATCH', STATUS + query, { status }, MERGE);

export const readStatus = async (plane) => (await plane.api('GET', STATUS)).body.status;

export const applyStatus = (plane, status, manager = 'installer') =>
  plane.api(
    'PATCH',
    `${STATUS}?fieldManager=${manager}&force=true`,
    { ...HEAD, status },
    'application/apply-patch+yaml',
  );

/** Each way to write a status. */
export const WRITERS = {
  update: async (plane, status) => plane.api('PUT', STATUS, { ...(await plane.api('GET', STATUS)).body, status }),
  'merge patch': patchStatus,
  'JSON patch': (plane, value) =>
    plane.api('PATCH', STATUS, [{ op: 'add', path: '/status', value }], 'application/json-patch+json'),
  'server-side apply': applyStatus,
};

export async function recreate(plane, spec = {}) {
  await plane.api('DELETE', `${OPERATORS}/cluster`);
  await succeeds(plane.api('POST', OPERATORS, { ...HEAD, spec: { managementState: 'Managed', ...spec } }));
}

/** The statuses by which new nodes reach these revisions, one node at a time. */
export function rolloutSteps(names, revisions) {
  let nodes = names.map((name) => node(name));
  const steps = [{ nodeStatuses: nodes }];
  for (const revision of revisions) {
    steps.push({ latestAvailableRevision: revision, nodeStatuses: nodes });
    for (const [index, name] of names.entries()) {
      for (const next of [{ ...nodes[index], targetRevision: revision }, node(name, revision, 0)]) {
        nodes = nodes.with(index, next);
        steps.push({ latestAvailableRevision: revision, nodeStatuses: nodes });
      }
    }
  }
  return steps;
}

/** Makes a new object whose nodes are all at one revision, by writes that every rule allows. */
export async function resetTo(plane, names, revision) {
  await recreate(plane);
  for (const status of rolloutSteps(names, [revision])) await succeeds(patchStatus(plane, status));
}

export const resetForFallback = (plane) => resetTo(plane, ['a'], BEFORE_FALLBACK[0].currentRevision);

/** Rolls three nodes through two revisions with one writer, and expects the webhook to have judged every write. */
export async function expectRolloutPasses(plane, webhook, write) {
  const allowed = () => webhook.metric('statusgate_reviews_total{verdict="allowed"}');
  await recreate(plane);
  const before = await allowed();
  const steps = rolloutSteps(['master-0', 'master-1', 'master-2'], [1, 2]);
  for (const status of steps) expect((await succeeds(write(plane, status))).warnings).toEqual([]);
  expect((await allowed()) - before).toBeGreaterThanOrEqual(steps.length);
  expect(await readStatus(plane)).toMatchObject(steps.at(-1));
}

export async function setTopology(plane, topology) {
  const object = infrastructure(topology);
  await plane.api('POST', INFRASTRUCTURES, object);
  await succeeds(plane.api('PATCH', `${INFRASTRUCTURES}/cluster/status`, object, MERGE));
}

/** Sends the writes on these resources to a webhook's URL, failing closed. */
export async function register(
  plane,
  webhook,
  ca,
  resources = ['kubeapiservers/status'],
  group = 'operator.openshift.io',
) {
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: group },
    webhooks: [
      {
        name: 'test.statusgate.dev',
        admissionReviewVersions: ['v1'],
        sideEffects: 'NoneOnDryRun',
        failurePolicy: 'Fail',
        timeoutSeconds: 30,
        clientConfig: { url: `${webhook.url}/validate`, caBundle: Buffer.from(ca).toString('base64') },
        rules: [{ apiGroups: [group], apiVersions: ['*'], operations: ['UPDATE'], resources }],
      },
    ],
  };
  const path = `${CONFIGURATIONS}/${group}?fieldManager=test&force=true`;
  await succeeds(plane.api('PATCH', path, configuration, 'application/apply-patch+yaml'));
}

/** A dry run that the stock CRD accepts and the built-in policy denies, if the object has the node `a`. */
export const tryBadWrite = (plane) => patchStatus(plane, { nodeStatuses: [node('a', 99, 0)] }, '?dryRun=All');

/** Steps for `amid`: a write that must be stored, and one that the policy must deny. */
export const goodAndBadWrites = (plane) => [
  async (turn) =>
    expect(await patchStatus(plane, { nodeStatuses: turn % 2 ? IDLE : WITH_SPARE })).toMatchObject({ status: 200 }),
  async () =>
    expect(await patchStatus(plane, { nodeStatuses: TWO_TARGETS })).toMatchObject({
      status: 422,
      text: expect.stringContaining('static-pod-rollout/'),
    }),
];

export function untilEnforced(plane) {
  return until('a bad write is denied', async () => (await tryBadWrite(plane)).text.includes('static-pod-rollout/'));
}
