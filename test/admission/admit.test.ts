import { expect, test } from 'vitest';
import { admit, ONLY_GATES, registryOf } from '../../src/engine/admission/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { policy, widget, widgetCrd } from '../support/suites.js';

const status = {
  type: 'object',
  properties: { phase: { type: 'string', default: 'New' }, size: { type: 'integer' } },
  'x-kubernetes-validations': [{ rule: "self.phase != 'Bad'" }],
};
const crd = compileCrd(widgetCrd({ status }));
const crds = registryOf([crd]);
const policies = compilePolicies(
  parseDocuments(policy({ rules: [{ id: 'old', rule: "self.status.phase != 'New'" }] })),
);
const update = (status) => ({ object: widget({ status }), oldObject: widget({ status: { phase: 'A' } }), now: 0 });

test('the policies see the object as the CRD pruned and defaulted it', () => {
  const outcome = admit({ crds, policies }, update({ 'a"b': 1 }));
  expect(outcome.write).toMatchObject({ subresource: 'status', object: { status: { phase: 'New' } } });
  expect(outcome.crd.pruned).toMatchObject([{ keys: ['status', 'a"b'] }]);
  expect(outcome.result).toMatchObject({ allowed: false, refusedBy: 'policy', matched: ['widgets'] });
  expect(outcome.result.violations[0].error).toBeUndefined();
});

test('a write that the CRD refuses reaches no policy', () => {
  const { result, crd } = admit({ crds, policies }, update({ phase: 'Bad' }));
  expect(result).toMatchObject({ allowed: false, refusedBy: 'crd', matched: [] });
  expect(crd.rulesNotChecked).toBeUndefined();
});

test('the cause that says the rules did not run is marked, but not in the public verdict', () => {
  const write = { ...update({ size: 'large' }), subresource: 'status' };
  const verdict = admit({ crds }, write).crd;
  expect(verdict.rulesNotChecked).toBe(verdict.causes[1]);
  expect(verdict.rulesNotChecked.message).toContain('were not checked');
  expect(Object.keys(crd.admit(write))).toEqual(['allowed', 'causes', 'object', 'warnings', 'message']);
});

test('a kind of another group has no CRD, and the skip is explained', () => {
  const { crd, result } = admit({ crds, policies }, { object: widget({ apiVersion: 'other.com/v1' }), now: 0 });
  expect(crd).toBeUndefined();
  expect(result.skipped).toEqual([expect.stringContaining('widgets does not apply')]);
});

test('a set of gates alone says that it judged nothing', () => {
  expect(admit({ policies: loadPolicySet(['argocd-ready']) }, update({})).result.skipped).toEqual([ONLY_GATES]);
});

test('a routed create passes by a policy on /status, unless it may store a status', () => {
  const create = { object: widget({ status: { phase: 'New' } }), now: 0 };
  expect(admit({ policies }, create).result.allowed).toBe(false);
  expect(admit({ policies }, create, { routeCreates: true }).result.allowed).toBe(false);
  const routed = admit({ policies }, { ...create, hasStatus: true }, { routeCreates: true });
  expect(routed.result).toMatchObject({ allowed: true, matched: [] });
});
