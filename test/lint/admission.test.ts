// Guarantees, and the checks that policies and ValidatingAdmissionPolicies share with CRD rules.
import { afterAll, describe, expect, it } from 'vitest';
import { checkGuarantees } from '../../src/commands/lint/guarantees.js';
import { findingOf, lintDocuments } from '../../src/commands/lint/index.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { array, object, rules, widgetCrd } from '../crd/widget.js';
import { compile, MATCH, policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';

const int = { type: 'integer' };
const STATUS = { status: {} };
const SCALE = { ...STATUS, scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.count' } };
const MAIN = { ...MATCH, subresource: '' };

/** Each version is `[properties of status, subresources]`. The first is the one that is stored. */
function crdWith(...versions) {
  const crd = widgetCrd({});
  crd.spec.versions = versions.map(([status, subresources = STATUS], at) => ({
    name: `v${at + 1}`,
    served: true,
    storage: at === 0,
    subresources,
    schema: { openAPIV3Schema: object({ spec: object({ max: int, replicas: int }), status: object(status) }) },
  }));
  return crd;
}

const policyWith = (rules, more = {}) =>
  policyDocument({ rules: rules.map((rule) => ({ message: 'is refused', ...rule })), ...more });

function summaryOf({ diagnostics, proofs }) {
  const findings = diagnostics.map(findingOf);
  return { findings, checks: findings.map(({ check }) => check), results: proofs.map(({ result }) => result) };
}

const lint = (...objects) => summaryOf(lintDocuments(parseDocuments(JSON.stringify(objects))));

const solver = new Solver();
afterAll(() => solver.close());
const prove = (policy, value) => summaryOf(checkGuarantees(compile([policy]).policies, [{ value }], solver, {}));

describe('a guarantee', () => {
  const count = { count: int };
  const SMALL = 'self.?status.?count.orValue(0) <= 10';
  const WITHIN = 'self.?status.?count.orValue(0) <= self.?spec.?max.orValue(0)';
  const FEW = 'self.?spec.?replicas.orValue(0) <= 3';
  const FRESH = 'self.?status.?count.orValue(0) == self.metadata.?generation.orValue(0)';
  const kept = (holds, more = {}) => policyWith([{ rule: holds }], { guarantees: [{ id: 'g', holds }], ...more });
  const capped = (more = {}) =>
    kept(SMALL, { rules: [{ id: 'cap', path: 'status.count', rule: 'self <= 10', message: 'no' }], ...more });
  const both = { match: [MATCH, MAIN] };
  const gold = { objectSelector: { matchLabels: { tier: 'gold' } } };
  const converted = crdWith([count], [count]);
  converted.spec.conversion = {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://example.com/convert' } },
  };

  const withStatus = (crd, ...more) => {
    for (const [at, { schema }] of crd.spec.versions.entries())
      Object.assign(schema.openAPIV3Schema.properties.status, more[at]);
    return crd;
  };
  const onV1 = (holds) => capped({ match: [{ ...MATCH, version: 'v1' }], guarantees: [{ id: 'g', holds }] });
  const set = array(int, { 'x-kubernetes-list-type': 'set' });
  const keyed = (key) =>
    array(object({ key }, { required: ['key'] }), {
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['key'],
    });
  const ruled = (rule) => withStatus(crdWith([{ ...count, other: int }]), rules(rule));
  const loose = policyWith([{ path: 'status.count', rule: 'self <= 7919' }], {
    guarantees: [{ id: 'g', holds: SMALL }],
  });

  it.each([
    ['versions differ in a set, and none is read', capped(), crdWith([{ ...count, set }], [count])],
    ['versions differ only in what is not read', capped(), crdWith([count], [{ ...count, other: int }])],
    [
      'a field is read both whole and in part',
      capped({
        rules: [
          { path: 'status.count', rule: 'self <= 10' },
          { path: 'status', rule: 'self != oldSelf' },
        ],
      }),
      crdWith([count], [count]),
    ],
    ['/scale writes another field', kept(WITHIN, both), crdWith([count, SCALE])],
    [
      'its matches have one selector',
      kept(WITHIN, { match: both.match.map((one) => ({ ...one, ...gold })) }),
      crdWith([count]),
    ],
  ])('is proved where %s', (_, policy, crd) => {
    expect(prove(policy, crd)).toMatchObject({ checks: [], results: crd.spec.versions.map(() => 'proved') });
  });

  it.each([
    [
      'the stored version has a default',
      capped(),
      crdWith([{ count: { ...int, default: 50 } }], [count]),
      'stored as v1',
    ],
    [
      'it reads the apiVersion',
      kept(`self.apiVersion != 'example.com/v1' || ${SMALL}`),
      crdWith([count], [count]),
      'reads apiVersion',
    ],
    [
      'only one version requires a field that leaves no room for another',
      onV1('!has(self.status) || !has(self.status.count)'),
      withStatus(
        crdWith([{ ...count, other: int }], [{ ...count, other: int }]),
        { maxProperties: 1, required: ['other'] },
        { maxProperties: 1 },
      ),
      'written as v2',
    ],
    [
      'another version can store a repeat, after which sets are not checked',
      onV1(
        '!has(self.status) || !has(self.status.set) || size(self.status.set) < 2 || self.status.set[0] != self.status.set[1]',
      ),
      crdWith([{ ...count, set, other: set }], [{ ...count, set, other: array(int) }]),
      'differs at status.other',
    ],
    [
      'the keys of a list that it reads differ by version',
      onV1('size(self.?status.?list.orValue([])) <= 1'),
      crdWith([{ ...count, list: keyed({ ...int, enum: [1] }) }], [{ ...count, list: keyed(int) }]),
      'differs at status.list[*].key',
    ],
    [
      'the match names another resource',
      capped({ match: [{ ...MATCH, resource: 'gadgets' }] }),
      crdWith([count]),
      'no CRD',
    ],
    ['a webhook converts', capped(), converted, 'conversion webhook'],
    [
      'a version outside the match has no /status',
      capped({ match: [{ ...MATCH, version: 'v1' }] }),
      crdWith([count], [count, {}]),
      'does not match v2',
    ],
    ['/scale writes its field', kept(FEW, both), crdWith([count, SCALE]), '/scale'],
    [
      'only a version outside the match has /scale',
      kept(FEW, { match: [{ ...MAIN, version: 'v1' }] }),
      crdWith([count], [count, SCALE]),
      '/scale',
    ],
    ['it reads the generation', kept(FRESH, both), crdWith([count, SCALE]), 'metadata.generation'],
    [
      'the main resource is matched for some objects only',
      kept(WITHIN, { match: [MATCH, { ...MAIN, ...gold }] }),
      crdWith([count]),
      'does not hold',
    ],
  ])('is not proved where %s', (_, policy, crd, reason) => {
    const { findings, results } = prove(policy, crd);
    expect(results).not.toContain('proved');
    expect(findings.map(({ message }) => message).join('\n')).toContain(reason);
  });

  it('states what its proof assumes', async () => {
    const { stdout } = await statusgate(['lint', scratch({ 'crd.json': crdWith([count]), 'p.json': capped() })]);
    expect(stdout).toContain('each proof assumes that integers are sent as integers');
  });

  it.each([
    ['a rule of the CRD refuses', loose, ruled('self.?count.orValue(0) <= 10'), 'a rule of the CRD refuses'],
    [
      'the policy refuses once it is converted',
      kept(WITHIN, {
        match: [
          { ...MATCH, version: 'v1' },
          { ...MAIN, version: 'v2' },
        ],
      }),
      crdWith([count], [count]),
      'not proved',
    ],
    [
      'the schema refuses, and only pruning leaves',
      kept('!has(self.status) || has(self.status.count)', {
        rules: loose.spec.rules,
        match: [{ ...MATCH, version: 'v2' }],
      }),
      withStatus(crdWith([count], [{ ...count, other: int }]), { minProperties: 1 }, { minProperties: 1 }),
      'not proved',
    ],
  ])('is not called broken by a write that %s', (_, policy, crd, reason) => {
    const { checks, findings } = prove(policy, crd);
    expect([...new Set(checks)]).toEqual(['policy/guarantee-unproved']);
    expect(findings[0].message).toContain(reason);
  });

  it("is broken by a write that also meets the CRD's rules", () => {
    const holds = 'self.?status.?count.orValue(0) != 7 * 13 + 8 * 100';
    const { findings } = prove(
      { ...loose, spec: { ...loose.spec, guarantees: [{ id: 'g', holds }] } },
      ruled('self.?count.orValue(0) != 891 || has(self.other)'),
    );
    expect(findings).toMatchObject([{ witness: { new: { status: { count: 891, other: expect.any(Number) } } } }]);
  });

  const nodes = crdWith([{ nodes: array(object({ busy: { type: 'boolean' } })) }]);
  const atMost = (most) => `size(self.?status.?nodes.orValue([]).filter(n, n.?busy.orValue(false))) <= ${most}`;
  const promising = (rule, most, more = {}) =>
    policyWith([{ rule: atMost(rule) }], { guarantees: [{ id: 'g', holds: atMost(most) }], ...more });

  it('is broken by a long list whose items a rule pairs', () => {
    const rules = [{ path: 'status.nodes[name]', rule: "self.name != ''" }];
    const guarantees = [
      { id: 'g', holds: atMost(5).replace('n.?busy.orValue(false)', "n.?state.orValue('') == 'Busy'") },
    ];
    const node = object({ name: { type: 'string' }, state: { type: 'string' } }, { required: ['name'] });
    const { checks } = prove(policyWith(rules, { guarantees }), crdWith([{ nodes: array(node) }]));
    expect(checks).toEqual(['policy/guarantee-broken']);
  });

  it('is broken by a list just longer than a param', () => {
    const { findings } = prove(promising(9, 'params.most', { params: { most: 8 } }), nodes);
    expect(findings).toMatchObject([{ check: 'policy/guarantee-broken' }]);
    expect(findings[0].witness.new.status.nodes).toHaveLength(9);
  });

  it.each([
    ['holds only for short lists', { 'crd.json': nodes, 'p.json': promising(5001, 5000) }, 'bounded'],
    ['has no CRD', { 'p.json': capped() }, 'unknown'],
  ])('leaves the run incomplete if it %s', async (_, files, result) => {
    const { status, stdout } = await statusgate(['lint', scratch(files), '--format', 'json']);
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({
      status: 2,
      findings: [{ check: 'policy/guarantee-unproved', severity: 'warning' }],
      proofs: [{ result }],
      incomplete: [expect.any(String)],
    });
  });
});

const WIDGETS = { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['*'], resources: ['widgets/status'] };

const vapWith = (spec, resourceRule = {}) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name: 'v' },
  spec: {
    matchConstraints: { resourceRules: [{ ...WIDGETS, ...resourceRule }] },
    validations: [{ expression: "object.metadata.name != 'x'", message: 'is refused' }],
    ...spec,
  },
});

