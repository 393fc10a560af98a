import { expect, test } from 'vitest';
import { compileCrd } from '../../src/engine/crd/index.js';
import { array, object, rules, widgetCrd } from './widget.js';

const int = { type: 'integer' };
const map = (additionalProperties) => ({ type: 'object', additionalProperties });
const embedded = {
  type: 'object',
  'x-kubernetes-embedded-resource': true,
  'x-kubernetes-preserve-unknown-fields': true,
};

test.each([
  ['a bound', array({ ...int, maximum: 1 }), [1, 2], [1]],
  ['a required field', { ...object({ n: int }), required: ['n'] }, {}, ['n']],
  ['anyOf', { ...int, anyOf: [{ maximum: 1 }] }, 2, []],
  ['a set', array(int, { 'x-kubernetes-list-type': 'set' }), [1, 1], [1]],
  ['a rule', array({ ...int, ...rules('self > 1') }), [2, 1], [1]],
  [
    'a fieldPath',
    { ...object({ n: int }), 'x-kubernetes-validations': [{ rule: 'false', fieldPath: '.n' }] },
    {},
    ['n'],
  ],
  ['embedded metadata', embedded, { apiVersion: 'v1', kind: 'Pod', metadata: { name: '..' } }, ['metadata', 'name']],
])('a fault from %s has keys, even below a key with a dot', (_, schema, value, keys) => {
  const crd = compileCrd(widgetCrd({ spec: map(schema) }), { verify: 'reached' });
  const { apiVersion, kind } = crd.model.versions[0];
  const { faults, causes } = crd.verdictOn({
    object: { apiVersion, kind, metadata: { name: 'w' }, spec: { 'a.b': value } },
  });
  expect(faults[0].keys).toEqual(['spec', 'a.b', ...keys]);
  expect(Object.keys(causes[0])).toEqual(['reason', 'field', 'message']);
});
