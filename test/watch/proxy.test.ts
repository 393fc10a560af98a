import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { parseApiRequest } from '../../src/commands/watch/lag/api-request.js';
import { clusterFront } from '../../src/commands/watch/lag/front.js';
import { LaggedKinds } from '../../src/commands/watch/lag/kinds.js';
import { hasPrecondition } from '../../src/commands/watch/lag/precondition.js';
import { ApiProxy } from '../../src/commands/watch/lag/proxy.js';
import { lagTap } from '../../src/commands/watch/lag/tap.js';
import { LagTotals } from '../../src/commands/watch/lag/totals.js';
import { ClientViews } from '../../src/commands/watch/lag/views.js';
import { FrameSplitter, readWatchEvent } from '../../src/commands/watch/lag/wire.js';
import { WriteJoiner } from '../../src/commands/watch/lag/writes.js';
import { issueCa, issueForLocalhost, issueForUser } from '../../src/sources/certs/index.js';
import { Cluster } from '../../src/sources/cluster/index.js';
import { scratch } from '../support/cli.js';
import { kubeconfigFor } from '../support/fake-api.js';
import { widgetAt } from '../support/lag.js';

const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const JSON_TYPE = { 'content-type': 'application/json' };
const tls = await issueForLocalhost();
const NEVER = 3_600_000;
const eventLine = (type, object) => `${JSON.stringify({ type, object })}\n`;

/** A proxy that lags every kind, in front of a server that `handle` stands for. */
async function proxied(handle, { delayMs = NEVER, mostBytes = undefined, user = { token: 'secret' } } = {}) {
  const server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dir = scratch({ config: kubeconfigFor(`https://127.0.0.1:${server.address().port}/prefix`, user) });
  const cluster = await Cluster.connect({ kubeconfig: join(dir, 'config') });
  const [lines, problems, onFull] = [[], [], vi.fn()];
  const totals = new LagTotals([{ kind: 'own', delayMs }], onFull, mostBytes);
  const views = new ClientViews(delayMs);
  const writes = new WriteJoiner(views, (line) => lines.push(line));
  const kinds = new LaggedKinds(cluster, [{ matches: [{ group: '*', resource: '*' }] }], totals.rules);
  const front = await clusterFront(cluster);
  const tap = lagTap({
    kinds,
    totals,
    views,
    writes,
    follows: async () => {},
    onIncomplete: (text) => problems.push(text),
  });
  const proxy = new ApiProxy({ ...front, tap });
  const port = await proxy.listen('127.0.0.1', 0);
  onTestFinished(() => {
    proxy.close();
    server.close().closeAllConnections();
  });
  const file = front.kubeconfigAt(dir, port);
  const config = JSON.parse(readFileSync(file, 'utf8'));
  const ca = Buffer.from(config.clusters[0].cluster['certificate-authority-data'], 'base64');
  const authorization = `Bearer ${config.users[0].user.token}`;
  const open = (path, { headers = { authorization }, ...options } = {}) =>
    request({ host: '127.0.0.1', port, ca, path, headers, agent: false, ...options });
  const send = async (path, { body, ...options } = {}) => (await once(open(path, options).end(body), 'response'))[0];
  const patch = (body, agent = 'controller') =>
    send(`${WIDGETS}/one/status`, {
      method: 'PATCH',
      body: JSON.stringify(body),
      headers: { authorization, 'user-agent': agent, 'content-type': 'application/merge-patch+json' },
    }).then(buffer);
  return { server, file, config, authorization, open, send, patch, totals, writes, lines, problems, onFull };
}

