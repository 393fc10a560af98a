import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { object, rules, widgetCrd } from '../crd/widget.js';
import { MATCH, policyDocument, withStatus } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { binding, namespace, rule, vap } from '../vap/cluster.js';

const apiServer = (node, more = {}) => ({
  apiVersion: 'operator.openshift.io/v1',
  kind: 'KubeAPIServer',
  metadata: { name: 'cluster' },
  status: { latestAvailableRevision: 99, nodeStatuses: [{ nodeName: 'master-0', ...node }] },
  ...more,
});

/** Runs `check new --old old` in a folder with these files. */
async function check(files, ...flags) {
  const result = await statusgate(['check', 'new', ...('old' in files ? ['--old', 'old'] : []), ...flags], {
    cwd: scratch(files),
  });
  return { ...result, json: result.stdout.startsWith('{') ? JSON.parse(result.stdout) : undefined };
}

describe('with the built-in policy', () => {
  const jump = { old: apiServer({ currentRevision: 3, targetRevision: 4 }), new: apiServer({ currentRevision: 99 }) };

  it('refuses a jump, with the values that the rule saw', async () => {
    expect(await check(jump)).toMatchObject({
      status: 1,
      stderr: '',
      stdout: `denied: status.nodeStatuses[nodeName=master-0].currentRevision: node master-0 cannot change from 3 to 99: it may only change to the previous targetRevision, 4; re-read the object before retrying (static-pod-rollout/current-follows-target)
    variables.current = 99
    variables.oldCurrent = 3
    variables.oldTarget = 4
refused by policy static-pod-rollout
`,
    });
  });

  it('passes it with a warning under --action', async () => {
    const { status, json } = await check(jump, '--action', 'current-follows-target=warn', '--format', 'json');
    expect([status, json]).toMatchObject([
      0,
      { allowed: true, violations: [{ policy: 'static-pod-rollout', action: 'warn' }], exemptions: [], causes: [] },
    ]);
  });

  it('sees a field in the old object that the new one omits', async () => {
    expect(await check({ ...jump, new: apiServer({ currentRevision: 4 }) })).toMatchObject({
      status: 0,
      stdout: 'allowed\n',
    });
  });

  it('reads context, and reports the exemption', async () => {
    const files = {
      old: apiServer({ currentRevision: 5 }),
      new: apiServer({
        currentRevision: 4,
        lastFailedReason: 'OperandFailedFallback',
        lastFailedRevision: 5,
        lastFallbackCount: 1,
      }),
      sno: 'apiVersion: config.openshift.io/v1\nkind: Infrastructure\nmetadata: {name: cluster}\nstatus: {controlPlaneTopology: SingleReplica}',
    };
    expect((await check(files)).status).toBe(1);
    const { status, json } = await check(files, '--context', 'sno', '--format', 'json');
    expect([status, json.exemptions]).toMatchObject([
      0,
      [{ policy: 'static-pod-rollout', exemption: 'sno-fallback', rule: 'current-follows-target' }],
    ]);
  });

  it('honours an added exemption until it lapses, and then says so', async () => {
    const yesterday = new Date(Date.now() - 86_400_000).toISOString();
    const exemptions = [{ id: 'repair', rules: ['current-follows-target'], reason: 'a repair', expires: yesterday }];
    const files = {
      ...jump,
      'o.json': policyDocument({ policy: 'static-pod-rollout', exemptions }, { kind: 'StatusPolicyOverride' }),
    };
    const flags = ['--policy', 'static-pod-rollout', '--policy', 'o.json'];
    expect(await check(files, ...flags)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('the exemption repair expired'),
    });
    expect(await check(files, ...flags, '--now', '2020-01-01T00:00:00Z')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('exempted: '),
    });
  });

  it('judges a 1.2 MB object from standard input, with every digit', async () => {
    const input = JSON.stringify(apiServer({ currentRevision: 99 }, { spec: { note: 'x'.repeat(1_200_000) } })).replace(
      '"currentRevision":99',
      '"currentRevision":9007199254740993',
    );
    const { status, stdout } = await statusgate(['check', '-', '--old', 'old', '--format', 'json'], {
      cwd: scratch(jump),
      input,
    });
    expect([status, stdout]).toEqual([1, expect.stringContaining('"variables.current": 9007199254740993')]);
  });

  it.each([
    [{ old: withStatus({}), new: withStatus({}) }, [], /nothing to check.*\n.*not Widget.example.com/],
    [{ new: '' }, [], /new: holds no object/],
    [{ new: 'a: 1\n---\nb: 2' }, [], /new:3:1: a second object/],
    [{ new: 'status: {}' }, [], /new:1:1: the object needs an apiVersion and a kind/],
    [{ old: withStatus({}) }, [], /old:1:\d+: the old object is a Widget/],
    [{}, ['--old', 'absent'], /absent: no such file/],
    [{}, ['--policy', 'static-pod-rolout'], /did you mean "static-pod-rollout"/],
    [{}, ['--policy', 'old'], /old: holds no StatusPolicy/],
    [{}, ['--param', 'x'], /expected NAME=VALUE/],
    [{}, ['--context', 'absent'], /absent: no such file/],
    [{}, ['--crd', 'old'], /old: holds no CustomResourceDefinition for KubeAPIServer/],
    [
      { p: policyDocument({ match: undefined, rules: [{ rule: 'true' }] }) },
      ['--policy', 'p'],
      /p has no match.*--match/,
    ],
  ])('gives no verdict on bad input, case %#', async (files, flags, message) => {
    expect(await check({ ...jump, ...files }, ...flags)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

describe('with other policies', () => {
  const update = { old: withStatus({ n: 1 }), new: withStatus({ n: 2 }) };
  const never = (spec) => policyDocument({ rules: [{ path: 'status', rule: 'false' }], ...spec });

  it('shows a status write only to a policy on /status', async () => {
    const run = (match) =>
      check({ ...update, p: never({ match: [match] }) }, '--policy', 'p', '--subresource', 'status');
    const main = { ...MATCH, subresource: '' };
    expect(await run(main)).toMatchObject({ status: 2, stderr: expect.stringContaining('this one goes to /status') });
    expect(await run({ ...main, kind: '*', resource: '*' })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('warning: p:1:'),
    });
    expect((await run(MATCH)).status).toBe(1);
  });

  it('takes --match, --param and the writer', async () => {
    const p = policyDocument({
      match: undefined,
      params: { most: 0 },
      rules: [
        { rule: "self.status.n <= params.most && request.userInfo.username + request.userInfo.groups[0] == 'ab'" },
      ],
    });
    const run = (most) =>
      check(
        { ...update, p },
        '--policy',
        'p',
        '--match',
        'example.com/Widget/widgets',
        '--param',
        `most=${most}`,
        '--user',
        'a',
        '--group',
        'b',
      );
    expect([(await run(1)).status, (await run(2)).status]).toEqual([1, 0]);
  });

  it('loads a mounted ConfigMap once, and skips the suites and fixtures beside a policy', async () => {
    const suite = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicyTest' };
    const cwd = scratch({
      ...update,
      'd/..2030/p.yaml': never({}),
      'd/p.test.yaml': suite,
      'd/fixture.json': update.new,
    });
    symlinkSync('..2030', join(cwd, 'd/..data'));
    symlinkSync('..data/p.yaml', join(cwd, 'd/p.yaml'));
    const { stdout } = await statusgate(['check', 'new', '--policy', 'd', '--policy', 'd/p.yaml', '--format', 'json'], {
      cwd,
    });
    expect(JSON.parse(stdout).violations).toHaveLength(1);
  });

  it('does not skip a policy with a misspelt kind', async () => {
    const files = { ...update, 'd/a.yaml': never({}), 'd/b.yaml': { ...never({}), kind: 'StatusPolcy' } };
    expect(await check(files, '--policy', 'd')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('did you mean "StatusPolicy"'),
    });
  });
});

describe('with --crd', () => {
  const status = object({
    phase: { type: 'string', enum: ['Up', 'Down'] },
    note: { type: 'string' },
    paused: { type: 'boolean', default: false },
    currentRevision: { type: 'integer', ...rules('self >= 0') },
  });
  const crd = widgetCrd({ status }, { version: { subresources: { status: {} } } });
  const run = (old, next, rule = 'true', path = 'status') =>
    check(
      { crd, old: withStatus(old), new: withStatus(next), p: policyDocument({ rules: [{ path, rule }] }) },
      '--crd',
      'crd',
      '--policy',
      'p',
      '--format',
      'json',
    );

  it('ratchets a stored value on the status path', async () => {
    expect((await run({ phase: 'Legacy' }, { phase: 'Legacy', note: 'a' })).status).toBe(0);
    expect(await run({ phase: 'Legacy' }, { phase: 'Older' })).toMatchObject({
      status: 1,
      json: { refusedBy: 'crd', causes: [{ reason: 'FieldValueNotSupported' }, { field: '<nil>' }] },
    });
  });

  it('shows the policy both objects defaulted', async () => {
    const { json } = await run({}, { note: 'a' }, 'self.paused || oldSelf.paused');
    expect(json).toMatchObject({
      refusedBy: 'policy',
      causes: [],
      violations: [{ saw: { 'self.paused': false, 'oldSelf.paused': false } }],
    });
  });

  it('gives a wrong type as a schema error, before any policy', async () => {
    const { json } = await run({}, { currentRevision: '3' }, 'self.currentRevision > 0');
    expect(json.violations).toEqual([]);
    expect(json.causes[0]).toMatchObject({ reason: 'FieldValueTypeInvalid', field: 'status.currentRevision' });
  });

  it('needs no policy', async () => {
    const files = { crd, old: withStatus({}), new: withStatus({ currentRevision: -1 }) };
    expect(await check(files, '--crd', 'crd')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('add --subresource status'),
    });
    expect(await check(files, '--crd', 'crd', '--subresource', 'status')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('refused by the CRD'),
    });
  });

  it('stops at a policy that does not fit the CRD, and at a CRD that the server would refuse', async () => {
    expect(await run({}, {}, 'true', 'status.phaze')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/p:1:\d+: .*did you mean "phase"/),
    });
    const bad = widgetCrd({ status: object({}, rules('self.nothing')) });
    expect(await check({ crd: bad, new: withStatus({}) }, '--crd', 'crd')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/crd:1:\d+: \S*validations\[0\].rule: .*undefined field 'nothing'/),
    });
  });
});

