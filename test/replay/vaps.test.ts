import { describe, expect, test } from 'vitest';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, MAIN, stored, timeAt, watched } from '../support/history.js';

const apiVersion = 'admissionregistration.k8s.io/v1';
const sized = (version, size, status) =>
  stored({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, spec: { size }, status }, version);
const SHRINKS = [sized(1, 2), sized(2, 3), sized(3, 1)];
const LOG = SHRINKS.map((object) => audited(object, {}, MAIN));

async function replayWith(
  log,
  { expression = 'object.spec.size >= oldObject.spec.size', rule, spec, binding },
  ...args
) {
  const resourceRules = [
    { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['widgets'], ...rule },
  ];
  const documents = [
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name: 'grows' },
      spec: { matchConstraints: { resourceRules }, validations: [{ expression, message: 'refused' }], ...spec },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name: 'everywhere' },
      spec: { policyName: 'grows', validationActions: ['Warn'], ...binding },
    },
  ];
  const cwd = scratch({
    'vap.yaml': documents.map((one) => JSON.stringify(one)).join('\n---\n'),
    'least.json': {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'least', namespace: 'a' },
      data: { size: '2' },
    },
    'log.jsonl': jsonLines(log),
  });
  const result = await statusgate(['replay', 'log.jsonl', '--policy', 'vap.yaml', '--format', 'json', ...args], {
    cwd,
  });
  return { ...result, ...(result.stdout.startsWith('{') && JSON.parse(result.stdout)) };
}

test.each([
  ['an audit log', LOG],
  ['a watch', watched(SHRINKS)],
])('judges the updates in %s', async (_name, log) => {
  expect(await replayWith(log, {})).toMatchObject({
    status: 1,
    judged: 2,
    violations: [{ policy: 'grows', rule: '0', action: 'warn', resourceVersion: '3' }],
  });
});

test('judges a first write if it needs no old object', async () => {
  expect(await replayWith(LOG, { expression: 'object.spec.size != 2' })).toMatchObject({
    judged: 3,
    violations: [{ resourceVersion: '1' }],
  });
});

test('has a failed case in JUnit', async () => {
  expect((await replayWith(LOG, {}, '--format', 'junit')).stdout).toMatch(/"0 Widget\/w"[^>]*>\s*<failure /);
});

test('takes the plural from the log', async () => {
  const log = SHRINKS.map((object) => audited(object, {}, { ...MAIN, resource: 'widgetry' }));
  expect(await replayWith(log, { rule: { resources: ['widgetry'] } })).toMatchObject({ status: 1, judged: 2 });
});

const WITH_PARAM = {
  expression: 'object.spec.size >= int(params.data.size)',
  spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
  binding: { paramRef: { name: 'least', namespace: 'a', parameterNotFoundAction: 'Deny' } },
};

test('reads params from --context', async () => {
  const { violations } = await replayWith(LOG, WITH_PARAM, '--context', 'least.json');
  expect(violations).toMatchObject([{ resourceVersion: '3' }]);
});

test('warns, once, of a binding that allows for want of its params', async () => {
  const paramRef = { ...WITH_PARAM.binding.paramRef, parameterNotFoundAction: 'Allow' };
  expect((await replayWith(LOG, { ...WITH_PARAM, binding: { paramRef } })).warnings).toEqual([
    'the binding everywhere let writes through unjudged, as the input has no params for it',
  ]);
});

