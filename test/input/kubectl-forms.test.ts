import { expect, test } from 'vitest';
import { parseYaml } from '../../src/sources/files/index.js';

test.each([
  ['a: &n b\nc:\n  *n: 1\n', { a: 'b', c: { b: 1 } }],
  ['a: &n b\nc: {*n: 1}\n*n:\n- *n', { a: 'b', c: { b: 1 }, b: ['b'] }],
  ['a: "x *n: y"\nb: |\n  *n: [c:]\n', { a: 'x *n: y', b: '*n: [c:]\n' }],
  ['a: [10.0.0.1, fd00::]', { a: ['10.0.0.1', 'fd00::'] }],
  ['a: [fd00::, b]\nc: {d: e:}', { a: ['fd00::', 'b'], c: { d: 'e:' } }],
  ['a: {b:, "c":, d: }', { a: { 'b:': null, c: null, d: null } }],
])('%j reads as in kubectl', (text, value) => {
  expect(parseYaml(text)).toEqual(value);
});
