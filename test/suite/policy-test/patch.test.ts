import { expect, test } from 'vitest';
import { patchObject, patchObjects } from '../../../src/commands/test/policy-test/patch.js';
import { parseYaml } from '../../../src/sources/files/index.js';

const keys = (fields: readonly string[]) => ({ l: ['k'], 'l.sub': ['k'], two: ['a', 'b'] })[fields.join('.')];
const origin = { source: { value: {} }, path: [] };
const read = (text: string) => parseYaml(text) as never;

test.each([
  ['{a: {b: 1, c: 2}}', '{a: {b: 3}}', '{a: {b: 3, c: 2}}'],
  ['{a: {b: 1, c: 2}}', '{a: {b: null}}', '{a: {c: 2}}'],
  ['{a: {b: 1}}', '{a: {$patch: delete}}', '{}'],
  ['{a: {b: 1}}', '{a: {$patch: replace, c: null}}', '{a: {c: null}}'],
  ['{}', '{a: {b: null}}', '{a: {}}'],
  ['{plain: [{k: 1}, {k: 2}]}', '{plain: [{k: 2}]}', '{plain: [{k: 2}]}'],
  ['{l: [{k: 1, x: 1}, {k: 2}]}', '{l: [{k: 3}, {k: 1, z: 2}]}', '{l: [{k: 1, x: 1, z: 2}, {k: 2}, {k: 3}]}'],
  ['{l: [{k: 1}, {k: 2}]}', '{l: [{k: 1, $patch: delete}]}', '{l: [{k: 2}]}'],
  ['{l: [{k: 1, x: 1}, {k: 2}]}', '{l: [{k: 1, $patch: replace}]}', '{l: [{k: 1}, {k: 2}]}'],
  ['{l: [{k: 1}]}', '{l: []}', '{l: []}'],
  ['{l: [{k: 1}]}', '{l: [{$patch: replace}, {k: 2}]}', '{l: [{k: 2}]}'],
  ['{l: [{k: 1}]}', '{l: [{k: 1}, {k: 1, x: 2}]}', '{l: [{k: 1}, {k: 1, x: 2}]}'],
  ['{l: [{k: 1, sub: [{k: 1}]}]}', '{l: [{k: 1, sub: [{k: 2}]}]}', '{l: [{k: 1, sub: [{k: 1}, {k: 2}]}]}'],
  ['{two: [{a: 1, b: 1}, {a: 1, b: 2}]}', '{two: [{a: 1, b: 2, x: 1}]}', '{two: [{a: 1, b: 1}, {a: 1, b: 2, x: 1}]}'],
  ['{two: [{a: 1, b: 1}]}', '{two: [{a: 1, x: 1}]}', '{two: [{a: 1, b: 1, x: 1}]}'],
  ['{l: [{k: 9007199254740993}]}', '{l: [{k: 9007199254740993, x: 1}]}', '{l: [{k: 9007199254740993, x: 1}]}'],
])('%s patched by %s is %s', (base, patch, result) => {
  const before = read(base);
  expect(patchObject(before, read(patch), keys, origin)).toEqual(read(result));
  expect(before).toEqual(read(base));
});

test.each([
  ['{l: [{k: 2, $patch: delete}]}', 'no item has k 2'],
  ['{l: [{x: 1}]}', 'each item needs k'],
  ['{two: [{a: 1, x: 1}]}', '2 items have a 1'],
  ['{plain: [{k: 1, $patch: delete}]}', 'has no keys'],
  ['{a: {$patch: remove}}', 'must be delete or replace'],
  ['{$patch: delete}', 'cannot delete the object'],
])('%s is a mistake', (patch, message) => {
  expect(() =>
    patchObject(read('{l: [{k: 1}], two: [{a: 1, b: 1}, {a: 1, b: 2}]}'), read(patch), keys, origin),
  ).toThrow(message);
});

test('__proto__ is a field like any other', () => {
  expect(JSON.stringify(patchObject({}, read('{__proto__: {a: 1}}'), keys, origin))).toBe('{"__proto__":{"a":1}}');
});

test('whole objects merge by kind, name and namespace, and a misspelt name is caught', () => {
  const pod = (namespace: string) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', namespace } });
  const base = [pod('x'), pod('y')];
  expect(patchObjects(base, [{ metadata: { name: 'a', namespace: 'y' }, spec: 1 }], keys, origin)).toEqual([
    pod('x'),
    { ...pod('y'), spec: 1 },
  ]);
  expect(() => patchObjects(base, [{ kind: 'Pod', metadata: { name: 'b' } }], keys, origin)).toThrow(
    'patches no earlier object',
  );
});