describe('follows what a policy reads', () => {
  const event = (version, object, more) => audited(stored(object, version), more, MAIN);
  const widget = (version) => event(version, { ...sized(version, 3), metadata: { name: 'w', namespace: 'a' } });
  const least = (size, metadata) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'least', namespace: 'a', ...metadata },
    data: { size },
  });
  const around = (...events) => [widget(1), widget(2), ...events, widget(9)];
  const refusedIn = async (...args) => (await replayWith(...args)).violations.map((one) => one.resourceVersion);
  const NO_BODY = { level: 'Metadata', responseObject: undefined };

  test.each([
    ['a changed param', event(3, least('5')), ['9']],
    ['a deleted param', event(3, least('2'), { verb: 'delete', ...NO_BODY }), ['9']],
    ['not a refused change', event(3, least('5'), { responseStatus: { code: 403 } }), []],
    ['not its namesake in another namespace', event(3, least('5', { namespace: 'b' })), []],
  ])('%s', async (_name, change, refused) => {
    expect(await refusedIn(around(change), WITH_PARAM, '--context', 'least.json')).toEqual(refused);
    expect(await refusedIn(around(change).reverse(), WITH_PARAM, '--context', 'least.json')).toEqual(refused);
  });

  test('a param while a selector takes it in', async () => {
    const paramRef = { selector: { matchLabels: { on: 'yes' } }, namespace: 'a', parameterNotFoundAction: 'Allow' };
    const log = around(event(3, least('5', { labels: { on: 'yes' } })), widget(4), event(5, least('5')));
    expect(await refusedIn(log, { ...WITH_PARAM, binding: { paramRef } })).toEqual(['4']);
  });

  test.each([
    [
      'a selector',
      { expression: 'false', binding: { matchResources: { namespaceSelector: { matchLabels: { tier: 'gold' } } } } },
    ],
    ['an expression', { expression: "namespaceObject.metadata.labels.tier != 'gold'" }],
  ])('a Namespace that %s reads', async (_name, vap) => {
    const namespace = (version, tier) =>
      event(version, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a', labels: { tier } } });
    const log = [namespace(1, 'tin'), widget(2), widget(3), namespace(4, 'gold'), widget(5)];
    expect(await refusedIn(log, vap)).toEqual(['5']);
  });

  test('RBAC, but only if it was given', async () => {
    const rbac = (kind, rest) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind,
      metadata: { name: 'r' },
      ...rest,
    });
    const role = (verb) => rbac('ClusterRole', { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: [verb] }] });
    const subjects = [{ kind: 'User', name: 'operator' }];
    const binding = rbac('ClusterRoleBinding', { roleRef: { kind: 'ClusterRole', name: 'r' }, subjects });
    const given = scratch({ 'role.json': role('resize'), 'binding.json': binding });
    const vap = { expression: "authorizer.requestResource.check('resize').allowed()" };
    const log = around(event(3, role('get')), event(4, binding));
    expect(await refusedIn(log, vap, '--context', given)).toEqual(['9']);
    expect(await replayWith(log, vap)).toMatchObject({ status: 2, violations: [] });
  });

  test('and gives no pass while a change to it is hidden', async () => {
    const hidden = event(3, least('5'), NO_BODY);
    const run = (log) => replayWith(log, WITH_PARAM, '--context', 'least.json');
    expect(await run(around(hidden))).toMatchObject({
      status: 2,
      incomplete: [expect.stringContaining('log.jsonl:3: ConfigMap/a/least changed in an event with no body')],
    });
    expect((await run(around(hidden, event(4, least('1'))))).status).toBe(0);
    expect((await run(around(event(3, least('5', { name: 'other' }), NO_BODY)))).status).toBe(0);
  });
});

test.each([
  ['oldest', (log) => log, 4],
  ['newest', (log) => log.toReversed(), 1],
])('judges a delete by the last state, in a log that has its %s event first', async (_name, order, line) => {
  const deletion = audited(sized(4, 1), { verb: 'delete', responseObject: { kind: 'Status' } }, MAIN);
  const vap = { expression: 'oldObject.spec.size == 0', rule: { operations: ['DELETE'] } };
  expect(await replayWith(order([...LOG, deletion]), vap)).toMatchObject({
    status: 1,
    judged: 1,
    violations: [{ line, time: timeAt(4) }],
  });
});

test.each([
  [
    'a user that a watch does not name',
    watched(SHRINKS),
    { expression: "request.userInfo.username != 'x'" },
    /grows is not judged/,
  ],
  [
    'a subresource that is no object',
    LOG.slice(0, 2),
    { rule: { resources: ['widgets', 'widgets/scale'] } },
    /not judged on widgets\/scale/,
  ],
  ['only writes to the status', watched([sized(1, 2), sized(2, 2, { up: true })]), {}, /no policy matches any/],
  ['only another operation', LOG, { rule: { operations: ['CREATE'] } }, /no policy matches any/],
])('gives no verdict for %s', async (_name, log, vap, cause) => {
  expect(await replayWith(log, vap)).toMatchObject({ status: 2, stderr: expect.stringMatching(cause) });
});

test.each([
  ['widgets/*', [expect.stringContaining('log.jsonl:3: grows is not judged on widgets/scale')]],
  ['widgets', []],
])('a policy on %s, in a log with a write to /scale', async (resource, incomplete) => {
  const scale = { ...sized(3, 3), apiVersion: 'autoscaling/v1', kind: 'Scale', spec: { replicas: 0 } };
  const log = [1, 2].map((n) => audited({ ...sized(n, n), spec: { size: n, replicas: 1 } }, {}, MAIN));
  log.push(audited(sized(3, 3), { responseObject: scale }, { subresource: 'scale' }));
  const policy = { expression: 'object.spec.replicas > 0', rule: { resources: [resource] } };
  expect(await replayWith(log, policy)).toMatchObject({ violations: [], incomplete });
});
