import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseDocuments, parseObjects, parseYaml, stringifyYaml } from '../../src/sources/files/index.js';
import { SCALARS, STRUCTURES } from './scalar-table.js';

describe('values', () => {
  it.each(SCALARS)('reads %s as kubectl does', (text, value) => {
    expect(parseYaml(`v: ${text}`)).toEqual({ v: value });
  });

  it.each(STRUCTURES)('reads %j as kubectl does', (text, value) => {
    expect(parseObjects(text)[0].v).toEqual(value);
  });

  it('gives each alias its own copy', () => {
    const [{ a, b }] = parseObjects('a: &x {list: [1]}\nb: *x');
    expect(b).toEqual(a);
    expect(b.list).not.toBe(a.list);
  });

  it('keeps __proto__ as a key', () => {
    const [object] = parseObjects('a: &a {__proto__: {p: 1}}\nb: {<<: *a}');
    expect([Object.keys(object.a), Object.keys(object.b), object.b.p]).toEqual([
      ['__proto__'],
      ['__proto__'],
      undefined,
    ]);
  });
});

describe('documents', () => {
  const both = [{ a: 1 }, { a: 2 }];
  it.each([
    ['empty documents and comments', '---\n# nothing\n---\na: 1\n...\n---\n---\na: 2\n---\n'],
    ['a byte order mark and CRLF', '\ufeffa: 1\r\n---\r\na: 2\r\n'],
    ['joined files that each have a byte order mark', '\ufeffa: 1\n---\n\ufeff# b\r\n---\r\n\ufeffa: 2\n'],
    ['JSON values in a row', '{"a":1}{"a":2}'],
    ['JSON lines', '{"a":1}\r\n\r\n{"a":2}\r\n'],
    ['a JSON array', '[{"a":1},\n\t{"a":2}]'],
    ['JSON between separators', '{"a":1}\n---\n{"a":2}'],
    ['flow style', '{a: 1}\n---\n{a: 2}'],
    ['a List in a List', 'kind: List\nitems:\n- a: 1\n- {kind: List, items: [{a: 2}]}\n- {kind: List, items: null}'],
  ])('reads %s', (_name, text) => {
    expect(parseObjects(text)).toEqual(both);
  });

  it('gives the items of a typed list their kind', () => {
    expect(parseObjects('{"apiVersion":"v1","kind":"PodList","items":[{"spec":{}}]}')).toEqual([
      { apiVersion: 'v1', kind: 'Pod', spec: {} },
    ]);
  });

  it('leaves alone an object whose kind only ends in List', () => {
    expect(parseObjects('kind: AllowList\nspec: {}')).toEqual([{ kind: 'AllowList', spec: {} }]);
  });

  it('notes repeated keys and stray tags, but not a key that replaces a merged one', () => {
    const [{ syntaxWarnings }] = parseDocuments('a: &a {p: 1}\nb: {<<: *a, p: 2}\nb: !self.ready');
    expect(syntaxWarnings.map(({ line, column }) => [line, column])).toEqual([
      [3, 4],
      [3, 1],
    ]);
  });
});

