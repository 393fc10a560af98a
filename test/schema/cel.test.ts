import { describe, expect, test } from 'vitest';
import { escapeName, parseSchemaDuration, stringFormat, unescapeName } from '../../src/engine/cel/index.js';
import type { Schema } from '../../src/engine/schema/index.js';
import { outcomeOf } from '../support/cel.js';
import { FORMAT_SAMPLES } from '../support/cel-formats.js';

const integer: Schema = { type: 'integer' };
const entry: Schema = { type: 'object', properties: { name: { type: 'string' }, n: integer } };
const keyed: Schema = {
  type: 'array',
  items: entry,
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['name'],
};
const schema: Schema = {
  type: 'object',
  properties: {
    set: { type: 'array', items: integer, 'x-kubernetes-list-type': 'set' },
    lists: { type: 'array', items: keyed },
    ratio: { type: 'number' },
    nothing: { type: 'string', nullable: true },
    ttl: { type: 'string', format: 'duration' },
    blob: { type: 'string', format: 'byte' },
  },
};
const data = {
  set: [1, 2],
  lists: [
    [
      { name: 'a', n: 1 },
      { name: 'b', n: 2 },
    ],
    [
      { name: 'b', n: 2 },
      { name: 'a', n: 1 },
    ],
    [{ name: 'a', n: 5 }],
  ],
  ratio: 1,
  nothing: null,
  ttl: '1d',
  blob: 'a+b/',
};

describe('values typed by a schema', () => {
  test.each([
    ['self.set == [2, 1]', 'true'],
    ['[2, 1] == self.set', 'false'],
    ['(self.set + [3, 2]).map(x, x) == [1, 2, 3]', 'true'],
    ['size(self.set + [3]) == size(self.set + [3])', 'true'],
    ['[self.set].all(s, size(s + [3]) == size(s + [3]))', 'false'],
    ['self.lists[0] == self.lists[1]', 'true'],
    ['(self.lists[0] + self.lists[2]).map(e, e.n) == [5, 2]', 'true'],
    ['self.ratio / 2.0 == 0.5', 'true'],
    ['has(self.nothing)', 'false'],
    ["self.ttl == duration('24h')", 'true'],
    ['size(self.blob) > 0', 'Invalid byte formatted string a+b/: illegal base64 data at input byte 1'],
  ])('%s gives %s', (rule, expected) => {
    const { outcome, message } = outcomeOf(rule, schema, data);
    expect(message ?? outcome).toBe(expected);
  });
});

test.each([
  [{ 'x-kubernetes-preserve-unknown-fields': true }, [true], 'true'],
  [integer, [null, 10], 'false'],
])('a set of %j holding %j equals itself: %s', (items, set, outcome) => {
  const parent = { type: 'object', properties: { set: { type: 'array', items, 'x-kubernetes-list-type': 'set' } } };
  expect(outcomeOf('self == self', parent, { set })).toEqual({ outcome });
});

test('comparing a keyed list whose key is an object is an internal error', () => {
  expect(outcomeOf('self == self', keyed, [{ name: {} }]).message).toMatch(/^internal error: .*unhashable type map/);
});

test.each([
  ['a.b/c-d', 'a__dot__b__slash__c__dash__d'],
  ['a__b', 'a__underscores__b'],
  ['namespace', '__namespace__'],
  ['9a', undefined],
  ['a b', undefined],
])('%s is written %s', (name, escaped) => {
  expect(escapeName(name)).toBe(escaped);
  if (escaped) expect(unescapeName(escaped)).toBe(name);
});

test.each(Object.entries(FORMAT_SAMPLES))('format: %s', (format, { good, bad }) => {
  expect([...good, ...bad].filter(stringFormat(format))).toEqual(good);
});

test('a schema duration adds up whatever it finds', () => {
  expect(parseSchemaDuration('in 1 week, 2 Hours')).toBe(170n * 3600n * 10n ** 9n);
});
