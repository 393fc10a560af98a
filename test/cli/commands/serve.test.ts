import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { describe, expect, onTestFinished, test } from 'vitest';
import { until } from '../../../scripts/control-plane.js';
import { WebhookProcess } from '../../../scripts/webhook-process.js';
import { issueCa, issueForLocalhost } from '../../../src/sources/certs/index.js';
import { scratch, statusgate } from '../../support/cli.js';
import { fakeApi } from '../../support/fake-api.js';
import { bad, fallback, good, infrastructure, reviewOf, widget, widgetPolicy } from '../../support/reviews.js';
import { writeVolume } from '../../support/volume.js';

async function serve(...flags) {
  const webhook = await WebhookProcess.start(flags);
  onTestFinished(() => webhook.stop());
  return webhook;
}

const refusals = (webhook) => webhook.logged('reload failed; still using the last good version');

test('with no flags it is ready, and prints a request that it denies', async () => {
  const webhook = await serve();
  const [, url, body] = await until('it prints', () => /^curl .* (https:\S+) .* -d '(.*)'$/m.exec(webhook.stdout));
  expect(url).toBe(`${webhook.url}/validate`);
  expect((await webhook.verdict(body)).status?.message).toContain('static-pod-rollout/current-follows-target');
  expect([await webhook.ready(), (await webhook.call('/healthz')).status]).toEqual([true, 200]);
  expect(await webhook.stop('SIGINT')).toBe(0);
});

test.each([
  [['--port', '70000'], '0 to 65535'],
  [['--policy', 'broken.yaml'], /broken\.yaml:\d+:\d+: .*rulez/],
  [['--context', 'missing.yaml'], 'missing.yaml'],
  [['--policy', 'reads.yaml', '--context', 'map.yaml'], 'map.yaml:1:1: ConfigMap/m has no namespace'],
  [['--cert-dir', 'half'], 'cannot use the certificate in half'],
  [['--kubeconfig', 'missing'], 'cannot read kubeconfig: missing'],
  [['--cert-secret', 'a/b'], 'must be given together'],
  [['--cert-secret', 'a/b', '--cert-name', 'c', '--webhook-configuration', 'd'], 'needs a cluster'],
  [['--client-ca', 'half/tls.key'], 'holds no PEM certificate'],
  [['--client-name', 'a'], 'needs --client-ca'],
])('serve %j does not start', async (flags, cause) => {
  const cwd = scratch({
    'broken.yaml': widgetPolicy([], { rulez: [] }),
    'half/tls.key': 'text',
    'reads.yaml': widgetPolicy([{ id: 'r', rule: '!has(context.m)' }], {
      context: { m: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'a', name: 'm' } },
    }),
    'map.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'm' } },
  });
  const { status, stderr } = await statusgate(['serve', '--port=0', ...flags], {
    cwd,
    env: { KUBERNETES_SERVICE_HOST: '' },
  });
  expect(stderr).toMatch(cause);
  expect(status).toBe(2);
});

test('a port in use is named', async () => {
  const { port } = await serve();
  await expect(serve(`--port=${port}`)).rejects.toThrow(`cannot listen on port ${port}`);
});

test.each([
  ['', 'Pod', 'pods'],
  ['', 'Node', 'nodes'],
  ['*', '*', '*'],
])('a policy on "%s" %s draws a warning', async (group, kind, resource) => {
  const policy = widgetPolicy([{ id: 'any', rule: 'true' }], { match: [{ group, kind, resource }] });
  const { logs } = await serve(`--policy=${scratch({ 'policy.json': policy })}`);
  expect(logs.filter(({ code }) => code === 'risky-match')).toMatchObject([{ level: 'warn' }]);
});

test('an API server that never answers does not hold readiness back', async () => {
  const { kubeconfig } = await fakeApi(() => {});
  const webhook = await serve(`--kubeconfig=${kubeconfig}`);
  expect(await webhook.ready()).toBe(true);
  expect([(await webhook.verdict(good())).allowed, (await webhook.verdict(fallback())).allowed]).toEqual([true, false]);
  expect(await webhook.metric('statusgate_context_up{source="config.openshift.io/v1 Infrastructure cluster"}')).toBe(0);
  expect(await webhook.stop('SIGINT')).toBe(0);
});

test('until its Secret can be read, it is alive but not ready', async () => {
  const { kubeconfig } = await fakeApi(() => ({ kind: 'Status', code: 403, message: 'not for you' }));
  const webhook = await serve(
    `--kubeconfig=${kubeconfig}`,
    '--cert-secret=a/b',
    '--cert-name=c',
    '--webhook-configuration=d',
  );
  expect([await webhook.ready(), (await webhook.call('/healthz')).status]).toEqual([false, 200]);
  await until('it says why', () => webhook.logged('cannot maintain the certificate')[0]);
  expect(webhook.logged('cannot maintain the certificate')).toMatchObject([
    { cause: expect.stringContaining('not for you') },
  ]);
});

