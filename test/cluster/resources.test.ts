import { expect, test } from 'vitest';
import { listPages } from '../../src/sources/cluster/index.js';
import { failure, fakeApi } from '../support/fake-api.js';

const PODS = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

const kind = (group, name) => ({ group, version: 'v1', kind: name });

async function list(cluster, resource, selection = {}, limits = {}) {
  const pages = [];
  for await (const page of listPages(cluster, resource, selection, limits)) pages.push(page);
  return { items: pages.flatMap(({ items }) => items), resourceVersion: pages.at(-1).resourceVersion };
}

test('finds the resource of a kind, not its subresource, and says when there is none', async () => {
  const resources = ['mice/status', 'mice'].map((name) => ({ name, kind: 'Mouse', namespaced: true }));
  const { cluster } = await fakeApi(({ pathname }) => (pathname === '/apis/zoo/v1' ? { resources } : failure(404, '')));
  expect(await cluster.kinds.resourceOf(kind('zoo', 'Mouse'))).toMatchObject({ plural: 'mice', namespaced: true });
  const missing = { status: 404, message: expect.stringContaining('is its CRD installed?') };
  await expect(cluster.kinds.resourceOf(kind('zoo', 'Cat'))).rejects.toMatchObject(missing);
  await expect(cluster.kinds.resourceOf(kind('farm', 'Mouse'))).rejects.toMatchObject(missing);
});

test.each([
  ['..', 'v1'],
  ['zoo?', '*'],
  ['zoo', 'x/../v1'],
])('the server is not asked about the group %j and the version %j', async (group, version) => {
  const { cluster } = await fakeApi(() => failure(500, 'was asked'));
  await expect(cluster.kinds.discover({ group, version, kind: 'Mouse' })).rejects.toMatchObject({ status: 404 });
});

test('a kind is looked up once, and again after its list is not found', async () => {
  let asked = 0;
  const resources = [{ name: 'mice', kind: 'Mouse', namespaced: true }];
  const { cluster } = await fakeApi((url) =>
    url.pathname === '/apis/zoo/v1' && ++asked ? { resources } : failure(404, ''),
  );
  const find = () => cluster.kinds.resourceOf(kind('zoo', 'Mouse'));
  await find();
  await expect(list(cluster, await find())).rejects.toMatchObject({ status: 404 });
  expect(asked).toBe(1);
  await find();
  expect(asked).toBe(2);
});

test('joins the pages of a list, keeping the selector, the kind and every digit', async () => {
  const asked = [];
  const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
    asked.push([pathname, searchParams.get('labelSelector'), searchParams.get('continue')]);
    if (!searchParams.has('continue')) return { items: [{ n: 1 }], metadata: { resourceVersion: '7', continue: 'on' } };
    response.end('{"items":[{"n":9007199254740993}],"metadata":{"resourceVersion":"7"}}');
  });
  expect(await list(cluster, PODS, { namespace: 'a', labelSelector: 'x=y' })).toEqual({
    resourceVersion: '7',
    items: [1, 9007199254740993n].map((n) => ({ apiVersion: 'v1', kind: 'Pod', n })),
  });
  expect(asked).toEqual([null, 'on'].map((token) => ['/api/v1/namespaces/a/pods', 'x=y', token]));
});

test('fails rather than return part of a list', async () => {
  const { cluster } = await fakeApi(({ searchParams }) =>
    searchParams.has('continue') ? failure(410, 'too old') : { items: [{}], metadata: { continue: 'on' } },
  );
  await expect(list(cluster, PODS)).rejects.toMatchObject({ status: 410, message: 'GET /api/v1/pods: 410 too old' });
});

test('gives up on an answer that stalls', async () => {
  const { cluster } = await fakeApi((_url, response) => void response.write('{"items":['));
  await expect(list(cluster, PODS, {}, { timeoutMs: 100 })).rejects.toMatchObject({
    status: 0,
    message: expect.stringContaining('no answer within 0.1s'),
  });
});
