import { describe, expect, test } from 'vitest';
import type { TestReport } from '../../../src/commands/test/index.js';
import { parseYaml } from '../../../src/sources/files/index.js';
import { body, repository } from '../../support/openshift.js';
import { policy, run, suite, widget, widgetCrd } from '../../support/suites.js';
import { binding, rule, vap } from '../../vap/cluster.js';

const limit = { id: 'limit', path: 'status.n', rule: 'self <= 10' };
const to = (n: unknown, expected: unknown) => ({ patch: { status: { n } }, expect: expected });
const DENIED = { denied: ['limit'] };
const WEAK = [to(1, 'allowed'), to(99, DENIED)];
const object = widget({ status: { n: 0 } });

function files(spec: object, steps: object[], more: object = {}) {
  return {
    'p.yaml': policy(spec),
    'a.yaml': suite({ policies: ['p.yaml'], object, tests: [{ name: 'it', steps }], ...more }),
  };
}

const survivors = ({ mutants = [] }: TestReport) => mutants.filter(({ status }) => status === 'survived');
const mutate = (given: Record<string, unknown>) => run(given, { mutate: true });

describe('coverage', () => {
  const coverage = async (spec: object, steps: object[]) =>
    (await run(files(spec, steps), { coverage: true })).coverage;

  test('needs each rule seen to pass and to fail', async () => {
    expect(await coverage({ rules: [limit] }, [to(1, 'allowed')])).toEqual({
      percent: 50,
      seen: 1,
      total: 2,
      rules: [
        {
          kind: 'rule',
          name: 'widgets/limit',
          file: 'p.yaml',
          line: 11,
          passed: true,
          failed: false,
          missing: ['fail'],
        },
      ],
    });
    expect(await coverage({ rules: [limit] }, WEAK)).toMatchObject({ percent: 100 });
  });

  test('an error, a guard or a ratcheted failure shows nothing', async () => {
    const rules = [{ ...limit, when: 'self != 99' }];
    const steps = [to('x', { errored: ['limit'] }), to(99, 'allowed')];
    expect(await coverage({ rules }, steps)).toMatchObject({ percent: 0 });
    const legacy = files({ rules: [limit] }, [to(11, 'allowed')], { object: widget({ status: { n: 11 } }) });
    expect(await run(legacy, { coverage: true })).toMatchObject({ passed: 1, coverage: { percent: 0 } });
  });

  test('an exemption that always holds cannot be seen to fail', async () => {
    const exemptions = [
      { id: 'some', rules: ['limit'], reason: 'r', when: 'self == 50' },
      { id: 'all', rules: ['limit'], reason: 'r' },
    ];
    const found = await coverage({ rules: [limit], exemptions }, [to(1, 'allowed'), to(99, { exempted: ['all'] })]);
    expect(found?.rules.map(({ missing }) => missing)).toEqual([[], ['pass'], []]);
    expect(found?.percent).toBe(80);
  });

  test('a rule that the variants of a CRD share counts once, at its line', async () => {
    const given = repository({
      tests: { onCreate: [{ name: 'it', initial: body('spec: {size: 11}'), expectedError: 'too big' }] },
    });
    const { rules = [] } = (await run(given, { coverage: true })).coverage ?? {};
    expect(rules.map(({ name, missing }) => [name, missing])).toEqual([
      ['Widget.spec.size: self <= 10', ['pass']],
      ['Widget.status.revision: self >= oldSelf', ['pass', 'fail']],
    ]);
    expect(given[rules[0]?.file as never]?.split('\n')[(rules[0]?.line ?? 0) - 1]).toContain('rule: self <= 10');
  });
});

