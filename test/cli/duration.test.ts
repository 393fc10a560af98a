import { expect, test } from 'vitest';
import { parseDuration } from '../../src/cli/duration.js';

test.each([
  ['0', 0],
  ['250ms', 250],
  ['1.5s', 1500],
  ['1h30m', 5_400_000],
])('%s is %i milliseconds', (text, expected) => {
  expect(parseDuration(text)).toBe(expected);
});

test.each(['', '10', '-1s', '1d', 's', '1 s', '1000h'])('"%s" is refused', (text) => {
  expect(() => parseDuration(text)).toThrow(/^Give /);
});
