// Guarantees, and the checks that policies and ValidatingAdmissionPolicies share with CRD rules.
import { afterAll, describe, expect, it } from 'vitest';
import { checkGuarantees } from '../../src/commands/lint/guarantees.js';
import { findingOf, lintDocuments } from '../../src/commands/lint/index.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { array, object, widgetCrd } from '../crd/widget.js';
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

  it.each([
    ['versions differ only in what is not read', capped(), crdWith([count], [{ ...count, other: int }])],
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
