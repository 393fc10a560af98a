import { expect, test } from 'vitest';
import { whyGapMayHide } from '../../src/commands/watch/short-lived.js';
import { failure, fakeApi } from '../support/fake-api.js';

/** The CRD is created at revision 10 and changed at 11 and 16. The first list of its kind is at 20. */
const crdAt = (revision) => {
  const version = [16, 11, 10].find((one) => one <= revision);
  return { items: version ? [{ metadata: { resourceVersion: String(version) } }] : [] };
};

test.each([
  ['an object from before the last change to the CRD', crdAt, 12, /^Widget\/brief came and went/],
  ['no object from before the CRD', crdAt, 9, /^nothing$/],
  ['no pass if the CRD may not be read', () => failure(403, 'is forbidden'), 0, /may have been created.*forbidden/],
  ['no pass if the kind has no CRD', () => ({ items: [] }), 0, /may have been created.*no CRD/],
])('the search before the first list of a new kind finds %s', async (_what, crds, storedAt, cause) => {
  const { cluster } = await fakeApi(({ pathname, searchParams }) => {
    const revision = Number(searchParams.get('resourceVersion'));
    if (pathname.endsWith('/v1')) return { resources: [{ name: 'widgets', kind: 'Widget' }] };
    if (pathname.endsWith('/customresourcedefinitions')) return crds(revision);
    return { items: revision === storedAt ? [{ metadata: { name: 'brief' } }] : [] };
  });
  const [target, gap] = [
    { apiVersion: 'example.com/v1', kind: 'Widget' },
    { from: undefined, to: 20 },
  ];
  expect((await whyGapMayHide(cluster, target, gap, () => true, new AbortController().signal)) ?? 'nothing').toMatch(
    cause,
  );
});
