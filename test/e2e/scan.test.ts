import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { object, widgetCrd } from '../crd/widget.js';
import { policy, scan } from '../scan/widgets.js';
import { MERGE, smallCrd, succeeds } from '../support/rollout.js';

const crdWith = (size, n) =>
  widgetCrd(
    { spec: object({ size: { type: 'integer', ...size } }), status: object({ n: { type: 'integer', ...n } }) },
    { version: { subresources: { status: {} } } },
  );

const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
/** More than a page. */
const COUNT = 520;
const sized = (name, size) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, spec: { size } });

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.installCrd(crdWith());
  for (let size = 0; size < COUNT; size += 20)
    await Promise.all(
      Array.from({ length: 20 }, (_, at) => succeeds(plane.api('POST', WIDGETS, sized(`w${size + at}`, size + at)))),
    );
  await succeeds(plane.api('PATCH', `${WIDGETS}/w99/status`, { status: { n: 9 } }, MERGE));
});
afterAll(() => plane?.stop());

test('a cluster, and what kubectl saved of it, give one result', async () => {
  const expected = { status: 1, objects: COUNT, found: ['small Widget/default/w99'], incomplete: [] };
  expect(await scan({}, '--kubeconfig', plane.kubeconfig)).toMatchObject(expected);
  const everyKind = { 'p.json': policy({ match: [{ group: 'example.com', kind: '*', resource: '*' }] }) };
  expect(await scan(everyKind, '--kubeconfig', plane.kubeconfig)).toMatchObject(expected);
  for (const format of ['yaml', 'json']) {
    const { stdout } = await plane.run('kubectl', ['get', 'widgets', '-A', '-o', format, '--show-managed-fields']);
    expect(await scan({ saved: stdout }, '--from', 'saved')).toMatchObject(expected);
  }
});

test('an account that may not list gets no verdict', async () => {
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  await succeeds(plane.api('POST', accounts, { metadata: { name: 'nobody' } }));
  const { body } = await succeeds(plane.api('POST', `${accounts}/nobody/token`, { spec: {} }));
  const kubeconfig = plane.writeKubeconfig(join(plane.dir, 'nobody'), body.status.token);
  expect(await scan({}, '--kubeconfig', kubeconfig)).toMatchObject({
    status: 2,
    incomplete: [expect.stringContaining('403')],
  });
});

test('--crd gives the causes that the server gives once that CRD is installed', async () => {
  const stricter = crdWith({ 'x-kubernetes-validations': [{ rule: `self < ${COUNT - 1}` }] }, { maximum: 4 });
  const { violations } = await scan({ 'crd.json': stricter }, '--crd', 'crd.json', '--kubeconfig', plane.kubeconfig);
  expect(violations.map(({ object }) => object)).toEqual([`Widget/default/w${COUNT - 1}`, 'Widget/default/w99']);

  await succeeds(plane.api('PATCH', `${CRDS}/widgets.example.com`, stricter, MERGE));
  const create = () => plane.api('POST', `${WIDGETS}?dryRun=All`, sized('copy', COUNT - 1));
  await until('the new schema is served', async () => !(await create()).ok);
  const refusals = [await create(), await plane.api('PATCH', `${WIDGETS}/w1/status`, { status: { n: 9 } }, MERGE)];
  // On a write to /status, the server starts the path in a message below `status`.
  const told = ({ reason, field, message }) => [reason, field, message.replace('status.n in body', 'n in body')];
  expect(violations.map(told)).toEqual(refusals.flatMap(({ body }) => body.details.causes.map(told)));
});

test('--crd asks the server for each version that only a webhook converts', async () => {
  const crd = smallCrd('versions.example.com', 'Thing');
  const [first] = crd.spec.versions;
  const withMost = (maximum) => ({ openAPIV3Schema: object({ spec: object({ size: { type: 'integer', maximum } }) }) });
  const versions = (...maxima) =>
    maxima.map((most, at) => ({ ...first, name: `v${at + 1}`, storage: at === 0, schema: withMost(most) }));
  await plane.installCrd({ ...crd, spec: { ...crd.spec, versions: versions(9, 9) } });
  const thing = { ...sized('one', 5), apiVersion: 'versions.example.com/v1', kind: 'Thing' };
  await succeeds(plane.api('POST', '/apis/versions.example.com/v1/things', thing));

  const webhook = { clientConfig: { url: 'https://convert.example.com' }, conversionReviewVersions: ['v1'] };
  const next = {
    ...crd,
    spec: { ...crd.spec, versions: versions(9, 4, 3), conversion: { strategy: 'Webhook', webhook } },
  };
  expect(await scan({ 'crd.json': next }, '--crd', 'crd.json', '--kubeconfig', plane.kubeconfig)).toMatchObject({
    status: 1,
    objects: 1,
    violations: [{ field: 'spec.size', message: expect.stringContaining('less than or equal to 4') }],
  });
});
