import { expect, test } from 'vitest';
import { readLiteral } from '../../../src/engine/analysis/prove/terms.js';

test.each([
  ['""', ''],
  ['"a""\\u{a}(_ Char 66)"', 'a"\n(_ Char 66)'],
  ['(str.++ (seq.unit (_ Char 67))\n  "OR"\n  (seq.unit (_ Char 83)))', 'CORS'],
  ['(- 9223372036854775808)', -(2n ** 63n)],
  ['(- (/ 1.0 4.0))', -0.25],
  ['false', false],
])("a model's %j is read", (text, value) => {
  expect(readLiteral(text)).toBe(value);
});
