// These follow upstream's source. No 1.37 server was run.
import { expect, test } from 'vitest';
import { analyzeCrd, compileCrd } from '../../src/engine/crd/index.js';
import { array, object, rules, widget, widgetCrd } from './widget.js';

const inBoth = (judge) => ['1.36', '1.37'].map((kubeVersion) => judge({ kubeVersion }));

function atRoot(rule, properties = {}) {
  const crd = widgetCrd(properties);
  Object.assign(crd.spec.versions[0].schema.openAPIV3Schema, rules(rule));
  return crd;
}

test('a name is no longer than 253 characters, for cost', () => {
  const crd = atRoot('self.metadata.name.contains(self.metadata.generateName)');
  expect(inBoth((options) => analyzeCrd(crd, options).causes.length > 0)).toEqual([true, false]);
});

test('startsWith is charged by its argument', () => {
  const spec = object({
    text: { type: 'string', maxLength: 200_000 },
    list: array({ type: 'integer' }, { maxItems: 99 }),
  });
  const crd = atRoot("self.spec.list.all(i, self.spec.text.startsWith('a'))", { spec });
  const write = { object: widget({ spec: { text: 'a'.repeat(200_000), list: Array(99).fill(0) } }) };
  expect(inBoth((options) => compileCrd(crd, options).admit(write).allowed)).toEqual([false, true]);
});

test.each([
  "self.spec.set != ['a', 'a']",
  'self.spec.map != [self.spec.map[0], self.spec.map[0]]',
  "[self.spec.set].all(s, size(s + ['c']) == size(s + ['c']))",
])('%s', (rule) => {
  const name = { type: 'string', maxLength: 1 };
  const keyed = { maxItems: 2, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };
  const spec = object({
    set: array(name, { maxItems: 2, 'x-kubernetes-list-type': 'set' }),
    map: array(object({ name }, { required: ['name'] }), keyed),
  });
  const write = { object: widget({ spec: { set: ['a', 'b'], map: [{ name: 'a' }, { name: 'b' }] } }) };
  expect(inBoth((options) => compileCrd(atRoot(rule, { spec }), options).admit(write).allowed)).toEqual([false, true]);
});
