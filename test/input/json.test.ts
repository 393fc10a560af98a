import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson, stringifyJson } from '../../src/model/index.js';

it('keeps every digit of an int64, wherever it falls in the text', () => {
  for (let pad = 0; pad < 40; pad++) {
    expect(parseJson(`{"${'k'.repeat(pad)}":[-9007199254740993]}`)).toEqual({
      ['k'.repeat(pad)]: [-9007199254740993n],
    });
  }
  expect(parseJson('9007199254740993')).toBe(9007199254740993n);
});

it('leaves strings, doubles and safe integers as they are', () => {
  const text =
    '["a\\\\", ": 9007199254740993", "\\" 9007199254740993", 1000000000000000, 0.90071992547409931, 9007199254740993.5, 9223372036854775808]';
  expect(parseJson(text)).toEqual(JSON.parse(text));
});

it('takes any depth and any key', () => {
  let value = parseJson(`${'{"__proto__":'.repeat(10_000)}9007199254740993${'}'.repeat(10_000)}`);
  for (let depth = 0; depth < 10_000; depth++) value = Object.getOwnPropertyDescriptor(value, '__proto__').value;
  expect(value).toBe(9007199254740993n);
});

it('refuses what is not JSON', () => {
  expect(() => parseJson('{9007199254740993: 1}')).toThrow(SyntaxError);
});

it('reads back what it writes', () => {
  const leaf = fc.oneof(
    fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
    fc.integer(),
    fc.string(),
    fc.constantFrom('#int1', '#int#1'),
  );
  fc.assert(
    fc.property(
      fc.array(fc.dictionary(fc.string(), leaf)),
      (value) => void expect(parseJson(stringifyJson(value, 2))).toEqual(value),
    ),
    { seed: 1 },
  );
});
