// What only an offline verdict has: inputs that are not stated. test/e2e/vap.test.ts holds the rest to a server.
import { describe, expect, test } from 'vitest';
import { admit, registryOf, vapCause } from '../../src/engine/admission/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { compileVaps } from '../../src/engine/vap/index.js';
import { binding, CRDS, custom, NAMESPACES, PARAMS, ROLES, rule, USERS, vap } from './cluster.js';

const crds = registryOf(CRDS.map((crd) => compileCrd(crd)));
const [alice, bob] = USERS;
const widget = (namespace = 'prod', spec = { size: 4 }) => custom('Widget', { name: 'w', namespace }, spec);
const everything = { resourceRules: [rule({ apiGroups: ['*'] })] };

function judge(spec, { bound = {}, given = [], options = {}, registry = crds, ...write } = {}) {
  const policy = vap('p', {
    matchConstraints: everything,
    ...(typeof spec === 'string' ? { validations: [{ expression: spec }] } : spec),
  });
  const vaps = compileVaps([policy, binding('p', bound), ...given].map((value) => ({ value })));
  return admit({ crds: registry, vaps }, { object: widget(), now: 0, ...write }, options).result;
}

const noVerdict = (needs) => ({ allowed: false, violations: [], unjudged: [`p is not judged: it needs ${needs}`] });

test("a denial has the server's words, and comes after the CRD's defaults", () => {
  const { violations, refusedBy } = judge("object.spec.tier != 'gold'");
  expect(refusedBy).toBe('policy');
  expect(violations.map((one) => vapCause(one).message)).toEqual([
    "ValidatingAdmissionPolicy 'p' with binding 'p' denied request: failed expression: object.spec.tier != 'gold'",
  ]);
  expect(judge('false', { object: widget('prod', { size: 99 }) })).toMatchObject({ refusedBy: 'crd', violations: [] });
});

describe('a Namespace that was not given', () => {
  const selecting = (key, value) => ({ matchResources: { namespaceSelector: { matchLabels: { [key]: value } } } });

  test('leaves no verdict where its labels decide', () => {
    expect(judge('true', { bound: selecting('env', 'prod') })).toMatchObject(noVerdict('the Namespace "prod"'));
    expect(judge("namespaceObject.metadata.?labels.?env.orValue('') == ''")).toMatchObject(
      noVerdict('the Namespace "prod"'),
    );
    expect(judge('false', { bound: selecting('env', 'prod'), context: NAMESPACES }).violations).toHaveLength(1);
  });

  test('is not needed for its name, or where the result does not depend on it', () => {
    expect(judge('false', { bound: selecting('kubernetes.io/metadata.name', 'dev') }).allowed).toBe(true);
    expect(judge("namespaceObject.metadata.name == 'prod'").allowed).toBe(true);
    expect(judge("namespaceObject.metadata.labels.a == 'b' || true").allowed).toBe(true);
  });

  test('is not an error that failurePolicy may ignore, and only a note where nothing could deny', () => {
    const validations = [{ expression: "namespaceObject.metadata.labels.a == 'b'" }];
    expect(judge({ validations, failurePolicy: 'Ignore' })).toMatchObject(noVerdict('the Namespace "prod"'));
    const { allowed, notes } = judge({ validations }, { bound: { validationActions: ['Warn'] } });
    expect([allowed, notes]).toEqual([true, ['p is not judged: it needs the Namespace "prod"']]);
  });
});

test('a user that is not known leaves no verdict', () => {
  expect(judge("request.userInfo.?username.orValue('') != 'eve'")).toMatchObject(noVerdict('the user'));
  expect(judge("request.name == 'w'").allowed).toBe(true);
});

