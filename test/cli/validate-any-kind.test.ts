import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runValidate } from '../../src/commands/validate/index.js';
import { exitStatus } from '../../src/model/index.js';
import { object, widget, widgetCrd } from '../crd/widget.js';
import { BUILT_IN_OBJECTS } from '../support/built-in-objects.js';
import { scratch, statusgate } from '../support/cli.js';
import { FILE_FORMS } from '../support/file-forms.js';
import { UNPUBLISHED_RULES } from '../support/unpublished-rules.js';

const stream = (objects) => objects.map((one) => JSON.stringify(one)).join('\n');

/** The exit status, and a line for each cause, each skip and each gap. A list is the documents of one file. */
async function validate(files, { paths = ['.'], exclude = [], ...options } = {}) {
  const entries = Object.entries(Array.isArray(files) ? { 'a.json': files } : files);
  const dir = scratch(Object.fromEntries(entries.map(([name, one]) => [name, Array.isArray(one) ? stream(one) : one])));
  const lines = [];
  const outcome = await runValidate(
    paths.map((path) => join(dir, path)),
    {
      crds: [],
      strict: true,
      anyFiles: false,
      exclude: exclude.map((path) => join(dir, path)),
      warn() {},
      describe: (error) => error.reason ?? error.message,
      onIncomplete: (message) => lines.push(message),
      onManifest: async ({ skipped, causes = [] }) =>
        lines.push(skipped ?? causes.map(({ field, message }) => `${field}: ${message}`).join('\n')),
      ...options,
    },
  );
  expect(lines.join()).not.toContain('report this as a bug');
  return [exitStatus(outcome), lines.join('\n')];
}

const says = (status, text = '') => [status, expect.stringContaining(text)];
const of = (apiVersion, kind, rest = {}) => ({ apiVersion, kind, metadata: { name: 'a' }, ...rest });
const pod = (container = {}, spec = {}) =>
  of('v1', 'Pod', { spec: { containers: [{ name: 'a', image: 'a:1', ...container }], ...spec } });
const MAP = of('v1', 'ConfigMap');
const CRD = widgetCrd({ spec: object({ size: { type: 'integer', maximum: 9 } }, { required: ['size'] }) });
const DEPLOYMENT = BUILT_IN_OBJECTS.find(({ kind }) => kind === 'Deployment');

function policy(kind, resources, spec, binding = {}) {
  const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources }];
  const group = 'admissionregistration.k8s.io/v1';
  return [
    of(group, kind, { spec: { matchConstraints: { resourceRules }, ...spec } }),
    of(group, `${kind}Binding`, { spec: { policyName: 'a', ...binding } }),
  ];
}
const vap = (expression) =>
  policy('ValidatingAdmissionPolicy', ['*'], { validations: [{ expression }] }, { validationActions: ['Deny'] });

test.each(['1.30', '1.34', '1.36'])('sound objects of built-in kinds are valid in %s', async (kubeVersion) => {
  const objects = BUILT_IN_OBJECTS.filter(({ kind }) => kind !== 'StatefulSet' || kubeVersion !== '1.30');
  expect(await validate(objects, { kubeVersion })).toEqual([0, expect.stringMatching(/^\n*$/)]);
});