describe('with a ValidatingAdmissionPolicy', () => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', namespace: 'prod' }, spec: { hostPID: true } };
  const spec = {
    matchConstraints: { resourceRules: [rule({ apiGroups: [''], resources: ['pods'] })] },
    validations: [{ expression: 'object != null && !object.spec.hostPID', message: 'no host PID' }],
  };
  const matchResources = { namespaceSelector: { matchLabels: { env: 'prod' } } };
  const files = { new: pod, 'vap.json': [vap('pids', spec), binding('pids', { matchResources }, 'in-prod')] };
  const inNamespace = (env, ...flags) =>
    check({ ...files, ns: namespace('prod', { env }) }, '--policy', 'vap.json', '--policy', './ns', ...flags);

  it('names the binding and the values, and says that a built-in kind has no defaults', async () => {
    const { status, stdout } = await inNamespace('prod');
    expect(status).toBe(1);
    expect(stdout).toContain('denied: no host PID (pids/0, binding in-prod)');
    expect(stdout).toContain('object.spec.hostPID = true');
    expect(stdout).toContain('note: Pod is a built-in kind');
  });

  it("gives a whole new object the server's defaults", async () => {
    const whole = { ...pod, spec: { containers: [{ name: 'a', image: 'a' }] } };
    const pulls = { ...spec, validations: [{ expression: "object.spec.containers[0].imagePullPolicy == 'Always'" }] };
    const given = { new: whole, 'vap.json': [vap('pulls', pulls), binding('pulls')] };
    expect(await check(given, '--policy', 'vap.json')).toMatchObject({ status: 0 });
  });

  it('allows what a selector leaves out, and says so', async () => {
    expect(await inNamespace('dev', '--delete')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('do not match env=prod'),
    });
  });

  it('gives no verdict without the Namespace', async () => {
    expect(await check(files, '--policy', 'vap.json', '--format', 'json')).toMatchObject({
      status: 2,
      json: { allowed: false, unjudged: ['pids is not judged: it needs the Namespace "prod"'] },
    });
  });
});