/** The same rule on `status`, in each form. */
const FORMS = {
  'a policy': ({ variables = {}, ...rule }) =>
    policyWith([
      {
        path: 'status',
        ...rule,
        variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
      },
    ]),
  'a ValidatingAdmissionPolicy': ({ rule, when, variables = {}, ...more }) => {
    const onObject = (text) => text.replaceAll('self', 'object.status');
    return vapWith({
      matchConditions: when && [{ name: 'when', expression: onObject(when) }],
      variables: Object.entries(variables).map(([name, text]) => ({ name, expression: onObject(text) })),
      validations: [{ expression: onObject(rule), message: 'is refused', ...more }],
    });
  },
};

describe.each(Object.entries(FORMS))('%s', (_, make) => {
  const crd = crdWith([{ low: int, high: int, list: array(int, { maxItems: 800 }), few: array(int, { maxItems: 9 }) }]);
  crd.spec.versions[0].schema.openAPIV3Schema.properties.status.required = ['high', 'list', 'few'];
  const twoLoops = { a: 'self.few.filter(n, n > 1)', b: 'self.few.filter(n, n < 1)' };

  it.each([
    [{ rule: 'self.low <= self.high' }, ['rule/unguarded-optional']],
    [{ rule: 'variables.low <= self.high', variables: { low: 'self.low' } }, ['rule/unguarded-optional']],
    [{ rule: 'self.low <= self.high', when: 'has(self.low)' }, []],
    [{ rule: 'self.high > 5 || self.high <= 5' }, ['rule/constant']],
    [{ rule: 'self.high > 3', when: 'self.high > 5' }, ['rule/constant']],
    [{ rule: 'false', when: 'self.high > 5' }, []],
    [{ rule: 'size(variables.a) <= size(variables.b)', variables: twoLoops }, []],
    [{ rule: 'self.high > 5', message: undefined }, ['rule/no-message']],
    [{ rule: 'self.list.all(a, self.list.exists_one(b, a == b))' }, ['rule/runtime-cost']],
  ])('with %j gets %j', (rule, checks) => {
    expect(lint(make(rule), crd).checks).toEqual(checks);
  });

  it('gets a write that lacks the field as its witness', () => {
    const [{ witness }] = lint(make({ rule: 'self.low <= self.high' }), crd).findings;
    expect(witness.subresource).toBe('status');
    expect(Object.keys(witness.new.status).sort()).toEqual(['few', 'high', 'list']);
  });
});

