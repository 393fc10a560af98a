import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { typecheck, versionFits, versionGaps } from '../../src/engine/policy/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, policyDocument } from './widgets.js';

const UNREACHED =
  'writes to /status in v1 of Widget.example.com never reach the policy: v1beta1 has no status subresource';

it.each([
  [[{ version: 'v1beta1' }], {}, [UNREACHED]],
  [[{ version: 'v1beta1' }], { served: false }, []],
  [[{ version: 'v1beta1' }], { subresources: {} }, []],
  [[{ version: 'v1beta1' }, { version: 'v1' }], {}, []],
  [[{ version: 'v1beta1', subresource: '' }], {}, []],
  [[{ version: 'v1beta1' }, { version: 'v1', subresource: '' }], {}, [UNREACHED]],
  [[{ version: 'v1' }], {}, []],
  [[{}], {}, []],
])('says whether %j misses writes to /status, where v1 has %j', (matches, changes, messages) => {
  const crd = widgetCrd({ status: object({}) });
  const [plain] = crd.spec.versions;
  crd.spec.versions = [
    { ...plain, subresources: { status: {} }, ...changes },
    { ...plain, name: 'v1beta1' },
  ];
  const set = compile([
    policyDocument({ match: matches.map((one) => ({ ...MATCH, ...one })), rules: [{ rule: 'true' }] }),
  ]);
  const known = { models: readCrd(crd).versions };
  const found = typecheck(set, known).filter(({ code }) => code === 'crd-version');
  expect(found.map(({ message }) => message)).toEqual(messages);
  // A webhook that knows the schemas judges those writes all the same.
  const gaps = set.policies.flatMap((policy) => versionGaps(policy, versionFits(policy, known)));
  const kind = { group: 'example.com', version: 'v1', kind: 'Widget' };
  const write = { kind, object: { status: { a: 1 } }, oldObject: {}, subresource: 'status', now: 0 };
  const isGained = set.review({ ...write, gaps }).matched.length > set.review(write).matched.length;
  expect(isGained).toBe(messages.length > 0);
});
