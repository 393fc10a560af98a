import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { object, rules, widget, widgetCrd } from '../crd/widget.js';
import { scratch, statusgate } from '../support/cli.js';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

test("with the cluster's CRDs, manifests get the verdicts of kubectl's dry run", async () => {
  const spec = object({ size: { type: 'integer', default: 1, ...rules('self < 10') } });
  await plane.installCrd(widgetCrd({ spec, status: object({}) }, { version: { subresources: { status: {} } } }));
  const fields = {
    good: { spec: {} },
    big: { spec: { size: 10 } },
    unknown: { spec: { colour: 'red' } },
    'unknown-status': { status: { colour: 'red' } },
    'unknown-metadata': { metadata: { name: 'unknown-metadata', colour: 'red' } },
    stored: { metadata: { name: 'stored', uid: 'a', resourceVersion: '3' } },
    unserved: { apiVersion: 'example.com/v2' },
  };
  const files = Object.entries(fields).map(([name, more]) => [`${name}.json`, widget({ metadata: { name }, ...more })]);
  const dir = scratch({
    ...Object.fromEntries(files),
    'gadget.json': widget({ kind: 'Gadget' }),
    'other.json': widget({}, 'other.io'),
  });
  const kubectl = await plane.run('kubectl', ['create', '--dry-run=server', '-o', 'name', '-f', dir]);
  const created = Array.from(kubectl.stdout.matchAll(/\/(.*)/g), ([, name]) => name);
  expect(created).toEqual(['good', 'stored']);

  const flags = ['validate', dir, '--format', 'json'];
  const asked = await statusgate([...flags, '--kubeconfig', plane.kubeconfig]);
  const { results, skipped } = JSON.parse(asked.stdout);
  expect([asked.status, skipped, results.length]).toEqual([1, 0, files.length + 2]);
  expect(results.filter(({ allowed }) => allowed).map(({ name }) => name)).toEqual(created);
  expect((await statusgate(flags, { env: { KUBECONFIG: plane.kubeconfig } })).stdout).toBe(asked.stdout);
  expect((await statusgate([...flags, '--kubeconfig', join(dir, 'none')])).status).toBe(2);
});
