// What Helm makes of the chart. No control plane is needed.
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { chartPolicies } from '../../scripts/chart-policies.js';
import { Random } from '../../src/engine/analysis/generate/random.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { scratch, statusgate } from '../support/cli.js';
import { helm, render } from '../support/helm.js';
import { widgetPolicy } from '../support/reviews.js';

const RULES = [{ id: 'any', rule: 'true' }];
const THINGS = { group: 'example.com', kind: 'Thing', resource: 'things' };
const BUILTINS = Object.entries(chartPolicies()).map(([file, text]) => [
  basename(file, '.yaml'),
  parseObjects(text)[0].spec,
]);

const EVERYTHING = {
  builtinPolicies: Object.fromEntries(BUILTINS.map(([name, { match }]) => [name, match ? {} : { match: [THINGS] }])),
  customPolicies: {
    odd: {
      match: [
        { ...THINGS, version: 'v2', subresource: '' },
        { kind: 'Service', resource: 'services' },
        { group: '*', kind: '*', resource: '*' },
      ],
      triggers: ["metadata.annotations['a.b/c<']", '.status["x.y"].in'],
      context: {
        policies: { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', namespace: 'other' },
        ingress: { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', namespace: 'other', name: 'main' },
        mice: { apiVersion: 'example.com/v1', kind: 'Mouse', resource: 'mice' },
        endpoints: { apiVersion: 'v1', kind: 'Endpoints', namespace: 'guard' },
      },
      rules: RULES,
    },
    text: `# a file\n---\n${JSON.stringify(widgetPolicy(RULES))}\n`,
  },
  networkPolicy: { enabled: true, from: [{ ipBlock: { cidr: '10.0.0.0/8' } }], egress: [{}] },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  prometheusRule: { enabled: true },
  clientAuth: { ca: '-----BEGIN CERTIFICATE-----\n', commonNames: ['kube-apiserver'] },
  tolerations: [{ operator: 'Exists' }],
};

const off = (...keys) => Object.fromEntries(keys.map((key) => [key, { enabled: false }]));

function randomValues(random) {
  const some = (items) => items.filter(() => random.chance(0.5));
  const selector = () => ({
    matchLabels: Object.fromEntries(
      some([
        ['team', 'a'],
        ['env', random.pick(['', 'on'])],
      ]),
    ),
    matchExpressions: some([
      { operator: 'In', key: 'tier', values: ['b', 'a'] },
      { key: 'x.io/y', operator: 'Exists' },
    ]),
  });
  const match = () => ({
    ...random.pick([
      THINGS,
      THINGS,
      { group: 'example.com', kind: '*', resource: '*' },
      { kind: 'Node', resource: 'nodes' },
      { group: '', kind: '*', resource: '*' },
      { group: 'apps', kind: 'Deployment', resource: 'deployments' },
      { group: '*', kind: '*', resource: '*' },
    ]),
    version: random.pick([undefined, '*', 'v1', 'v2']),
    subresource: random.pick([undefined, 'status', '']),
    namespaceSelector: random.chance(0.5) ? selector() : undefined,
    objectSelector: random.chance(0.5) ? selector() : undefined,
  });
  const policy = () => ({
    match: Array.from({ length: 1 + random.below(3) }, match),
    triggers: random.chance(0.2)
      ? undefined
      : [random.pick(['status.a.b', 'spec']), ...some(['status', "status['<é>'].c"])],
    rules: RULES,
  });
  return { customPolicies: Object.fromEntries(Array.from({ length: 8 }, (_, at) => [`p${at}`, policy()])) };
}

function manyKinds(length, triggers) {
  const match = Array.from({ length }, (_, at) => ({ ...THINGS, kind: `Thing${at}`, resource: `things${at}` }));
  return { customPolicies: { many: { match, triggers, rules: RULES } } };
}

test.each(['self-managed', 'cert-manager', 'openshift'])(
  'in %s mode it lints, and renders the same twice, with no key or CA',
  (mode) => {
    const values = { ...EVERYTHING, certificates: { mode } };
    expect(helm(['lint', '--strict'], values)).toMatchObject({ status: 0 });
    const { text, find } = render(values);
    expect(render(values).text).toBe(text);
    expect(find('ValidatingWebhookConfiguration').webhooks[0].clientConfig).not.toHaveProperty('caBundle');
    expect(find('Secret')?.data).toBeUndefined();
  },
);

test.each([
  ['the defaults', {}],
  ['every built-in and some odd policies', EVERYTHING],
  [
    'a policy with no triggers',
    {
      builtinPolicies: { 'static-pod-rollout': { enabled: false } },
      customPolicies: { a: { match: [THINGS], rules: RULES } },
    },
  ],
  ...Array.from({ length: 10 }, (_, seed) => [`the random policies of seed ${seed}`, randomValues(new Random(seed))]),
  [
    'label keys that are numbers',
    {
      customPolicies: {
        a: { match: [{ ...THINGS, objectSelector: { matchLabels: { 9: 'a', 10: 'b', '1a': 'c' } } }], rules: RULES },
      },
    },
  ],
  ['more resources than one entry takes', manyKinds(40, [])],
  [
    'more triggers than a condition can hold',
    manyKinds(
      2,
      Array.from({ length: 200 }, (_, at) => `status.f${at}`),
    ),
  ],
])('with %s, its webhook is what `export webhook` makes of its policies', async (_what, values) => {
  const { find } = render(values);
  const exported = await statusgate([
    'export',
    'webhook',
    `--policy=${scratch(find('ConfigMap').data)}`,
    '--service=guard/statusgate',
  ]);
  expect(exported.status, exported.stderr).toBe(0);
  const { webhooks } = find('ValidatingWebhookConfiguration');
  expect(webhooks.pop()).toMatchObject({ name: 'policy-files.statusgate.dev', failurePolicy: 'Ignore' });
  expect(webhooks.pop()).toMatchObject({ name: 'canary.statusgate.dev', failurePolicy: 'Ignore' });
  expect(webhooks).toEqual(parseObjects(exported.stdout)[0].webhooks);
});

test('it grants just what the context of its policies needs, a watch on its own configuration, the status of policy objects, and what the replicas share', () => {
  const { objects, find } = render({
    ...EVERYTHING,
    builtinPolicies: Object.fromEntries(
      BUILTINS.filter(([, { rules }]) => rules).map(([name]) => [name, EVERYTHING.builtinPolicies[name]]),
    ),
    ...off('events', 'monitor', 'cleanUp'),
    certificates: { mode: 'openshift' },
  });
  const granted = objects.flatMap(({ metadata, rules = [] }) =>
    rules.map((rule) => ({ namespace: metadata.namespace, ...rule })),
  );
  const needed = loadPolicySet([scratch(find('ConfigMap').data)]).contextSelectors.map((need) => ({
    namespace: need.namespace,
    apiGroups: [need.apiVersion.split('/').at(-2) ?? ''],
    resources: [need.resource],
    resourceNames: need.name && [need.name],
    verbs: ['list', 'watch'],
  }));
  expect(needed.length).toBeGreaterThan(4);
  needed.push({
    apiGroups: ['admissionregistration.k8s.io'],
    resources: ['validatingwebhookconfigurations'],
    resourceNames: ['statusgate'],
    verbs: ['list', 'watch'],
  });
  const own = ['statuspolicies', 'statuspolicyoverrides'];
  needed.push(
    { apiGroups: ['statusgate.dev'], resources: own, verbs: ['list'] },
    { apiGroups: ['statusgate.dev'], resources: own.map((one) => `${one}/status`), verbs: ['patch'] },
  );
  const shared = (group, resource, name, verbs) =>
    needed.push({ namespace: 'guard', apiGroups: [group], resources: [resource], resourceNames: [name], verbs });
  shared('', 'configmaps', 'statusgate-canary', ['create', 'patch']);
  shared('coordination.k8s.io', 'leases', 'statusgate-monitor', ['get', 'create', 'update', 'patch']);
  shared('', 'configmaps', 'statusgate-last-good', ['get', 'patch']);
  expect(granted).toEqual(expect.arrayContaining(needed));
  expect(needed).toEqual(expect.arrayContaining(granted));
});

test('by default it fails open, quickly, on two replicas; one replica has no disruption budget', () => {
  const { find } = render();
  expect(find('ValidatingWebhookConfiguration').webhooks[0]).toMatchObject({
    failurePolicy: 'Ignore',
    timeoutSeconds: 3,
  });
  expect([find('Deployment').spec.replicas, find('PodDisruptionBudget').spec.maxUnavailable]).toEqual([2, 1]);
  expect(JSON.stringify(find('Deployment'))).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
  expect(render({ replicaCount: 1 }).find('PodDisruptionBudget')).toBeUndefined();
});

test('the Service, the probes and the port that serve is given agree', () => {
  const { find } = render({ containerPort: 9443 });
  const { metadata, spec } = find('Deployment').spec.template;
  const [{ args, ports, startupProbe, readinessProbe, livenessProbe }] = spec.containers;
  expect(metadata.labels).toMatchObject(find('Service').spec.selector);
  expect(args).toContain('--port=9443');
  const named = [startupProbe, readinessProbe, livenessProbe].map(({ httpGet }) => httpGet.port);
  for (const name of [...named, find('Service').spec.ports[0].targetPort])
    expect(ports).toContainEqual({ name, containerPort: 9443 });
});

test('with cert-manager, the Secret that is mounted is the one whose CA is injected', () => {
  const { objects, find } = render({ certificates: { mode: 'cert-manager' } });
  const source = find('ValidatingWebhookConfiguration').metadata.annotations['cert-manager.io/inject-ca-from'];
  const named = (wanted, name) =>
    objects.find(({ kind, metadata }) => kind === wanted && `guard/${metadata.name}` === name);
  const { secretName, dnsNames, issuerRef } = named('Certificate', source).spec;
  expect(find('Deployment').spec.template.spec.volumes).toContainEqual({ name: 'certs', secret: { secretName } });
  expect(dnsNames).toEqual(['statusgate.guard.svc']);
  expect(named('Issuer', `guard/${issuerRef.name}`).spec.ca).toBeDefined();
});

test('the monitor may list the kinds that the policies match, and gets no wildcard', () => {
  const { objects, find } = render({ ...EVERYTHING, monitor: { enabled: true, scanInterval: '1m' } });
  const { rules } = objects.find(({ kind, metadata }) => kind === 'ClusterRole' && metadata.name.endsWith('-monitor'));
  expect(rules).toContainEqual({ apiGroups: ['example.com'], resources: ['things'], verbs: ['list', 'watch'] });
  expect(rules).toContainEqual({ apiGroups: [''], resources: ['services'], verbs: ['list', 'watch'] });
  expect(JSON.stringify(rules)).not.toContain('*');
  expect(find('Deployment').spec.template.spec.containers[0].args).toContain('--scan-interval=1m');
});

test('the monitor, the canary and the clean-up are on unless they are turned off', () => {
  const flags = (values) => render(values).text.match(/(?<=- --)(monitor|canary|clean-up)/g);
  expect(flags({})).toEqual(['monitor', 'canary', 'clean-up', 'monitor']);
  expect(flags(off('monitor', 'canary', 'cleanUp'))).toBeNull();
  expect(render(off('canary')).text).not.toContain('canary');
});

test('the pods have a system priority that a quota covers, and tolerate the control plane but no drain', () => {
  const { find } = render();
  const { priorityClassName, tolerations } = find('Deployment').spec.template.spec;
  expect(priorityClassName).toBe('system-cluster-critical');
  expect(find('ResourceQuota').spec.scopeSelector.matchExpressions[0].values).toEqual([priorityClassName]);
  expect(tolerations.map(({ key }) => key)).toEqual([
    'node-role.kubernetes.io/control-plane',
    'node-role.kubernetes.io/master',
    'CriticalAddonsOnly',
  ]);
  expect(render({ priorityClassName: '' }).find('ResourceQuota')).toBeUndefined();
});

test('each override has a file of its own, and they apply in order of name', () => {
  const override = (action) => ({ policy: 'static-pod-rollout', action });
  const { data } = render({ overrides: { a: override('warn'), 'a-b': override('audit') } }).find('ConfigMap');
  expect(Object.keys(data)).toHaveLength(3);
  expect(loadPolicySet([scratch(data)]).policies[0].rules[0].action).toBe('audit');
});

const builtin = (settings) => ({ builtinPolicies: { 'static-pod-rollout': settings } });

test.each([
  [{ failurePolicy: 'fail' }, 'failurePolicy'],
  [{ replicas: 3 }, 'replicas'],
  [{ builtinPolicies: { 'static-pods': {} } }, /no such policy; there are .*static-pod-rollout/],
  [builtin({ enabled: false }), 'enable at least one policy'],
  [builtin({ actions: { 'single-targets': 'warn' } }), 'there is no rule single-targets'],
  [builtin({ params: { x: 1 } }), 'there is no param x'],
  [builtin({ exemptions: [{ id: 'forever', rules: ['single-target'], reason: 'none' }] }), 'expires'],
  [{ customPolicies: { a: 'kind: ConfigMap' } }, 'must be a StatusPolicy'],
  [{ customPolicies: { a: JSON.stringify(widgetPolicy(RULES, { match: undefined })) } }, 'guards no kind'],
  [{ customPolicies: { 'static-pod-rollout': { match: [THINGS], rules: RULES } } }, 'already a policy named'],
  [
    {
      monitor: { enabled: false },
      customPolicies: { a: { match: [THINGS], rules: RULES, overTime: [{ id: 'soon', rule: 'true', within: '1m' }] } },
    },
    'a has overTime rules, which only the monitor judges',
  ],
])('the values %j are refused', (values, cause) => {
  const { status, stderr } = helm(['template', 'statusgate'], values);
  expect(stderr).toMatch(cause);
  expect(status).toBe(1);
});
