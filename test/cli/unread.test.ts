// Input that `lint` or `test` would pass over does not give a pass.
import { describe, expect, test } from 'vitest';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { widgetCrd } from '../crd/widget.js';
import { policyDocument, withStatus } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { binding, rule, vap } from '../vap/cluster.js';

async function run(files, ...args) {
  const { status, stdout, stderr } = await statusgate(args, { cwd: scratch(files) });
  return [status, stdout + stderr];
}
const exits = (status, text = '') => [status, expect.stringContaining(text)];
const MAP = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c', namespace: 'a' } };

describe('lint', () => {
  const CRD = widgetCrd({});
  const VAP = vap('v', {
    matchConstraints: { resourceRules: [rule({ apiGroups: ['*'] })] },
    validations: [{ expression: 'object.metadata.name != "x"', message: 'no' }],
  });
  const lint = (other) => run({ 'good.json': widgetCrd({}, { group: 'good.com' }), 'other.yaml': other }, 'lint', '.');

  test.each([
    [{ ...CRD, apiVersion: 'apiextension.k8s.io/v1' }, 'a CRD needs the apiVersion'],
    [{ ...CRD, apiVersion: 'v1' }, 'a CRD needs the apiVersion'],
    [{ ...CRD, apiVersion: undefined }, 'a CRD needs the apiVersion'],
    [{ ...CRD, kind: 'CustomResourceDefintion' }, 'a CRD needs the apiVersion'],
    [{ ...CRD, kind: undefined }, 'a CRD needs the apiVersion'],
    [{ apiVersion: 'v1', kind: 'List', items: CRD }, 'a List needs a list'],
    [stringifyYaml(CRD) + stringifyYaml(MAP), 'a second "kind" hides'],
  ])('cannot pass on mistake %#', async (other, cause) => {
    expect(await lint(other)).toEqual([2, expect.stringMatching(new RegExp(`other.yaml:\\d+:1: ${cause}`))]);
  });

  test.each([
    [
      'a Crossplane definition',
      { ...CRD, apiVersion: 'apiextensions.crossplane.io/v1', kind: 'CompositeResourceDefinition' },
    ],
    ['an openshift/api suite', { apiVersion: CRD.apiVersion, crdName: 'a', tests: {} }],
    ['a custom kind that ends in List', { apiVersion: 'example.com/v1', kind: 'AllowList', items: {} }],
    ['an empty file', ''],
  ])('skips %s', async (_what, other) => {
    expect(await lint(other)).toEqual(exits(0));
  });

  test('cannot pass on empty standard input beside a file', async () => {
    expect(await run({ 'a.json': CRD }, 'lint', '-', 'a.json')).toEqual(exits(2, '<stdin>: holds no document'));
  });

  test.each([
    [{ labels: { version: '1.0.0+build' } }, '1.0.0+build'],
    [{ finalizers: ['a b'] }, '"a b"'],
    [{ lables: {} }, 'metadata.lables'],
  ])('refuses the metadata %j of an admission policy or a binding, as validate does', async (more, cause) => {
    for (const good of [VAP, binding('v')]) {
      const files = { 'a.json': { ...good, metadata: { ...good.metadata, ...more } } };
      for (const command of ['lint', 'validate']) expect(await run(files, command, 'a.json')).toEqual(exits(1, cause));
    }
  });

  test('takes generateName, and check keeps each binding that has one', async () => {
    const generated = (action) => ({
      ...binding('v', { validationActions: [action] }),
      metadata: { generateName: 'b-' },
    });
    const files = { 'v.json': [VAP, generated('Deny'), generated('Audit')], 'x.json': withStatus({}, 'x') };
    expect(await run(files, 'lint', 'v.json')).toEqual(exits(0));
    expect(await run(files, 'check', 'x.json', '--policy', 'v.json')).toEqual(exits(1, 'denied: no'));
  });

  test.each([
    [VAP, { failurePolicy: 'Ignore' }],
    [binding('v'), { validationActions: ['Warn'] }],
    [policyDocument({ rules: [{ rule: 'self.status.n > 0', message: 'no' }] }), { action: 'warn' }],
  ])('skips a part of a policy only if kustomize lists it as a patch (%#)', async (whole, spec) => {
    const files = { 'whole.yaml': whole, 'part.yaml': { ...whole, spec } };
    const lintWith = (kustomization) => run({ ...files, 'kustomization.yaml': kustomization }, 'lint', '.');
    expect(await lintWith({ resources: ['whole.yaml'], patches: [{ path: 'part.yaml' }] })).toEqual(exits(0));
    expect(await lintWith({ resources: ['whole.yaml', 'part.yaml'] })).toEqual(exits(1, 'part.yaml'));
  });
});

describe('a suite', () => {
  const policy = policyDocument({
    context: { maps: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'a' } },
    rules: [{ rule: 'size(context.maps) == 0 && !("system:serviceaccounts" in request.userInfo.groups)' }],
  });
  const suite = (more = {}, steps = [{ expect: 'allowed' }]) =>
    stringifyYaml({
      ...{ apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicyTest', metadata: { name: 's' } },
      spec: { policies: ['p.json'], object: withStatus({}), tests: [{ name: 't', steps }], ...more },
    });

  test.each([
    ['nothing amiss', suite(), exits(0)],
    ['context that is read', suite({ context: [MAP] }), exits(1)],
    ['context of another kind', suite({ context: [{ ...MAP, kind: 'Secret' }] }), exits(0)],
    ['context with no namespace', suite({ context: [{ ...MAP, metadata: { name: 'c' } }] }), exits(2, 'no namespace')],
    ['context in the wrong case', suite({ context: [{ ...MAP, kind: 'Configmap' }] }), exits(2, 'the spelling')],
    ['context in a List', suite({ context: [{ ...MAP, kind: 'List', items: [MAP] }] }), exits(2, 'give its items')],
    ['a service account, by name', suite({ user: 'system:serviceaccount:a:b' }), exits(1)],
    ['the same as a map, with no groups', suite({ user: { username: 'system:serviceaccount:a:b' } }), exits(0)],
    ['tests after a stray separator', `${suite()}---\n- name: lost\n`, exits(2, 'is no part of a suite')],
    ['another object in its file', `${suite()}---\n${stringifyYaml(MAP)}`, exits(0)],
    ['a test that only waits', suite({}, [{ wait: '1h' }]), exits(2, 'judges nothing')],
    ['a wait before a write', suite({}, [{ wait: '1h' }, { expect: 'allowed' }]), exits(0)],
  ])('with %s', async (_what, text, expected) => {
    expect(await run({ 'p.json': policy, 's.test.yaml': text }, 'test', '.')).toEqual(expected);
  });
});
