import { describe, expect, it } from 'vitest';
import { analyzeCrd, readCrd } from '../../src/engine/crd/index.js';
import { alwaysPasses, executeRule, fieldsOf, onSomePath, verdictOf, withSchema } from '../../src/engine/rule/index.js';
import { compileVap } from '../../src/engine/vap/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, judge, policyDocument } from '../policy/widgets.js';

const range = (rules) =>
  object({ low: { type: 'integer' }, high: { type: 'integer' } }, { required: ['high'], ...rules });
const crdWith = (rules?) => {
  const crd = widgetCrd({ spec: range(rules) });
  crd.spec.versions[0].schema.openAPIV3Schema.required = ['spec'];
  return crd;
};
const root = readCrd(crdWith()).versions[0].root.schema;

/** The same guard and condition on `spec`, in each kind of rule. */
const FORMS = {
  'a CRD rule': (when, rule) =>
    analyzeCrd(crdWith({ 'x-kubernetes-validations': [{ rule: `${when} ? ${rule} : true` }] })).rules[0],
  'a policy rule': (when, rule) =>
    withSchema(compile([policyDocument({ rules: [{ path: 'spec', when, rule }] })]).policies[0].rules[0], root),
  'a VAP validation': (when, rule) => {
    const spec = {
      matchConstraints: {
        resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['widgets'] }],
      },
      matchConditions: [{ name: 'guard', expression: when.replaceAll('self', 'object.spec') }],
      variables: [{ name: 'spec', expression: 'object.spec' }],
      validations: [{ expression: rule.replaceAll('self', 'variables.spec') }],
    };
    const head = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingAdmissionPolicy' };
    return withSchema(
      compileVap({ value: { ...head, metadata: { name: 'range' }, spec } }, {}, []).validations[0],
      root,
    );
  },
};

describe.each(Object.entries(FORMS))('%s', (_, lower) => {
  const mayErr = (rule) => onSomePath((pc) => typeof executeRule(rule, pc, {}) !== 'boolean');

  it('can end in an error on an optional field, unless a guard tests it', () => {
    expect(mayErr(lower('true', 'self.low <= self.high'))).toBe(true);
    expect(mayErr(lower('has(self.low)', 'self.low <= self.high'))).toBe(false);
  });

  it('always passes if its guard implies its condition', () => {
    expect(alwaysPasses(lower('self.high > 5', 'self.high > 3'), {})).toBe(true);
    expect(alwaysPasses(lower('self.high > 3', 'self.high > 5'), {})).toBe(false);
  });

  it('reads the fields of its guard and its condition', () => {
    expect(fieldsOf(lower('has(self.low)', 'self.high > 0'))).toEqual([
      { path: ['spec', 'low'], whole: false },
      { path: ['spec', 'high'], whole: true },
    ]);
  });
});

it('the policy evaluator gives the verdict of the lowered rule, whatever each clause comes to', () => {
  const results = { true: true, false: false, 'self.absent': 'error' };
  const logic = {
    holds: ({ program }) => results[program.source.replace('object', 'self')],
    guarded: (guard, body) => (logic.holds(guard) === true ? body() : !logic.holds(guard) || 'error'),
    any: (alternatives) => alternatives.includes(true),
  };
  const texts = Object.keys(results);
  for (const outer of texts)
    for (const when of texts)
      for (const rule of texts)
        for (const exempt of texts) {
          const exemptions = [{ id: 'e', rules: ['r0'], reason: 'why', when: exempt }];
          const spec = { when: outer.replace('self', 'object'), rules: [{ when, rule }], exemptions };
          const [lowered] = compile([policyDocument(spec)]).policies[0].rules;
          expect(judge(spec, { n: 1 }, { n: 2 }).allowed, JSON.stringify(spec)).toBe(verdictOf(lowered, logic));
        }
});

it("a loop variable named oldSelf makes a CRD's rule a transition rule, as it does to the server", () => {
  expect(FORMS['a CRD rule']('true', '[1].all(oldSelf, oldSelf > 0)')).toMatchObject({
    needsOld: true,
    ratchet: false,
  });
});
