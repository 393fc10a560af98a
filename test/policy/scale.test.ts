import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { typecheck } from '../../src/engine/policy/index.js';
import { object, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, policyDocument } from './widgets.js';

const DEPLOYMENTS = { group: 'apps', kind: 'Deployment', resource: 'deployments', subresource: '' };
const WIDGETS = { ...MATCH, subresource: '' };
const small = (path) => ({ rules: [{ path, rule: 'self < 9' }] });

it.each([
  [DEPLOYMENTS, small('spec.replicas'), 'spec.replicas of Deployment.apps'],
  [DEPLOYMENTS, { rules: [{ rule: 'self.spec == oldSelf.spec' }] }, 'spec.replicas of Deployment.apps'],
  [DEPLOYMENTS, { rules: [{ rule: 'has(self.spec)' }] }],
  [DEPLOYMENTS, { ...small('spec.replicas'), triggers: ['spec.template'] }],
  [{ ...DEPLOYMENTS, subresource: 'status' }, small('spec.replicas')],
  [WIDGETS, small('spec.size'), 'spec.size of Widget.example.com'],
  [WIDGETS, small('spec.replicas')],
])('says whether /scale gets past %j with %j', (match, spec, field?) => {
  const subresources = { scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } };
  const crd = widgetCrd({ spec: object({ size: { type: 'integer' } }) }, { version: { subresources } });
  const found = typecheck(compile([policyDocument({ match: [match], ...spec })]), { models: readCrd(crd).versions });
  expect(found.filter(({ code }) => code === 'scale-bypass').map(({ message }) => message)).toEqual(
    field ? [`a write to /scale changes ${field}, and the webhook cannot judge it by r0`] : [],
  );
});
