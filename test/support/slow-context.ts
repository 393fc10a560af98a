import { failure, fakeApi } from './fake-api.js';
import { widgetPolicy } from './reviews.js';

/** `status.n` may not pass the limit in a ConfigMap, or 0 without one. */
export const LIMITED = widgetPolicy(
  [{ id: 'within', path: 'status.n', rule: "self <= int(context.?limits.?data.?most.orValue('0'))" }],
  { context: { limits: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'limits' } } },
);

/** An API server that lists that ConfigMap, with a limit of 10, only once `release` has been called. */
export async function slowLimits() {
  const items = [{ metadata: { name: 'limits', namespace: 'default' }, data: { most: '10' } }];
  let release: () => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const api = await fakeApi(({ pathname, searchParams }, response) => {
    if (pathname === '/api/v1') return { resources: [{ name: 'configmaps', kind: 'ConfigMap', namespaced: true }] };
    if (!pathname.endsWith('/configmaps')) return failure(404, 'not found');
    if (searchParams.has('watch')) return void response.flushHeaders();
    released.then(() => response.end(JSON.stringify({ metadata: { resourceVersion: '1' }, items })));
  });
  return { ...api, release };
}
