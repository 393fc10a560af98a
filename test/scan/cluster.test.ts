import { expect, test } from 'vitest';
import { MATCH } from '../policy/widgets.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { policy, scan, widget } from './widgets.js';

const page = (items, token) => ({ items, metadata: { resourceVersion: '1', continue: token } });

/** Scans a server that has Widgets and Gadgets, and answers their lists with `list(plural, token)`. */
async function scanOf(list, files = {}) {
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
  return scan(files, '--kubeconfig', kubeconfig);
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

test('a forbidden kind is no pass, one that is not served is a warning, and the others are still judged', async () => {
  const match = [{ ...MATCH, kind: 'Gadget', resource: 'gadgets' }, { ...MATCH, group: 'absent.io' }, MATCH];
  const list = (plural) => (plural === 'gadgets' ? failure(403, 'forbidden') : page([widget('a', 1)]));
  const { status, objects, warnings, incomplete } = await scanOf(list, { 'p.json': policy({ match }) });
  expect({ status, objects, incomplete }).toEqual({
    status: 2,
    objects: 1,
    incomplete: [expect.stringMatching(/Gadget.*403/)],
  });
  expect(warnings).toContain('the server does not serve Widget.absent.io');
});

test.each([
  [{ kind: 'Gagdet', resource: 'gadgets' }, 2],
  [{ kind: 'Gadget', resource: 'gadgets', group: 'exmaple.com' }, 2],
  [{ kind: 'Sprocket', resource: 'sprockets' }, 0],
])('beside a served kind, %o gives exit status %i', async (other, status) => {
  const files = { 'p.json': policy({ match: [MATCH, { ...MATCH, ...other }] }) };
  const incomplete = status === 0 ? [] : [expect.stringContaining('did you mean "Gadget.example.com"')];
  expect(await scanOf(() => page([widget('a', 1)]), files)).toMatchObject({ status, objects: 1, incomplete });
});
