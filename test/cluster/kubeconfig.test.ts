import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Cluster } from '../../src/cluster/index.js';
import { scratch } from '../support/cli.js';
import { fakeApi, kubeconfigFor } from '../support/fake-api.js';

beforeEach(() => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '').stubEnv('KUBECONFIG', '').stubEnv('HOME', scratch());
});
afterEach(() => {
  vi.unstubAllEnvs();
});

test('merges KUBECONFIG with the first file winning, and passes over missing and empty files', async () => {
  const dir = scratch({
    empty: '',
    first: kubeconfigFor('https://127.0.0.1:1', {}, 'same'),
    second: kubeconfigFor('https://127.0.0.1:2', {}, 'same'),
    third: kubeconfigFor('https://127.0.0.1:3', {}, 'other'),
  });
  const files = ['missing', 'empty', 'first', 'second', 'third'].map((name) => join(dir, name));
  vi.stubEnv('KUBECONFIG', files.join(delimiter));
  expect((await Cluster.connect()).server).toBe('https://127.0.0.1:1');
  expect((await Cluster.connect({ context: 'other' })).server).toBe('https://127.0.0.1:3');
  expect((await Cluster.connect({ kubeconfig: files[3] })).server).toBe('https://127.0.0.1:2');
});

test('falls back on ~/.kube/config, and never on a guessed address', async () => {
  await expect(Cluster.connect()).rejects.toThrow('no cluster is configured');
  vi.stubEnv('HOME', scratch({ '.kube/config': kubeconfigFor('https://127.0.0.1:4') }));
  expect(await Cluster.connect()).toMatchObject({ server: 'https://127.0.0.1:4', namespace: 'default' });
});

test('names the file and the cause of a kubeconfig that cannot be used', async () => {
  const good = kubeconfigFor('https://127.0.0.1:1');
  const dir = scratch({
    bad: 'a: [',
    good,
    unset: { ...good, 'current-context': '' },
    lost: { ...good, clusters: [] },
  });
  const connect = (name, context) => Cluster.connect({ kubeconfig: join(dir, name), context });
  await expect(connect('missing')).rejects.toThrow(/cannot read kubeconfig .*missing: ENOENT/);
  await expect(connect('bad')).rejects.toThrow(/cannot read kubeconfig .*bad/);
  await expect(connect('unset')).rejects.toThrow('has no current-context');
  await expect(connect('good', 'typo')).rejects.toThrow('has no context named typo');
  await expect(connect('lost')).rejects.toThrow('lacks the cluster that context fake names');
});

test('reads a tokenFile beside the kubeconfig for each request', async () => {
  const { url } = await fakeApi((_url, _response, { headers }) => ({ sent: headers.authorization }));
  const dir = scratch({ config: kubeconfigFor(url, { tokenFile: 'token' }), token: 'one\n' });
  const cluster = await Cluster.connect({ kubeconfig: join(dir, 'config') });
  expect(await cluster.request('GET', '/')).toEqual({ sent: 'Bearer one' });
  writeFileSync(join(dir, 'token'), 'two\n');
  expect(await cluster.request('GET', '/')).toEqual({ sent: 'Bearer two' });
});
