import { once } from 'node:events';
import { connect } from 'node:tls';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { bad, good } from '../support/reviews.js';

let webhook: WebhookProcess;
beforeAll(async () => {
  webhook = await WebhookProcess.start();
});
afterAll(() => webhook.stop());
// Nothing that a client sends may stop the process.
afterEach(async () => expect((await webhook.verdict(good())).allowed).toBe(true));

/** The review, with this JSON text as the spec of both objects. */
const withSpec = (review, spec) => JSON.stringify(review).replaceAll('"spec":{}', () => `"spec":${spec}`);
const nested = (depth, inside = '1') => '{"a":'.repeat(depth) + inside + '}'.repeat(depth);

async function open(options = {}) {
  const socket = connect({ host: '127.0.0.1', port: webhook.port, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  return socket.on('error', () => {});
}

const head = (length) =>
  `POST /validate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;

test.each([
  ['a 1.2 MB object', `{"x":"${'x'.repeat(1_200_000)}"}`],
  ['20 MB of escapes', `{"x":"${'\\u003c'.repeat(1_700_000)}"}`],
  ['prototype keys', '{"__proto__":{"allowed":true},"constructor":{"prototype":{"allowed":true}}}'],
  ['10,000 levels', nested(9_999)],
  ['10,000 levels around a long integer', nested(9_999, '9007199254740993')],
])('a review with %s gets the verdict that it deserves', async (_what, spec) => {
  expect((await webhook.verdict(withSpec(good(), spec))).allowed).toBe(true);
  expect((await webhook.verdict(withSpec(bad(), spec))).status?.code).toBe(422);
});

test('depth inside a guarded field gets a verdict too', async () => {
  const deepen = (review) => JSON.stringify(review).replaceAll('"nodeName":"a"', `"x":${nested(9_990)},"nodeName":"a"`);
  expect((await webhook.verdict(deepen(good()))).allowed).toBe(true);
  expect((await webhook.verdict(deepen(bad()))).status?.code).toBe(422);
});

test.each([
  ['nothing', '', 400, 'not valid JSON'],
  ['cut-off JSON', JSON.stringify(good()).slice(0, -9), 400, 'not valid JSON'],
  ['bytes', Buffer.from([0xff, 0xfe, 0]), 400, 'not valid JSON'],
  ['null', 'null', 400, 'kind is AdmissionReview'],
  ['{}', '{}', 400, 'kind is AdmissionReview'],
  ['v1beta1', JSON.stringify({ ...good(), apiVersion: 'admission.k8s.io/v1beta1' }), 400, 'apiVersion must be'],
  ['no request', JSON.stringify({ ...good(), request: null }), 400, 'has no request'],
  ['a uid that is no string', JSON.stringify(good({ uid: 7 })), 400, 'request.uid'],
  ['100,000 levels', withSpec(good(), nested(100_000)), 400, 'nested more than 10100 deep'],
  ['33 MiB', Buffer.alloc(33 << 20, ' '), 413, 'larger than 32 MiB'],
])('a body of %s is refused with the cause', async (_what, body, status, cause) => {
  expect(await webhook.call('/validate', body)).toMatchObject({ status, text: expect.stringContaining(cause) });
});

test('a body that is too large is refused before it is sent, or as it passes the limit', async () => {
  const socket = await open();
  socket.write(head(1e9));
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 413/);
  socket.destroy();
  const headers = { 'content-type': 'application/json', 'transfer-encoding': 'chunked' };
  expect((await webhook.call('/validate', Buffer.alloc(33 << 20, ' '), { headers })).status).toBe(413);
});

test.each([
  [{ 'content-type': 'application/json; charset=utf-8' }, 200],
  [{ 'content-type': 'text/plain' }, 415],
  [{}, 415],
])('headers %j get %i', async (headers, status) => {
  expect((await webhook.call('/validate', JSON.stringify(good()), { headers })).status).toBe(status);
});

test('other routes are not found', async () => {
  const answers = await Promise.all([webhook.call('/validate'), webhook.call('/other', '{}')]);
  expect(answers.map(({ status }) => status)).toEqual([404, 404]);
});

test('a sender that is not HTTP, or that leaves halfway, is shrugged off', async () => {
  const [babbler, leaver] = await Promise.all([open(), open()]);
  babbler.write('\0\0 not HTTP\r\n\r\n');
  expect(String(await once(babbler, 'data'))).toMatch(/^HTTP\/1.1 400/);
  const before = await webhook.metric('statusgate_errors_total{cause="malformed"}');
  leaver.end(`${head(100)}{"kind"`);
  await expect
    .poll(() => webhook.metric('statusgate_errors_total{cause="malformed"}'), { timeout: 600_000 })
    .toBe(before + 1);
  for (const socket of [babbler, leaver]) socket.destroy();
});

test('it speaks HTTP/1.1, and keeps an idle connection longer than the API server does', async () => {
  const socket = await open({ ALPNProtocols: ['h2', 'http/1.1'] });
  expect(socket.alpnProtocol).toBe('http/1.1');
  socket.destroy();
  const { headers } = await webhook.call('/validate', JSON.stringify(good()));
  expect(Number(/timeout=(\d+)/.exec(headers['keep-alive'])?.[1])).toBeGreaterThan(90);
});

test('nothing in a request becomes a metric label', async () => {
  const series = async () => (await webhook.call('/metrics')).text.match(/^statusgate_\S+/gm);
  const before = await series();
  await webhook.verdict(bad({ name: 'other', userInfo: { username: 'someone' } }));
  await webhook.verdict(good({ kind: { group: 'g', version: 'v', kind: 'Unheard' } }));
  await webhook.call('/unheard');
  expect(await series()).toEqual(before);
  expect(before).toContain(
    'statusgate_decisions_total{policy="static-pod-rollout",rule="current-not-unset",action="deny"}',
  );
});
