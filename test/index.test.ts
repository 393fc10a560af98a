import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { respond } from '../dist/admission.js';
import {
  CelError,
  compileCrd,
  evaluate,
  InputError,
  lintCrd,
  loadPolicies,
  PolicyError,
  parseObjects,
} from '../dist/index.js';
import { widget, widgetCrd } from './crd/widget.js';
import { MATCH, policyDocument, withStatus } from './policy/widgets.js';
import { ROOT, scratch } from './support/cli.js';
import { blocksOf } from './support/manual.js';

const load = (spec, settings?) => loadPolicies([join(scratch({ 'p.json': policyDocument(spec) }), 'p.json')], settings);

it.each([
  ['docs/library.md', /^3\ntrue\ncurrent-follows-target\n$/],
  ['docs/crds.md', /^true \[\]\n$/],
])('runs the program in %s', (page, printed) => {
  const programs = blocksOf(page).filter(({ language }) => language === 'js');
  expect(programs).toHaveLength(1);
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', programs[0].code], {
    cwd: ROOT,
    env: { ...process.env, FORCE_COLOR: undefined },
  });
  expect([String(stderr), String(stdout)]).toEqual(['', expect.stringMatching(printed)]);
});

it('gives results and errors the fields that the manual shows', async () => {
  const [text, number] = [expect.any(String), expect.any(Number)];
  const thrown = (call) => (async () => call())().catch((error) => error);
  const crdWith = (rule) => widgetCrd({ n: { type: 'integer', 'x-kubernetes-validations': [{ rule }] } });
  const causes = [{ reason: text, field: text, message: text }];
  expect(await thrown(() => parseObjects('a: ['))).toMatchObject({ line: number, column: number, reason: text });
  expect(await thrown(() => evaluate('1 +'))).toMatchObject({ name: 'CelError', phase: 'compile' });
  expect(await thrown(() => evaluate('1 / 0'))).toMatchObject({ name: 'CelError', phase: 'runtime' });
  expect(await thrown(() => compileCrd(crdWith('self +')))).toMatchObject({ name: 'CrdError', causes });
  expect(compileCrd(crdWith('self > 1')).admit({ object: { ...widget(), n: 1 } })).toMatchObject({
    allowed: false,
    causes,
    object: { n: 1 },
    warnings: [],
    message: text,
  });
  expect(lintCrd(crdWith('self +'))).toMatchObject([{ check: text, severity: 'error', field: text, message: text }]);
  const problems = [{ file: text, line: 1, column: number, field: 'spec.rules[0].rule', message: text }];
  expect(await thrown(() => load({ rules: [{ rule: '1 +' }] }))).toMatchObject({ name: 'PolicyError', problems });
});

it('parses, evaluates and admits', () => {
  const [self] = parseObjects('count: 9223372036854775807');
  expect(evaluate('self.count - 1', { self })).toBe(9223372036854775806n);
  expect(() => evaluate('self.count + 1', { self })).toThrow(CelError);
  expect(() => parseObjects('a: [')).toThrow(InputError);
  expect(compileCrd(widgetCrd({ n: { type: 'integer', default: 1 } })).admit({ object: widget() }).object.n).toBe(1);
});

