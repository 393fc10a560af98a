import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { sharedPath } from '../../scripts/shared.js';
import { findFiles, readObjects } from '../../src/sources/files/index.js';
import { rulesNamed } from '../export/sample.js';
import { expectSingleNodeRoute, SINGLE_NODE_FLAGS } from '../export/single-node.js';
import { statusgate } from '../support/cli.js';
import { applyExport } from '../support/exported.js';
import { node } from '../support/reviews.js';
import { INFRASTRUCTURE_CRD, patchStatus, resetTo, setTopology, succeeds } from '../support/rollout.js';
import { AS_LABELLED, STATIC_POD_CASES } from '../support/static-pod-cases.js';

const UPDATES = STATIC_POD_CASES.filter(({ old, topology }) => old && topology);
const MANIFESTS = sharedPath('corpus/openshift-api/operator/v1/zz_generated.crd-manifests');

function stockCrd(kind: string) {
  const pattern = new RegExp(`_${kind.toLowerCase()}s(-Default)?\\.crd\\.yaml$`);
  return readObjects(findFiles([MANIFESTS], (name) => pattern.test(name))[0])[0];
}

const withoutRules = (crd) =>
  JSON.parse(JSON.stringify(crd, (key, value) => (key === 'x-kubernetes-validations' ? undefined : value)));

let plane: ControlPlane;
const collections = {};

beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.installCrd(INFRASTRUCTURE_CRD);
  for (const kind of new Set(UPDATES.map(({ kind }) => kind)))
    collections[kind] = await plane.installCrd(withoutRules(stockCrd(kind)));
});
afterAll(() => plane?.stop());

it('the exported admission policy agrees with the webhook on every update that has a topology', async () => {
  const write = ({ id, kind }, { status }, query = '') => {
    const patch = [{ op: 'add', path: '/status', value: status ?? null }];
    return plane.api(
      'PATCH',
      `${collections[kind]}/${id.toLowerCase()}/status${query}`,
      patch,
      'application/json-patch+json',
    );
  };
  const attempt = (update) => write(update, update.new, '?dryRun=All');
  // Many old objects break the rules, so all are stored before the policy is.
  for (const update of UPDATES) {
    await succeeds(
      plane.api('POST', collections[update.kind], { ...update.old, metadata: { name: update.id.toLowerCase() } }),
    );
    await succeeds(write(update, update.old));
  }
  // A denial names only its first rule, so a copy that warns shows the others.
  const warnOnly = ['target-above-current', 'rolling-entry-stays', 'current-within-latest'];
  const removals = [
    await applyExport(plane, [
      'vap',
      '--missing-context=allow',
      ...AS_LABELLED,
      ...warnOnly.flatMap((id) => ['--omit', id]),
    ]),
    await applyExport(plane, ['vap', '--missing-context=allow', '--action', 'warn']),
  ];
  const fallback = UPDATES.find(({ exemption, allowed }) => exemption && allowed);

  for (const topology of new Set(UPDATES.map((update) => update.topology))) {
    await setTopology(plane, topology);
    await until(`the policies see ${topology}`, async () => {
      const { ok, warnings } = await attempt(fallback);
      return topology === 'SingleReplica' ? ok && warnings.length === 0 : !ok && warnings.length > 0;
    });
    for (const update of UPDATES.filter((other) => other.topology === topology)) {
      const { ok, text, warnings } = await attempt(update);
      const { allowed, rules, warned, id } = update;
      expect
        .soft({ allowed: ok, rules: rulesNamed(warnings) }, `${id}: ${text}`)
        .toEqual({ allowed, rules: [...rules, ...warned].sort() });
      if (!ok) expect.soft(rules, id).toContain(rulesNamed([text])[0]);
    }
  }
  expect(UPDATES).toHaveLength(82);
  for (const remove of removals) await remove();
  await until('the policies are gone', async () => (await attempt(UPDATES.find(({ allowed }) => !allowed))).ok);
});

it('the server accepts the stock CRD with our rules in it, and then refuses a jump with no target', async () => {
  const jump = () => patchStatus(plane, { nodeStatuses: [node('a', 99, 0)] }, '?dryRun=All');
  await resetTo(plane, ['a'], 3);
  await succeeds(jump());
  const flags = [
    '--omit',
    'single-target',
    '--omit',
    'sno-fallback',
    '--replace',
    'current-follows-target=self >= oldSelf',
  ];
  await applyExport(plane, ['crd', '-', ...flags], stockCrd('KubeAPIServer'));
  await until('the jump is refused', async () =>
    (await jump()).text.includes('static-pod-rollout/current-follows-target'),
  );
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 3, 2)] }));
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 2, 0)] }));
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 2, 3)] }));
  expect((await patchStatus(plane, { nodeStatuses: [node('a', 2, 0)] })).text).toContain('target-not-abandoned');
});

it('the rewritten stock CRD leaves a fallback to the webhook, and refuses a plain decrease by itself', () =>
  expectSingleNodeRoute(plane, stockCrd('KubeAPIServer')));

it.each(['KubeControllerManager', 'KubeScheduler', 'Etcd'])('the stock %s CRD takes the same rewrite', async (kind) => {
  const input = JSON.stringify(stockCrd(kind));
  const { stdout } = await succeeds(statusgate(['export', 'crd', '-', ...SINGLE_NODE_FLAGS], { input }));
  expect(stdout).toContain('OperandFailedFallback');
  expect(stdout).toContain('static-pod-rollout/target-not-abandoned');
  await succeeds(
    plane.run('kubectl', ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-f', '-'], stdout),
  );
});
