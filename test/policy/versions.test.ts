import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { typecheck, versionFits, versionGaps } from '../../src/engine/policy/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, NOW, policyDocument } from './widgets.js';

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

function reviewInBeta(spec, status, { converted = [], ...write } = {}) {
  const set = compile([policyDocument(spec)]);
  const [policy] = set.policies;
  const gaps = versionGaps(policy, versionFits(policy, known)).map((gap) => ({ ...gap, converted }));
  const kind = { group: MATCH.group, kind: MATCH.kind, version: 'v1beta1' };
  const objects = {
    object: { status: { firings: 5, heat: 5, ...status } },
    oldObject: { status: { firings: 5, heat: 5 } },
  };
  const verdict = set.review({ ...objects, kind, subresource: 'status', sentIn: 'v1beta1', gaps, now: NOW, ...write });
  return [verdict.allowed, verdict.violations.map(({ rule }) => rule), verdict.unjudged.map(({ rule }) => rule)];
}

const FIRED = { rules: [rises('fired')] };
const REQUIRED = { rules: [{ id: 'set', path: 'status', rule: 'has(self.fired)' }] };

it.each([
  ['a change is refused', FIRED, { firings: 1 }, {}, [false, [], ['fired']]],
  ['no change passes', FIRED, {}, {}, [true, [], []]],
  [
    'an unfit trigger hides nothing',
    { ...FIRED, triggers: ['status.fired'] },
    { firings: 1 },
    {},
    [false, [], ['fired']],
  ],
  ['a trigger that fits still applies', { ...FIRED, triggers: ['status.heat'] }, { firings: 1 }, {}, [true, [], []]],
  ['so does a guard', { ...FIRED, when: 'request.dryRun' }, { firings: 1 }, {}, [true, [], []]],
  [
    'a rule that fits is judged',
    { rules: [rises('fired'), rises('heat')] },
    { heat: 1 },
    {},
    [false, ['heat'], ['fired']],
  ],
  [
    'a rule that warns refuses nothing',
    { rules: [rises('fired', { action: 'warn' }), rises('heat')] },
    { heat: 6 },
    {},
    [true, [], ['fired']],
  ],
  [
    'nor does a message',
    { rules: [rises('heat', { messageExpression: 'string(object.status.fired)' })] },
    { heat: 6 },
    {},
    [true, [], []],
  ],
  [
    'nor a policy with a rule for each version',
    { rules: [rises('fired'), rises('firings')] },
    { firings: 6 },
    {},
    [true, [], []],
  ],
  ['a valid write is not called invalid', REQUIRED, { firings: 6 }, {}, [false, [], ['set']]],
  [
    'one that was sent in a version that fits is left to that review',
    REQUIRED,
    { firings: 6 },
    { sentIn: 'v1' },
    [true, [], []],
  ],
  ['so is one that is converted too', REQUIRED, { firings: 6 }, { converted: ['status'] }, [true, [], []]],
])('in a version that does not fit, %s', (_name, spec, status, write, expected) => {
  expect(reviewInBeta(spec, status, write)).toEqual(expected);
});
