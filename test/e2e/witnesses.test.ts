// Changes that break a write without adding a limit or a rule to it, held to a real server.
import { afterAll, expect, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { object, rules, widget, widgetCrd } from '../crd/widget.js';
import { confirm } from '../lint/confirm.js';

const int = { type: 'integer' };
const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const FILLED = { properties: { a: int, b: { ...int, default: 1 } } };
const solver = new Solver();
const plane = await ControlPlane.start();
afterAll(() => Promise.all([plane.stop(), solver.close()]));

test.each([
  ['compat/bound-narrowed', { 'x-kubernetes-int-or-string': true }, { not: { enum: [0] } }],
  ['compat/bound-narrowed', object({ a: int }, { maxProperties: 1 }), FILLED],
  ['compat/bound-narrowed', object({ a: int }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }), FILLED],
  ['compat/type-changed', OPEN, { 'x-kubernetes-embedded-resource': true }],
  ['compat/type-changed', OPEN, { additionalProperties: int }],
  [
    ['compat/bound-narrowed', 'compat/rule-changed'],
    { type: 'string', format: 'duration', ...rules('self == oldSelf') },
    { format: undefined },
  ],
  ['compat/rule-added', object({ id: { type: 'string', format: 'uuid' } }), rules('has(self.id) || !has(self.id)')],
  ['compat/type-changed', { ...int, enum: [1] }, { nullable: true }, { new: widget({ spec: { field: null } }) }],
])('%s: %j with %j', async (codes, before, change, write) => {
  const [base, next] = [before, { ...before, ...change }].map((field) => widgetCrd({ spec: object({ field }) }));
  const { diagnostics } = compareCrds({ value: base }, { value: next }, solver);
  expect(diagnostics).toMatchObject([codes].flat().map((code) => ({ code, severity: 'error' })));
  for (const { witness } of diagnostics) {
    const refusal = await confirm(plane, base, next, witness ?? write);
    expect(refusal.message).toContain('spec.field');
  }
});
