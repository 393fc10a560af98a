// What the packs' own suites cannot say.
import { expect, test } from 'vitest';
import { KUBE_VERSIONS } from '../../src/model/index.js';
import { builtinNames, loadPolicySet } from '../../src/sources/load/index.js';
import { application } from '../support/applications.js';
import { widget } from '../support/reviews.js';

const match = ['example.com/Widget/widgets'];

test.each(['cluster-operator-progressing', 'two-node-etcd-jobs', 'conditions'])('%s only warns', (name) => {
  const [{ rules }] = loadPolicySet([name], { match }).policies;
  expect(new Set(rules.map(({ action }) => action))).toEqual(new Set(['warn']));
});

test('every built-in compiles for the oldest supported server', () => {
  const { policies, gates } = loadPolicySet(builtinNames(), { match, kubeVersion: KUBE_VERSIONS[0] });
  expect([...policies, ...gates].map(({ name }) => name).sort()).toEqual(builtinNames());
});

function brokenBy(fields) {
  const condition = {
    type: 'Ready',
    status: 'True',
    reason: 'Done',
    lastTransitionTime: '2026-03-01T10:00:00Z',
    ...fields,
  };
  const write = { object: widget({ conditions: [condition] }), oldObject: widget({ conditions: [] }), now: 0 };
  return loadPolicySet(['conditions'], { match })
    .review(write)
    .violations.map(({ rule, error }) => error ?? rule);
}

test.each([
  ['type', 316],
  ['reason', 1024],
  ['message', 32768],
])("a condition's %s may have %d characters", (field, longest) => {
  expect(brokenBy({ [field]: 'a'.repeat(longest) })).toEqual([]);
  expect(brokenBy({ [field]: 'a'.repeat(longest + 1) })).toEqual(['condition-shape']);
});

test('a null lastTransitionTime, as Go writes a zero time, is not set', () => {
  expect(brokenBy({ lastTransitionTime: null })).toEqual(['condition-shape']);
});

test('5,000 conditions fit the budget, whether a write adds, replaces or changes them all', () => {
  const set = loadPolicySet(['conditions'], { match });
  const many = (prefix, observedGeneration) =>
    Array.from({ length: 5000 }, (_, index) => ({
      type: `${prefix}ControllerNumber${index}Degraded`,
      status: 'False',
      reason: 'AsExpected',
      observedGeneration,
      lastTransitionTime: '2026-03-01T10:00:00Z',
    }));
  const broken = (old, conditions) =>
    set
      .review({ object: widget({ conditions }), oldObject: widget({ conditions: old }), now: 0 })
      .violations.map(({ rule, error }) => error ?? rule);
  const conditions = many('New', 2);
  for (const old of [[], many('Old', 1), many('New', 1)]) expect(broken(old, conditions)).toEqual([]);
  expect(broken(conditions, [...conditions, conditions[4000]])).toEqual(['condition-unique']);
});

test.each([1, 5, 6, 7, 12])('argocd-ready sees a sick Application %d below its root', (depth) => {
  const chain = Array.from({ length: depth }, (_, at) => application(`app-${at}`, [`app-${at + 1}`]));
  const objects = [...chain, application(`app-${depth}`, [], { health: { status: 'Degraded' } })];
  const set = loadPolicySet(['argocd-ready'], { params: { root: 'app-0' } });
  const { violations } = set.judgeSnapshot({ objects, now: 0 });
  expect(violations.map(({ rule }) => rule)).toEqual(['all-apps-settled', 'app-settled']);
});
