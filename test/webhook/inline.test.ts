import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { InlineTime, LARGEST_INLINE } from '../../src/commands/serve/admission/inline.js';
import { chargeWork } from '../../src/engine/cel/index.js';

/** Gives the process this many cores. */
const runOn = (cores) =>
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: performance.now() * 1000 * cores, system: 0 }));

beforeEach(() => {
  vi.useFakeTimers();
  runOn(1);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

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

test.each([
  [0.05, 80, 120],
  [3, 4, 7],
])('on %d cores, a rule of %i ms ends and one of %i ms is stopped', (cores, quick, slow) => {
  runOn(cores);
  const time = new InlineTime();
  expect([quick, slow].map((milliseconds) => time.attempts()(lasting(milliseconds), true))).toEqual([true, false]);
});

test('a body is read on the main thread only if it has few enough bytes and values', () => {
  const read = (text) => new InlineTime().withText(Buffer.from(text), (given) => given === text);
  expect(read('é'.repeat(LARGEST_INLINE / 2))).toBe(true);
  expect(read('x'.repeat(LARGEST_INLINE + 1))).toBeUndefined();
  expect(read('{},'.repeat(20_000))).toBe(true);
  for (const part of ['1,', '[', '{"a":']) expect(read(part.repeat(40_001))).toBeUndefined();
});

test('larger reviews share one ration, which those that cannot be parsed use up too', () => {
  const time = new InlineTime();
  const read = (judge) => time.withText(Buffer.from('{}'), judge);
  const taking = () => vi.advanceTimersByTime(12) && 'judged';
  expect(read(taking)).toBe('judged');
  expect(() => read(() => JSON.parse(taking()))).toThrow(SyntaxError);
  expect(read(taking)).toBeUndefined();
  vi.advanceTimersByTime(100);
  expect(read(taking)).toBe('judged');
});
