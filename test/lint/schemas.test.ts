import { describe, expect, it } from 'vitest';
import { lintCrd } from '../../src/commands/lint/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { array, object, widget, widgetCrd } from '../crd/widget.js';

const int = { type: 'integer' };
const text = { type: 'string' };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const checks = (spec, options?) => lintCrd(widgetCrd({ spec }, options)).map(({ check }) => check);
const accepts = (spec, value) => compileCrd(widgetCrd({ spec })).admit({ object: widget({ spec: value }) }).allowed;

describe('schema/unsatisfiable', () => {
  it.each([
    object({ size: int }, { required: ['sise'] }),
    object({ list: array(object({}, { required: ['name'] })) }),
    { ...int, minimum: 5, maximum: 4 },
    { ...int, minimum: 5, maximum: 5, exclusiveMaximum: true },
    { ...int, minimum: 4, maximum: 5, exclusiveMinimum: true, exclusiveMaximum: true },
    { ...text, minLength: 3, maxLength: 2 },
    array(int, { minItems: 3, maxItems: 2 }),
    array({ ...text, enum: ['a'] }, { minItems: 2, 'x-kubernetes-list-type': 'set' }),
    object({ a: int }, { minProperties: 2 }),
    object({ a: int, b: int }, { required: ['a', 'b'], maxProperties: 1 }),
    { ...text, enum: ['short', 'much too long'], maxLength: 5 },
    { ...text, enum: ['a', 'B'], pattern: '^[a-z]$' },
    { ...text, enum: ['auto', true] },
  ])('reports %j', (spec) => expect(checks(spec)).toEqual(['schema/unsatisfiable']));

  it.each([
    object({}, { required: ['a'], ...OPEN }),
    { type: 'object', additionalProperties: int, required: ['a'], minProperties: 3 },
    object({ a: int }, { required: ['kind', 'metadata'], 'x-kubernetes-embedded-resource': true }),
    { ...int, minimum: 5, maximum: 5 },
    { type: 'number', minimum: 4, maximum: 5, exclusiveMinimum: true, exclusiveMaximum: true },
    { ...text, nullable: true, enum: ['a', null] },
    { 'x-kubernetes-int-or-string': true, enum: [1, 'a'] },
    { type: 'number', enum: [1, 1.5] },
  ])('is silent for %j', (spec) => expect(checks(spec)).toEqual([]));
});

describe('schema/half-anchored-pattern', () => {
  it.each(['^[0-9]+s|Never$', '^(a|b)|(c|d)$', '(?i)^on|off$', '^[|]|\\|$', '^a|b|c$'])(
    'shows a value that %s accepts, and a pattern that refuses it',
    (pattern) => {
      const [{ message }] = lintCrd(widgetCrd({ spec: { ...text, pattern } }));
      const [, stray, meant] = /accepts (".*")\n.*group the alternatives: (.*)/s.exec(message);
      expect([pattern, meant].map((one) => accepts({ ...text, pattern: one }, JSON.parse(stray)))).toEqual([
        true,
        false,
      ]);
      expect(checks({ ...text, pattern: meant })).toEqual([]);
    },
  );

  it.each(['^(a|b)$', '^a$|^b$', '^$|^a+$', '^[a|b]$', '^a\\|b$', 'a|b', '^a.*|.*b$', '^(a)$|^(b)$'])(
    'is silent for %s',
    (pattern) => expect(checks({ ...text, pattern })).toEqual([]),
  );
});

describe('schema/dead-printer-column', () => {
  const spec = object({
    size: int,
    conditions: array(object({ type: text, status: text })),
    labels: { type: 'object', additionalProperties: text },
    free: object({}, OPEN),
  });
  const column = (jsonPath, type) => ({ version: { additionalPrinterColumns: [{ name: 'A', type, jsonPath }] } });

  it.each([
    ['.spec.sise', 'integer'],
    ['.status.ready', 'string'],
    ['.metadata.creationTimeStamp', 'date'],
    ['.spec.conditions.status', 'string'],
    ['.spec.size[0]', 'string'],
    ['.spec.conditions[?(@.type=="Ready")].reason', 'string'],
    ['.spec.conditions[?(@.kind=="Ready")].status', 'string'],
    ['.spec.conditions[0].status', 'boolean'],
  ])('reports %s as %s', (path, type) =>
    expect(checks(spec, column(path, type))).toEqual(['schema/dead-printer-column']),
  );

  it.each([
    ['.spec.size', 'string'],
    ['.spec.size', 'number'],
    ['.kind', 'string'],
    ['.metadata.creationTimestamp', 'date'],
    ['.metadata.labels.example\\.com/tier', 'string'],
    [".metadata.labels['example\\.com/tier']", 'string'],
    ['.spec.labels.any', 'string'],
    ['.spec.free.a.b[0]', 'integer'],
    [".spec.conditions[?(@.type == 'Ready')].status", 'string'],
    ['.spec.conditions[-1:].type', 'string'],
    ['.spec..type', 'string'],
  ])('is silent for %s as %s', (path, type) => expect(checks(spec, column(path, type))).toEqual([]));
});
