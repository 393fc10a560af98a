import { afterEach, expect, test, vi } from 'vitest';
import { Cluster } from '../../src/sources/cluster/index.js';

const mounted = vi.hoisted(() => new Map());

vi.mock('node:fs', async (original) => {
  const fs = await original();
  const nameOf = (path) => /^\/var\/run\/secrets\/kubernetes\.io\/serviceaccount\/(.*)/.exec(path)?.[1];
  return {
    ...fs,
    existsSync: (path) => (nameOf(path) ? mounted.has(nameOf(path)) : fs.existsSync(path)),
    readFileSync: (path, ...rest) => (nameOf(path) ? mounted.get(nameOf(path)) : fs.readFileSync(path, ...rest)),
  };
});

afterEach(() => {
  vi.unstubAllEnvs();
});

test.each([
  ['127.0.0.1', 'https://127.0.0.1:6443'],
  ['::1', 'https://[::1]:6443'],
])('a pod reaches %s directly, with the token and the CA that are mounted now', async (host, server) => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', host).stubEnv('KUBERNETES_SERVICE_PORT', '6443');
  mounted.set('token', 'first').set('ca.crt', 'old CA').set('namespace', 'statusgate');
  const { connection } = await Cluster.connect({ inPod: true });
  expect(connection).toMatchObject({ server, namespace: 'statusgate' });
  const request = await connection.requestOptions();
  expect(request).toMatchObject({ ca: 'old CA', agent: false, headers: { authorization: 'Bearer first' } });
  expect(request.rejectUnauthorized).toBe(true);
  mounted.set('token', 'second').set('ca.crt', 'new CA');
  expect(await connection.requestOptions()).toMatchObject({
    ca: 'new CA',
    headers: { authorization: 'Bearer second' },
  });
});
