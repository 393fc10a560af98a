import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { scratch, statusgate } from '../support/cli.js';
import { Controllers } from '../support/controllers.js';
import { AFTER_FALLBACK, IDLE, node, ONE_TARGET, TWO_TARGETS, widget, widgetPolicy } from '../support/reviews.js';
import {
  expectRolloutPasses,
  INFRASTRUCTURE_CRD,
  MERGE,
  OPERATOR_CRD,
  patchStatus,
  recreate,
  register,
  resetForFallback,
  resetTo,
  rolloutSteps,
  setTopology,
  smallCrd,
  succeeds,
  tryBadWrite,
  untilEnforced,
  WRITERS,
} from '../support/rollout.js';

let plane: ControlPlane;
let webhook: WebhookProcess;
const ca = () => readFileSync(join(plane.dir, 'webhook/ca.crt'));
const serve = (...flags) => WebhookProcess.start([`--cert-dir=${join(plane.dir, 'webhook')}`, ...flags]);

beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.installCrd(OPERATOR_CRD);
  webhook = await serve(`--kubeconfig=${plane.kubeconfig}`);
  await register(plane, webhook, ca());
  await resetTo(plane, ['a'], 1);
  await untilEnforced(plane);
});
afterAll(() => Promise.all([webhook?.stop(), plane?.stop()]));

test('the printed curl line shows a denial', async () => {
  const plain = await WebhookProcess.start();
  onTestFinished(() => plain.stop());
  const [line] = await until('it prints', () => /^curl .*\n/m.exec(plain.stdout));
  expect(JSON.parse(execSync(line, { encoding: 'utf8' })).response.status.code).toBe(422);
});

test.each(Object.keys(WRITERS))('a three-node rollout passes by %s', (verb) =>
  expectRolloutPasses(plane, webhook, WRITERS[verb]),
);

test.each([
  ['single-target', { nodeStatuses: TWO_TARGETS }],
  ['current-follows-target', { nodeStatuses: [node('a', 99), node('b', 6)] }],
  ['current-not-unset', { nodeStatuses: [node('a'), node('b', 6)] }],
  ['new-node-starts-empty', { nodeStatuses: [...IDLE, node('c', 6)] }],
  ['target-within-latest', { nodeStatuses: ONE_TARGET }],
])('%s refuses its write, and kubectl prints our message', async (rule, status) => {
  await resetTo(plane, ['a', 'b'], 6);
  const patch = ['patch', 'kubeapiserver', 'cluster', '--subresource=status', '--type=merge'];
  const { stderr } = await plane.run('kubectl', [...patch, '-p', JSON.stringify({ status })]);
  const ours = ({ dryRun, violations }) => (dryRun ? [] : violations.filter((found) => found.rule === rule));
  const { message } = await until('the denial is logged', () => webhook.logged('denied').slice(-1).flatMap(ours)[0]);
  expect(stderr).toContain('The KubeAPIServer "cluster" is invalid');
  expect(stderr).toContain(`${message} (static-pod-rollout/${rule})`);
});

/** Puts a webhook with these flags in place of the usual one, until the test ends. */
async function swapWebhook(...flags) {
  const other = await serve(...flags);
  const use = async (next) => {
    const before = next.logged('denied').length;
    await register(plane, next, ca());
    await until('it is called', async () => (await tryBadWrite(plane)) && next.logged('denied').length > before);
  };
  onTestFinished(async () => {
    await use(webhook);
    await other.stop();
  });
  await use(other);
}

test('a stale installer cannot restart a second node, as it does where the rule only warns', async () => {
  const guarded = await Controllers.install(plane, ['a', 'b', 'c']);
  expect((await guarded.race('a', 'b')).text).toContain('static-pod-rollout/target-not-abandoned');
  expect([...guarded.restarting]).toEqual(['a']);
  expect(await guarded.rollOut()).toEqual([2, 2, 2]);

  await swapWebhook('--action=target-not-abandoned=warn');
  await guarded.race('a', 'b');
  expect([...guarded.restarting]).toEqual(['a', 'b']);
});

