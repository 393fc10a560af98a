import { describe, expect, test } from 'vitest';
import { exportVap } from '../../../src/commands/export/index.js';
import { compilePolicies } from '../../../src/engine/policy/index.js';
import { parseDocuments } from '../../../src/sources/files/index.js';
import { policy, run, suite, widget } from '../../support/suites.js';
import { binding, namespace, rule, vap } from '../../vap/cluster.js';

const matchConstraints = { resourceRules: [rule({ apiGroups: ['example.com', 'apps'] })] };
const SIZES = [
  vap('sizes', {
    matchConstraints,
    validations: [
      { expression: 'object == null || object.spec.size <= 5', message: 'too big' },
      { expression: 'oldObject == null || (object != null && object.spec.size >= oldObject.spec.size)' },
    ],
    auditAnnotations: [{ key: 'by', valueExpression: 'request.userInfo.username' }],
  }),
  binding('sizes', {
    matchResources: { objectSelector: { matchExpressions: [{ key: 'free', operator: 'DoesNotExist' }] } },
  }),
];
const size = (value, expected) => ({ patch: { spec: { size: value } }, expect: expected });

function runOn(documents, steps, setup = {}, options = {}) {
  const text = suite({
    policies: ['vap.json'],
    object: widget({ spec: { size: 3 } }),
    ...setup,
    tests: [{ name: 'it', steps }],
  });
  return run({ 'vap.json': documents, 'a.test.yaml': text }, options);
}

async function outcome(...args) {
  const { errors, cases } = await runOn(...args);
  return errors[0]?.message ?? cases[0].message ?? 'passed';
}

test('a suite names a validation by its index, or any of them by the policy', async () => {
  const steps = [
    size(4, 'allowed'),
    size(6, { denied: ['sizes/0'], messages: ['too big'] }),
    size(1, { denied: ['sizes'] }),
    { delete: true, expect: { denied: ['sizes/1'], object: { spec: { size: 4 } } } },
    { user: 'eve', ...size(5, { auditAnnotations: { 'sizes/by': 'eve' } }) },
    { create: { metadata: { labels: { free: 'yes' } }, spec: { size: 9 } }, expect: 'skipped' },
    { delete: true, expect: 'allowed' },
  ];
  const report = await runOn(SIZES, steps, {}, { coverage: true });
  expect(report).toMatchObject({ passed: 1, errors: [], coverage: { percent: 100, total: 4 } });
  expect(await outcome(SIZES, [...steps, size(1, 'allowed')])).toContain('there is no object to update');
});

test.each([
  [size(6, { denied: ['sizes/1'] }), 'actual: denied: [sizes/0]'],
  [size(4, { denied: ['sizes'] }), 'actual: allowed'],
  [size(4, 'skipped'), 'the write was judged'],
  [size('a', { denied: ['sizes'] }), 'actual: errored: [sizes/0, sizes/1]'],
  [size(4, { auditAnnotations: { 'sizes/by': 'eve' } }), 'the audit annotations differ'],
  [size(6, { denied: ['size'] }), 'unknown rule id "size" (did you mean "sizes"?)'],
  [{ create: { kind: 'Gadget', apiVersion: 'other.io/v1' }, expect: 'allowed' }, 'no policy matched'],
])('a wrong expectation fails: %j', async (step, message) => {
  expect(await outcome(SIZES, [step])).toContain(message);
});

test('a policy with no binding passes no test', async () => {
  const { cases, warnings } = await runOn([SIZES[0]], [size(4, 'allowed')]);
  expect(cases[0].message).toContain('it has no binding');
  expect(warnings[0].message).toContain('no binding names sizes');
});

test('a step fails until the Namespace and the authorizer are stated', async () => {
  const expression = "namespaceObject.metadata.labels.env == 'dev' && authorizer.path('/a').check('get').allowed()";
  const documents = [vap('p', { matchConstraints, validations: [{ expression }] }), binding('p')];
  const context = [namespace('default', { env: 'dev' })];
  const object = widget({ metadata: { name: 'w', namespace: 'default' } });
  expect(await outcome(documents, [size(4, 'allowed')], { object })).toContain('it needs the Namespace "default"');
  expect(await outcome(documents, [size(4, 'allowed')], { object, context })).toContain('it needs an authorizer');
  const steps = [size(4, 'allowed'), { authorizer: 'deny', ...size(5, { denied: ['p'] }) }];
  expect(await outcome(documents, steps, { object, context, authorizer: 'allow' })).toBe('passed');
});

test('the result says that a built-in kind has no defaults', async () => {
  const object = widget({ apiVersion: 'apps/v1', kind: 'Deployment', spec: { size: 1 } });
  const { cases } = await runOn(SIZES, [size(2, 'allowed')], { object });
  expect(cases[0]).toMatchObject({
    status: 'passed',
    notes: [expect.stringContaining('Deployment is a built-in kind')],
  });
});

describe("a policy's suite checks its export", () => {
  const text = (most) =>
    policy({
      rules: [
        { id: 'limit', path: 'status.n', rule: `self <= ${most}` },
        { id: 'grows', path: 'status.n', rule: 'self >= oldSelf', action: 'warn' },
      ],
      exemptions: [{ id: 'huge', rules: ['limit'], reason: 'r', when: 'self == 1000' }],
    });
  const exported = (most) =>
    exportVap(compilePolicies(parseDocuments(text(most))).policies, { omit: [], missingContext: 'deny' }).objects;
  const to = (n, expected) => ({ patch: { status: { n } }, expect: expected });
  const steps = [
    to(10, 'allowed'),
    to(11, { denied: ['limit'] }),
    to(1, { warned: ['grows'] }),
    to(1000, { exempted: ['huge'] }),
  ];
  const runWith = (policies, most, options = {}) => {
    const tests = [
      { name: 'it', steps },
      { name: 'own settings', action: 'audit', steps: [to(11, { audited: ['limit'] })] },
    ];
    const spec = { policies, object: widget({ status: { n: 5 } }), tests: tests.slice(0, policies.length) };
    return run({ 'p.yaml': text(10), 'vap.json': exported(most), 'a.test.yaml': suite(spec) }, options);
  };

  test('in place of the policy', async () => {
    expect(await runWith(['vap.json'], 10)).toMatchObject({ passed: 1, errors: [] });
    expect((await runWith(['vap.json'], 11)).failed).toBe(1);
  });

  test('beside the policy, where it adds nothing to coverage and kills no mutant', async () => {
    const options = { coverage: true, mutate: true };
    const { passed, coverage, mutants } = await runWith(['p.yaml', 'vap.json'], 10, options);
    const alone = await runWith(['p.yaml', 'p.yaml'], 10, options);
    expect({ passed, coverage, mutants }).toEqual({ passed: 2, coverage: alone.coverage, mutants: alone.mutants });
    const stale = await runWith(['p.yaml', 'vap.json'], 11);
    expect(stale.cases[0].message).toMatch(
      /step 2: the exported .* differs.*\nexpected: deny: widgets\/limit\nactual: allowed/,
    );
  });
});
