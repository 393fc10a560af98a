import { expect, test } from 'vitest';
import { storedJudge } from '../../src/engine/policy/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { node, operator } from '../support/reviews.js';
import { compile, NOW, policyDocument, rulesOf, withStatus } from './widgets.js';

const judgeOf = (spec) => storedJudge(compile([policyDocument(spec)]).policies);

test('no trigger, subresource or ratchet passes a stored object over', () => {
  const stored = judgeOf({ triggers: ['status.other'], rules: [{ path: 'status.n', rule: 'self < 5' }] });
  expect(rulesOf(stored.judgeStored(withStatus({ n: 5 }), { now: NOW }))).toEqual(['r0']);
  expect(rulesOf(stored.judgeStored(withStatus({ n: 4 }), { now: NOW }))).toEqual([]);
});

test.each([
  [{ rule: 'self == oldSelf' }, 'needs the old object'],
  [{ rule: 'self == oldSelf', scan: true }, 'needs the old object'],
  [{ rule: 'oldSelf.hasValue()', optionalOldSelf: true }, 'needs the old object'],
  [{ rule: 'variables.isUpdate' }, 'needs the old object'],
  [{ rule: 'false', when: 'variables.who != "a"' }, 'needs the user'],
  [{ rule: 'request.operation == "UPDATE"' }, 'needs the request'],
  [{ rule: 'false', scan: false }, 'has scan: false'],
])('%j is skipped: it %s', (rule, reason) => {
  const variables = [
    { name: 'isUpdate', expression: 'oldObject != null' },
    { name: 'user', expression: 'request.userInfo' },
    { name: 'who', expression: 'variables.user.username' },
  ];
  const stored = judgeOf({ variables, rules: [rule, { rule: 'request.kind.kind != "Widget"' }] });
  expect(stored.skipped).toEqual([{ policy: 'p', rule: 'r0', reason }]);
  expect(rulesOf(stored.judgeStored(withStatus({}), { now: NOW }))).toEqual(['r1']);
});

test('an exemption lifts a failure only if it does not depend on the write', () => {
  const exemptions = [
    { id: 'others', rules: ['r0'], reason: 'why', when: 'request.userInfo.username != "operator"' },
    { id: 'named', rules: ['r1'], reason: 'why', when: 'object.metadata.name == "w"' },
  ];
  const verdict = judgeOf({ rules: [{ rule: 'false' }, { rule: 'false' }], exemptions }).judgeStored(withStatus({}), {
    now: NOW,
  });
  expect(verdict).toMatchObject({ violations: [{ rule: 'r0' }], exemptions: [{ exemption: 'named' }] });
});

test('the default policy passes a rollout in progress, and finds two nodes that roll at once', () => {
  const stored = storedJudge(loadPolicySet([]).policies);
  const rules = (...nodes) => rulesOf(stored.judgeStored(operator(nodes), { now: NOW }));
  expect(rules(node('a', 6, 7), node('b', 6))).toEqual([]);
  expect(rules(node('a', 6, 7), node('b', 6, 7))).toEqual(['single-target', 'single-target']);
});
