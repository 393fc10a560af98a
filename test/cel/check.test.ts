import { describe, expect, test } from 'vitest';
import { compile, DYN, INT, typeName } from '../../src/engine/cel/index.js';
import type { Schema } from '../../src/engine/schema/index.js';
import { KUBE_VERSIONS } from '../../src/model/index.js';
import { compileRule } from '../support/cel.js';
import { FIRST_ACCEPTED, VERSION_SCHEMA } from '../support/cel-versions.js';

const point: Schema = { type: 'object', properties: { x: { type: 'integer' } } };
const schema: Schema = {
  type: 'object',
  properties: {
    left: point,
    right: point,
    'a-b': { type: 'number' },
    if: { type: 'string', format: 'byte' },
    when: { type: 'string', format: 'date-time' },
    port: { 'x-kubernetes-int-or-string': true },
    byName: { type: 'object', additionalProperties: { type: 'array', items: point } },
    raw: { 'x-kubernetes-preserve-unknown-fields': true },
    template: { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
  },
};

describe('types from a schema', () => {
  test.each([
    ['self.a__dash__b', 'double'],
    ['self.__if__ + self.if', 'bytes'],
    ['self.when - self.when', 'duration'],
    ['self.port', 'dyn'],
    ['self.port + 1', 'int'],
    ['self.byName', 'map(string, list(selfType.byName.@elem.@idx))'],
    ['self.?left.x', 'optional_type(int)'],
    ['self.byName.transformMap(k, v, v.map(p, p.x))', 'map(string, list(int))'],
    ['self.template.metadata.name', 'string'],
    ['[]', 'list(dyn)'],
    ['[] + [1u]', 'list(uint)'],
  ])('%s is %s', (rule, type) => expect(typeName(compileRule(rule, schema).compiled.program.type)).toBe(type));

  test.each([
    ['self.raw', 5, "undefined field 'raw'"],
    ['self.template.metadata.labels', 23, "undefined field 'labels'"],
    [
      'self.left == self.right',
      11,
      "found no matching overload for '_==_' applied to '(selfType.left, selfType.right)'",
    ],
    [
      'self.when.all(x, true)',
      5,
      "expression of type 'timestamp' cannot be range of a comprehension (must be list, map, or dynamic)",
    ],
    ["url('/a').host", 10, "unexpected failed resolution of 'kubernetes.URL'"],
    ['has(self)', 5, 'invalid argument to has() macro'],
    ["[1, 'a']", 5, "expected type 'int' but found 'string'"],
    ["'a'.matches('(')", 13, 'invalid matches argument'],
    ["'%d %d'.format([1])", 15, 'index 1 out of range'],
  ])('%s is refused at column %i', (rule, column, message) => {
    expect(compileRule(rule, schema).compiled.issues).toMatchObject([{ offset: column - 1, message }]);
  });
});

test('a bad constant is refused even where it would never run', () => {
  expect(compileRule("true || int('x') == 1").compiled).toMatchObject({
    stage: 'instantiate',
    issues: [{ offset: 11 }],
  });
});

test('a dotted variable is one name, and a misspelt one is named whole', () => {
  const variables = { 'params.limit': { type: INT, read: () => 4 }, unused: { type: INT, read: () => 0 } };
  const { program } = compile('params.limit + 1', { variables });
  expect([program.run(undefined), [...program.uses]]).toEqual([5, ['params.limit']]);
  expect(compile('params.limt', { variables }).issues[0].message).toContain("undeclared reference to 'params.limt'");
});

test('escaped names reach data with no schema only when asked to', () => {
  const variables = { self: { type: DYN, read: () => ({ 'a-b': 1 }) } };
  const run = (schemaless: boolean) =>
    compile('has(self.a__dash__b)', { variables, schemaless }).program.run(undefined);
  expect([run(false), run(true)]).toEqual([false, true]);
});

test('with no schema, a null is absent to has and .? only when asked to', () => {
  const variables = { self: { type: DYN, read: () => ({ a: null }) } };
  const rule = '[has(self.a), self.?a.orValue(1) == null, self.a == null]';
  const run = (schemaless: boolean) => compile(rule, { variables, schemaless }).program.run(undefined);
  expect([run(false), run(true)]).toEqual([
    [true, true, true],
    [false, false, true],
  ]);
});

test.each(Object.entries(FIRST_ACCEPTED))('%s compiles from %s on', (rule, first) => {
  const accepting = KUBE_VERSIONS.filter((version) => compileRule(rule, VERSION_SCHEMA, version).compiled.ok);
  expect(accepting).toEqual(first ? KUBE_VERSIONS.slice(KUBE_VERSIONS.indexOf(first)) : []);
});

test.each([
  ['nope', 'undeclared', { name: 'nope' }],
  ['self.b', 'undefined-field', { name: 'b', holder: { kind: 'object' } }],
  ['self.a.b', 'no-fields', { name: 'b', holder: { name: 'string' } }],
  ['self.a > 3', 'no-overload', { name: '_>_', types: [{ name: 'string' }, { name: 'int' }], member: false }],
  ['self.a && true', 'wrong-type', { expected: { name: 'bool' }, found: { name: 'string' } }],
  ['self.a.all(x, true)', 'not-a-range', { found: { name: 'string' } }],
  ['has(self)', 'has-argument', undefined],
  ['1 +', 'malformed', undefined],
])('the issue of %s has the code %s', (rule, code, args) => {
  const { issues } = compileRule(rule, { type: 'object', properties: { a: { type: 'string' } } }).compiled;
  expect(issues).toMatchObject([{ code, ...(args && { args }) }]);
});