it('finds an unguarded read that only the value of a param leads to', () => {
  const policy = policyWith([{ path: 'status', rule: 'self.?mode.orValue("") != params.mode || self.low < 5' }], {
    params: { mode: 'Throttled' },
  });
  const { findings } = lint(policy, crdWith([{ mode: { type: 'string' }, low: int }]));
  expect(findings).toMatchObject([
    { check: 'rule/unguarded-optional', witness: { new: { status: { mode: 'Throttled' } } } },
  ]);
});

describe('a read of metadata or of a null', () => {
  const crd = crdWith([{}]);
  Object.assign(crd.spec.versions[0].schema.openAPIV3Schema, {
    required: ['spec'],
    properties: { spec: object({ size: int, limit: { ...int, nullable: true } }, { required: ['size'] }) },
  });
  const vap = (expression, operations = ['CREATE', 'UPDATE']) =>
    vapWith({ validations: [{ expression, message: 'is refused' }] }, { resources: ['widgets'], operations });
  const policy = (rule, match = {}) => policyWith([{ rule }], { match: [{ ...MAIN, ...match }] });
  const warnings = (document) => lint(document, crd).findings.map(({ message }) => message.split('\n')[0]);
  const expected = (text) => (text ? [expect.stringContaining(text)] : []);
  const GROWS = 'object.spec.size >= oldObject.spec.size';
  const TEAM = "object.metadata.labels['team'] != 'x'";

  it.each([
    [GROWS, 'on a create'],
    [`oldObject == null || ${GROWS}`, undefined],
    [`request.operation == 'CREATE' || ${GROWS}`, undefined],
    [TEAM, '`metadata.labels'],
    [
      "!has(object.metadata.annotations) || object.metadata.annotations['a'] != 'x'",
      '`metadata.annotations.a` is absent',
    ],
    ["object.metadata.?labels[?'team'].orValue('') != 'x'", undefined],
    [`!has(object.metadata.labels) || !('team' in object.metadata.labels) || ${TEAM}`, undefined],
  ])('in %s gets the warning %s', (rule, text) => {
    expect([vap(rule), policy(rule)].map(warnings)).toEqual([expected(text), expected(text)]);
  });

  it.each([
    ['a VAP on updates only', vap(GROWS, ['UPDATE']), undefined],
    ['a VAP on deletes too', vap('object.spec.size < 5', ['*']), 'on a delete'],
    ['a VAP that allows for deletes', vap('object == null || object.spec.size < 5', ['*']), undefined],
    ['has() in a VAP', vap('!has(object.spec.limit) || object.spec.limit < 5'), '`spec.limit` is null'],
    ['has() in a policy', policy('!has(object.spec.limit) || object.spec.limit < 5'), undefined],
    ['a label that the selector requires', policy(TEAM, { objectSelector: { matchLabels: { team: 'a' } } }), undefined],
  ])('%s', (_, document, text) => {
    expect(warnings(document)).toEqual(expected(text));
  });
});