test('SIGTERM turns readiness off, and reviews go on over connections that then close', async () => {
  const webhook = await serve('--shutdown-delay=10m');
  webhook.child.kill('SIGTERM');
  await until('it is not ready', async () => !(await webhook.ready()));
  const { status, headers, text } = await webhook.call('/validate?timeout=30s', JSON.stringify(bad()));
  expect([status, headers.connection, JSON.parse(text).response.allowed]).toEqual([200, 'close', false]);
  // A second signal cuts the delay short.
  expect(await webhook.stop('SIGTERM')).toBe(0);
  expect(webhook.logged('denied')).toHaveLength(1);
});

describe('with no restart it takes up', () => {
  test('policies in a ConfigMap volume, refusing a broken one', async () => {
    const limit = (id, rule) => ({ 'policy.yaml': widgetPolicy([{ id, path: 'status.n', rule }]) });
    const dir = writeVolume(scratch(), limit('small', 'self < 9'));
    const webhook = await serve(`--policy=${dir}`);
    const allowed = async (n) => (await webhook.verdict(reviewOf(widget({}), widget({ n })))).allowed;
    const lastReload = () => webhook.metric('statusgate_last_reload_successful{source="policies"}');

    for (const [index, files] of [limit('small', 'self <'), {}].entries()) {
      writeVolume(dir, files);
      await until('it is refused', () => refusals(webhook)[index]);
      expect([await allowed(5), await allowed(9), await lastReload()]).toEqual([true, false, 0]);
    }
    expect(refusals(webhook)[0].cause).toMatch(/policy\.yaml:1:\d+/);

    writeVolume(dir, limit('tiny', 'self < 3'));
    await until('the new limit holds', async () => !(await allowed(5)));
    expect(await lastReload()).toBe(1);
    expect(await webhook.metric('statusgate_reloads_total{source="policies",result="failure"}')).toBe(2);
    expect((await webhook.call('/metrics')).text).not.toContain('rule="small"');
  });

  test('a context file', async () => {
    const file = join(scratch({ 'context.json': infrastructure('HighlyAvailable') }), 'context.json');
    const webhook = await serve(`--context=${file}`);
    expect((await webhook.verdict(fallback())).allowed).toBe(false);
    writeFileSync(file, JSON.stringify(infrastructure('SingleReplica')));
    await until('the fallback passes', async () => (await webhook.verdict(fallback())).allowed);
  });

  test('a certificate, once both halves are there', async () => {
    const dir = scratch();
    const webhook = await serve(`--cert-dir=${dir}`);
    const next = await issueForLocalhost();
    const trusting = (ca) => webhook.call('/healthz', undefined, { ca, agent: false }).then(Boolean, () => false);
    const first = readFileSync(join(dir, 'ca.crt'));

    writeFileSync(join(dir, 'tls.crt'), next.cert);
    await until('the mismatch is refused', () => refusals(webhook)[0]);
    expect([await trusting(first), await trusting(next.ca)]).toEqual([true, false]);

    writeFileSync(join(dir, 'tls.key'), next.key);
    await until('the new certificate is served', () => trusting(next.ca));
    const expiry = Date.parse(new X509Certificate(next.cert).validTo) / 1000;
    expect(await webhook.metric('statusgate_certificate_expiry_timestamp_seconds')).toBe(expiry);
  });
});

test('with --client-ca, only the named client reaches /validate, and probes stay open', async () => {
  const [ca, stranger] = await Promise.all([issueCa(Date.now()), issueCa(Date.now())]);
  const file = join(scratch({ 'ca.crt': ca.cert }), 'ca.crt');
  const webhook = await serve(`--client-ca=${file}`, '--client-name=kube-apiserver');
  const statusAs = async (value, signer) => {
    const options = { keyType: 'ec', algorithm: 'sha256', ca: signer };
    const { cert, private: key } = await generate([{ name: 'commonName', value }], options);
    return (await webhook.call('/validate', JSON.stringify(good()), { cert, key, agent: false })).status;
  };
  expect(await statusAs('kube-apiserver', ca)).toBe(200);
  expect(await statusAs('someone', ca)).toBe(403);
  expect(await statusAs('kube-apiserver', stranger)).toBe(403);
  // This agent resumes the first connection's TLS session on the second.
  const agent = new Agent({ keepAlive: false });
  expect((await webhook.call('/readyz', undefined, { agent })).status).toBe(200);
  expect((await webhook.call('/validate', JSON.stringify(good()), { agent })).status).toBe(403);

  writeFileSync(file, stranger.cert);
  await until('the new CA is trusted', async () => (await statusAs('kube-apiserver', stranger)) === 200);
  expect(await statusAs('kube-apiserver', ca)).toBe(403);
});
