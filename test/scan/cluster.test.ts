import { expect, test } from 'vitest';
import { object, widgetCrd } from '../crd/widget.js';
import { MATCH } from '../policy/widgets.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { policy, scan, widget } from './widgets.js';

const page = (items, token) => ({ items, metadata: { resourceVersion: '1', continue: token } });

/** Scans a server that has Widgets and Gadgets, and answers their lists with `list(plural, token)`. */
async function scanOf(list, files = {}, ...flags) {
  const { kubeconfig } = await fakeApi(({ pathname, searchParams }) => {
    if (pathname === '/api') return { items: [] };
    if (pathname === '/apis') {
      const resources = ['Gadget', 'Widget'].map((kind) => ({
        resource: `${kind.toLowerCase()}s`,
        responseKind: { kind },
      }));
      return { items: [{ metadata: { name: 'example.com' }, versions: [{ version: 'v1', resources }] }] };
    }
    if (pathname === '/apis/example.com') return { versions: [{ version: 'v1' }] };
    if (pathname === '/apis/example.com/v1')
      return {
        resources: ['Gadget', 'Widget'].map((kind) => ({ kind, name: `${kind.toLowerCase()}s`, namespaced: true })),
      };
    const plural = /^\/apis\/example.com\/v1\/(\w+)$/.exec(pathname)?.[1];
    return plural ? list(plural, searchParams.get('continue')) : failure(404, 'not found');
  });
  return scan(files, '--kubeconfig', kubeconfig, ...flags);
}

test('a list whose snapshot expires goes on from where it was', async () => {
  const answers = {
    null: page([widget('a', 9)], 'stale'),
    stale: { ...failure(410, 'too old'), metadata: { continue: 'fresh' } },
    fresh: page([widget('b', 9)]),
  };
  expect(await scanOf((_, token) => answers[token])).toMatchObject({
    objects: 2,
    found: ['small Widget/a/a', 'small Widget/a/b'],
    incomplete: [],
  });
});

test.each([500, 410, 401])('a list that fails with %i after its first page is no pass', async (code) => {
  const result = await scanOf((_, token) => (token ? failure(code, 'no more') : page([widget('a', 1)], 'next')));
  expect(result).toMatchObject({ status: 2, objects: 1, incomplete: [expect.stringContaining('no more')] });
});

test('a forbidden kind is no pass, and the others are still judged', async () => {
  const match = [{ ...MATCH, kind: 'Gadget', resource: 'gadgets' }, MATCH];
  const list = (plural) => (plural === 'gadgets' ? failure(403, 'forbidden') : page([widget('a', 1)]));
  expect(await scanOf(list, { 'p.json': policy({ match }) })).toMatchObject({
    status: 2,
    objects: 1,
    incomplete: [expect.stringMatching(/Gadget.*403/)],
  });
});

const oneWidget = () => page([widget('a', 1)]);

test.each([
  [{ kind: 'Gagdet', resource: 'gadgets' }, 'Gagdet.example.com'],
  [{ kind: 'Sprocket', resource: 'sprockets' }, 'Sprocket.example.com'],
  [{ group: 'absent.io', kind: '*', resource: '*' }, '*.absent.io'],
])('a match of %o that is not served is no pass, unless --allow-empty is given', async (other, name) => {
  const files = { 'p.json': policy({ match: [MATCH, { ...MATCH, ...other }] }) };
  const said = [`a policy matches ${name}, which the server does not serve`];
  expect(await scanOf(oneWidget, files)).toMatchObject({ status: 2, objects: 1, incomplete: said });
  expect(await scanOf(oneWidget, files, '--allow-empty')).toMatchObject({ status: 0, warnings: said });
});

test('a CRD that is not installed yet has no stored objects, however close its name is to another', async () => {
  const installed = widgetCrd({ status: object({ n: { type: 'integer' } }) });
  const spec = { ...installed.spec, names: { kind: 'Midget', plural: 'midgets' } };
  const files = {
    'crds/a.json': installed,
    'crds/b.json': { ...installed, metadata: { name: 'midgets.example.com' }, spec },
  };
  expect(await scanOf(oneWidget, files, '--crd', 'crds')).toMatchObject({
    status: 0,
    objects: 1,
    warnings: ['the server does not serve Midget.example.com'],
  });
});

test.each([
  ['requires a field', { spec: object({}) }, { required: ['spec'] }, {}, ['spec: Required value (in version v2)']],
  ['is deprecated', { spec: object({}) }, { required: ['spec'] }, { deprecated: true }, []],
  ['only lacks a field', { status: object({}) }, {}, {}, []],
])('--crd with a second version that %s', async (_what, fields, keywords, marks, expected) => {
  const crd = widgetCrd({ status: object({ n: { type: 'integer' } }) });
  const schema = { openAPIV3Schema: object(fields, keywords) };
  crd.spec.versions.push({ name: 'v2', served: true, storage: false, schema, ...marks });
  const { violations } = await scanOf(oneWidget, { 'crd.json': crd }, '--crd', 'crd.json');
  expect(violations.map(({ field, message }) => `${field}: ${message}`)).toEqual(expected);
});