describe('a VAP that compares a field with its old value', () => {
  const text = { type: 'string' };
  const crdOf = (more = {}) => {
    const crd = crdWith([{ x: text }]);
    const spec = object({ x: text, n: int, box: object({ x: text }, { required: ['x'] }) }, more);
    Object.assign(crd.spec.versions[0].schema.openAPIV3Schema, { required: ['spec'] }).properties.spec = spec;
    return crd;
  };
  const vap = (...expressions) =>
    vapWith(
      { validations: expressions.map((expression) => ({ expression, message: 'is refused' })) },
      { resources: ['widgets', 'widgets/status'], operations: ['UPDATE'] },
    );
  const bypasses = (...documents) => lint(...documents).findings.filter(({ check }) => check === 'rule/unset-bypass');
  const fixed = (at) => `!object${at}.hasValue() || !oldObject${at}.hasValue() || object${at} == oldObject${at}`;
  const FIXED = '!has(object.spec.x) || !has(oldObject.spec.x) || object.spec.x == oldObject.spec.x';

  it.each([
    [FIXED, 'spec.x'],
    ['!has(object.spec.n) || object.spec.n >= oldObject.spec.?n.orValue(object.spec.n)', 'spec.n'],
    [fixed('.?spec.?box.?x'), 'spec.box'],
    [fixed('.?status.?x'), 'status.x'],
    [fixed(".metadata.?labels[?'example.com/team']"), 'metadata.labels.example.com/team'],
  ])('%s is escaped by removing %s, until the advice is taken', (expression, path) => {
    const found = bypasses(vap(expression), crdOf());
    expect(found).toMatchObject([{ path, witness: { old: {}, new: {} } }]);
    const [, advice] = /add this validation: (.*)/.exec(found[0].message);
    expect(bypasses(vap(expression, advice), crdOf())).toEqual([]);
  });

  it.each([
    ['the field is required', vap(FIXED), crdOf({ required: ['x'] })],
    ['a rule of the CRD keeps it', vap(FIXED), crdOf(rules('!has(oldSelf.x) || has(self.x)'))],
    ['another VAP keeps it', vap(FIXED), vap('!has(oldObject.spec.x) || has(object.spec.x)'), crdOf()],
    ['removal counts as a change', vap('object.spec.?x == oldObject.spec.?x'), crdOf()],
    ['removal is an error', vap('!has(oldObject.spec.x) || object.spec.x == oldObject.spec.x'), crdOf()],
    ['it only ratchets', vap('object.spec.?n == oldObject.spec.?n || object.spec.?n.orValue(0) < 5'), crdOf()],
  ])('is not escaped where %s', (_, ...documents) => {
    expect(bypasses(...documents)).toEqual([]);
  });
});