test.each([
  ['GET', '/api/v1/pods?watch=true', { verb: 'watch', group: '', resource: 'pods' }],
  ['GET', '/api/v1/watch/namespaces/a/pods/b', { verb: 'watch', namespace: 'a', name: 'b' }],
  ['GET', `${WIDGETS}?watch=false`, { verb: 'list', group: 'example.com', resource: 'widgets' }],
  ['GET', `${WIDGETS}/one`, { verb: 'other' }],
  ['PUT', '/api/v1/namespaces/a/status', { verb: 'write', resource: 'namespaces', namespace: '', name: 'a' }],
  ['PATCH', `${WIDGETS}/a%3Ab/status`, { verb: 'write', namespace: 'default', name: 'a:b' }],
  ['PATCH', `${WIDGETS}/one?dryRun=All`, { verb: 'other' }],
])('%s %s', (method, url, expected) => {
  expect(parseApiRequest(method, url)).toMatchObject(expected);
});

test.each([
  ['merge-patch+json', '{"status":{}}', false],
  ['merge-patch+json', '{"metadata":{"resourceVersion":null}}', false],
  ['strategic-merge-patch+json', '{"metadata":{"resourceVersion":"4"}}', true],
  ['apply-patch+yaml', 'metadata:\n  name: a\n', false],
  ['apply-patch+yaml', 'metadata:\n  resourceVersion: "4"\n', true],
  ['json-patch+json', '[{"op":"replace","path":"/status","value":{}}]', false],
  ['json-patch+json', '[{"op":"test","path":"/metadata/uid","value":"a"}]', false],
  ['json-patch+json', '[{"op":"test","path":"/status/a","value":1}]', true],
  ['json-patch+json', '[{"op":"replace","path":"/metadata/resourceVersion","value":"4"}]', true],
])('the precondition of %s %j', (type, body, expected) => {
  expect(hasPrecondition(Buffer.from(body), `application/${type}`)).toBe(expected);
});

test('frames are whole and unchanged wherever a stream is cut', () => {
  const field = (number, value) => Buffer.concat([Buffer.from([number * 8 + 2, value.length]), Buffer.from(value)]);
  const metadata = Buffer.concat([field(1, 'one'), field(5, 'uid'), field(6, '10'), Buffer.from([7 * 8, 0x81, 1])]);
  const object = Buffer.concat([Buffer.from('k8s\0'), field(2, field(1, metadata))]);
  const event = Buffer.concat([field(1, 'ADDED'), field(2, field(1, object))]);
  const frames = {
    protobuf: Buffer.concat([Buffer.from([0, 0, 0, event.length]), event]),
    json: Buffer.from(eventLine('ADDED', { metadata: { name: 'one', uid: 'uid', resourceVersion: '10' }, spec: 'é' })),
  };
  for (const [format, frame] of Object.entries(frames)) {
    const stream = Buffer.concat([frame, frame, frame]);
    for (let size = 1; size <= stream.length; size++) {
      const splitter = new FrameSplitter(format);
      const got = [];
      for (let at = 0; at < stream.length; at += size) got.push(...splitter.push(stream.subarray(at, at + size)));
      expect(got.map((one) => one.toString('hex'))).toEqual(Array(3).fill(frame.toString('hex')));
    }
    expect(readWatchEvent(frame, format)).toEqual({
      type: 'ADDED',
      object: { name: 'one', namespace: '', uid: 'uid', resourceVersion: '10' },
    });
  }
});

