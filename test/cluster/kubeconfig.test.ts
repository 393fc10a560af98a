import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { issueForLocalhost } from '../../src/sources/certs/index.js';
import { Cluster } from '../../src/sources/cluster/index.js';
import { scratch } from '../support/cli.js';
import { stopClock } from '../support/clock.js';
import { failure, fakeApi, kubeconfigFor } from '../support/fake-api.js';

const { cert, key } = await issueForLocalhost();
const tlsApi = (handle) => fakeApi(handle, { cert, key });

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
  await expect(connect('missing')).rejects.toThrow(/cannot read kubeconfig: .*missing: no such file/);
  await expect(connect('bad')).rejects.toThrow(/cannot read kubeconfig: .*bad:1/);
  await expect(connect('unset')).rejects.toThrow('has no current-context');
  await expect(connect('good', 'typo')).rejects.toThrow('has no context named typo');
  await expect(connect('lost')).rejects.toThrow('lacks the cluster that context fake names');
});

test('reads a tokenFile beside the kubeconfig for each request', async () => {
  const { url } = await tlsApi((_url, _response, { headers }) => ({ sent: headers.authorization }));
  const dir = scratch({ config: kubeconfigFor(url, { tokenFile: 'token' }), token: 'one\n' });
  const cluster = await Cluster.connect({ kubeconfig: join(dir, 'config') });
  expect(await cluster.request('GET', '/')).toEqual({ sent: 'Bearer one' });
  writeFileSync(join(dir, 'token'), 'two\n');
  expect(await cluster.request('GET', '/')).toEqual({ sent: 'Bearer two' });
});

/** A cluster whose plugin numbers its tokens, and whose server refuses those in `refused`. */
async function withPlugin(status, refused = []) {
  const { url } = await tlsApi((_url, _response, { headers: { authorization } }) =>
    refused.includes(authorization) ? failure(401, 'Unauthorized') : { authorization },
  );
  const script = `echo >> "$0"; printf '{"status":{"token":"%s"${status}}}' $(wc -l < "$0")`;
  const exec = { command: 'sh', args: ['-c', script, join(scratch(), 'runs')], interactiveMode: 'Never' };
  const cluster = await Cluster.connect({ kubeconfig: join(scratch({ c: kubeconfigFor(url, { exec }) }), 'c') });
  return async () => (await cluster.request('GET', '/')).authorization;
}

test('a plugin runs once for many requests, and again when its token is refused', async () => {
  const refused = [];
  const sent = await withPlugin('', refused);
  expect([...(await Promise.all([sent(), sent()])), await sent()]).toEqual(Array(3).fill('Bearer 1'));
  refused.push('Bearer 1');
  await expect(sent()).rejects.toThrow('401');
  expect(await sent()).toBe('Bearer 2');
});

test('a plugin runs again when its token has expired', async () => {
  const sent = await withPlugin(',"expirationTimestamp":"2020-01-01T00:00:00Z"');
  expect([await sent(), await sent()]).toEqual(['Bearer 1', 'Bearer 2']);
});

test.each([
  [{ command: './gone', installHint: 'Get it\nhere.' }, /gone cannot be started \(ENOENT\): Get it here\.$/],
  [{ command: 'sh', args: ['-c', 'exit 3'] }, /plugin sh failed with exit status 3$/],
  [{ command: 'echo', args: ['secret'] }, /printed no ExecCredential with a token, or a certificate and its key$/],
])('the plugin %j is named with its fault', async (exec, message) => {
  const { url } = await tlsApi(() => ({}));
  const cluster = await Cluster.connect({ kubeconfig: join(scratch({ c: kubeconfigFor(url, { exec }) }), 'c') });
  await expect(cluster.request('GET', '/')).rejects.toThrow(message);
});

test("a login may outlast a request's time limit, but not the caller's signal", async () => {
  const { url } = await tlsApi((_url, _response, { headers }) => ({ sent: headers.authorization }));
  const answer = join(scratch(), 'answer');
  const exec = { command: 'sh', args: ['-c', 'until [ -s "$0" ]; do sleep 0.05; done; cat "$0"', answer] };
  const cluster = await Cluster.connect({ kubeconfig: join(scratch({ c: kubeconfigFor(url, { exec }) }), 'c') });
  stopClock();
  const caller = new AbortController();
  const patient = cluster.request('GET', '/');
  const impatient = cluster.request('GET', '/', { signal: caller.signal });
  vi.advanceTimersByTime(120_000);
  caller.abort();
  await expect(impatient).rejects.toThrow('aborted');
  writeFileSync(answer, '{"status":{"token":"late"}}');
  expect(await patient).toEqual({ sent: 'Bearer late' });
});