it('does not call a rule constant because a param turns it off', () => {
  const policy = policyWith([{ path: 'status.count', rule: '!params.on || self > 0' }], { params: { on: false } });
  expect(lint(policy, crdWith([{ count: int }])).checks).toEqual([]);
});

it.each([
  [{ apiGroups: [''], resources: ['deployments'] }, 'did you mean the group "apps"'],
  [{ apiGroups: ['apps'], resources: ['deployment'] }, 'did you mean "deployments"'],
  [{ apiGroups: ['apps'], apiVersions: ['v2'], resources: ['deployments'] }, "none of this rule's versions"],
  [{ apiGroups: [''], resources: ['nodes'], scope: 'Namespaced' }, 'cluster-scoped'],
  [{}, 'no status subresource'],
  [{ apiGroups: ['', 'apps'], resources: ['pods', 'deployments/scale', 'pods/status', 'pods/exec'] }, undefined],
  [{ apiGroups: ['other.example.com'], resources: ['deployments'] }, undefined],
])('the resource rule %j can match nothing: %s', (rule, reason) => {
  const { findings } = lint(vapWith({}, rule), crdWith([{ count: int }, {}]));
  expect(findings).toMatchObject(
    reason ? [{ check: 'vap/never-applies', message: expect.stringContaining(reason) }] : [],
  );
});
