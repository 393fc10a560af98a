// Replicas hear of a policy at different moments. The server here gives one replica's reads and writes a chosen order.
import { pino } from 'pino';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { Registrar } from '../../src/commands/serve/controllers/registration.js';
import { compile, policyDocument } from '../policy/widgets.js';
import { fakeApi } from '../support/fake-api.js';

afterEach(() => void vi.useRealTimers());

const policiesOn = (...resources) =>
  compile(
    resources.map((resource) =>
      policyDocument(
        { match: [{ group: 'example.com', kind: resource.toUpperCase(), resource }], rules: [{ rule: 'true' }] },
        { name: resource },
      ),
    ),
  ).policies;
const resourcesOf = ([{ rules = [] }]) =>
  rules.flatMap(({ resources }) => resources).filter((one) => !one.includes('/'));

/** Two replicas that have registered the resource `a`. The clock stands still, so no wait ends by itself. */
async function replicas() {
  vi.useFakeTimers({ toFake: ['Date'] });
  const stored = { metadata: { name: 'statusgate' }, webhooks: [{ name: 'status.statusgate.dev' }] };
  const writes = [];
  const start = async () => {
    const replica = { reads: 0, onRead: undefined };
    const { cluster } = await fakeApi(({ pathname, searchParams }, response, request) => {
      if (pathname.endsWith('/v1'))
        return { resources: [{ name: 'validatingwebhookconfigurations', kind: 'ValidatingWebhookConfiguration' }] };
      if (searchParams.has('watch')) return response.flushHeaders();
      if (!pathname.endsWith('/statusgate')) return { items: [stored], metadata: { resourceVersion: '1' } };
      if (request.method === 'GET') {
        replica.reads++;
        replica.onRead?.();
        return stored;
      }
      void request.toArray().then((chunks) => {
        stored.webhooks = JSON.parse(Buffer.concat(chunks)).webhooks;
        writes.push(resourcesOf(stored.webhooks).join());
        response.end('{}');
      });
    });
    const registrar = new Registrar(cluster, 'statusgate', pino({ enabled: false }), () => {});
    const stopping = new AbortController();
    void registrar.start(stopping.signal);
    onTestFinished(() => stopping.abort());
    await until('it watches', () => registrar.registered !== undefined);
    const hear = (...resources) => registrar.register(policiesOn(...resources), false);
    const settle = (...resources) => {
      hear(...resources);
      return until('it has registered them', () => registrar.current);
    };
    await settle('a');
    return Object.assign(replica, { registrar, hear, settle });
  };
  const [ahead, behind] = [await start(), await start()];
  expect(writes.splice(0)).toEqual(['a']);
  return { ahead, behind, writes };
}

test('a replica that hears of a policy while it reads the configuration does not write the one before', async () => {
  const { ahead, behind, writes } = await replicas();
  await ahead.settle('a', 'b');
  const heard = new Promise((resolve) => {
    behind.onRead = () => {
      behind.onRead = undefined;
      resolve(behind.hear('a', 'b'));
    };
  });
  behind.hear('a');
  await heard;
  await until('it has caught up', () => behind.registrar.current);
  expect(writes).toEqual(['a,b']);
});

test('a replica that has heard of the first of two policies leaves the second registered', async () => {
  const { ahead, behind, writes } = await replicas();
  await ahead.settle('a', 'b', 'c');
  const { reads } = behind;
  behind.hear('a', 'b');
  await until('it has decided', () => behind.reads > reads + 1 || behind.registrar.current);
  await behind.settle('a', 'b', 'c');
  expect(writes).toEqual(['a,b,c']);
});

test("another's change that no policy explains is undone after a wait", async () => {
  const { ahead, behind, writes } = await replicas();
  await ahead.settle('c');
  const { reads } = behind;
  behind.hear('a', 'b');
  await until('it waits', () => behind.reads > reads + 1);
  expect(writes).toEqual(['c']);
  vi.setSystemTime(Date.now() + 250);
  await until('it has registered them', () => behind.registrar.current);
  expect(writes).toEqual(['c', 'a,b']);
});
