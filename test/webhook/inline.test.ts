import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { InlineTime } from '../../src/commands/serve/admission/inline.js';
import { chargeWork } from '../../src/engine/cel/index.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Work of this many milliseconds, which looks at the clock after each. */
const lasting = (milliseconds) => () => {
  for (let spent = 0; spent < milliseconds; spent++) {
    chargeWork(50_000);
    vi.advanceTimersByTime(1);
  }
};

test('rules that only warn or audit share one ration, and rules that deny have their own in each review', () => {
  const time = new InlineTime();
  const reviews = (denies) => [1, 2, 3].map(() => time.attempts()(lasting(4), denies));
  expect(reviews(false)).toEqual([true, false, false]);
  expect(reviews(true)).toEqual([true, true, true]);
  expect(time.attempts()(lasting(7), true)).toBe(false);
  vi.advanceTimersByTime(100);
  expect(reviews(false)).toEqual([true, false, false]);
});

test('a quick rule that only warns runs even when the ration is spent', () => {
  const time = new InlineTime();
  expect(time.attempts()(lasting(50), false)).toBe(false);
  expect(time.attempts()(() => chargeWork(100), false)).toBe(true);
});
