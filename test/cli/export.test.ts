import { devNull } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { compileCrd } from '../../src/engine/crd/index.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { rulesNamed } from '../export/sample.js';
import { SINGLE_NODE_FLAGS } from '../export/single-node.js';
import { MATCH, policyDocument } from '../policy/widgets.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';
import { AFTER_FALLBACK, BEFORE_FALLBACK, node, operator, widgetPolicy } from '../support/reviews.js';

const pem = (label) => `-----BEGIN ${label}-----\nAAAA\n-----END ${label}-----\n`;

it('registers each match, and takes only certificates from --ca-file', async () => {
  const p = policyDocument({ match: [MATCH, { ...MATCH, subresource: '' }], rules: [{ rule: 'true' }] });
  const cwd = scratch({ p, ca: pem('PRIVATE KEY') + pem('CERTIFICATE') });
  const { stdout } = await statusgate(
    ['export', 'webhook', '--policy', 'p', '--url', 'https://localhost:8443', '--ca-file', 'ca'],
    { cwd, env: { KUBECONFIG: devNull } },
  );
  const [{ rules, clientConfig, matchConditions }] = parseObjects(stdout)[0].webhooks;
  expect(rules).toMatchObject([
    { resources: ['widgets/status'], operations: ['UPDATE'] },
    { resources: ['widgets'], operations: ['CREATE', 'UPDATE'] },
  ]);
  expect(clientConfig).toEqual({ url: 'https://localhost:8443/validate', caBundle: btoa(pem('CERTIFICATE')) });
  expect(matchConditions).toMatchObject([{ name: 'triggers' }]);
});

it('registers the default policy with no word of a cluster, and a built-in kind in the version that fits', async () => {
  const env = { KUBECONFIG: devNull };
  expect(await statusgate(['export', 'webhook'], { env })).toMatchObject({ status: 0, stderr: '' });
  const match = [{ group: 'autoscaling', kind: 'HorizontalPodAutoscaler', resource: 'horizontalpodautoscalers' }];
  const input = JSON.stringify(
    policyDocument({ match, rules: [{ path: 'status.conditions[type].reason', rule: 'self != ""' }] }),
  );
  const { stdout } = await statusgate(['export', 'webhook', '--policy=-'], { env, input });
  expect(parseObjects(stdout)[0].webhooks[0].rules).toMatchObject([{ apiVersions: ['v2'] }]);
});

it('prints several objects as a JSON List, and says what a missing parameter means', async () => {
  const { stdout, stderr } = await statusgate(['export', 'vap', '--missing-context=allow', '--format=json']);
  expect(JSON.parse(stdout).items.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual(
    ['', '-context', '-warn'].flatMap((suffix) => [
      `ValidatingAdmissionPolicy static-pod-rollout${suffix}`,
      `ValidatingAdmissionPolicyBinding static-pod-rollout${suffix}`,
    ]),
  );
  expect(stderr).toContain('while the Infrastructure cluster does not exist');
});

it.each([
  ['status.sizes[*]', '1.32', 'cannot express widgets/small: a path with [*] needs Kubernetes 1.33'],
  ['status.sizes[*]', '1.33'],
  ['status.parts[name].size', '1.30'],
])('exports no admission policy on %s that Kubernetes %s would refuse', async (path, version, refusal) => {
  const cwd = scratch({ 'p.json': widgetPolicy([{ id: 'small', path, rule: 'self < 9' }]) });
  const flags = ['--kube-version', version];
  const exported = await statusgate(['export', 'vap', '--policy', 'p.json', ...flags], { cwd });
  if (refusal) expect(exported).toMatchObject({ status: 2, stderr: expect.stringContaining(refusal) });
  else
    expect(await statusgate(['lint', scratch({ 'vap.yaml': exported.stdout }), ...flags])).toMatchObject({ status: 0 });
});

it('leaves out, with a note, only the parts that the policy calls optional', async () => {
  const crd = ['export', 'crd', join(ROOT, 'docs/examples/operator-crd.yaml'), '--omit', 'single-target'];
  const refused = await statusgate(crd);
  expect(refused.status).toBe(2);
  expect(refused.stderr.match(/--omit \S+/g)).toEqual(['--omit sno-fallback']);

  const { status, stdout, stderr } = await statusgate([...crd, '--omit', 'sno-fallback']);
  expect(status).toBe(0);
  expect(stdout).toContain('(static-pod-rollout/target-not-abandoned)');
  expect(stderr.match(/[\w-]+(?= is left out)/g).sort()).toEqual([
    'current-within-latest',
    'latest-available-monotonic',
    'rolling-entry-stays',
    'rollout-ends',
    'rollout-goes-on',
    'target-above-current',
    'target-above-latest',
    'target-within-latest',
  ]);
  const denying = await statusgate([...crd, '--omit', 'sno-fallback', '--action', 'deny']);
  expect(denying.stdout).toContain('(static-pod-rollout/latest-available-monotonic)');
});

it('writes a CRD that passes a fallback on to the policy, and refuses a plain decrease', async () => {
  const { stdout } = await statusgate([
    'export',
    'crd',
    join(ROOT, 'docs/examples/operator-crd.yaml'),
    ...SINGLE_NODE_FLAGS,
  ]);
  const crd = compileCrd(parseObjects(stdout)[0]);
  const causesOf = (nodes) =>
    crd.admit({ object: operator(nodes), oldObject: operator(BEFORE_FALLBACK), subresource: 'status' }).causes;
  expect(causesOf(AFTER_FALLBACK)).toEqual([]);
  expect(rulesNamed(causesOf([node('a', 6, 0)]).map(({ message }) => message))).toEqual(['current-follows-target']);
});

it.each([
  [[], 'Usage'],
  [['crd'], 'name one CRD'],
  [['webhook', '--url', 'http://localhost'], 'only an https URL'],
  [['webhook', '--timeout', '31'], '1 to 30'],
  [['vap'], 'choose --missing-context'],
  [['vap', '--omit', 'sno-falback'], 'did you mean "sno-fallback"'],
])('export %j is a usage error', async (args, message) => {
  expect(await statusgate(['export', ...args])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
