import { expect, test } from 'vitest';
import { ContextStore } from '../../src/engine/store/index.js';
import { ObjectCache } from '../../src/model/index.js';
import { compile, MATCH, policyDocument } from '../policy/widgets.js';

test('a cache is unknown until it is told something, and stays sorted through any changes', () => {
  const cache = new ObjectCache();
  expect([cache.state, cache.sorted(), cache.snapshot()]).toEqual(['unknown', undefined, undefined]);
  const expected = new Map();
  for (let step = 0; step < 300; step++) {
    const key = String((step * 7) % 23);
    const object = step % 3 === 0 ? undefined : { step };
    cache.set(key, object);
    expected.set(key, object);
    expect(cache.sorted()).toEqual([...expected.keys()].sort().flatMap((one) => expected.get(one) ?? []));
  }
  cache.replace(undefined);
  expect([cache.state, cache.sorted(), cache.snapshot()]).toEqual(['unknown', undefined, undefined]);
});

test('a long run of changes with no reader shifts few objects, and the next reader sees them all in order', () => {
  const cache = new ObjectCache();
  cache.set('first', { key: 'first' });
  const before = cache.sorted();
  const keys = Array.from({ length: 5000 }, (_, at) => String((at * 7919) % 5000));
  for (const key of keys) cache.set(key, { key });
  expect(before.length).toBeLessThan(keys.length / 2);
  expect(cache.sorted().map(({ key }) => key)).toEqual([...keys, 'first'].sort());
  expect(ObjectCache.behind(cache.sorted())).toBe(cache);
});

test('a change to one context object, and the next verdict, touch none of the others', () => {
  const context = { nodes: { apiVersion: 'v1', kind: 'Node' } };
  const rules = [{ id: 'last', rule: 'size(context.nodes) == 500 && context.nodes[499].n == self.status.n' }];
  const set = compile([policyDocument({ context, rules })]);
  let reads = 0;
  const node = (name, n) => ({ ...context.nodes, metadata: { name: String(name) }, n });
  const counting = (object) => new Proxy(object, { get: (target, key) => ++reads && target[key] });
  const others = Array.from({ length: 499 }, (_, at) => counting(node(at, -1)));
  const store = new ContextStore(set.contextSelectors, others);
  const [need] = set.contextSelectors;
  const list = store.lookup(need);
  reads = 0;
  for (let n = 0; n < 5; n++) {
    store.set(node('z', n));
    const violations = (seen) => {
      const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, status: { n: seen } };
      return set.review({ object, oldObject: object, subresource: 'status', context: store.lookup, now: 0 }).violations;
    };
    expect([violations(n).length, violations(n + 1).length]).toEqual([0, 1]);
  }
  expect(reads).toBe(0);
  expect(store.lookup(need)).toBe(list);
});

test("a watch's snapshot is neither searched nor sorted again after a change, and one that is out of date keeps its objects", () => {
  const context = { nodes: { apiVersion: 'v1', kind: 'Node' } };
  const messageExpression = 'context.nodes[0].metadata.name';
  const set = compile([policyDocument({ context, rules: [{ rule: 'false', messageExpression }] })]);
  const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } };
  const firstIn = (objects) => set.review({ object, context: () => objects, now: 0 }).violations[0].message;
  const node = (name) => ({ ...context.nodes, metadata: { name } });
  let reads = 0;
  const cache = new ObjectCache();
  cache.set('/z', new Proxy(node('z'), { get: (target, key) => ++reads && target[key] }));
  cache.set('/b', node('b'));
  const before = cache.snapshot();
  cache.set('/a', node('a'));
  expect([firstIn(cache.snapshot()), reads]).toEqual(['a', 0]);
  expect(firstIn(before)).toBe('b');
});

test('a Namespace is found by its name, even if its file gives it a namespace', () => {
  const match = [{ ...MATCH, namespaceSelector: { matchLabels: { env: 'prod' } } }];
  const set = compile([policyDocument({ match, rules: [{ rule: 'false' }] })]);
  const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', namespace: 'a' } };
  const given = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a', namespace: 'a' } }];
  for (const context of [given, new ContextStore(set.contextSelectors, given).lookup])
    expect(set.review({ object, context, now: 0 }).matched).toEqual([]);
});
