// From the released chart to this one. STATUSGATE_RELEASED may name the released dist/statusgate.cjs, for the old pods.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { ROOT } from '../support/cli.js';
import { CONFIGURATION, CORE, Release } from '../support/release.js';
import {
  goodAndBadWrites,
  INFRASTRUCTURE_CRD,
  OPERATOR_CRD,
  resetTo,
  setTopology,
  succeeds,
  untilEnforced,
} from '../support/rollout.js';
import { amid } from '../support/traffic.js';

const RELEASED = '873ac13';
const VALUES = { failurePolicy: 'Fail', timeoutSeconds: 20, shutdownDelaySeconds: 2 };
const WITH_OBJECTS = { ...VALUES, clusterPolicies: { enabled: true } };

let plane: ControlPlane;
let release: Release;
beforeAll(async () => {
  plane = await ControlPlane.start();
  release = new Release(plane);
  await Promise.all([plane.installCrd(OPERATOR_CRD), plane.installCrd(INFRASTRUCTURE_CRD)]);
  await setTopology(plane, 'HighlyAvailable');
  await resetTo(plane, ['a', 'b'], 6);
  const archive = execFileSync('git', ['archive', RELEASED, 'charts/statusgate'], { cwd: ROOT });
  execFileSync('tar', ['-x', '-C', plane.dir], { input: archive });
  await release.install(join(plane.dir, 'charts/statusgate'), VALUES);
  await release.startPods(2, process.env.STATUSGATE_RELEASED);
  await untilEnforced(plane);
});
afterAll(() => Promise.all([release?.stop(), plane?.stop()]));

async function upgradeWithoutLoss(values) {
  const certificates = async () => [
    (await plane.api('GET', `${CORE}/secrets/statusgate-certs`)).body.data,
    await release.caBundle(),
  ];
  const before = await certificates();
  await amid(goodAndBadWrites(plane), 10, async () => {
    await release.upgrade(values);
    for (const old of [...release.pods]) {
      await release.startPods(1);
      expect(await release.terminate(old)).toBe(0);
    }
  });
  expect(await certificates()).toEqual(before);
}

test('with the same values, no write and no certificate is lost, and the configuration is untouched', async () => {
  const { webhooks } = (await plane.api('GET', CONFIGURATION)).body;
  await upgradeWithoutLoss(VALUES);
  expect((await plane.api('GET', CONFIGURATION)).body.webhooks).toEqual(webhooks);
});

test('nor when cluster policies are turned on', async () => {
  await upgradeWithoutLoss(WITH_OBJECTS);
  await until('policy objects are reviewed', async () =>
    (await plane.api('GET', CONFIGURATION)).text.includes('statuspolicies'),
  );
});

test('an upgrade brings the CRDs up to date', async () => {
  const path = `${CRDS}/statuspolicies.statusgate.dev`;
  const { apiVersion, kind, metadata, spec } = (await plane.api('GET', path)).body;
  const older = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels: metadata.labels, annotations: metadata.annotations },
    spec: { ...spec, versions: [{ ...spec.versions[0], additionalPrinterColumns: [] }] },
  };
  await succeeds(plane.api('PATCH', `${path}?fieldManager=helm&force=true`, older, 'application/apply-patch+yaml'));
  await release.upgrade(WITH_OBJECTS);
  expect((await plane.api('GET', path)).body.spec).toEqual(spec);
});
