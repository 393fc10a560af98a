import { expect, test } from 'vitest';
import { CrdError, compileCrd } from '../../src/engine/crd/index.js';
import { array, keyedBy, object, rules, widget, widgetCrd } from './widget.js';

const port = object(
  { name: { type: 'string' }, n: { type: 'integer', ...rules('self > 0', 'self >= oldSelf') } },
  { required: ['name'] },
);
const ports = widgetCrd({ spec: object({ ports: array(port, { ...keyedBy('name'), maxItems: 9 }) }) });
const withPort = (n) => widget({ spec: { ports: [{ name: 'a', n }] } });

test.each([
  [null, 'metadata.name'],
  ['text', 'must be a map'],
  [widget(), 'must be CustomResourceDefinition, not Widget'],
  [widgetCrd({ spec: { type: 'string', maxLength: '3' } }), 'properties.spec.maxLength: must be a whole number'],
  [widgetCrd({ spec: {} }), 'must not be empty for specified object fields'],
])('a malformed CRD is an error however lazily it is compiled: %#', (crd, message) => {
  for (const verify of ['all', 'reached']) expect(() => compileCrd(crd, { verify })).toThrow(message);
});

test('a rule that does not compile is an error at once, or when a value reaches it', () => {
  const crd = widgetCrd({ spec: object({}, rules('self.nope')) });
  expect(() => compileCrd(crd)).toThrow(CrdError);
  const lazy = compileCrd(crd, { verify: 'reached' });
  expect(lazy.admit({ object: widget() }).allowed).toBe(true);
  expect(() => lazy.admit({ object: widget({ spec: {} }) })).toThrow("undefined field 'nope'");
});

test('a transition rule that does not compile is an error on a create too', () => {
  const crd = widgetCrd({ spec: { type: 'integer', ...rules("self == oldSelf + int('x')") } });
  const lazy = compileCrd(crd, { verify: 'reached' });
  expect(() => lazy.admit({ object: widget({ spec: 1 }) })).toThrow('program instantiation failed');
});

test.each(['*', ''])('an unknown field below the key %j is named as the server names it', (key) => {
  const { warnings } = compileCrd(widgetCrd({ [key]: object({}) })).admit({ object: widget({ [key]: { '*': 1 } }) });
  expect(warnings).toEqual([`unknown field "${key}.*"`]);
});

test('kubeVersion sets which functions a rule may call', () => {
  const crd = widgetCrd({ spec: { type: 'string', maxLength: 50, ...rules('isIP(self)') } });
  expect(compileCrd(crd).admit({ object: widget({ spec: '::1' }) }).allowed).toBe(true);
  expect(() => compileCrd(crd, { kubeVersion: '1.30' })).toThrow("undeclared reference to 'isIP'");
  expect(() => compileCrd(crd, { kubeVersion: '1.2' })).toThrow('kubeVersion must be one of');
});

test('rules are listed with their place in the document', () => {
  const listed = compileCrd(ports).rules();
  expect(listed.map(({ field, entry }) => [field, entry.rule])).toEqual([
    ['spec.ports[*].n', 'self > 0'],
    ['spec.ports[*].n', 'self >= oldSelf'],
  ]);
  for (const { keys, entry } of listed) expect(keys.reduce((value, key) => value[key], ports)).toEqual(entry);
});

test('an observer sees each evaluation, and no skipped rule', () => {
  const crd = compileCrd(ports);
  const [positive, rising] = crd.rules();
  const observed = (write) => {
    const seen = [];
    crd.admit(write, (evaluation) => seen.push(evaluation));
    return seen;
  };
  expect(observed({ object: withPort(1) }).map(({ rule }) => rule === positive)).toEqual([true]);
  const place = { self: 0, oldSelf: 0, field: 'spec.ports[0].n', keys: ['spec', 'ports', 0, 'n'] };
  expect(observed({ object: withPort(0), oldObject: withPort(0) })).toEqual([
    { rule: positive, outcome: 'failed', ratcheted: true, ...place },
    { rule: rising, outcome: 'passed', ratcheted: false, ...place },
  ]);
});

test('withRule changes one rule and leaves the original alone', () => {
  const crd = compileCrd(ports);
  const [positive] = crd.rules();
  const write = { object: withPort(0) };
  expect([crd.withRule(positive, 'self >= 0').admit(write).allowed, crd.admit(write).allowed]).toEqual([true, false]);
  expect(crd.withRule(positive, 'self + 1')).toBeUndefined();
  expect(() => crd.withRule({ ...positive }, 'true')).toThrow("this CRD's own rules()");
});

test('the same rule on schemas that differ only in a bound or a type is not confused', () => {
  const judge = (n) => compileCrd(widgetCrd({ spec: object({ n }, rules('self.n.all(a, self.n.all(b, a == b))')) }));
  expect(
    judge(array({ type: 'integer' }, { maxItems: 5 })).admit({ object: widget({ spec: { n: [1, 1] } }) }).allowed,
  ).toBe(true);
  expect(() => judge(array({ type: 'integer' }, { maxItems: 5000 }))).toThrow('estimated rule cost exceeds budget');
  expect(() => judge({ type: 'integer' })).toThrow('compilation failed');
});
