// The documented way to run on a single node, tried on a real API server.
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { statusgate } from '../support/cli.js';
import { applyExport } from '../support/exported.js';
import { node } from '../support/reviews.js';
import {
  expectRolloutPasses,
  patchStatus,
  readStatus,
  resetTo,
  setTopology,
  succeeds,
  WRITERS,
} from '../support/rollout.js';

export const SINGLE_NODE_FLAGS = [
  '--replace=current-follows-target=self >= oldSelf',
  '--leave-to-webhook=sno-fallback',
  '--omit=single-target',
];

const FALLBACK = {
  ...node('a', 2, 0),
  lastFailedReason: 'OperandFailedFallback',
  lastFailedRevision: 4,
  lastFallbackCount: 1,
};

/** `crd` is a KubeAPIServer CRD with the stock rules. The server must have the Infrastructure CRD. */
export async function expectSingleNodeRoute(plane, crd) {
  const write = (entry, query = '') => patchStatus(plane, { nodeStatuses: [entry] }, query);
  const attempt = (entry) => write(entry, '?dryRun=All');
  const startRolling = async () => {
    await resetTo(plane, ['a'], 3);
    await succeeds(patchStatus(plane, { latestAvailableRevision: 4, nodeStatuses: [node('a', 3, 4)] }));
  };
  const refusedBy = async (entry) => {
    const { status, text } = await attempt(entry);
    if (status !== 422 || !text.includes('static-pod-rollout/current-follows-target')) return `${status} ${text}`;
    return text.includes('admission webhook') ? 'the webhook' : 'the CRD';
  };

  await startRolling();
  await succeeds(plane.run('kubectl', ['replace', '-f', '-'], JSON.stringify(crd)));
  await until('the stock rule refuses the fallback', async () =>
    (await attempt(FALLBACK)).text.includes('must only increase'),
  );
  const stored = await succeeds(plane.run('kubectl', ['get', 'crd', crd.metadata.name, '--output', 'yaml']));
  const rewritten = await succeeds(statusgate(['export', 'crd', '-', ...SINGLE_NODE_FLAGS], { input: stored.stdout }));
  await succeeds(plane.run('kubectl', ['replace', '--filename', '-'], rewritten.stdout));
  await until('the CRD passes the fallback', async () => (await attempt(FALLBACK)).ok);

  // No webhook is registered yet.
  expect(await refusedBy(node('a', 2, 4))).toBe('the CRD');
  expect(await refusedBy(node('a', 99, 4))).toBe('the CRD');
  expect(await refusedBy({ ...FALLBACK, lastFailedReason: 'InstallerFailed' })).toBe('the CRD');
  expect(await refusedBy({ ...FALLBACK, lastFallbackCount: 2 })).toBe('the CRD');

  await setTopology(plane, 'HighlyAvailable');
  const certificates = join(plane.dir, 'single-node');
  const webhook = await WebhookProcess.start([`--cert-dir=${certificates}`, `--kubeconfig=${plane.kubeconfig}`]);
  onTestFinished(() => webhook.stop());
  const unregister = await applyExport(plane, [
    'webhook',
    `--url=${webhook.url}`,
    `--ca-file=${join(certificates, 'ca.crt')}`,
    '--failure-policy=Fail',
    '--timeout=30',
  ]);
  await until('the webhook refuses the fallback', async () => (await refusedBy(FALLBACK)) === 'the webhook');
  await expectRolloutPasses(plane, webhook, WRITERS['server-side apply']);

  await startRolling();
  expect(await refusedBy(FALLBACK)).toBe('the webhook');
  await setTopology(plane, 'SingleReplica');
  await until('the fallback is stored', async () => (await write(FALLBACK)).ok);
  expect((await readStatus(plane)).nodeStatuses).toEqual([FALLBACK]);

  // The failure records are still there, and must not make a stale write look like a fallback.
  await unregister();
  await webhook.stop();
  await until('the webhook is gone', async () => (await attempt({ ...FALLBACK, targetRevision: 4 })).ok);
  expect(await refusedBy({ ...FALLBACK, currentRevision: 1 })).toBe('the CRD');
}
