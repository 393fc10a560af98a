import { expect, test } from 'vitest';
import { withoutUnreadSecrets } from '../../src/engine/policy/index.js';
import { compile, MATCH, policyDocument } from './widgets.js';

const metadata = { name: 's', namespace: 'n', annotations: { copy: 'A' } };
const SECRET = { apiVersion: 'v1', kind: 'Secret', metadata, data: { a: 'A', b: 'B' } };
const kind = { apiVersion: 'v1', kind: 'Secret', namespace: 'n' };
const asContext = {
  match: [MATCH],
  context: { one: { ...kind, name: 's' }, all: kind, other: { ...kind, name: 't' } },
};
const judged = { match: [{ kind: 'Secret', resource: 'secrets', subresource: '' }] };

test.each([
  ['context.?one.hasValue()', asContext, []],
  ['has(context.one.data.a)', asContext, []],
  ['context.other.data.a == ""', asContext, []],
  ['context.one.data.a == ""', asContext, ['a']],
  ['size(context.one.data.b) > 1', asContext, ['b']],
  ['context.all.exists(s, s.data["b"] == "")', asContext, ['b']],
  ['context.one.metadata.annotations.copy == ""', asContext, ['copy']],
  ['self.metadata.name == ""', judged, []],
  ['self.data.a == oldSelf.data.a', judged, ['a']],
  ['self.metadata.name == ""', { ...judged, triggers: ['data.b'] }, ['b']],
])('for %s (case %#), only the values that it reads are kept', (rule, spec, kept) => {
  const { policies } = compile([policyDocument({ ...spec, rules: [{ id: 'r', rule }] })]);
  const { data, metadata } = withoutUnreadSecrets(SECRET, policies);
  const values = { ...data, ...metadata.annotations };
  expect(Object.keys(values)).toEqual(['a', 'b', 'copy']);
  expect(Object.keys(values).filter((key) => values[key] !== '')).toEqual(kept);
});
