import { expect, it } from 'vitest';
import { checkAgainstCrd } from '../../src/policy/index.js';
import { array, keyedBy, object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, policyDocument } from './widgets.js';

const text = { type: 'string' };
const item = object({ name: text, size: { type: 'integer' }, 'a-b': text, inner: object({}) }, { required: ['name'] });
const status = object({
  items: array(item, keyedBy('name')),
  time: { type: 'string', format: 'date-time' },
  ratio: { type: 'number' },
  counts: { type: 'object', additionalProperties: { type: 'integer' } },
  free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
});
const CRD = widgetCrd({ status }, { version: { subresources: { status: {} } } });

const problems = (rule, spec = {}, crd = CRD) =>
  checkAgainstCrd(compile([policyDocument({ rules: [{ rule: 'true', ...rule }], ...spec })]), crd).map(
    ({ message }) => message,
  );

it.each([
  {
    path: 'status.items[name]',
    rule: "self.size > oldSelf.size && self.a__dash__b != '' && self != oldSelf",
    fieldPath: '.size',
  },
  { path: 'status', rule: "timestamp(self.time) < now && self.time != '' && self.ratio == 1 && self.time != null" },
  { path: 'status.counts[*]', rule: "self > 0 && object.metadata.labels['a'] == ''" },
  { path: 'status.items[name]', rule: "size([self.name, self.size]) == size({'a': self.size, 'b': self.name})" },
  { path: 'status.free.any[thing]', rule: 'self.at.all' },
  { optionalOldSelf: true, rule: "oldSelf.?status.orValue({}).?free.?x.hasValue() && 'time' in self.status" },
  { rule: 'object.?status.?items.orValue([]).all(i, i.size > 0) && oldObject != null' },
])('accepts %j', (rule) => {
  expect(problems(rule)).toEqual([]);
});

it.each([
  [{ path: 'status.itmes[name]' }, 'no field "itmes" here (did you mean "items"?)'],
  [{ path: 'status.items[nmae]' }, 'no field "nmae"'],
  [{ path: 'status.items[inner]' }, 'cannot be a key'],
  [{ path: 'status.items.size' }, 'put [key] or [*] before it'],
  [{ path: 'status.time[*]' }, 'not a list'],
  [{ path: 'status', fieldPath: '.tiem' }, 'no field "tiem"'],
  [{ path: 'status.items[*]', rule: 'self.?sise.orValue(0) == 0' }, 'no field "sise" here (did you mean "size"?)'],
  [{ path: 'status.items[*]', rule: "self.size == '3'" }, "no matching overload for '_==_' applied to '(int, string)'"],
  [{ path: 'status.time', rule: 'self' }, 'must give a bool, not string'],
])('reports %j', (rule, message) => {
  expect(problems(rule)).toEqual([expect.stringContaining(message)]);
});

it('reports a trigger or match that can never fire', () => {
  expect(problems({}, { triggers: ['status.item'] })).toEqual([expect.stringContaining('no field "item"')]);
  expect(problems({}, { match: [{ ...MATCH, resource: 'widget' }] })).toEqual([
    expect.stringContaining('is "widgets"'),
  ]);
  expect(problems({}, {}, widgetCrd({ status }))).toEqual([expect.stringContaining('has no status subresource')]);
  expect(problems({ path: 'status' }, { match: [{ ...MATCH, subresource: '' }] })).toEqual([
    expect.stringContaining('only through /status'),
  ]);
});

it('passes over policies and rules for other kinds', () => {
  const gadget = { ...MATCH, kind: 'Gadget', resource: 'gadgets' };
  expect(problems({ path: 'other' }, { match: [gadget] })).toEqual([]);
  expect(problems({ path: 'other', kinds: ['Gadget'], rule: 'object.other == 1' }, { match: [MATCH, gadget] })).toEqual(
    [],
  );
});
