import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { BriefCrds } from '../../src/commands/watch/brief-crds.js';
import { failure, fakeApi } from '../support/fake-api.js';

const policies = [
  { matches: [{ group: 'example.com', version: '*', kind: '*', resource: '*', subresource: 'status' }] },
];

function crd(kind, version, { group = 'example.com', subresources = { status: {} } } = {}) {
  const spec = { group, names: { kind }, versions: [{ name: 'v1', served: true, subresources }] };
  return { metadata: { name: kind, uid: kind, resourceVersion: String(version) }, spec };
}

async function follow(answer) {
  const resources = [{ name: 'customresourcedefinitions', kind: 'CustomResourceDefinition' }];
  const { cluster } = await fakeApi((url, response) =>
    url.pathname.endsWith('/v1') ? { resources } : answer(url, response),
  );
  const crds = new BriefCrds(cluster, policies);
  onTestFinished(() => crds.stop());
  await crds.open();
  return crds;
}

test('only a matched CRD that both came and went during the run has a lifetime', async () => {
  const events = [
    ['DELETED', crd('Old', 2)],
    ['ADDED', crd('Other', 3, { group: 'other.com' })],
    ['DELETED', crd('Other', 4, { group: 'other.com' })],
    ['ADDED', crd('Brief', 5)],
    ['MODIFIED', crd('Brief', 6)],
    ['DELETED', crd('Brief', 7)],
    ['ADDED', crd('Plain', 8, { subresources: {} })],
    ['DELETED', crd('Plain', 9, { subresources: {} })],
  ];
  const { lifetimes } = await follow(({ searchParams }, response) => {
    if (!searchParams.has('watch')) return { items: [crd('Old', 1)], metadata: { resourceVersion: '1' } };
    for (const [type, object] of events) response.write(`${JSON.stringify({ type, object })}\n`);
  });
  await until('the events are in', () => lifetimes.length > 1);
  expect(lifetimes).toEqual([
    { name: 'Brief.example.com', from: 5, to: 7 },
    { name: 'Plain.example.com', from: 8, to: 9 },
  ]);
});

test('the end of a run does not wait for CRDs that may not be listed', async () => {
  const crds = await follow(() => failure(403, 'is forbidden'));
  await expect(crds.catchUp()).resolves.toBeUndefined();
});