test.each([
  [pod({ env: [{ name: 'A', value: true }] }), 'env[0].value: must be a string, not a boolean; quote it'],
  [pod({ Image: 'a' }), 'unknown field "spec.containers[0].Image" (did you mean "image"?)'],
  [pod({ imagePullPolicy: 'always' }), 'Unsupported value: "always"'],
  [pod({ ports: [{ containerPort: 2 ** 31 }] }), 'must be a 32-bit integer'],
  [pod({ resources: { limits: { memory: '1GB' } } }), 'must be a quantity'],
  [of('v1', 'Pod'), 'spec.containers: Required value'],
  [of('v1', 'Secret', { data: { a: 'hunter2' } }), 'data.a: must be a string in base64'],
  [of('v1', 'Namespace', { metadata: { name: 'a.b' } }), 'must not contain dots'],
  [{ ...MAP, metadata: { name: 'a', labels: { team: 'a b' } } }, 'a valid label must be'],
  [of('apps/v1', 'Deploymnet'), 'Kubernetes 1.34 has no kind Deploymnet in apps/v1 (did you mean "Deployment"?)'],
  [of('extensions/v1beta1', 'Ingress'), '(Ingress is in networking.k8s.io/v1)'],
  [of('policy/v1beta1', 'PodSecurityPolicy'), 'has no kind PodSecurityPolicy'],
  [of('v1', 'ComponentStatus'), 'a ComponentStatus cannot be created'],
])('invalid %#: %s', async (manifest, cause) => {
  expect(await validate([manifest])).toEqual(says(1, cause));
});

test.each(UNPUBLISHED_RULES)('a rule that no published schema has %#: %s', async (cause, refused, taken) => {
  expect(await validate([refused])).toEqual(says(1, cause));
  expect(await validate([taken])).toEqual(says(0));
});

test.each(FILE_FORMS)('a file passes only in a form that kubectl takes: %j', async (text, fault) => {
  expect(await validate({ 'a.yaml': text })).toEqual(fault ? says(/array|object/.test(fault) ? 1 : 2, fault) : says(0));
});

test('those forms count in a file of any length, and only against manifests', async () => {
  const many = Array(300).fill({ ...MAP, data: { a: 'a'.repeat(1000) } });
  const items = many.map((one) => `- ${JSON.stringify(one)}\n`).join('');
  const list = `apiVersion: v1\nkind: List\nitems:\n${items}`;
  for (const text of [items, JSON.stringify(many)])
    expect(await validate({ 'a.yaml': text })).toEqual(says(1, 'no array'));
  for (const text of [list, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: many })])
    expect(await validate({ 'a.yaml': text })).toEqual(says(0));
  expect(await validate({ 'a.yaml': `${list}---\n...\n` })).toEqual(says(2, 'without a document'));
  expect(await validate({ 'a.json': MAP, 'play.yaml': '%YAML 1.2\n---\n- hosts: all\n' })).toEqual(says(0));
  expect(await validate({ 'a.json': MAP, 'b.yaml': 'a: b\n---\n[]\n---\nstray\n' })).toEqual(says(0));
  expect(await validate({ 'a.yaml': `${list}---#note\n${list}---#note\nstray\n` })).toEqual(
    says(1, 'not a Kubernetes'),
  );
});

test('a List whose items are under another key does not pass as an empty one', async () => {
  const list = { apiVersion: 'v1', kind: 'List' };
  expect(await validate([MAP, { ...list, Items: [MAP] }])).toEqual(says(1, 'List'));
  expect(await validate([MAP, list, { ...list, items: null }])).toEqual(says(0));
});

test('what the server takes, though its published schema does not, is valid', async () => {
  const probe = { httpGet: { port: 80, httpHeaders: [{ name: 'A' }] } };
  const role = of('rbac.authorization.k8s.io/v1', 'ClusterRole', { metadata: { name: 'system:A' }, rules: null });
  const manifests = [pod({ livenessProbe: probe, imagePullPolicy: '' }), role, { ...pod(), status: { phase: 'x' } }];
  expect((await validate(manifests))[0]).toBe(0);
});

test('the version chooses the schema, and a newer one than the table is not guessed at', async () => {
  const sized = [pod({}, { resources: {} })];
  expect(await validate(sized, { kubeVersion: '1.31' })).toEqual(says(1, 'unknown field "spec.resources"'));
  expect(await validate(sized, { kubeVersion: '1.32' })).toEqual(says(0));
  const newer = { kubeVersion: '1.36' };
  expect(await validate([pod({ novel: 1 })], newer)).toEqual(says(2, 'that of 1.36 is not known'));
  expect(await validate([of('apps/v1', 'Novel')], newer)).toEqual(says(2, 'no schema for Novel'));
  expect(await validate([of('policy/v1beta1', 'PodDisruptionBudget')], newer)).toEqual(says(1));
  expect(await validate([of('resource.k8s.io/v1beta2', 'DeviceClass')])).toEqual(says(2, 'turns it on'));
});

