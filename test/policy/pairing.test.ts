import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { changedFields } from '../../src/engine/history/replay/changes.js';
import { itemsAt } from '../../src/engine/policy/evaluate/items.js';
import { keyText, pairItems } from '../../src/engine/policy/evaluate/pairing.js';
import { canonicalJson } from '../../src/model/index.js';
import { compile, fieldsOf, judge, policyDocument, withStatus } from './widgets.js';

const KEYS = [
  { name: 'a', optional: false },
  { name: 'b', optional: true },
  { name: 'c', optional: true },
];

const agree = (x, y) =>
  KEYS.every(({ name, optional }) => isDeepStrictEqual(x[name], y[name]) || (optional && !(name in x && name in y)));

it('pairs two items exactly when each agrees with the other alone', () => {
  const few = fc
    .constantFrom(1, '1', 2, '[1]', [1], ['1'], { 0: 1 }, { x: 1, y: [] }, { y: [], x: 1 }, { x: 1, y: {} })
    .map((key) => structuredClone(key));
  const list = fc.array(fc.record({ a: fc.nat(12), b: few, c: few }, { requiredKeys: [] }), {
    maxLength: 25,
    size: 'max',
  });
  fc.assert(
    fc.property(list, list, (items, olds) => {
      const expected = items.map((item) => {
        const twins = olds.filter((old) => agree(item, old));
        return twins.length === 1 && items.filter((other) => agree(other, twins[0])).length === 1
          ? olds.indexOf(twins[0])
          : -1;
      });
      expect(pairItems(items, olds, KEYS).map((old) => olds.indexOf(old))).toEqual(expected);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it('tells apart items that differ only in an optional key', () => {
  const olds = Array.from({ length: 50_000 }, (_, b) => ({ a: 'same', b }));
  expect(pairItems(olds.toReversed(), olds, KEYS).every((old, index) => old === olds.at(-1 - index))).toBe(true);
});

it('writes a list or a map as canonical JSON', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(keyText([value, 2n ** 60n])).toBe(canonicalJson([value, 2n ** 60n]));
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('pairs by a key of any depth', () => {
  const item = (leaf) => ({ a: JSON.parse(`${'['.repeat(20_000)}${leaf}${']'.repeat(20_000)}`) });
  const olds = [item(1), item(2)];
  expect(pairItems([item(2), item(3)], olds, KEYS).map((old) => olds.indexOf(old))).toEqual([1, -1]);
});

it('judges and names an item whose key is an object', () => {
  const spec = { rules: [{ path: 'status.parents[controller,ref].seen', rule: 'self >= oldSelf' }] };
  const parent = (ref, seen) => ({ controller: 'c', ref, seen });
  const old = { parents: [parent({ name: 'east', port: 80 }, 5), parent({ name: 'west' }, 1)] };
  const status = { parents: [parent({ name: 'west' }, 1), parent({ port: 80, name: 'east' }, 4)] };
  const field = 'status.parents[controller=c,ref={"name":"east","port":80}].seen';
  expect(fieldsOf(judge(spec, old, status))).toEqual([field]);
  const { policies } = compile([policyDocument(spec)]);
  expect(changedFields(withStatus(old), withStatus(status), policies)).toEqual([{ field, old: 5, new: 4 }]);
});

it('follows an item through time by an optional key that is an object', () => {
  const [{ steps }] = compile([policyDocument({ rules: [{ path: 'status.all[a,b?]', rule: 'true' }] })]).policies[0]
    .rules;
  const object = withStatus({
    all: [
      { a: 1, b: { y: 1, x: 2 } },
      { a: 2, b: null },
    ],
  });
  expect(itemsAt(steps, object, undefined, false).map((item) => item.optionalKeys())).toEqual([
    ['{"x":2,"y":1}'],
    [null],
  ]);
});
