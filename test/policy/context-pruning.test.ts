import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prunedSelectors } from '../../src/engine/policy/evaluate/context-pruning.js';
import { compile, NOW, policyDocument, withStatus } from './widgets.js';

const NODES = { apiVersion: 'v1', kind: 'Node' };
const node = (name, more = {}) => ({
  ...NODES,
  metadata: { name, resourceVersion: '1', labels: { zone: name, 'a-b': 'x' } },
  spec: { namespace: 'n', taints: [{ key: 'k', effect: 'e' }], none: null },
  status: { conditions: [{ type: 'Ready', status: 'True', beat: 1 }], images: [{ names: ['i'] }] },
  ...more,
});
const setOf = (...specs) =>
  compile(specs.map((spec, index) => policyDocument({ context: { nodes: NODES }, ...spec }, { name: `p${index}` })));
const needOf = (...specs) => prunedSelectors(setOf(...specs).policies)[0];
const ruled = (rule) => ({ rules: [{ rule }] });
const READY = ruled("context.nodes.all(n, n.status.conditions.exists(c, c.type == 'Ready'))");
const IDENTITY = { ...NODES, metadata: { name: 'a' } };

test('keeps what rules read through loops, filters and variables, for every policy that shares the need', () => {
  const tainted = {
    variables: [{ name: 'tainted', expression: 'context.?nodes.orValue([]).filter(n, has(n.spec.taints))' }],
    rules: [{ rule: "variables.tainted[0].metadata.labels['zone'] == 'a'" }],
  };
  expect(needOf(READY, tainted).prune(node('a'))).toEqual({
    ...NODES,
    metadata: { name: 'a', labels: { zone: 'a' } },
    spec: { taints: [] },
    status: { conditions: [{ type: 'Ready' }] },
  });
  expect(needOf(ruled('size(context.nodes) > 0')).prune(node('a'))).toEqual(IDENTITY);
});

test("keeps what guards, messages and exemptions read, and a selector's labels", () => {
  const spec = {
    context: { nodes: { ...NODES, labelSelector: 'zone' } },
    when: 'has(context.nodes[0].spec.a)',
    rules: [{ when: 'has(context.nodes[0].spec.b)', rule: 'false', messageExpression: 'context.nodes[0].spec.c' }],
    exemptions: [{ id: 'e', rules: ['r0'], reason: 'r', when: 'context.nodes[0].spec.d' }],
  };
  const pruned = needOf(spec).prune(node('a', { spec: { a: 1, b: 1, c: 1, d: 1, e: 1 } }));
  expect([pruned.spec, pruned.metadata.labels]).toEqual([{ a: 1, b: 1, c: 1, d: 1 }, node('a').metadata.labels]);
});

test('a change to no kept field gives the previous object, and any other shares what it can', () => {
  const beating = node('a', { status: { ...node('a').status, conditions: [{ type: 'Ready', beat: 2 }] } });
  const narrow = needOf(READY);
  const kept = narrow.prune(node('a'));
  expect(narrow.prune(beating, kept)).toBe(kept);
  const previous = node('a');
  const whole = needOf(ruled('context.nodes == []')).prune(beating, previous);
  expect(whole).toEqual(beating);
  expect(whole.status.images).toBe(previous.status.images);
});

test('`fields` changes only with what is read', () => {
  const warning = { rules: [{ ...READY.rules[0], action: 'warn' }] };
  expect(needOf(warning).fields).toBe(needOf(READY).fields);
  expect(needOf(ruled('size(context.nodes) > 0')).fields).not.toBe(needOf(READY).fields);
});

test('variables that each choose between two fields of the last do not double the work', () => {
  const variables = Array.from({ length: 40 }, (_, index) => {
    const last = index === 0 ? 'context.nodes[0]' : `variables.v${index - 1}`;
    return { name: `v${index}`, expression: `has(${last}.a) ? ${last}.a : ${last}.b` };
  });
  const a = Array(39)
    .fill(0)
    .reduce((b) => ({ b }), true);
  expect(needOf({ variables, ...ruled('variables.v39') }).prune(node('a', { a }))).toEqual({ ...IDENTITY, a });
});

test('no expression can tell pruned objects from whole ones', () => {
  const starts = ['context', '.context', 'variables.all'].flatMap((root) => [
    `${root}.nodes`,
    `${root}.nodes[0]`,
    `${root}['no' + 'des'][1].spec`,
    `${root}.nodes[1].status.conditions`,
  ]);
  const steps = [
    ...['metadata', 'labels', 'spec', 'status', 'taints', 'none', '__namespace__', 'type'].map((name) => `$.${name}`),
    ...['$[0]', "$['spec']", "$['sta' + 'tus']", '$.?spec.orValue({})', '$[?0].or(optional.none()).value()'],
    ...['$.filter(x, has(x.spec))', '$.filter(x, true)', '$.map(x, x)', '$.map(context, context.metadata)'],
    ...['$.transformList(k, v, v)', '$.transformList(k, v, k)', '$.?status.optMap(s, s.images).value()'],
    ...['(true ? $ : dyn(1))', '[$][0]', "{'k': $}.k", '($ + $)', '$.filter(x, x == context.nodes[0])'],
  ];
  const ends = [
    ...['size($)', '$.size()', 'has($.status)', '$.?spec.hasValue()', "'spec' in $", '$ == context.nodes[1]', '$'],
    ...["'%s'.format([$])", '$.exists(x, x.type == "Ready")', "$.exists(k, k == 'status')", 'type($) == list'],
  ];
  const objects = [node('a'), node('b')];
  const pickOne = (list) => fc.constantFrom(...list);
  let evaluated = 0;
  const property = fc.property(
    pickOne(starts),
    fc.array(pickOne(steps), { maxLength: 2 }),
    pickOne(ends),
    (start, middle, end) => {
      const text = [...middle, end].reduce((inner, outer) => outer.replaceAll('$', () => `dyn(${inner})`), start);
      const set = setOf({
        variables: [{ name: 'all', expression: 'context' }],
        rules: [{ rule: 'false', messageExpression: `string(${text})` }, { rule: `string(${text}) == ''` }],
      });
      const [need] = prunedSelectors(set.policies);
      const verdictWith = (context) => set.review({ object: withStatus({}), subresource: 'status', context, now: NOW });
      const expected = verdictWith(objects);
      if (expected.violations[1]?.error === undefined) evaluated++;
      expect(verdictWith(objects.map((object) => need.prune(object))), text).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 600 });
  expect(evaluated).toBeGreaterThan(120);
});
