import { describe, expect, it } from 'vitest';
import { exportCrd, exportVap } from '../../src/commands/export/index.js';
import { compile as compileCel, DYN } from '../../src/engine/cel/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { compile, NOW, policyDocument, withStatus } from '../policy/widgets.js';
import { CHANGED, KEPT, TYPED_CRD, typedRule, typedStatuses } from './typed-sample.js';

const stock = compileCrd(TYPED_CRD);
const objects = typedStatuses(150).map((status) => stock.read(withStatus(status)));
const writes = objects.slice(1).map((object, index) => ({ object, oldObject: objects[index], subresource: 'status' }));
const policiesOf = (rule) => compile([policyDocument({ rules: [typedRule(rule, 'odd')] })]);
const toCrd = (set) => exportCrd(set.policies, TYPED_CRD, { omit: [], replace: [] }).crd;

describe('export crd', () => {
  it.each(KEPT)('keeps the verdicts of %j', (rule) => {
    const set = policiesOf(rule);
    const crd = compileCrd(toCrd(set));
    const verdicts = writes.map((write) => set.review({ ...write, now: NOW }).allowed);
    expect(writes.map((write) => crd.admit(write).allowed)).toEqual(verdicts);
    expect(new Set(verdicts).size).toBe(2);
  });

  it.each(CHANGED)('refuses %j by name', (rule, why) => {
    expect(() => toCrd(policiesOf(rule))).toThrow(new RegExp(`cannot express p/odd: .*${why}`));
  });
});

describe('export vap', () => {
  it.each([...KEPT, ...CHANGED.map(([rule]) => rule)])('keeps the verdicts of %j', (rule) => {
    const set = policiesOf(rule);
    const [{ spec }] = exportVap(set.policies, { omit: [] }).objects;
    const variables = {};
    for (const name of ['object', 'oldObject']) variables[name] = { type: DYN, read: (write) => write[name] };
    for (const { name, expression } of spec.variables ?? [])
      variables[`variables.${name}`] = { type: DYN, read: compileCel(expression, { variables }).program.run };
    const { program } = compileCel(spec.validations[0].expression, { variables });
    expect(writes.map((write) => program.run(write) === true)).toEqual(
      writes.map((write) => set.review({ ...write, now: NOW }).allowed),
    );
  });
});
