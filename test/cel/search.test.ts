import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluate } from '../../src/engine/cel/index.js';
import { findFirst, findLast, splitAt } from '../../src/engine/cel/values/search.js';

const blocks = (minLength, maxLength) =>
  fc.array(fc.constantFrom('a'.repeat(17), `${'a'.repeat(16)}b`), { minLength, maxLength }).map((all) => all.join(''));

test('a long part is found where JavaScript finds it', () => {
  const property = fc.property(blocks(0, 20), blocks(2, 4), fc.nat(400), (text, part, from) => {
    expect(findFirst(text, part, from)).toBe(text.indexOf(part, from));
    expect(findLast(text, part, from)).toBe(text.lastIndexOf(part, from));
    expect(splitAt(text, part)).toEqual(text.split(part));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a part that nearly matches everywhere gets an answer', () => {
  const values = { text: 'a'.repeat(2_000_000), part: `${'a'.repeat(400_000)}b${'a'.repeat(400_000)}` };
  expect(evaluate('[text.indexOf(part), text.lastIndexOf(part), size(text.split(part))]', values)).toEqual([-1, -1, 1]);
});
