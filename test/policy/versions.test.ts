import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { typecheck, versionFits } from '../../src/engine/policy/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, policyDocument } from './widgets.js';

const integer = { type: 'integer' };
const versionOf = (name, fields, served = true) =>
  widgetCrd({ status: object(fields) }, { version: { name, served, subresources: { status: {} } } }).spec.versions[0];
const crd = widgetCrd({});
crd.spec.versions = [
  versionOf('v1', { fired: integer, heat: integer, size: integer }),
  versionOf('v1beta1', { firings: integer, heat: integer, size: { type: 'string' } }),
  versionOf('v1alpha1', {}, false),
];
const known = { models: readCrd(crd).versions };
const rises = (field, more = {}) => ({ id: field, path: `status.${field}`, rule: 'self >= oldSelf', ...more });

it.each([
  ['a field of both', { rules: [rises('heat')] }, ['v1', 'v1beta1'], []],
  ['a path that one lacks', { rules: [rises('fired')] }, ['v1'], ['v1beta1']],
  ['a path that the other lacks', { rules: [rises('firings')] }, ['v1beta1'], ['v1']],
  [
    'a field in an expression',
    { rules: [{ path: 'status', rule: 'self.?fired.orValue(0) < 9' }] },
    ['v1'],
    ['v1beta1'],
  ],
  ['another type', { rules: [rises('size', { rule: 'self > 0' })] }, ['v1'], ['v1beta1']],
  ['a trigger', { triggers: ['status.heat', 'status.fired'], rules: [rises('heat')] }, ['v1'], ['v1beta1']],
  ['a field of each', { rules: [rises('fired'), rises('firings')] }, [], ['v1', 'v1beta1']],
  ['a field of neither', { rules: [rises('cooled')] }, ['v1', 'v1beta1'], []],
  ['a pinned version', { match: [{ ...MATCH, version: 'v1' }], rules: [rises('fired')] }, ['v1'], []],
  [
    'a policy that tests the version',
    { rules: [rises('fired', { when: "object.apiVersion == 'example.com/v1'" })] },
    ['v1', 'v1beta1'],
    [],
  ],
])('tells which served versions fit: %s', (_name, spec, fitting, unfit) => {
  const set = compile([policyDocument(spec)]);
  const [fit, ...others] = versionFits(set.policies[0], known);
  expect([fit.fitting, fit.unfit.map(({ version }) => version), others]).toEqual([fitting, unfit, []]);
  expect(typecheck(set, known).filter(({ code }) => code === 'crd-version')).toHaveLength(unfit.length);
});

it('names the version, what it lacks and the version to match', () => {
  const found = typecheck(compile([policyDocument({ rules: [rises('fired')] })]), known);
  expect(found.find(({ code }) => code === 'crd-version')).toMatchObject({
    message: expect.stringMatching(/does not fit v1beta1 of Widget.example.com, which is served: .* no field "fired"/),
    help: [expect.stringContaining('version: v1"')],
  });
});