describe('refusals', () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join('\n');
  const chain = Array.from({ length: 600 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`).join('\n');
  it.each([
    ['a scalar', 'a: 1\n---\nhello', /^f:3:1: expected an object, found a string/],
    ['a tab', 'a:\n\tb: 1', /^f:2:\d+: tab/],
    ['an open quote', 'a: 1\nb: "x\nc: 1\nd: 2\n', /^f:2:\d+: a quote or bracket is still open/],
    ['an unquoted ternary', 'a: x ? b : c', /^f:1:10: .*must be quoted/],
    ['broken JSON', '{"a": 1,\n"b" 2}', /^f:2:5: /],
    ['a torn JSON line', '{"a":1}\n{"a":2}\n{"a":', /^f:3:\d+: unexpected end/],
    ['text after JSON lines', '{"a":1}\n{"a":2}\noops', /^f:3:1: expected another JSON value/],
    ['a code fence', '```yaml\na: 1\n```', /^f:1:1: a Markdown code fence/],
    ['a comment in JSON', '// saved\n{\n  "a": 1\n}', /^f:1:1: neither YAML nor JSON has/],
    ['a no-break space', 'a:\u00a01\nb: 2', /^f:1:3: a no-break space/],
    ['infinity', 'a: .inf', /^f:1:4: JSON has no number/],
    ['a null key', '~: 1', /^f:1:1: a key cannot be null/],
    ['a template', 'a: {{ .Values.a }}', /^f:1:5: .*render it first/],
    ['an unknown alias', 'a: *b', /^f:1:4: the alias has no anchor before it; quote a value that starts with "\*"$/],
    ['a circular alias', 'a: &a [*a]', /^f:1:8: .*inside its own anchor/],
    ['an alias bomb', `a0: &a0 x\n${bomb}`, /^f:\d+:\d+: aliases expand to more than 500000 values/],
    ['depth through aliases', `a0: &a0 x\n${chain}`, /nested more than 500 levels/],
    ['deep YAML', `a: ${'['.repeat(100_000)}`, /^f:1:\d+: nested more than 500 levels/],
    ['deep JSON', `${'{"a":'.repeat(501)}1${'}'.repeat(501)}`, /^f:1:2501: nested more than 500 levels/],
  ])('names the line and cause for %s', (_name, text, message) => {
    expect(() => parseObjects(text, 'f')).toThrow(message);
  });

  it('takes the stated depth', () => {
    expect(parseObjects(`${'{"a":'.repeat(500)}1${'}'.repeat(500)}`)).toHaveLength(1);
    expect(parseObjects(`a: ${'['.repeat(499)}1${']'.repeat(499)}`)).toHaveLength(1);
  });
});

describe('positions', () => {
  const textAt = (text, { line, column }) => text.split(/\r?\n/)[line - 1].slice(column - 1);

  it.each([
    ['plain', 'r: one two\n  three HERE'],
    ['single-quoted', "r: 'it''s\n  ''a'' HERE'"],
    ['double-quoted', 'r: "a\\n\\"b\\" \\u00e9\\U0001F600\\\\ \\\n  \\tc HERE"'],
    ['literal', 'r: |\n  one\n\n    two HERE\n'],
    ['folded, with CRLF', 'r: >-\r\n  one\r\n  two\r\n  HERE\r\n'],
    ['JSON', '{\n\t"r": "a\\"b HERE"\n}'],
    ['aliased', 'a: &a x HERE\nr: *a'],
    ['merged', 'a: &a {r: x HERE}\n<<: *a'],
    ['under-indented', 'a: [\n]\nr: "one\ntwo HERE"'],
  ])('points inside a %s scalar', (_name, text) => {
    const [{ value, locate }] = parseDocuments(text);
    expect(textAt(text, locate(['r'], value.r.indexOf('HERE')))).toMatch(/^HERE/);
  });

  it('finds keys, values, items of a List, and the nearest key to a missing one', () => {
    const [, second] = parseDocuments('a: 1\n---\nkind: List\nitems:\n- spec:\n    list: [x, y]\n    empty:\n');
    expect(second.locate(['spec', 'list', 1])).toEqual({ line: 6, column: 15 });
    expect(second.locate(['spec', 'list'], 'key')).toEqual({ line: 6, column: 5 });
    expect(second.locate(['spec', 'empty'])).toEqual({ line: 7, column: 5 });
    expect(second.locate(['spec', 'missing', 3])).toEqual({ line: 5, column: 3 });
  });

  it('counts lines across JSON values', () => {
    expect(parseDocuments('{"a":1}\n{\n  "b": 2}')[1].locate(['b'])).toEqual({ line: 3, column: 8 });
  });
});

describe('stringifyYaml', () => {
  it('writes what reads back the same', () => {
    const text = fc.oneof(
      fc.constantFrom(...SCALARS.map(([written]) => written), '', ' a', 'a\n', '\n a', '---'),
      fc.string({ unit: 'grapheme' }),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        text,
        fc.constantFrom(...SCALARS.map(([, typed]) => typed)),
        fc.array(tie('value')),
        fc.dictionary(text, tie('value')),
      ),
    }));
    fc.assert(
      fc.property(value, (v) => void expect(parseYaml(stringifyYaml({ v }))).toEqual({ v })),
      { seed: 1, numRuns: 300 },
    );
  });
});