test('a kind with no schema and a template are gaps, until a flag leaves them out', async () => {
  const files = { 'a.json': [MAP, widget({})] };
  expect(await validate(files)).toEqual(says(2, 'no CRD for Widget.example.com'));
  expect(await validate(files, { skip: ['Widget.other.io'] })).toEqual(says(2));
  for (const options of [{ ignoreMissingSchemas: true }, { skip: ['Widget'] }, { skip: ['Widget.example.com'] }])
    expect(await validate(files, options)).toEqual(says(0));
  const chart = { 'a.json': MAP, 'templates/a.yaml': 'kind: {{ .Values.kind }}' };
  expect(await validate(chart, { exclude: ['temp'] })).toEqual(says(2, 'a template'));
  expect(await validate(chart, { exclude: ['templates/'] })).toEqual(says(0, 'left out by --exclude'));
});

test.each([
  ['object.spec.replicas == 1', DEPLOYMENT, 0],
  ['has(object.spec.paused)', DEPLOYMENT, 1],
  ["object.spec.containers.all(c, c.imagePullPolicy != 'Always')", pod({ image: 'a' }), 1],
  ["object.spec.containers[0].resources.requests.cpu == '500m'", pod({ resources: { limits: { cpu: 0.5 } } }), 0],
  ['object.spec.?volumes.orValue([]).all(v, !has(v.hostPath))', pod(), 0],
  ['has(object.spec.volumes)', pod(), 2],
  ['has(object.spec.volumes)', pod({}, { automountServiceAccountToken: false }), 1],
  ['has(object.spec.priorityClassName)', pod(), 2],
  ['object.spec.?priority.orValue(0) == 0', pod(), 2],
  ['size(object.spec) > 0', pod(), 2],
  ["object.provisioner == 'a'", of('storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }), 0],
  ['!has(object.reclaimPolicy)', of('storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }), 2],
])("a policy gives the server's verdict or none: %s", async (expression, manifest, status) => {
  expect(await validate([...vap(expression), manifest])).toEqual(says(status));
});

test('a LimitRange may give a Pod its limits', async () => {
  const manifests = [...vap("object.kind != 'Pod' || has(object.spec.containers[0].resources.limits)"), pod()];
  expect(await validate(manifests)).toEqual(says(1));
  expect(await validate([...manifests, of('v1', 'LimitRange')])).toEqual(says(2, 'which the cluster may set'));
});

test('a policy that the server would refuse is one invalid manifest', async () => {
  const found = await validate([...vap('object.'), CRD, widget({ spec: { size: 10 } })]);
  expect(found).toEqual([1, expect.stringMatching(/^spec.validations\[0\].expression: .*less than or equal to 9/s)]);
});

test('an object that a MutatingAdmissionPolicy may change gets no verdict', async () => {
  const mutating = (expression) =>
    policy('MutatingAdmissionPolicy', ['widgets'], {
      reinvocationPolicy: 'Never',
      matchConditions: [{ name: 'a', expression }],
      mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression: '[]' } }],
    });
  const run = (expression, spec) => validate([CRD, ...mutating(expression), widget({ spec })], { kubeVersion: '1.36' });
  expect(await run('true', {})).toEqual(says(2, 'the MutatingAdmissionPolicy a may change it'));
  expect(await run('true', { size: 1 })).toEqual(says(2));
  expect(await run('false', { size: 1 })).toEqual(says(0));
  expect(await run('true', { colour: 'red' })).toEqual(says(1, 'unknown field'));
});

test("kustomize's patches are not manifests, and a base may lack what they add", async () => {
  const patch = of('apps/v1', 'Deployment', { spec: { replicas: 3 } });
  const files = {
    'base/kustomization.yaml': 'resources: [app.yaml]',
    'base/app.yaml': DEPLOYMENT,
    'prod/kustomization.yaml':
      'resources: [../base]\npatches: [{path: patches/a.yaml}]\npatchesStrategicMerge: [b.yaml]',
    'prod/patches/a.yaml': patch,
    'prod/b.yaml': patch,
  };
  expect(await validate(files)).toEqual(says(0, 'read by kustomize'));
  expect(await validate(files, { paths: ['prod/patches/a.yaml'], allowEmpty: true })).toEqual(says(0));
  expect(await validate({ ...files, 'prod/stray.yaml': patch })).toEqual(says(1, 'spec.selector: Required value'));
  expect(await validate({ ...files, 'base/app.yaml': patch })).toEqual(says(2, 'which a kustomization may add'));
});

test('a fault that a kustomization may cure gets no verdict', async () => {
  const placed = { ...MAP, metadata: { name: 'a', namespace: 'PLACEHOLDER' } };
  const built = (keys, manifest, more = []) =>
    validate({ 'kustomization.yaml': `resources: [a.yaml]\n${keys}`, 'a.yaml': manifest, 'b.json': more });
  expect(await built('namespace: shop', placed)).toEqual(says(2, 'a kustomization may change it'));
  expect(await built('replacements: [{path: r.yaml}]', placed)).toEqual(says(2, '"PLACEHOLDER"'));
  expect(await built('namePrefix: a', placed)).toEqual(says(1, 'metadata.namespace'));
  const unnamed = { ...MAP, metadata: { name: '-settings' } };
  expect(await built('namePrefix: a', unnamed)).toEqual(says(2, 'a kustomization may change it'));
  expect(await built('namespace: shop', unnamed)).toEqual(says(1, 'metadata.name'));
  expect(await built('namespace: shop', { ...placed, dta: {} })).toEqual(says(1, 'unknown field'));
  expect(await built('namespace: shop', of('v1', 'Pod'))).toEqual(says(1, 'Required value'));
  const labelled = vap('has(object.metadata.labels)');
  expect(await built('labels: [{pairs: {team: a}}]', MAP, labelled)).toEqual(says(2, 'denied request'));
  expect(await built('', MAP, labelled)).toEqual(says(1, 'denied request'));
});

test('so does one that a Flux Kustomization may cure', async () => {
  const built = (spec, manifest, more = []) =>
    validate(
      {
        'clusters/flux.json': [
          of('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', { spec: { path: './apps', ...spec } }),
          ...more,
        ],
        'apps/a.json': manifest,
        'other/a.json': '',
      },
      { ignoreMissingSchemas: true },
    );
  const patches = [{ patch: '[]' }];
  expect(await built({ patches }, of('v1', 'Pod'))).toEqual(says(2, 'which a kustomization may add'));
  expect(await built({ patches, path: './other' }, of('v1', 'Pod'))).toEqual(says(1, 'Required value'));
  expect(await built({ patches }, { ...MAP, dta: {} })).toEqual(says(1, 'unknown field'));
  expect(await built({ patches }, MAP)).toEqual(says(0));
  const placed = { ...MAP, metadata: { name: 'a', namespace: 'PLACEHOLDER' } };
  expect(await built({ targetNamespace: 'shop' }, placed)).toEqual(says(2, 'a kustomization may change it'));
  expect(await built({}, placed)).toEqual(says(1, 'metadata.namespace'));
  expect(await built({ namePrefix: 'a' }, { ...MAP, metadata: { name: '-b' } })).toEqual(says(2));
  const labelled = vap("object.kind != 'ConfigMap' || has(object.metadata.labels)");
  expect(await built({ commonMetadata: { labels: { team: 'a' } } }, MAP, labelled)).toEqual(says(2, 'denied request'));
  expect(await built({}, MAP, labelled)).toEqual(says(1, 'denied request'));
});

test.each([
  [['--user', 'ann'], ['system:authenticated']],
  [
    ['--user', 'ann', '--group', 'dev'],
    ['dev', 'system:authenticated'],
  ],
  [['--user', 'system:anonymous'], ['system:unauthenticated']],
  [
    ['--user', 'system:serviceaccount:ci:a'],
    ['system:serviceaccounts', 'system:serviceaccounts:ci', 'system:authenticated'],
  ],
])('the user of %j is in the groups that the server adds', async (flags, groups) => {
  const cwd = scratch({ 'a.json': stream([...vap(`request.userInfo.groups == ${JSON.stringify(groups)}`), MAP]) });
  expect(await statusgate(['validate', 'a.json', ...flags], { cwd })).toMatchObject({ status: 0 });
});

const variable = (text) => `$\{${text}}`;

test('variables are filled in as Flux does', async () => {
  const sized = (size, more = []) => [CRD, widget({ spec: { size } }), ...more];
  const given = (value) => ({ substitute: new Map([['N', value]]) });
  expect(await validate(sized(variable('N:=2')))).toEqual(says(0));
  expect(await validate(sized(variable('N:=2')), given('10'))).toEqual(says(1, 'less than or equal to 9'));
  expect(await validate(sized(variable('N:1:1')), given('123'))).toEqual(says(0));
  expect(await validate(sized(variable('N')))).toEqual(says(2, 'give one with --substitute N=VALUE'));
  const flux = of('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {
    spec: { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'a' }] } },
  });
  const repository = sized(variable('N'), [flux, { ...MAP, data: { N: '3' } }]);
  expect(await validate(repository, { ignoreMissingSchemas: true })).toEqual(says(0));
  // As written it is valid. Flux would make a number of it, unless it is told to leave the object alone.
  const script = { ...MAP, data: { port: variable('N:-80') } };
  const optedOut = {
    ...script,
    metadata: { name: 'a', labels: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } },
  };
  expect(await validate([script])).toEqual(says(0));
  expect(await validate([script], given('1'))).toEqual(says(1, 'must be a string'));
  expect(await validate([optedOut], given('1'))).toEqual(says(0));
});