describe('mutants', () => {
  test('survive a weak test, and none survives the bounds', async () => {
    const weak = await mutate(files({ rules: [limit] }, WEAK));
    expect(survivors(weak).map(({ mutated }) => mutated)).toEqual(['self < 10', 'self <= 11', 'self <= 9']);
    expect(survivors(weak)[0]).toMatchObject({ file: 'p.yaml', line: 13, original: 'self <= 10', tests: 1 });
    const strong = await mutate(files({ rules: [limit] }, [to(10, 'allowed'), to(11, DENIED)]));
    expect(strong.mutants?.map(({ status }) => status)).toEqual(Array(5).fill('killed'));
  });

  test('are made of guards, variables and exemptions too, but not of messages', async () => {
    const variables = [{ name: 'own', expression: '1' }];
    const spec = {
      when: 'has(object.status)',
      variables: [{ name: 'max', expression: '10' }],
      rules: [
        {
          ...limit,
          when: 'self != 7',
          variables,
          rule: 'self <= variables.max + variables.own',
          messageExpression: 'string(1)',
        },
      ],
      exemptions: [{ id: 'big', rules: ['limit'], reason: 'r', when: 'self > 100' }],
    };
    const { mutants = [] } = await mutate(files(spec, WEAK));
    expect([...new Set(mutants.map((mutant) => mutant.in))].sort()).toEqual([
      'exemptions.big',
      'rules.limit',
      'rules.limit.variables.own',
      'rules.limit.when',
      'variables.max',
      'when',
    ]);
  });

  test('that do not compile are neither killed nor survivors', async () => {
    const rules = [{ ...limit, rule: "size('a' + 'b') >= self" }];
    const { mutants = [] } = await mutate(files({ rules }, WEAK));
    expect(mutants.map(({ to }) => to).sort()).toEqual(['false', "size('a' + 'b') > self", 'true']);
  });

  test('are run only against the tests that reach them', async () => {
    const rules = [limit, { id: 'other', path: 'status.m', rule: 'self' }];
    expect(survivors(await mutate(files({ rules }, WEAK))).at(-1)).toMatchObject({ in: 'rules.other', tests: 0 });
  });

  test('get only so many suggestions, and a warning says so', async () => {
    const report = await run(files({ rules: [limit] }, WEAK), { mutate: true, maxSuggestions: 2 });
    expect(survivors(report).map(({ suggestion }) => suggestion?.under)).toEqual([
      'spec.tests',
      'spec.tests',
      undefined,
    ]);
    expect(report.warnings[0]?.message).toContain('the first 2 survivors');
  });

  test('are not run while a test fails', async () => {
    const report = await mutate(files({ rules: [limit] }, [to(99, 'allowed')]));
    expect(report.mutants).toBeUndefined();
    expect(report.warnings[0]?.message).toContain('every test must pass first');
  });
});

describe('equivalent marks', () => {
  const mark = { in: 'rules.limit', from: 'self<=10', to: '(self < 10)', reason: 'never 10' };

  test('excuse one mutant each', async () => {
    const report = await mutate(files({ rules: [limit] }, WEAK, { equivalent: [mark] }));
    expect(report.mutants?.filter(({ status }) => status === 'equivalent')).toMatchObject([
      { to: 'self < 10', reason: 'never 10' },
    ]);
    expect(survivors(report)).toHaveLength(2);
    expect(report.errors).toEqual([]);
  });

  test('that are printed can be pasted, even for equal changes in one rule', async () => {
    const rules = [{ ...limit, rule: 'self <= 10 && self <= 10' }];
    const left = survivors(await mutate(files({ rules }, WEAK)));
    const equivalent = left.map(({ mark = '' }) => ({ ...(parseYaml(mark) as object[])[0], reason: 'r' }));
    expect(equivalent).toContainEqual({ ...mark, from: 'self <= 10', to: 'self < 10', occurrence: 2, reason: 'r' });
    const marked = await mutate(files({ rules }, WEAK, { equivalent: equivalent.slice(1) }));
    expect(marked.errors).toEqual([]);
    expect(survivors(marked)).toEqual([left[0]]);
  });

  test.each([
    [{ to: 'true' }, 'the test "it" kills that mutant'],
    [{ from: 'self <= 20' }, 'rules.limit has no such mutant'],
    [{ in: 'rules.gone' }, 'there is no expression named rules.gone'],
    [{ reason: '' }, 'must not be empty'],
  ])('with %j are an error', async (change, message) => {
    const { errors } = await mutate(files({ rules: [limit] }, WEAK, { equivalent: [{ ...mark, ...change }] }));
    expect(errors).toMatchObject([
      { file: 'a.yaml', line: expect.any(Number), message: expect.stringContaining(message) },
    ]);
  });

  test('work in an openshift/api suite', async () => {
    const onCreate = [{ name: 'it', initial: body('spec: {size: 11}'), expectedError: 'too big' }];
    const { mutants, errors } = await mutate(
      repository({ tests: { onCreate }, equivalent: [{ ...mark, in: 'crd.spec.size' }] }),
    );
    expect(errors).toEqual([]);
    expect(mutants?.find(({ to }) => to === 'self < 10')?.status).toBe('equivalent');
  });
});

