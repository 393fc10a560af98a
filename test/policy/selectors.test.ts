import { expect, it } from 'vitest';
import { exportCrd, exportVap } from '../../src/commands/export/index.js';
import { prunedSelectors } from '../../src/engine/policy/evaluate/context-pruning.js';
import { registrations, reviewUnread } from '../../src/engine/policy/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, NOW, policyDocument, withStatus } from './widgets.js';

const labelled = (labels) => ({ matchLabels: labels });
const STAGING = labelled({ env: 'staging' });
const namespace = (name, labels?) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
const context = [namespace('a', { env: 'staging' }), namespace('b')];
const widget = (metadata) => ({ ...withStatus({}), metadata: { name: 'w', ...metadata } });
const refusing = (selectors, more = {}, name = 'p') =>
  policyDocument(
    { match: [{ ...MATCH, ...selectors }], rules: [{ rule: 'false', ratchet: false }], ...more },
    { name },
  );
const override = (spec) => policyDocument({ policy: 'p', ...spec }, { kind: 'StatusPolicyOverride' });
const write = (metadata, old = metadata) => ({ object: widget(metadata), oldObject: widget(old), context, now: NOW });

it('takes an object that has the labels before or after the write', () => {
  const set = compile([refusing({ objectSelector: STAGING })]);
  const labels = { env: 'staging' };
  const writes = [write({ labels }, {}), write({}, { labels }), write({})];
  expect(writes.map((one) => set.review(one).allowed)).toEqual([false, false, true]);
  expect(set.explainSkips(write({}))).toEqual([expect.stringContaining('objectSelector env=staging')]);
  expect(reviewUnread(set.policies, write({})).allowed).toBe(false);
});

it("takes an object by its Namespace's labels, and any cluster-scoped one", () => {
  const set = compile([refusing({ namespaceSelector: STAGING }, { when: 'size(context) == 0' })]);
  expect(['a', 'b', undefined].map((name) => set.review(write({ namespace: name })).allowed)).toEqual([
    false,
    true,
    false,
  ]);
  expect(set.review(write({ namespace: 'c' })).violations[0].message).toContain('its Namespace is not known');
  const [need] = prunedSelectors(set.policies);
  expect(need.prune({ ...context[0], spec: {} }, undefined)).toEqual(context[0]);
});

it('needs no Namespace for a selector on its name', () => {
  const matchExpressions = [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['kube-system'] }];
  const set = compile([refusing({ namespaceSelector: { matchExpressions } })]);
  expect(set.contextSelectors).toEqual([]);
  expect(['kube-system', 'c'].map((name) => set.review(write({ namespace: name })).allowed)).toEqual([true, false]);
});

it('sets an action for some namespaces only, until a later override or a flag sets it everywhere', () => {
  const documents = [refusing({}, { action: 'warn' }), override({ action: 'deny', namespaceSelector: STAGING })];
  const actions = (set) =>
    ['a', 'b', 'c', undefined].map((name) => set.review(write({ namespace: name })).violations[0].action);
  expect(actions(compile(documents))).toEqual(['deny', 'warn', 'warn', 'warn']);
  expect(actions(compile([...documents, override({ actions: { r0: 'audit' } })]))).toEqual(Array(4).fill('audit'));
  expect(actions(compile(documents, { actions: ['audit'] }))).toEqual(Array(4).fill('audit'));
  expect(() => exportVap(compile(documents).policies, { omit: [], missingContext: 'allow' })).toThrow(
    'some namespaces',
  );
});

it.each([
  [[refusing({ objectSelector: labelled({ 'a b': 'c' }) })], 'match[0].objectSelector: "a b" is not a valid label key'],
  [[refusing({ namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } })], 'needs values'],
  [[refusing({}), override({ namespaceSelector: STAGING })], 'needs an action'],
  [[refusing({}), override({ namespaceSelector: STAGING, action: 'warn', match: [MATCH] })], 'limits only actions'],
])('refuses %j', (documents, message) => {
  expect(() => compile(documents)).toThrow(message);
});

it('registers each resource once, with what all its selectors require', () => {
  const gadgets = { kind: 'Gadget', resource: 'gadgets' };
  const { policies } = compile([
    refusing({ namespaceSelector: labelled({ env: 'staging', team: 'x' }), objectSelector: STAGING }),
    refusing({ namespaceSelector: STAGING }, {}, 'q'),
    refusing(gadgets, {}, 'r'),
  ]);
  const entries = registrations(policies);
  expect(
    entries.map(({ rules, namespaceSelector, objectSelector }) => [
      rules[0].resources,
      namespaceSelector,
      objectSelector,
    ]),
  ).toEqual([
    [['widgets/status'], STAGING, undefined],
    [['gadgets/status'], undefined, undefined],
  ]);
});

it('is refused by export crd, whose rules cannot read labels', () => {
  const { policies } = compile([refusing({ objectSelector: STAGING })]);
  const crd = widgetCrd({ status: object({}) });
  expect(() => exportCrd(policies, crd, { omit: [], replace: [] })).toThrow(/p\/r0: its match has a selector/);
});

it('finds, among many, the policies of a kind and those with a wildcard, in order', () => {
  const set = compile([
    refusing({ group: '*', kind: '*', resource: '*' }, {}, 'any'),
    refusing({ kind: 'Gadget', resource: 'gadgets' }, {}, 'gadgets'),
    refusing({}, {}, 'widgets'),
    refusing({ kind: '*', resource: '*' }, {}, 'group'),
  ]);
  const matched = (group, kind) => set.review({ ...write({}), kind: { group, kind, version: 'v1' } }).matched;
  expect(matched('example.com', 'Widget')).toEqual(['any', 'widgets', 'group']);
  expect(matched('example.com', 'Other')).toEqual(['any', 'group']);
  expect(matched('other.example', 'Widget')).toEqual(['any']);
});
