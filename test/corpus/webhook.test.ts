import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { sharedPath } from '../../scripts/shared.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { readObjects } from '../../src/sources/files/index.js';
import { scratch } from '../support/cli.js';
import { Controllers } from '../support/controllers.js';
import { infrastructure, node, reviewOf } from '../support/reviews.js';
import { expectRolloutPasses, patchStatus, register, resetTo, untilEnforced, WRITERS } from '../support/rollout.js';
import { AS_LABELLED, STATIC_POD_CASES } from '../support/static-pod-cases.js';

const read = (path) => readFileSync(sharedPath('corpus', path), 'utf8');

async function serve(...flags) {
  const webhook = await WebhookProcess.start(flags);
  onTestFinished(() => webhook.stop());
  return webhook;
}

test.each([...new Set(STATIC_POD_CASES.map(({ topology }) => topology))])(
  'the cases with topology %s, through HTTPS',
  async (topology) => {
    const dir = scratch({ 'context.json': infrastructure(topology) });
    const webhook = await serve(
      ...AS_LABELLED,
      `--cert-dir=${dir}`,
      ...(topology ? [`--context=${join(dir, 'context.json')}`] : []),
    );
    const ca = readFileSync(join(dir, 'ca.crt'));
    for (const { id, allowed, rules, exemption, ...write } of STATIC_POD_CASES.filter(
      (entry) => entry.topology === topology,
    )) {
      const response = await webhook.review(reviewOf(write.old, write.new, { userInfo: { username: write.user } }), {
        ca,
      });
      const named = response.status?.details?.causes.map(
        ({ message }) => /\(static-pod-rollout\/(\S+)\)$/.exec(message)?.[1],
      );
      expect
        .soft(
          { allowed: response.allowed, rules: [...new Set(named)], exemption: response.auditAnnotations?.exemptions },
          id,
        )
        .toEqual({ allowed, rules, exemption: exemption ? `static-pod-rollout/${exemption}` : undefined });
    }
  },
);

test('the recorded reviews', async () => {
  const webhook = await serve();
  for (const name of ['status-update-allowed', 'dry-run', 'create', 'delete']) {
    expect((await webhook.review(read(`reviews/${name}.json`))).allowed, name).toBe(true);
  }
  expect((await webhook.review(read('reviews/status-update-two-targets.json'))).status?.message).toContain(
    'single-target',
  );
});

describe('on the stock KubeAPIServer CRD', () => {
  const CRD =
    'corpus/openshift-api/operator/v1/zz_generated.crd-manifests/0000_20_kube-apiserver_01_kubeapiservers-Default.crd.yaml';
  let plane: ControlPlane;
  let webhook: WebhookProcess;

  beforeAll(async () => {
    plane = await ControlPlane.start();
    await plane.installCrd(readObjects(sharedPath(CRD))[0]);
    webhook = await WebhookProcess.start([`--cert-dir=${join(plane.dir, 'webhook')}`]);
    await register(plane, webhook, readFileSync(join(plane.dir, 'webhook/ca.crt')));
    await resetTo(plane, ['a'], 1);
    await untilEnforced(plane);
  });
  afterAll(() => Promise.all([webhook?.stop(), plane?.stop()]));

  test.each(Object.keys(WRITERS))('a three-node rollout passes by %s', (verb) =>
    expectRolloutPasses(plane, webhook, WRITERS[verb]),
  );

  test('we refuse the write that moves a target, and the rollout goes on', async () => {
    const controllers = await Controllers.install(plane, ['a', 'b', 'c']);
    expect((await controllers.race('a', 'b')).text).toContain('static-pod-rollout/target-not-abandoned');
    expect(await controllers.rollOut()).toEqual([2, 2, 2]);
  });

  test('the CRD alone wedges the revision controller after a deleted ConfigMap, until it is made again', async () => {
    const controllers = await Controllers.install(plane, ['a']);
    await controllers.makeRevision();
    await controllers.deleteRevision(2);
    expect(await controllers.makeRevision()).toBe(false);
    expect(controllers.answers.at(-1).text).toContain('must only increase');
    await controllers.restoreRevision(2);
    expect(await controllers.makeRevision()).toBe(true);
    expect(await controllers.rollOut()).toEqual([3]);
    expect(controllers.answers.flatMap(({ warnings }) => warnings)).toEqual([]);
  });

  test('the CRD refuses a lower revision before we see it, and we refuse a jump that it accepts', async () => {
    await resetTo(plane, ['a'], 3);
    const lower = await patchStatus(plane, { nodeStatuses: [node('a', 2, 0)] });
    expect(lower.text).toContain('must only increase');
    expect(lower.text).not.toContain('static-pod-rollout');
    const jump = await patchStatus(plane, { nodeStatuses: [node('a', 99, 0)] });
    expect(jump.text).toContain('static-pod-rollout/current-follows-target');
  });
});