test("only the proxy's token gets the user's credentials", async () => {
  const seen = [];
  const name = 'Doe, "J" + #1';
  const pair = await issueForUser(await issueCa(Date.now()), name, ['a'], Date.now());
  const certificate = { 'client-certificate-data': btoa(pair.cert), 'client-key-data': btoa(pair.key) };
  const { send, file, config, authorization } = await proxied(
    ({ url, headers, socket }, response) => {
      seen.push([url, headers.authorization, headers['impersonate-user'], socket.getPeerCertificate().subject?.CN]);
      response.end();
    },
    { user: { token: 'secret', as: 'admin', ...certificate } },
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(config['current-context']).toBe('fake');
  expect(JSON.stringify(config)).not.toContain('secret');
  expect((await send('/version', { headers: {} })).statusCode).toBe(401);
  await send('/version');
  await send('/version', { headers: { authorization: 'Bearer mine' } });
  await send('/version', { headers: { authorization, 'impersonate-user': 'other' } });
  expect(seen).toEqual([
    ['/prefix/version', 'Bearer secret', 'admin', name],
    ['/prefix/version', 'Bearer mine', undefined, undefined],
    ['/prefix/version', 'Bearer secret', 'other', name],
  ]);
});

test('a watch comes late, whole and in order, and ends after its last event', async () => {
  const body = `{"type":"ADDED", "object":{"n":9007199254740993}}\n${eventLine('BOOKMARK', {})}${eventLine('MODIFIED', widgetAt(2))}`;
  let sentAt = 0;
  const handle = (_request, response) => {
    sentAt = performance.now();
    response.writeHead(200, JSON_TYPE).end(body);
  };
  const { send, totals } = await proxied(handle, { delayMs: 50 });
  expect(String(await buffer(await send(`${WIDGETS}?watch=1&resourceVersion=1`)))).toBe(body);
  expect(performance.now() - sentAt).toBeGreaterThanOrEqual(50);
  expect(totals.summary()).toEqual({ lag: { delayed: 2 } });
});

test("Leases, Events and a watch-list's initial events are never late, and a run with no delay says so", async () => {
  const end = eventLine('BOOKMARK', { metadata: { annotations: { 'k8s.io/initial-events-end': 'true' } } });
  const initial = eventLine('ADDED', widgetAt(1)) + end;
  let more = '';
  const { send, totals } = await proxied((_request, response) =>
    response.writeHead(200, JSON_TYPE).end(initial + more),
  );
  for (const path of ['/apis/coordination.k8s.io/v1/leases?', '/api/v1/events?', `${WIDGETS}?sendInitialEvents=true&`])
    expect(String(await buffer(await send(`${path}watch=1`)))).toBe(initial);
  expect(totals.summary().incomplete).toContain('--lag own delayed nothing');

  more = eventLine('MODIFIED', widgetAt(2));
  let got = '';
  (await send(`${WIDGETS}?sendInitialEvents=true&watch=1`)).on('data', (chunk) => (got += chunk)).on('error', () => {});
  await until('the change is held', () => got.length >= initial.length && totals.summary().lag.delayed === 1);
  expect(got).toBe(initial);
});

test.each(['', '&resourceVersion=0'])('the objects that open a watch%s are no delayed changes', async (query) => {
  let types = ['ADDED', 'ADDED'];
  const handle = (_request, response) =>
    response.writeHead(200, JSON_TYPE).end(types.map((type) => eventLine(type, widgetAt(1))).join(''));
  const { send, totals } = await proxied(handle, { delayMs: 1 });
  await buffer(await send(`${WIDGETS}?watch=1${query}`));
  expect(totals.summary().incomplete).toContain('--lag own delayed nothing');
  types = ['ADDED', 'MODIFIED', 'ADDED'];
  await buffer(await send(`${WIDGETS}?watch=1${query}`));
  expect(totals.summary()).toEqual({ lag: { delayed: 2 } });
});

test.each(['', '?watch=1'])(
  "metadata alone, from widgets%s, does not bring a client's view up to date",
  async (query) => {
    const handle = ({ method, headers, url }, response) => {
      const widget = widgetAt(method === 'PATCH' ? 3 : headers.accept ? 2 : 1);
      const body = JSON.stringify(method === 'PATCH' ? widget : { items: [widget] });
      response.writeHead(200, JSON_TYPE).end(url.includes('watch') ? eventLine('MODIFIED', widget) : body);
    };
    const { send, patch, writes, lines, authorization } = await proxied(handle, { delayMs: 1 });
    const headers = { authorization, 'user-agent': 'controller' };
    const accept = `application/json;as=PartialObjectMetadata${query ? '' : 'List'};g=meta.k8s.io;v=v1`;
    writes.push({ type: 'ADDED', object: widgetAt(1) });
    writes.push({ type: 'MODIFIED', object: widgetAt(2) });
    await buffer(await send(WIDGETS, { headers }));
    await buffer(await send(WIDGETS + query, { headers: { ...headers, accept } }));
    await patch({ status: {} });
    writes.push({ type: 'MODIFIED', object: widgetAt(3) });
    expect(lines.at(-1).request.view.resourceVersion).toBe('1');
  },
);

test('past the limit on held events, the run is told to end', async () => {
  const line = eventLine('MODIFIED', widgetAt(2));
  const handle = (_request, response) => response.writeHead(200, JSON_TYPE).write(line.repeat(5));
  const { send, onFull } = await proxied(handle, { mostBytes: 2 * line.length });
  (await send(`${WIDGETS}?watch=1`)).on('error', () => {});
  await until('the limit is passed', () => onFull.mock.calls.length > 0);
  expect(onFull.mock.calls).toEqual([[expect.stringContaining('which is the limit')]]);
});

test.each(['before', 'after'])('a blind write is joined to its line, which comes %s the answer', async (when) => {
  let version = 2;
  const store = () => writes.push({ type: 'MODIFIED', object: widgetAt(version, { count: version }) });
  const { send, patch, writes, lines, authorization, problems } = await proxied(async (request, response) => {
    const body = String(await buffer(request));
    const isStored = request.method === 'PATCH' && !body.includes('same');
    if (isStored) version++;
    if (isStored && when === 'before') store();
    const answer = request.method === 'GET' ? { items: [widgetAt(1)] } : widgetAt(version);
    response.writeHead(200, JSON_TYPE).end(JSON.stringify(answer));
  });
  const write = async (...args) => {
    await patch(...args);
    if (when === 'after') store();
  };
  writes.push({ type: 'ADDED', object: widgetAt(1, { count: 1 }) });
  store();
  await buffer(await send(WIDGETS, { headers: { authorization, 'user-agent': 'controller' } }));
  await patch({ status: 'same' });
  await write({ metadata: { resourceVersion: '2' } });
  await write({ status: {} }, 'another client');
  await write({ status: {} });
  expect(lines.map(({ request }) => request?.view)).toEqual([
    ...Array(4).fill(undefined),
    { resourceVersion: '1', status: { count: 1 } },
  ]);
  expect(problems).toEqual([]);
});

test('an upgraded connection, as for exec and port-forward, carries bytes both ways', async () => {
  const { server, open, authorization } = await proxied(() => {});
  server.on('upgrade', ({ headers }, socket) => {
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n${headers.authorization}:`,
    );
    socket.pipe(socket);
  });
  const headers = { authorization, connection: 'Upgrade', upgrade: 'SPDY/3.1' };
  const call = open('/api/v1/namespaces/a/pods/b/exec', { method: 'POST', headers }).end();
  const [, socket, head] = await once(call, 'upgrade');
  let got = String(head);
  socket.on('data', (chunk) => (got += chunk)).write('ping');
  await until('the echo is in', () => got.endsWith('ping'));
  socket.destroy();
  expect(got).toBe('Bearer secret:ping');
});

test('a server that is down gives a Status that says so', async () => {
  const { server, send } = await proxied(() => {});
  await once(server.close(), 'close');
  expect(JSON.parse(await buffer(await send('/version')))).toMatchObject({
    code: 503,
    message: expect.stringContaining('cannot reach'),
  });
});

test('requests share one connection to the server', async () => {
  const sockets = new Set();
  const { send } = await proxied(({ socket }, response) => sockets.add(socket) && response.end());
  for (let count = 0; count < 3; count++) await buffer(await send('/version'));
  expect(sockets.size).toBe(1);
});
