// Which writes to the main resource a policy on /status judges, and which versions are registered.
import { expect, it } from 'vitest';
import { admit, defaultSubresource, registryOf } from '../../src/engine/admission/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { registrations, withFittingVersions } from '../../src/engine/policy/index.js';
import { object, widget, widgetCrd } from '../crd/widget.js';
import { compile, judge, MATCH, NOW, policyDocument } from './widgets.js';

const REFUSING = { triggers: ['status.size'], rules: [{ rule: 'false' }] };

it.each([
  ['an update that changes guarded status', { size: 1 }, { size: 2 }, {}, false],
  ['an update that removes it', { size: 1 }, undefined, {}, false],
  ['a create with it', null, { size: 2 }, {}, false],
  ['an update of other status', { size: 1 }, { size: 1, other: 1 }, {}, true],
  ['a create with no status', null, undefined, {}, true],
  ['a kind that is known to have the subresource', { size: 1 }, { size: 2 }, { hasStatus: true }, true],
])('on the main resource, %s', (_what, old, status, write, allowed) => {
  expect(judge(REFUSING, old, status, { subresource: '', ...write }, { routeCreates: true }).allowed).toBe(allowed);
});

it.each([
  ['Node', null, false],
  ['Node', {}, true],
  ['Pod', null, true],
])('of the built-in kinds, only a new Node is judged there: %s after %j', (kind, oldObject, allowed) => {
  const set = compile([policyDocument({ ...REFUSING, match: [{ group: '*', kind: '*', resource: '*' }] })]);
  const write = { object: { apiVersion: 'v1', kind, status: { size: 1 } }, oldObject, subresource: '', now: NOW };
  expect(set.review(write, { routeCreates: true }).allowed).toBe(allowed);
});

it.each([
  [{ subresources: { status: {} } }, true],
  [{}, false],
])('with a CRD whose version has %j, a create with a default status is allowed: %s', (version, allowed) => {
  const status = { ...object({ size: { type: 'integer' } }), default: { size: 1 } };
  const crds = registryOf([compileCrd(widgetCrd({ status }, { version }))]);
  const { result } = admit({ crds, policies: compile([policyDocument(REFUSING)]) }, { object: widget({}), now: NOW });
  expect(result).toMatchObject({ allowed, causes: [] });
});

function versionsFor(...fits) {
  const { policies } = compile(fits.map((_, at) => policyDocument(REFUSING, { name: `p${at}` })));
  const fitsOf = (policy) => {
    const { fitting, withStatus = ['v1', 'v2'], readsVersion = false } = fits[policies.indexOf(policy)];
    const unfit = ['v1', 'v2'].filter((one) => !fitting.includes(one)).map((version) => ({ version, mistakes: [] }));
    return [{ ...MATCH, fitting, unfit, withStatus, readsVersion, unconverted: [] }];
  };
  return registrations(withFittingVersions(policies, fitsOf)).map(({ rules }) => rules[0].apiVersions[0]);
}

it.each([
  [[{ fitting: ['v1', 'v2'] }], ['*']],
  [[{ fitting: [] }], ['*']],
  [[{ fitting: ['v2'] }], ['v2']],
  [[{ fitting: ['v1', 'v2'] }, { fitting: ['v2'] }], ['v2']],
  [
    [{ fitting: ['v1'] }, { fitting: ['v2'] }],
    ['v1', 'v2'],
  ],
  [
    [{ fitting: ['v2'] }, { fitting: ['v1', 'v2'], readsVersion: true }],
    ['v2', '*'],
  ],
  [[{ fitting: ['v2'], withStatus: ['v1'] }], ['v2', 'v1']],
])('policies that fit %j are registered for %j', (fits, versions) => {
  expect(versionsFor(...fits)).toEqual(versions);
});

it('an update of a kind with no status subresource goes to the main resource, and is judged there', () => {
  const crds = registryOf([compileCrd(widgetCrd({ status: object({ size: { type: 'integer' } }) }))]);
  const pipeline = { crds, policies: compile([policyDocument(REFUSING)]) };
  const write = { object: widget({ status: { size: 2 } }), oldObject: widget({ status: { size: 1 } }), now: NOW };
  expect(defaultSubresource(pipeline, write.oldObject, write.object)).toBe('');
  expect(admit(pipeline, write).result.refusedBy).toBe('policy');
});