test('a file gets the variables of each Flux Kustomization that builds it, and of no other', async () => {
  const flux = (path, N, more = {}) =>
    of('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {
      spec: { path, ...(N && { postBuild: { substitute: { N } } }), ...more },
    });
  const run = (manifest, ...builds) =>
    validate(
      {
        'clusters/flux.json': [CRD, ...builds],
        'apps/base/a.json': manifest,
        'apps/prod/kustomization.yaml': 'resources: [../base/a.json]',
        'other/a.json': MAP,
      },
      { ignoreMissingSchemas: true },
    );
  const sized = widget({ spec: { size: variable('N') } });
  expect(await run(sized, flux('./apps/prod', '3'), flux('./other', '10'))).toEqual(says(0));
  expect(await run(sized, flux('./apps/prod', '10'), flux('./apps/base', '3'))).toEqual(says(1, 'or equal to 9'));
  expect(await run(sized, flux('./apps'), flux('./other', '3'))).toEqual(says(2, 'has no value'));
  const patches = [{ patch: 'spec: {postBuild: {}}' }];
  expect(await run(sized, flux('./apps'), flux('./other', '3', { patches }))).toEqual(says(0));
  // As written it is valid, but Flux makes a number of it.
  const port = { ...MAP, data: { port: variable('N') } };
  expect(await run(port, flux('./apps', '80'))).toEqual(says(1, 'must be a string'));
  expect(await run(port, flux('./apps'), flux('./other', '80'), flux('./', '80'))).toEqual(says(0));
});

test('in a file that sops encrypted, all but the ciphertext is checked', async () => {
  const secret = of('v1', 'Secret', { data: { a: 'ENC[AES256_GCM,data:AA,type:str]' }, sops: { version: '3.9.0' } });
  expect(await validate([MAP, secret])).toEqual(says(0, 'encrypted with sops'));
  expect(await validate([{ ...secret, immutable: 'yes' }])).toEqual(says(1, 'must be a boolean'));
});
