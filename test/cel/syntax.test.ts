import { describe, expect, test } from 'vitest';
import { children, type Expr, parse, print } from '../../src/engine/cel/index.js';
import { generateRules } from '../support/cel-expressions.js';

function tree(source: string): Expr {
  const parsed = parse(source);
  if (!parsed.ok) throw new Error(parsed.message);
  return parsed.ast;
}

describe('printing', () => {
  test.each([
    ['1+2*3', '1 + 2 * 3'],
    ['(1+2)*3', '(1 + 2) * 3'],
    ['1-(2-3)', '1 - (2 - 3)'],
    ['a < b == (c in d)', 'a < b == (c in d)'],
    ['(a||b)&&!(c||d)', '(a || b) && !(c || d)'],
    ['a ? (b ? c : d) : e ? f : g', 'a ? (b ? c : d) : e ? f : g'],
    ['!!a', 'a'],
    ['-(-1)', '-(-1)'],
    ['a.?b[?0].c(1u, .5, 1e3, 0x1F)', 'a.?b[?0].c(1u, 0.5, 1000.0, 31)'],
    ['[?a, b,] + [,]', '[?a, b] + []'],
    ['{?"k": v} // note', "{?'k': v}"],
    [`r'\\d' + """it's\n"""`, String.raw`'\\d' + 'it\'s\n'`],
    [String.raw`b'é\377'`, String.raw`b'\xc3\xa9\xff'`],
    ['.a.B{x: 1}', '.a.B{x: 1}'],
  ])('%s', (source, printed) => expect(print(tree(source))).toBe(printed));

  test('what is printed parses back to the same text, and every span holds its node', () => {
    const visit = (source: string, node: Expr) => {
      expect(print(tree(source.slice(node.start, node.end)))).toBe(print(node));
      for (const child of children(node)) visit(source, child);
    };
    for (const rule of generateRules(300, 7)) {
      expect(print(tree(print(tree(rule))))).toBe(print(tree(rule)));
      visit(rule, tree(rule));
    }
  });
});

describe('mistakes', () => {
  test.each([
    ['a &&\n  (b', 2, 5, "missing ')' at '<EOF>'"],
    ["'🚀' = 1", 1, 5, "token recognition error at: '= '"],
    ["'open", 1, 1, 'token recognition error'],
    ['a.true', 1, 3, "mismatched input 'true' expecting IDENTIFIER"],
    ['a ? b', 1, 6, "mismatched input '<EOF>' expecting ':'"],
    ['a.in', 1, 3, "no viable alternative at input '.in'"],
    ['var + 1', 1, 1, 'reserved identifier: var'],
    ['-9223372036854775809', 1, 1, 'invalid int literal'],
    [String.raw`b'\u00e9'`, 1, 1, 'unable to unescape string'],
    ['', 1, 1, "mismatched input '<EOF>'"],
  ])('%j', (source, line, column, words) => {
    expect(parse(source)).toMatchObject({
      ok: false,
      issues: [{ message: expect.stringContaining(words) }],
      message: expect.stringContaining(`<input>:${line}:${column}: `),
    });
  });

  test.each([
    ['brackets', '('.repeat(40_000), 'recursion limit exceeded: 250'],
    ['a sum', `1${'+1'.repeat(40_000)}`, 'max recursion depth exceeded'],
    ['fields', `a${'.b'.repeat(40_000)}`, 'max recursion depth exceeded'],
    ['length', `'${'a'.repeat(100_000)}'`, 'size exceeds limit'],
  ])('too much of %s is refused, and overflows no stack', (_, source, words) => {
    expect(parse(source)).toMatchObject({ ok: false, message: expect.stringContaining(words) });
  });

  test('a long run of && is no depth', () => expect(parse(`a${' && a'.repeat(15_000)}`).ok).toBe(true));
});
