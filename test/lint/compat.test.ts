import { afterAll, describe, expect, it } from 'vitest';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { findingOf } from '../../src/commands/lint/index.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { array, keyedBy, object, rules, widgetCrd } from '../crd/widget.js';

const int = { type: 'integer' };
const text = { type: 'string' };
const WITH_STATUS = { version: { subresources: { status: {} } } };
const crdOf = (field) => widgetCrd({ spec: object({ field }) });
const solver = new Solver();
afterAll(() => solver.close());
const compare = (base, next) => compareCrds({ value: base }, { value: next }, solver).diagnostics.map(findingOf);

function witnessed(base, next) {
  const findings = compare(base, next);
  expect(findings).toMatchObject([{ severity: 'error', witness: {} }]);
  const [{ witness }] = findings;
  const write = { object: witness.new, oldObject: witness.old, subresource: witness.subresource };
  expect(compileCrd(base).admit(write).causes).toEqual([]);
  expect(compileCrd(next).admit(write)).toMatchObject({ allowed: false, causes: witness.causes });
  return findings[0];
}

describe('the smallest value that a change refuses', () => {
  it.each([
    [{ ...int, maximum: 100 }, { maximum: 50 }, 51],
    [{ ...int, minimum: 0 }, { exclusiveMinimum: true }, 0],
    [{ type: 'number', maximum: 1 }, { exclusiveMaximum: true }, 1],
    [int, { multipleOf: 2 }, 1],
    [{ ...int, format: 'int64' }, { maximum: 2n ** 60n }, expect.toSatisfy((n) => n > 2n ** 60n)],
    [text, { maxLength: 300 }, expect.stringMatching(/^.{301}$/)],
    [{ ...text, pattern: '^v[0-9]+$' }, { maxLength: 4 }, expect.stringMatching(/^v\d{4}$/)],
    [text, { minLength: 1 }, ''],
    [{ ...text, pattern: '^[a-z0-9]+$' }, { pattern: '^[a-z][a-z0-9]*$' }, expect.stringMatching(/^\d/)],
    [{ ...text, pattern: '^[a-z]{1,63}$' }, { pattern: '^[a-z]{1,62}$' }, expect.stringMatching(/^[a-z]{63}$/)],
    [text, { format: 'uuid' }, expect.any(String)],
    [{ ...text, enum: ['A', 'B', 'C'] }, { enum: ['A', 'C'] }, 'B'],
    [array(int), { maxItems: 2 }, [0, 0, 0]],
    [array(int), { minItems: 1 }, []],
    [array(int), { 'x-kubernetes-list-type': 'set' }, expect.toSatisfy(([a, b]) => a === b)],
    [object({ a: int }), { required: ['a'] }, {}],
    [object({ a: int, b: int }), { oneOf: [{ required: ['a'] }, { required: ['b'] }] }, expect.any(Object)],
    [int, { type: 'string' }, 0],
    [int, rules('self != 7919'), 7919],
    [{ ...int, ...rules('self < 10') }, rules('self < 9'), 9],
    [{ ...text, maxLength: 99 }, rules("!self.startsWith('kube-')"), expect.stringMatching(/^kube-/)],
    [
      { ...text, maxLength: 50, ...rules('isCIDR(self)') },
      rules('isCIDR(self)', 'cidr(self).prefixLength() <= 112'),
      expect.stringMatching(/\/1[12]\d$/),
    ],
    [
      object({ a: int, b: int }),
      rules('!has(self.a) || !has(self.b) || self.a != self.b'),
      expect.toSatisfy(({ a, b }) => a === b),
    ],
  ])('of %o with %o', (before, change, value) => {
    const { witness } = witnessed(crdOf(before), crdOf({ ...before, ...change }));
    expect(witness.old).toBeUndefined();
    expect(witness.new.spec).toEqual({ field: value });
  });
});