describe('authorizer', () => {
  const may = "authorizer.requestResource.check('approve').allowed()";

  test('must be stated, by an answer or by RBAC objects', () => {
    expect(judge(may, { userInfo: alice })).toMatchObject(
      noVerdict('an authorizer: state one, or give the RBAC objects'),
    );
    expect(['allow', 'deny'].map((authorizer) => judge(may, { options: { authorizer } }).allowed)).toEqual([
      true,
      false,
    ]);
    expect([alice, bob].map((userInfo) => judge(may, { userInfo, given: ROLES }).allowed)).toEqual([true, false]);
  });

  test('needs the role that a binding of the user names, and follows aggregation', () => {
    const [writer, grant] = ROLES;
    expect(judge(may, { userInfo: bob, given: [grant] })).toMatchObject(noVerdict('the ClusterRole "writer"'));
    const whole = {
      ...writer,
      rules: null,
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: 'yes' } }] },
    };
    const part = {
      ...writer,
      metadata: { name: 'part', labels: { part: 'yes' } },
      rules: [{ ...writer.rules[0], verbs: ['*'] }],
    };
    expect(judge(may, { userInfo: bob, given: [grant, whole, part] }).allowed).toBe(true);
  });
});

test("a param in the context hides the one given with the policy, and gets its CRD's defaults", () => {
  const spec = {
    paramKind: { apiVersion: PARAMS[0].apiVersion, kind: 'Limit' },
    validations: [{ expression: "object.spec.size <= params.spec.size && params.spec.tier == 'gold'" }],
  };
  const bound = { paramRef: { name: 'small', parameterNotFoundAction: 'Deny' } };
  expect(judge(spec, { bound, given: PARAMS }).allowed).toBe(false);
  expect(judge(spec, { bound, given: PARAMS, context: [{ ...PARAMS[0], spec: { size: 4 } }] }).allowed).toBe(true);
});

describe('a kind with no CRD', () => {
  const of = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'a' } });

  test.each([
    [of('v1', 'Pod'), 'pods', 'default'],
    [of('networking.k8s.io/v1', 'NetworkPolicy'), 'networkpolicies', 'default'],
    [of('networking.k8s.io/v1', 'IngressClass'), 'ingressclasses', ''],
    [of('v1', 'Namespace'), 'namespaces', 'a'],
  ])('is placed as the server would, and the result says that it has no defaults: %j', (object, plural, namespace) => {
    const result = judge(
      `request.resource.resource == '${plural}' && request.?namespace.orValue('') == '${namespace}'`,
      { object },
    );
    expect(result).toMatchObject({
      allowed: true,
      matched: ['p'],
      notes: [expect.stringMatching(/built-in kind.*without the defaults/)],
    });
  });

  test('cannot be matched in another version, unless the match is exact', () => {
    const match = (more) => ({
      matchConstraints: { resourceRules: [rule({ apiVersions: ['v2'] })], ...more },
      validations: [{ expression: 'false' }],
    });
    expect(judge(match(), { registry: registryOf([]) })).toMatchObject(
      noVerdict('the CRD of Widget, for its scope and versions'),
    );
    expect(judge(match({ matchPolicy: 'Exact' }), { registry: registryOf([]) })).toMatchObject({
      allowed: true,
      matched: [],
    });
  });

  test('and no namespace cannot be matched by its scope', () => {
    const spec = {
      matchConstraints: { resourceRules: [rule({ scope: 'Namespaced' })] },
      validations: [{ expression: 'false' }],
    };
    const registry = registryOf([]);
    expect(judge(spec, { registry, object: widget('') }).unjudged).toHaveLength(1);
    expect(judge(spec, { registry }).violations).toHaveLength(1);
  });

  test('is never an admission policy itself', () => {
    expect(judge('false', { object: vap('other', {}) })).toMatchObject({ allowed: true, matched: [] });
  });
});

test('request.namespace compiles on 1.30, and selectors on a check only from 1.32', () => {
  const on = (kubeVersion, expression) => () =>
    compileVaps([{ value: vap('p', { matchConstraints: everything, validations: [{ expression }] }) }], {
      kubeVersion,
    });
  const selecting = "authorizer.requestResource.labelSelector('a').check('get').allowed()";
  expect(on('1.30', "request.namespace == ''")).not.toThrow();
  expect(on('1.31', selecting)).toThrow("undeclared reference to 'labelSelector'");
  expect(on('1.32', selecting)).not.toThrow();
});

test('a long generateName is cut as the server cuts it, for a kind with no CRD too', () => {
  const object = { apiVersion: 'other.example.com/v1', kind: 'Note', metadata: { generateName: 'a'.repeat(70) } };
  const spec = { matchConstraints: everything, validations: [{ expression: 'size(object.metadata.name) == 63' }] };
  expect(judge(spec, { object })).toMatchObject({ allowed: true, matched: ['p'] });
});
