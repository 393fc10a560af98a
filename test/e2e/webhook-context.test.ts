// What only a real API server can show: how it cuts warnings and Events, what revoked access does to a watch, and
// that its clients try again after a 429.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { scratch } from '../support/cli.js';
import { widget, widgetPolicy } from '../support/reviews.js';
import { MERGE, register, smallCrd, succeeds } from '../support/rollout.js';
import { LIMITED, slowLimits } from '../support/slow-context.js';

let plane: ControlPlane;
let widgets: string;

beforeAll(async () => {
  plane = await ControlPlane.start();
  widgets = await plane.installCrd(smallCrd('example.com', 'Widget'));
  await succeeds(plane.api('POST', widgets, widget({})));
});
afterAll(() => plane?.stop());

async function serve(policy, kubeconfig) {
  const dir = join(plane.dir, 'webhook');
  const policies = scratch({ 'policy.json': policy });
  const webhook = await WebhookProcess.start([
    `--cert-dir=${dir}`,
    `--policy=${policies}`,
    `--kubeconfig=${kubeconfig}`,
  ]);
  onTestFinished(() => webhook.stop());
  await register(plane, webhook, readFileSync(join(dir, 'ca.crt')), ['widgets/status'], 'example.com');
  return webhook;
}

const write = (n, more?) => plane.api('PATCH', `${widgets}/one/status`, { ...widget({ n }), ...more }, MERGE);
const kubectl = async (line) => {
  const { status, stdout, stderr } = await plane.run('kubectl', line.split(' '));
  expect(status, stderr).toBe(0);
  return stdout.trim();
};

test("warnings that the server cuts, and an Event, keep their rules' names", async () => {
  const ids = ['w0', 'w1', 'w2', 'w3'];
  const warning = (id) => ({ id, path: 'status.n', rule: 'self != 1', action: 'warn', message: id.repeat(490) });
  const denying = { id: 'long', path: 'status.n', rule: 'self != 3', message: 'm'.repeat(5000) };
  await serve(widgetPolicy([...ids.map(warning), denying]), plane.kubeconfig);
  await until('a write is denied', async () => (await write(3)).status === 422 || !(await write(0)));

  const unknown = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`unknown${index}`, 1]));
  const { warnings } = await write(1, unknown);
  expect(warnings.filter((text) => text.includes('unknown field'))).toHaveLength(10);
  const ours = warnings.filter((text) => text.includes('status.n'));
  expect(ours).toEqual(ids.map((id) => expect.stringContaining(`(widgets/${id})`)));
  expect(ours[0].length).toBeLessThan(300);

  const event = await until('there is an Event', async () =>
    (await plane.api('GET', '/api/v1/events')).body.items.find(({ reason }) => reason === 'StatusWriteDenied'),
  );
  expect([event.message.length, event.message]).toEqual([1024, expect.stringContaining('(widgets/long)')]);
  const { uid } = (await plane.api('GET', `${widgets}/one`)).body.metadata;
  expect(event.involvedObject).toMatchObject({ kind: 'Widget', name: 'one', uid });
});

test('valid writes pass after the RBAC for context is gone, as when Helm removes a policy', async () => {
  await kubectl('create serviceaccount reader');
  await kubectl('create configmap limits --from-literal=most=50');
  await kubectl('create role reader --verb=list,watch --resource=configmaps');
  await kubectl('create rolebinding reader --role=reader --serviceaccount=default:reader');
  const kubeconfig = plane.writeKubeconfig(join(plane.dir, 'reader'), await kubectl('create token reader'));
  const context = { maps: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default' } };
  const rule = "context.maps.exists(m, m.metadata.name == 'limits' && self <= int(m.data.most))";
  const webhook = await serve(widgetPolicy([{ id: 'within', path: 'status.n', rule }], { context }), kubeconfig);
  await until('a write passes', async () => (await write(10)).ok);

  await kubectl('delete role reader');
  const line = await until('it is reported', () =>
    webhook.logged('cannot watch context').find((log) => log.keptForSeconds),
  );
  expect(line).toMatchObject({ cause: expect.stringContaining('forbidden'), keptForSeconds: 900 });
  // Past the five seconds after which a missing CRD is believed, and the next attempt.
  await sleep(9000);
  expect([(await write(11)).status, (await write(51)).status]).toEqual([200, 422]);
  const gauge = (name) => webhook.metric(`statusgate_context_${name}{source="${line.source}"}`);
  expect([await gauge('up'), await gauge('known')]).toEqual([0, 1]);
});

test('kubectl sends a write again by itself until the context is listed', async () => {
  const api = await slowLimits();
  const webhook = await serve(LIMITED, api.kubeconfig);
  let n = 1;
  const refused = await until('the server calls the webhook', async () => {
    const answer = await write(n++);
    return answer.status === 429 && answer;
  });
  expect(refused.body).toMatchObject({ reason: 'TooManyRequests', details: { retryAfterSeconds: 1 } });

  const before = webhook.logged('not judged').length;
  const patching = kubectl('patch widgets one --subresource=status --type=merge -p {"status":{"n":-1}}');
  await until('it has been refused twice', () => webhook.logged('not judged').length >= before + 2);
  api.release();
  await patching;
  expect((await plane.api('GET', `${widgets}/one`)).body.status.n).toBe(-1);
  expect(webhook.logged('denied')).toEqual([]);
});
