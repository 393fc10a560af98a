import { expect, test } from 'vitest';
import { parseFieldPath } from '../../src/engine/crd/expression/field-path.js';
import { array, object } from './widget.js';

const int = { type: 'integer' };
const schema = object({
  'a.b': int,
  "it's": int,
  list: array(object({ n: int })),
  map: { type: 'object', additionalProperties: object({ n: int }) },
});

test.each([
  ["['a.b']", ['a.b'], 'a.b'],
  ["['it\\'s']", ["it's"], "it's"],
  [".map['k'].n", ['map', 'k', 'n'], 'map[k].n'],
])('%s leads to a field', (source, names, text) => {
  expect(parseFieldPath(source, schema)).toEqual({ ok: true, names, text, schema: int });
});

test.each([
  ['map', 'expected [ or . but got: map'],
  ['.map.', 'unexpected end of JSON path'],
  ['.list[0]', 'expected single quoted string but got 0'],
  ['.list.n', 'does not refer to a valid field'],
  ['.constructor', 'does not refer to a valid field'],
  ["['\\q']", 'invalid string literal: invalid escape char \\q'],
])('%s does not', (source, message) => {
  expect(parseFieldPath(source, schema)).toEqual({ ok: false, message });
});
