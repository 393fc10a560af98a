// What an override loses to those that apply after it.
import { expect, test } from 'vitest';
import { overruledIn, PolicyStore } from '../../src/engine/policy/index.js';
import { policyDocument } from './widgets.js';

const rules = ['a', 'b'].map((id) => ({ id, rule: 'params.max > 0' }));
const inStaging = { namespaceSelector: { matchLabels: { stage: 'staging' } } };
const exemptions = [{ id: 'x', rules: ['a'], reason: 'a repair' }];
const WARN = { actions: { a: 'warn' } };
const DENY = { actions: { a: 'deny' } };
const LOST = '1.yaml applies later, and replaces the action of a';

test.each([
  ['the same rule', [WARN, DENY], [LOST], true],
  ['every rule', [WARN, { action: 'deny' }], [LOST], true],
  ['one of its rules', [{ action: 'warn' }, DENY], [LOST], false],
  ['all but its exemption', [{ ...WARN, exemptions }, DENY], [LOST], false],
  ['some namespaces', [WARN, { ...DENY, ...inStaging }], [`${LOST} in the namespaces that it selects`], false],
  ['its own namespaces', [WARN, DENY].map((spec) => ({ ...spec, ...inStaging })), [LOST], true],
  ['a param', [{ params: { max: 2 } }, { params: { max: 3 } }], [expect.stringContaining('the param max')], true],
  ['another rule', [WARN, { actions: { b: 'deny' } }], [], false],
  ['the same action', [WARN, WARN], [], false],
  ['what a third puts back', [WARN, DENY, WARN], [], false],
  ['nothing, if it is alone', [WARN], [], false],
])('a later override replaces %s', (_name, specs, messages, whole) => {
  const overrides = specs.map((spec, at) => ({
    value: policyDocument({ policy: 'p', ...spec }, { kind: 'StatusPolicyOverride', name: `o${at}` }),
    file: `${at}.yaml`,
  }));
  const policy = { value: policyDocument({ params: { max: 1 }, rules }, { name: 'p' }), file: 'p.yaml' };
  const store = new PolicyStore({});
  store.readFiles([policy, ...overrides].map((one) => ({ source: one.file, version: '1', documents: [one] })));
  const [resolution] = store.resolveAll();
  expect(resolution.rejections.size).toBe(0);
  const found = overruledIn(resolution, overrides[0]);
  expect([found.diagnostics.map(({ message }) => message), found.whole]).toEqual([messages, whole]);
  expect(overruledIn(resolution, overrides.at(-1)).diagnostics).toEqual([]);
});