test('the revision controller heals from a deleted ConfigMap, and is wedged where the rule denies', async () => {
  const controllers = await Controllers.install(plane, ['a', 'b']);
  await controllers.makeRevision();
  await controllers.rollOut();
  await controllers.deleteRevision(2);
  expect([await controllers.makeRevision(), await controllers.makeRevision()]).toEqual([true, true]);
  expect(await controllers.rollOut()).toEqual([3, 3]);
  expect(controllers.answers.flatMap(({ warnings }) => warnings)).toEqual([
    expect.stringMatching(/node a is at revision 2.*current-within-latest/),
    expect.stringMatching(/revision-status-2 is gone.*latest-available-monotonic/),
    expect.stringMatching(/node b is at revision 2.*current-within-latest/),
  ]);

  await swapWebhook('--action=latest-available-monotonic=deny');
  await controllers.deleteRevision(3);
  expect([await controllers.makeRevision(), await controllers.makeRevision()]).toEqual([false, false]);
});

test('a fallback passes only once the Infrastructure says SingleReplica, with no restart', async () => {
  await resetForFallback(plane);
  const fallBack = () => patchStatus(plane, { nodeStatuses: AFTER_FALLBACK });
  expect(webhook.logged('cannot watch context')[0]?.cause).toContain('does not serve Infrastructure');
  expect((await fallBack()).status).toBe(422);

  await plane.installCrd(INFRASTRUCTURE_CRD);
  await setTopology(plane, 'HighlyAvailable');
  await until('the watch works', () => webhook.logged('watching context again')[0]);
  expect((await fallBack()).text).toContain('static-pod-rollout/current-follows-target');

  await setTopology(plane, 'SingleReplica');
  await until('the fallback passes', async () => (await fallBack()).ok);
});

test('objects that are large, deep or hold prototype keys get their verdicts', async () => {
  const odd = JSON.parse(
    `{"__proto__":{"a":1},"constructor":{"prototype":1},"deep":${'['.repeat(2000)}${']'.repeat(2000)}}`,
  );
  await recreate(plane, { odd, large: '<'.repeat(200_000), larger: 'x'.repeat(100_000) });
  for (const status of rolloutSteps(['a'], [1])) await succeeds(patchStatus(plane, status));
  expect((await tryBadWrite(plane)).status).toBe(422);
});

test('warn lets the write through with a warning', async () => {
  await resetTo(plane, ['a', 'b'], 6);
  const warning = await serve('--action=single-target=warn');
  onTestFinished(() => warning.stop());
  await register(plane, warning, ca());
  await succeeds(patchStatus(plane, { latestAvailableRevision: 7, nodeStatuses: ONE_TARGET }));
  const { warnings } = await until('the write passes', async () => {
    const answer = await patchStatus(plane, { nodeStatuses: TWO_TARGETS });
    return answer.ok && answer;
  });
  expect(warnings).toEqual([expect.stringContaining('static-pod-rollout/single-target')]);
  expect((await tryBadWrite(plane)).status).toBe(422);
});

test('a policy that names a resource is registered for its status, which neither the name nor * would reach', async () => {
  const widgets = await plane.installCrd(smallCrd('example.com', 'Widget'));
  await succeeds(plane.api('POST', widgets, widget({})));
  const policy = `--policy=${scratch({ 'policy.json': widgetPolicy([{ id: 'never', rule: 'false' }]) })}`;
  const denying = await serve(policy);
  onTestFinished(() => denying.stop());
  const exported = await statusgate(['export', 'webhook', policy, `--url=${denying.url}/validate`]);
  const { resources } = parseObjects(exported.stdout)[0].webhooks[0].rules[0];
  const write = async () =>
    (await plane.api('PATCH', `${widgets}/one/status?dryRun=All`, widget({ n: 1 }), MERGE)).status;

  for (const blind of ['widgets', '*']) {
    await register(plane, denying, ca(), resources, 'example.com');
    await until('the write is denied', async () => (await write()) === 422);
    await register(plane, denying, ca(), [blind], 'example.com');
    await until(`${blind} misses the write`, async () => (await write()) === 200);
  }
});