it('lints a CRD', () => {
  const crd = widgetCrd({ n: { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self +' }] } });
  expect(lintCrd(crd)).toMatchObject([{ check: expect.stringMatching(/^server\//), severity: 'error' }]);
});

it('reviews with the built-in policy, at any size', async () => {
  const etcd = (latestAvailableRevision) => ({
    apiVersion: 'operator.openshift.io/v1',
    kind: 'Etcd',
    spec: { note: 'x'.repeat(1_200_000) },
    status: { latestAvailableRevision },
  });
  expect((await loadPolicies(['static-pod-rollout'])).review({ object: etcd(1), oldObject: etcd(2) })).toMatchObject({
    allowed: true,
    violations: [
      {
        policy: 'static-pod-rollout',
        rule: 'latest-available-monotonic',
        action: 'warn',
        field: 'status.latestAvailableRevision',
      },
    ],
    exemptions: [],
    causes: [],
  });
});

it('shows a rule a field that was present before and is absent after', async () => {
  const policies = await load({ rules: [{ path: 'status', rule: 'has(self.target) || !has(oldSelf.target)' }] });
  const { violations } = policies.review({
    object: withStatus({}),
    oldObject: withStatus({ target: 4 }),
    explain: true,
  });
  expect(violations[0].saw).toEqual({ 'self.target': null, 'oldSelf.target': 4 });
});

it('says why a policy on the main resource missed a status write', async () => {
  const policies = await load({ match: [{ ...MATCH, subresource: '' }], rules: [{ rule: 'false' }] });
  const result = policies.review({ object: withStatus({ n: 1 }), oldObject: withStatus({}), subresource: 'status' });
  expect(result).toMatchObject({ allowed: true, matched: [], skipped: [expect.stringContaining('goes to /status')] });
});

it('judges expiry by the present, or by the time given', async () => {
  const exemptions = [{ id: 'old', rules: ['r0'], reason: 'why', expires: '2020-01-01' }];
  const policies = await load({ rules: [{ rule: 'false' }], exemptions });
  expect(policies.review({ object: withStatus({}) }).violations).toMatchObject([
    { lapsed: ['old'], message: expect.stringContaining('expired') },
  ]);
  expect(policies.review({ object: withStatus({}), now: new Date(0) }).allowed).toBe(true);
});

it('rejects a broken policy, and a write that is no object', async () => {
  await expect(load({ rules: [{ rule: '1 +' }] })).rejects.toThrow(PolicyError);
  const policies = await loadPolicies();
  expect(() => policies.review({ object: parseObjects('a: 1') })).toThrow('needs one object');
});

it('takes policies from memory, beside built-ins and without the default', async () => {
  const document = policyDocument({ rules: [{ rule: 'false' }] });
  expect((await loadPolicies(document)).review({ object: withStatus({}) }).refusedBy).toBe('policy');
  const skippedBy = async (sources) => (await loadPolicies(sources)).review({ object: { kind: 'Other' } }).skipped;
  expect(await skippedBy([document])).toHaveLength(1);
  expect(await skippedBy([document, 'static-pod-rollout'])).toHaveLength(2);
  await expect(loadPolicies([document, policyDocument({ rules: [{ rule: 1 }] })])).rejects.toMatchObject({
    problems: [{ file: '<source 1>', field: 'spec.rules[0].rule' }],
  });
  await expect(loadPolicies([{ kind: 'ConfigMap' }])).rejects.toThrow(PolicyError);
});

it.each([
  [[], { params: { nope: 1 } }, /^params\["nope"\]: no loaded policy/],
  [[], { actions: ['nope=warn'] }, /^actions\["nope=warn"\]/],
  [[], { match: ['nope'] }, /^match\["nope"\]/],
  [[], { kubeVersion: '0.1' }, /^kubeVersion: /],
  ['conditions', {}, /in the option match/],
])('names the option, not a flag, for %j with %j', async (sources, settings, message) => {
  const error = await loadPolicies(sources, settings).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain('--');
});

it('says that only a gate is loaded', async () => {
  const gates = await loadPolicies('argocd-ready');
  expect(gates.review({ object: withStatus({}) }).skipped).toEqual([expect.stringContaining('only gates')]);
  expect(() => respond(gates, {})).toThrow('only gates');
});

it('answers an AdmissionReview, as an object or as JSON', async () => {
  const policies = await loadPolicies(policyDocument({ rules: [{ rule: 'self.status.n < 9007199254740993' }] }));
  const review = (n) => ({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: { uid: 'u', operation: 'CREATE', object: withStatus({ n }) },
  });
  expect(respond(policies, review(9007199254740993n)).response).toMatchObject({ uid: 'u', allowed: false });
  expect(respond(policies, review(9007199254740992n)).response).toEqual({ uid: 'u', allowed: true });
  expect(respond(policies, JSON.stringify(review(1)))).toMatchObject({ kind: 'AdmissionReview' });
  expect(() => respond(policies, '{}')).toThrow(expect.objectContaining({ statusCode: 400 }));
});

it('runs suites and answers reviews through the subpaths of the package, without Fastify', () => {
  const program = `
    import { createRequire } from 'node:module';
    import { loadPolicies } from 'statusgate';
    import { respond } from 'statusgate/admission';
    import { runSuites } from 'statusgate/suites';
    const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: { uid: 'u', operation: 'DELETE' } };
    const { response } = respond(await loadPolicies(), review);
    const { passed, failed } = await runSuites(['policies/pods-scheduled']);
    const hasFastify = () => Object.keys(createRequire(process.cwd() + '/').cache).some((file) => file.includes('fastify'));
    const before = hasFastify();
    await import('fastify');
    console.log(JSON.stringify([response.allowed, passed > 0, failed, before, hasFastify()]));`;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd: ROOT });
  expect([String(stderr), String(stdout)]).toEqual(['', '[true,true,0,false,true]\n']);
});