it.each([
  [{ ...int, maximum: 5 }, { maximum: 6 }],
  [
    { ...int, maximum: 5 },
    { maximum: 6, exclusiveMaximum: true },
  ],
  [
    { ...text, enum: ['A', 'B'] },
    { enum: ['B', 'A', 'C'], maxLength: 1, description: 'more' },
  ],
  [text, { minLength: 0, format: 'unknown-to-the-server' }],
  [{ ...text, pattern: '^a' }, { pattern: undefined }],
  [object({ a: int }, { required: ['a'] }), { required: [] }],
  [
    object({ a: int }),
    { properties: { a: int, b: object({ c: { ...int, ...rules('self > 0') } }, { required: ['c'] }) } },
  ],
  [
    object({ a: int }),
    { properties: {}, 'x-kubernetes-preserve-unknown-fields': true, 'x-kubernetes-map-type': 'granular' },
  ],
  [{ ...int, ...rules('self > 0', 'self < 9') }, rules({ rule: ' self<9 ', message: 'new words' })],
])('finds nothing in %o with %o', (before, change) => {
  expect(compare(crdOf(before), crdOf({ ...before, ...change }))).toEqual([]);
});

it('needs no solver for a rule about a new field, and takes no other for one', () => {
  const absent = new Solver({ module: 'no-such-module' });
  const weigh = (rule) => {
    const next = crdOf(object({ a: int, b: int }, rules(rule)));
    return compareCrds({ value: crdOf(object({ a: int })) }, { value: next }, absent);
  };
  expect(weigh('!has(self.b) || self.b > 0')).toMatchObject({ diagnostics: [], proofs: [{ result: 'proved' }] });
  expect(absent.isMissing).toBe(false);
  expect(weigh('has(self.b) || !has(self.a)').diagnostics).toMatchObject([{ severity: 'error' }]);
});

it('finds that a change which is safe in one field breaks another', () => {
  const fields = (more) => widgetCrd({ spec: object({ a: { ...int, maximum: 5, ...more }, b: { ...int, ...more } }) });
  expect(witnessed(fields({}), fields(rules('self != 7919'))).path).toBe('spec.b');
});

it('reports an added rule once, with its path and text, and a new message not at all', () => {
  const ruled = (message) => crdOf({ ...int, ...rules({ rule: 'self <= 10', message }) });
  const { check, message } = witnessed(crdOf(int), ruled('too many'));
  expect(check).toBe('compat/rule-added');
  expect(message).toContain('`spec.field` of v1 has a new rule: self <= 10');
  expect(compare(ruled('too many'), ruled('at most ten'))).toEqual([]);
});

it('warns, and claims no safety, where it has neither a witness nor a proof', () => {
  const [before, after] = ['isIP(self) && ip(self).family() == 4', "isIP(self) && !self.contains(':')"].map((rule) =>
    crdOf({ ...text, maxLength: 50, ...rules(rule) }),
  );
  expect(compare(before, after)).toEqual([
    expect.objectContaining({
      check: 'compat/rule-changed',
      severity: 'warning',
      message: expect.stringContaining('no proof of safety'),
    }),
  ]);
});

it('gives each of several changes a witness of its own', () => {
  const [before, after] = [{}, { maximum: 3 }].map((bound) =>
    crdOf(object({ a: { ...int, ...bound }, b: { ...int, ...bound } })),
  );
  expect(compare(before, after).map(({ witness }) => witness.new.spec.field)).toEqual([{ a: 4 }, { b: 4 }]);
});

