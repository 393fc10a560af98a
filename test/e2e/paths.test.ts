// The steps of the manual's paths that need a cluster.
import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { ROOT, scratch } from '../support/cli.js';
import { backupsFolder, follow, stepsOf } from '../support/manual.js';
import { CHART, Release } from '../support/release.js';
import { succeeds } from '../support/rollout.js';

async function cluster() {
  const plane = await ControlPlane.start();
  onTestFinished(() => plane.stop());
  const PATH = [dirname(findProgram('kubectl')), dirname(findProgram('helm')), process.env.PATH].join(delimiter);
  const env = { PATH, KUBECONFIG: plane.kubeconfig, HOME: plane.dir, REGISTRY: 'registry.example.com' };
  return { plane, statusesOf: async (steps, cwd) => (await follow(steps, { cwd, env })).map(({ status }) => status) };
}

test("the operator author's three commands find a bug", async () => {
  const { statusesOf } = await cluster();
  expect(await statusesOf(stepsOf('docs/guide.md').slice(0, 2), backupsFolder())).toEqual([0, 1]);
});

test("the SRE's path", async () => {
  const { plane, statusesOf } = await cluster();
  const cwd = scratch();
  for (const folder of ['docs', 'charts']) symlinkSync(join(ROOT, folder), join(cwd, folder));
  const steps = stepsOf('docs/sre.md');
  expect(await statusesOf(steps.slice(0, 3), cwd)).toEqual([1, 1, 0]);

  // No kubelet runs that release's pods, so one with the same values takes its place.
  const helm = (...args) => succeeds(plane.run('helm', [...args, 'statusgate', '--namespace=statusgate']));
  const values = JSON.parse((await helm('get', 'values', '--output=json')).stdout);
  await helm('uninstall');
  await succeeds(plane.run('kubectl', ['delete', 'crd', '--selector=app.kubernetes.io/name=statusgate']));
  const release = new Release(plane);
  onTestFinished(() => release.stop());
  await release.install(CHART, values);
  await release.startPods(1);
  expect(await statusesOf(steps.slice(3), cwd)).toEqual([0, 1]);
});
