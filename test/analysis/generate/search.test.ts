import { describe, expect, it } from 'vitest';
import { samplerFor } from '../../../src/engine/analysis/generate/pattern.js';
import { FORMAT_SAMPLES } from '../../../src/engine/analysis/generate/samples.js';
import {
  fieldsRead,
  largestValue,
  Random,
  searchCrd,
  searchExamples,
  shrink,
} from '../../../src/engine/analysis/index.js';
import { compileRegex } from '../../../src/engine/cel/index.js';
import { compileCrd } from '../../../src/engine/crd/index.js';
import { EACH } from '../../../src/model/index.js';
import { array, keyedBy, object, rules, widget, widgetCrd } from '../../crd/widget.js';

const int = { type: 'integer' };
const text = { type: 'string' };

describe('strings for a pattern', () => {
  it.each([
    '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
    '^(?i)sha256:[[:xdigit:]]{64}$',
    '^\\p{Greek}+(\\z|-\\d*)',
    '^(a*)*(|b)+.[^\\x00-\\x7f]$',
  ])('match %s', (pattern) => {
    const random = new Random(1);
    for (let length = 0; length < 40; length++) {
      expect(samplerFor(pattern).sample(random, length)).toSatisfy((sample) => compileRegex(pattern).test(sample));
    }
  });

  it('have the length asked for, where the pattern allows it', () => {
    const sampler = samplerFor('^v[0-9]{1,20}(-[a-z]+)?$');
    expect([0, 2, 21, 500].map((length) => sampler.sample(new Random(1), length).length)).toEqual([2, 2, 21, 500]);
  });

  it('are not offered for a bad pattern', () => expect(samplerFor('(?=a)')).toBeUndefined());
});

it.each([...FORMAT_SAMPLES])('has samples that are of the format %s', (format, samples) => {
  const crd = compileCrd(widgetCrd({ spec: array({ ...text, format }) }));
  expect(crd.admit({ object: widget({ spec: samples }) }).causes).toEqual([]);
});

it('follows a rule through loops and optionals to its fields and constants', () => {
  const fields = fieldsRead("self.a__dash__b.filter(x, x.?n.orValue(0) > 7).all(y, y.s.matches('^q'))");
  expect(fields.filter(({ path }) => path.length === 3)).toMatchObject([
    { path: ['a-b', EACH, 'n'], constants: [0, 7] },
    { path: ['a-b', EACH, 's'], patterns: ['^q'] },
  ]);
});

it('makes a largest value of up to the 1.5 MiB that etcd stores', () => {
  const listOf = (maxLength) => largestValue(array({ ...text, maxLength }, { maxItems: 5000 }), [[EACH]], false);
  expect(listOf(311)).toHaveLength(5000);
  expect(listOf(312)).toBeUndefined();
});

describe('searchCrd', () => {
  function accepted(spec, wanted = (_spec) => true, expressions = []) {
    const crd = widgetCrd({ spec });
    const compiled = compileCrd(crd);
    const found = (write) =>
      write.object.spec !== undefined && wanted(write.object.spec) && compiled.admit(write).allowed;
    return searchCrd({ compiled, version: 'v1', path: ['spec'], expressions, found })?.object.spec;
  }

  it.each([
    ['oneOf', object({ a: int, b: int }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] })],
    [
      'an embedded resource',
      { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
    ],
    [
      'an integer or string',
      { 'x-kubernetes-int-or-string': true, anyOf: [int, text], pattern: '^\\d+%$', minimum: 7 },
    ],
    ['a multiple in a range', { ...int, minimum: 1001, maximum: 1100, multipleOf: 64 }],
    [
      'bytes with a rule',
      { ...text, format: 'byte', maxLength: 99, ...rules("string(self).startsWith('-----BEGIN')") },
    ],
    ['a map with many keys', { type: 'object', minProperties: 12, additionalProperties: int }],
    [
      'a property called __proto__',
      object(JSON.parse('{"__proto__": {"type": "integer"}}'), { required: ['__proto__'] }),
    ],
    [
      'a list that must have certain items',
      array(object({ type: { ...text, maxLength: 9 } }, { required: ['type'] }), {
        maxItems: 5,
        ...keyedBy('type'),
        ...rules(...['Ready', 'Online', 'Fenced'].map((type) => `self.exists(c, c.type == '${type}')`)),
      }),
    ],
  ])('makes an object for %s', (_name, spec) => expect(accepted(spec)).toBeDefined());

  it('makes a long list whose items a rule wants distinct', () => {
    const item = object({ port: { ...int, minimum: 1, maximum: 65535 } }, { required: ['port'] });
    const spec = array(item, { maxItems: 64, ...rules('self.all(a, self.exists_one(b, a.port == b.port))') });
    expect(accepted(spec, (list) => list.length > 32, ['size(self) <= 32'])).toHaveLength(33);
  });

  it('gives up on what cannot be', () => {
    expect(accepted({ ...int, ...rules('self != self') })).toBeUndefined();
  });
});

describe('searchExamples', () => {
  const nodes = (side) => [side, 'status', 'nodes', EACH];
  const stored = widget({ spec: { big: [1, 2, 3] }, status: { note: 'x', nodes: [{ name: 'n', current: 5 }] } });
  const guide = {
    expression: 'variables.current >= oldSelf.current || self.?reason.orValue("") == "Rollback"',
    roots: { self: nodes('object'), oldSelf: nodes('oldObject') },
    definitions: [{ name: 'current', program: { source: 'self.current' } }],
  };

  it('adds a field that only an expression knows of, and drops the rest', () => {
    const found = ({ object, oldObject }) =>
      object.status?.nodes?.[0]?.reason === 'Rollback' &&
      object.status.nodes[0].current < oldObject.status?.nodes?.[0]?.current;
    expect(searchExamples({ examples: [{ object: stored, oldObject: stored }], guides: [guide], found })).toEqual({
      object: widget({ status: { nodes: [{ current: 0, reason: 'Rollback' }] } }),
      oldObject: widget({ status: { nodes: [{ current: 1 }] } }),
    });
    expect(stored.status.nodes).toEqual([{ name: 'n', current: 5 }]);
  });

  it('keeps a create a create', () => {
    const found = (candidate) => candidate.oldObject !== undefined;
    expect(searchExamples({ examples: [{ object: stored }], guides: [guide], found, effort: 200 })).toBeUndefined();
  });
});

it('shrinks to what matters, and keeps the identity of an object', () => {
  const example = { object: widget({ spec: { n: 1000, s: 'needless', list: [3, 9, 27, 81] } }) };
  const holds = ({ object }) => object.spec?.n > 41 && object.spec.list?.includes(27) === true;
  expect(shrink(example, holds)).toEqual({ object: widget({ spec: { n: 42, list: [27] } }) });
});
