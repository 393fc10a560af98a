import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { typecheck } from '../../src/engine/policy/index.js';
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
  const found = typecheck(set, { models: readCrd(crd).versions }).filter(({ code }) => code === 'crd-version');
  expect(found.map(({ message }) => message)).toEqual(messages);
});
