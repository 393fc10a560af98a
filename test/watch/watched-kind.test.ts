import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { WatchedKind } from '../../src/commands/watch/watched-kind.js';
import { fakeApi } from '../support/fake-api.js';

const target = { apiVersion: 'example.com/v1', kind: 'Widget' };

test('an object that has had a status is followed to its deletion, and then forgotten', async () => {
  const states = [
    ['ADDED', 'gone', { n: 1 }],
    ['MODIFIED', 'gone', undefined],
    ['DELETED', 'gone', undefined],
    ['ADDED', 'stays', { n: 1 }],
  ];
  const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
    if (pathname.endsWith('/v1')) return { resources: [{ name: 'widgets', kind: 'Widget' }] };
    if (!searchParams.has('watch')) return { items: [], metadata: { resourceVersion: '1' } };
    for (const [at, [type, name, status]] of states.entries()) {
      const object = { ...target, metadata: { name, uid: name, resourceVersion: String(at + 2) }, status };
      response.write(`${JSON.stringify({ type, object })}\n`);
    }
  });
  const types = [];
  const ignore = () => {};
  const listeners = { onLine: ({ type }) => types.push(type), onWarning: ignore, onBehind: ignore, onQuietGap: ignore };
  const kind = new WatchedKind(cluster, { target, judged: true, needsStatus: true, selectors: [] }, {}, listeners);
  onTestFinished(() => kind.watch.stop());
  kind.start();
  await until('the events are in', () => types.length > states.length);
  expect(types).toEqual(['BOOKMARK', 'ADDED', 'MODIFIED', 'DELETED', 'ADDED']);
  expect([...kind.hadStatus]).toEqual(['stays']);
});
