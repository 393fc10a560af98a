import { expect, it } from 'vitest';
import { compile, NOW, policyDocument, withStatus } from './widgets.js';

const gate = (spec, statuses) =>
  compile([policyDocument(spec, { kind: 'StatusGate' })]).judgeSnapshot({
    objects: [{ apiVersion: 'v1', kind: 'Pod' }, ...statuses.map((status, index) => withStatus(status, `w${index}`))],
    now: NOW,
  });

it('judges each matching object, and names the ones that fail', () => {
  const spec = { rules: [{ rule: 'self.status.ready' }] };
  expect(gate(spec, [{ ready: true }])).toMatchObject({ ready: true, objects: 1 });
  expect(gate(spec, [{ ready: true }, { ready: false }])).toMatchObject({
    ready: false,
    terminal: false,
    violations: [{ object: 'Widget/w1' }],
  });
});

it('never passes an empty set or a missing field', () => {
  const spec = { rules: [{ path: 'status.conditions[type]', rule: "self.status == 'True'" }] };
  expect(gate(spec, [])).toMatchObject({ ready: false, violations: [{ rule: 'not-empty' }] });
  expect(gate(spec, [{}])).toMatchObject({ ready: false, violations: [{ error: 'status.conditions is not set' }] });
});

it('runs a set rule once', () => {
  const variables = [{ name: 'names', expression: 'objects.map(o, o.metadata.name)' }];
  const spec = { params: { root: 'w2' }, variables, rules: [{ scope: 'set', rule: 'params.root in variables.names' }] };
  expect(gate(spec, [{}, {}]).violations).toMatchObject([{ rule: 'r0', object: '' }]);
  expect(gate(spec, [{}, {}, {}]).ready).toBe(true);
});

it('ends the wait only for a terminal rule that is false, denies and is not exempted', () => {
  const rule = { rule: "self.status.phase != 'Failed'", terminal: true };
  const failed = [{ phase: 'Failed' }];
  expect(gate({ rules: [rule] }, failed)).toMatchObject({ ready: false, terminal: true });
  expect(gate({ rules: [rule] }, [{}])).toMatchObject({ ready: false, terminal: false });
  expect(gate({ rules: [rule], action: 'warn' }, failed)).toMatchObject({ ready: true, terminal: false });
  const exemptions = [{ id: 'e', rules: ['r0'], reason: 'known', when: "object.metadata.name == 'w0'" }];
  expect(gate({ rules: [rule], exemptions }, failed)).toMatchObject({
    ready: true,
    exemptions: [{ object: 'Widget/w0' }],
  });
});