describe('a suggested test, once pasted, passes and kills its mutant', () => {
  /** `build` gives the files, with the suggested tests added to the list that each names. */
  async function pasteEach(build: (added: (under: string) => object[]) => Record<string, unknown>) {
    const before = await run(
      build(() => []),
      { mutate: true, maxSuggestions: 100 },
    );
    expect(survivors(before).length).toBeGreaterThan(2);
    const suggested = survivors(before).flatMap(({ suggestion }) =>
      suggestion ? { suggestion, ...parseYaml(suggestion.yaml)[0] } : [],
    );
    const distinct = (keyOf) => new Set(suggested.map((one) => JSON.stringify(keyOf(one)))).size;
    expect(distinct(({ name }) => name)).toBe(suggested.length);
    expect(distinct(({ name, suggestion, ...rest }) => rest)).toBe(suggested.length);
    for (const { suggestion: own, killedBySuggestion, mutated, in: site, version } of survivors(before)) {
      const suggestion = own ?? suggested.find(({ name }) => name === killedBySuggestion)?.suggestion;
      expect(suggestion, mutated).toBeTruthy();
      const after = await mutate(
        build((under) => (under === suggestion?.under ? (parseYaml(suggestion.yaml) as object[]) : [])),
      );
      expect(after).toMatchObject({ failed: 0, errors: [] });
      expect(after.passed).toBeGreaterThan(before.passed);
      expect(
        after.mutants?.find((mutant) => mutant.in === site && mutant.version === version && mutant.mutated === mutated)
          ?.status,
      ).toBe('killed');
    }
  }
  const pasteStories = (others: Record<string, unknown>, spec: object, tests: object[]) =>
    pasteEach((added) => ({ ...others, 'a.yaml': suite({ ...spec, tests: [...tests, ...added('spec.tests')] }) }));

  test('for a policy with no schema, with params, context and an exemption', async () => {
    const spec = {
      params: { max: 3 },
      context: { settings: { apiVersion: 'v1', kind: 'ConfigMap', name: 'settings' } },
      rules: [{ ...limit, rule: 'self >= oldSelf && self <= params.max' }],
      exemptions: [
        { id: 'off', rules: ['limit'], reason: 'r', when: "context.settings.data.mode == 'off' && self > 0" },
      ],
    };
    const context = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { mode: 'on' } }];
    await pasteStories({ 'p.yaml': policy(spec) }, { policies: ['p.yaml'], object, context }, [
      { name: 'it', params: { max: 50 }, steps: WEAK },
    ]);
  });

  test('for a gate that reads the time', async () => {
    const rules = [
      { id: 'settled', rule: "now - timestamp(self.status.since) >= duration('10m') && self.status.n > 1" },
    ];
    const objects = [widget({ status: { n: 5, since: '2026-01-01T00:00:00Z' } })];
    const spec = { policies: ['p.yaml'], objects, now: '2026-01-02T00:00:00Z' };
    await pasteStories({ 'p.yaml': policy({ rules }, 'StatusGate') }, spec, [
      { name: 'it', steps: [{ expect: 'ready' }] },
    ]);
  });

  test('for a variable that only a message reads', async () => {
    const rules = [
      {
        ...limit,
        variables: [{ name: 'over', expression: 'self - 10' }],
        messageExpression: "'%d over'.format([variables.over])",
      },
    ];
    await pasteStories({ 'p.yaml': policy({ rules }) }, { policies: ['p.yaml'], object }, [
      { name: 'it', steps: WEAK },
    ]);
  });

  test('for a CRD, in a field that no test has', async () => {
    const properties = { min: { type: 'integer' }, max: { type: 'integer' } };
    const range = {
      type: 'object',
      required: ['min', 'max'],
      properties,
      'x-kubernetes-validations': [{ rule: 'self.min <= self.max && self.min >= oldSelf.min' }],
    };
    const crd = widgetCrd({ status: { type: 'object', properties: { range } } });
    await pasteStories({ 'crd.json': crd }, { crd: 'crd.json' }, [
      { name: 'it', steps: [{ create: widget(), expect: 'allowed' }] },
    ]);
  });

  test("for a schema's bounds, pattern and enum, in each served version", async () => {
    const spec = {
      type: 'object',
      properties: {
        size: { type: 'integer', maximum: 5 },
        name: { type: 'string', maxLength: 8, pattern: '^[a-z]+$' },
        tier: { type: 'string', enum: ['gold', 'tin'] },
      },
    };
    const crd = widgetCrd({ spec });
    const other = structuredClone(crd.spec.versions[0]);
    other.schema.openAPIV3Schema.properties.spec.properties = { size: { type: 'integer', maximum: 7 } };
    crd.spec.versions.push({ ...other, name: 'v2', storage: false });
    await pasteStories({ 'crd.json': crd }, { crd: 'crd.json', versions: 'all' }, [
      { name: 'it', steps: [{ create: widget({ spec: { size: 1 } }), expect: 'allowed' }] },
    ]);
  });

  test('for a ValidatingAdmissionPolicy, with a condition, a variable and a param', async () => {
    const spec = {
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConstraints: { resourceRules: [rule({ apiGroups: ['example.com'] })] },
      matchConditions: [{ name: 'gold', expression: "object.spec.tier == 'gold'" }],
      variables: [{ name: 'most', expression: 'int(params.data.most) + 1' }],
      validations: [{ expression: 'object.spec.size <= variables.most' }],
    };
    const paramRef = { name: 'limits', namespace: 'default', parameterNotFoundAction: 'Deny' };
    const limits = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'limits' }, data: { most: '3' } };
    const others = { 'vap.json': [vap('sizes', spec), binding('sizes', { paramRef }), limits] };
    const steps = [{ create: widget({ spec: { tier: 'gold', size: 1 } }), expect: 'allowed' }];
    await pasteStories(others, { policies: ['vap.json'] }, [{ name: 'it', steps }]);
  });

  test('for an openshift/api suite, on every variant', async () => {
    const own = { name: 'it', initial: body('spec: {size: 99}'), expectedError: 'too big' };
    await pasteEach((added) =>
      repository({ tests: { onCreate: [own, ...added('tests.onCreate')], onUpdate: added('tests.onUpdate') } }),
    );
  });
});