it('satisfies required fields, formats, list keys and sibling rules on the way to a transition', () => {
  const crd = (...added) => {
    const item = object(
      {
        id: { ...text, format: 'uuid' },
        kind: { ...text, enum: ['Disk', 'Net', 'Cpu', 'Gpu'] },
        net: object(
          {
            url: { ...text, maxLength: 99, ...rules('isURL(self)') },
            epoch: { ...int, minimum: 3, ...rules(...added) },
          },
          { required: ['url'] },
        ),
      },
      { required: ['id', 'kind'], ...rules("(self.kind == 'Net') == has(self.net)") },
    );
    const spec = object({ code: { ...text, pattern: '^[A-Z]{3}-\\d{4}$' } }, { required: ['code'] });
    const root = { required: ['spec'], ...rules("self.metadata.name == 'cluster'") };
    return widgetCrd(
      { spec, status: object({ parts: array(item, { maxItems: 9, ...keyedBy('id') }) }) },
      { root, ...WITH_STATUS },
    );
  };
  const { witness, message } = witnessed(crd(), crd('self >= oldSelf'));
  expect(witness.subresource).toBe('status');
  expect([witness.old, witness.new].map(({ status }) => status.parts.map(({ net }) => net.epoch))).toEqual([[4], [3]]);
  expect(witness.new.spec).toEqual(witness.old.spec);
  const created = compileCrd(crd()).admit({ object: witness.old });
  expect(
    compileCrd(crd()).admit({ object: witness.old, oldObject: created.object, subresource: 'status' }).allowed,
  ).toBe(true);
  expect(message).toContain('ratcheting does not apply to a transition rule');
});

it('says whether ratcheting protects stored objects', () => {
  const before = object({ a: int });
  const ratcheted = (rule) => witnessed(crdOf(before), crdOf({ ...before, ...rules(rule) }));
  expect(ratcheted('has(self.a)')).toMatchObject({
    witness: { ratcheted: true },
    message: expect.stringContaining('ratcheting protects'),
  });
  // An evaluation error is never forgiven.
  expect(ratcheted('self.a == self.a')).toMatchObject({
    witness: { ratcheted: false },
    message: expect.stringContaining('does not protect'),
  });
});

it('gives the same witness every time', () => {
  const [before, after] = [crdOf(text), crdOf({ ...text, pattern: '^[a-z]*$' })];
  expect(compare(before, after)).toEqual(compare(before, after));
});

it('seeks no witness against a CRD that the server would refuse', () => {
  const [finding] = compare(crdOf(int), crdOf({ ...int, ...rules('self >') }));
  expect(finding.witness).toBeUndefined();
  expect(finding.message).toContain('no witness was sought');
});

it('tries updates where the base lets a field appear only in one', () => {
  const crd = (bound) =>
    crdOf(
      object({ n: { ...int, ...bound } }, rules({ rule: 'oldSelf.hasValue() || !has(self.n)', optionalOldSelf: true })),
    );
  const { witness } = witnessed(crd({}), crd({ minimum: 1 }));
  expect([witness.old.spec.field, witness.new.spec.field]).toEqual([{}, { n: 0 }]);
});

it('finds the witness of a rule that a newly required field would hide', () => {
  const after = object({ a: { ...int, ...rules('self < 5') }, b: text }, { required: ['b'] });
  expect(
    compare(crdOf(object({ a: int, b: text })), crdOf(after)).map(({ check, witness }) => [
      check,
      witness.new.spec.field,
    ]),
  ).toEqual([
    ['compat/required-added', {}],
    ['compat/rule-added', { a: 5, b: 'a' }],
  ]);
});

it('reports a schema for a key that used to be free', () => {
  const open = (properties) => crdOf(object(properties, { 'x-kubernetes-preserve-unknown-fields': true }));
  expect(witnessed(open({}), open({ a: int })).check).toBe('compat/type-changed');
});

it('reads an empty keyword as the server does', () => {
  const before = object({ a: int }, { required: null, enum: null, 'x-kubernetes-validations': null });
  expect(compare(crdOf(before), crdOf(object({ a: int })))).toEqual([]);
  expect(compare(crdOf(before), crdOf(object({ a: null }, rules({}))))).toMatchObject([
    { check: 'compat/rule-added' },
    { check: 'compat/type-changed' },
  ]);
});
