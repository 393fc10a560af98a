// Exact costs, so that drift fails here before it needs a server to show it.
import { describe, expect, test } from 'vitest';
import { COST_EXCEEDED, compile, DYN, Failure, Meter } from '../../src/engine/cel/index.js';
import { compileRule, estimateOf } from '../support/cel.js';
import { DATA, SCHEMA } from '../support/cel-expressions.js';

test.each([
  ['self.n > 0', 3, 3],
  ['has(self.counts.a)', 2, 2],
  ['self.ints.all(x, x > -5)', 33, 23],
  ['self.ints.exists(x, x > 0)', 39, 12],
  ['size(self.ints.filter(x, x > 0)) == 2', 105, 39],
  ["self.mode in ['On', 'Offline']", 14, 2],
  ["self.s.matches('^[a-z]+')", 36, 10],
  ['self.?unset.orValue(self.s).size() > 0', 7, 5],
  ['sets.contains(self.ints, self.intSet)', 35, 13],
  // The range is priced as `o.many`, with 11 items: the two paths share their last step on the server.
  ['self.items.all(o, o.few.all(x, x in o.many))', 775, 23],
])('%s is estimated at %i and costs %i', (rule, estimate, actual) => {
  const meter = new Meter();
  compileRule(rule, SCHEMA).compiled.program.run(DATA, meter);
  expect([estimateOf(rule, SCHEMA), meter.cost]).toEqual([estimate, actual]);
});

test('what the schema does not bound, the size of a request does', () => {
  expect(estimateOf('self.all(x, x >= 0)', { type: 'array', items: { type: 'integer' } })).toBe(5 * 1_572_863 + 2);
});

test('a size that nothing bounds saturates', () => {
  expect(estimateOf("'got ' + string(self) != ''", { type: 'integer' })).toBeGreaterThan(1e18);
});

describe('no rule can stall its caller', () => {
  const run = (rule: string, self: unknown) =>
    compile(rule, { variables: { self: { type: DYN, read: () => self } } }).program.run(undefined);
  const numbers = Array.from({ length: 100_000 }, (_, index) => index);
  const wide = Object.fromEntries(numbers.map((index) => [`k${index}`, index]));

  test.each([
    ['nested loops', 'self.all(a, self.all(b, a >= 0)) || true', numbers],
    ['a search that costs 1 on dyn', 'self.all(a, !(-1 in self))', numbers],
    ['a deep comparison', 'self.list.all(a, self == self)', { list: numbers }],
    ['the size of a wide map', 'self.all(k, size(self) > 0)', wide],
    ['a loop that costs nothing', 'self.all(a, size(self.filter(b, false)) == 0)', numbers],
    ['a string that doubles', `size([self]${'.map(s, s + s)'.repeat(40)}) > 0`, 'text'],
    ['a list that doubles', `size([self]${'.map(s, s + s)'.repeat(40)}) > 0`, [1]],
    ['a replacement that squares', "self.replace('', self) != ''", 'a'.repeat(100_000)],
    ['a huge exponent', "quantity(self).isLessThan(quantity('1'))", '1e2000000000'],
    ['a huge precision', 'self.format([1.5]) != ""', '%.999999999f'],
  ])('%s', (_, rule, self) => expect(run(rule, self)).toBe(COST_EXCEEDED));

  test('a pattern that would backtrack', () =>
    expect(run("self.matches('^(a+)+$')", `${'a'.repeat(5000)}!`)).toBe(false));

  test('data nested past the stack is a failure, not an exception', () => {
    const deep = () => JSON.parse('['.repeat(200_000) + ']'.repeat(200_000));
    expect(run('self.a == self.b', { a: deep(), b: deep() })).toBeInstanceOf(Failure);
  });
});
