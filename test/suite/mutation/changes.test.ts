import { expect, test } from 'vitest';
import { changesTo } from '../../../src/commands/test/mutation/changes.js';
import { changedPatterns } from '../../../src/commands/test/mutation/patterns.js';
import { parse } from '../../../src/engine/cel/index.js';

const texts = (source: string, condition = false) => changesTo(source, condition).map(({ text }) => text);

test.each([
  ['a <= b', ['a < b']],
  ['a != -1', ['a == -1', 'a != 0', 'a != -2']],
  ['a && b && c', ['true && b && c', 'a || b && c', 'a && true && c', 'a && b || c', 'a && b && true']],
  [
    '(a || b) && c',
    ['(true) && c', '(false || b) && c', '(a && b) && c', '(a || false) && c', '(a || b) || c', '(a || b) && true'],
  ],
  ['!has(a.b)', ['has(a.b)']],
  ["(a) in ['x', 'y']", ["!((a) in ['x', 'y'])", "(a) in ['y']", "(a) in ['x']"]],
  ['all.all(all, all)', ['all.exists(all, all)']],
  ['a ? b : false', ['true ? b : false', 'false ? b : false', 'a ? b : true']],
  [
    'f(0x10u, 1.5, 2.0)',
    [
      'f(17u, 1.5, 2.0)',
      'f(15u, 1.5, 2.0)',
      'f(0x10u, 2.5, 2.0)',
      'f(0x10u, 0.5, 2.0)',
      'f(0x10u, 1.5, 3.0)',
      'f(0x10u, 1.5, 1.0)',
    ],
  ],
  ["a.matches('1 < 2') // 3 && 4", []],
  ["a.orValue('b') == 'c'", ["a.orValue('b') != 'c'", "a.orValue('b') == 'cx'"]],
  ["a.startsWith('b')", ["a.startsWith('bx')"]],
  ["f(duration('5m'), 'text')", ["f(duration('5m1s'), 'text')"]],
  ["matches('a+', '^b')", ["matches('a+', 'b')"]],
  ['a +', []],
])('%s', (source, expected) => {
  expect(texts(source).sort()).toEqual(expected.toSorted());
});

test.each([
  ['^a+b*c?$', ['a+b*c?$', '^a*b*c?$', '^a+b+c?$', '^a+b*c$', '^a+b*c?']],
  ['[]^$+]\\d\\$', ['.\\d\\$', '[]^$+].\\$']],
  ['(?i)(?:a){1,2}', ['(?i)(?:a){2,2}', '(?i)(?:a){0,2}', '(?i)(?:a){1,3}', '(?i)(?:a){1,1}']],
  ['a{1000}', ['a{999}']],
  ['\\Q^[a]+\\E$', ['\\Q^[a]+\\E']],
  ['\\x{10}a+?', []],
])('the pattern %s', (pattern, expected) => {
  expect(changedPatterns(pattern)).toEqual(expected);
});

test('a condition is made always true and always false, once, and never left as it is', () => {
  expect(texts('a.b', true)).toEqual(['true', 'false']);
  expect(texts('true', true)).toEqual(['false']);
});

test('parentheses never leave a change unbalanced', () => {
  const source = '((a + 1) * (b)) > (2) && !((c).d) || ((e) ? (f) : (g)).all(x, (x) in ([1, (2)])) && (h)[(0)]';
  for (const { text, from, to } of changesTo(source, true))
    expect([text, from, to].filter((one) => !parse(one).ok)).toEqual([]);
});

test('the name of a change does not depend on layout', () => {
  const names = (source: string) => changesTo(source, true).map(({ from, to }) => [from, to]);
  expect(names('(size(a)\n  >  1) && // why\n b=="x"')).toEqual(names("size(a) > 1 && b == 'x'"));
});
