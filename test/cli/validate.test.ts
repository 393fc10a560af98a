import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { validateFiles } from '../../src/commands/validate/index.js';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { array, object, rules, widget, widgetCrd } from '../crd/widget.js';
import { scratch, statusgate } from '../support/cli.js';

const spec = object(
  {
    size: { type: 'integer', format: 'int32', minimum: 1 },
    ports: array(
      object({ name: { type: 'string', maxLength: 9, ...rules({ rule: "self != 'x'", message: 'not x' }) } }),
      { maxItems: 9 },
    ),
  },
  { required: ['size'] },
);
const CRD = stringifyYaml(widgetCrd({ spec }));
const manifest = (name, body) =>
  `apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: ${name}\nspec:\n${body}\n`;
const GOOD = manifest('good', '  size: 1');
const BAD = manifest('bad', '  size: 0\n  ports:\n  - name: a\n  - name: x\n    colour: red');
const MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: limits, namespace: shop}\ndata: {most: "5"}\n';
const documents = (...texts) => texts.join('---\n');

/** With a kubeconfig that does not exist, so that no run finds a cluster. */
function run(args, files = {}, options = {}) {
  const cwd = scratch({ 'crd.yaml': CRD, ...files });
  const env = { KUBECONFIG: join(cwd, 'none'), KUBERNETES_SERVICE_HOST: '', ...options.env };
  return statusgate(['validate', ...args], { cwd, ...options, env });
}

async function outcomes(files, options = {}) {
  const dir = scratch(files);
  const found = [];
  for await (const outcome of validateFiles([dir], {
    crds: [],
    strict: true,
    anyFiles: false,
    warn: (text) => found.push(text),
    ...options,
  })) {
    const { error, skipped, name, causes } = outcome;
    found.push(
      error?.message.replace(`${dir}/`, '') ??
        skipped ?? [name, ...causes.map(({ line, message }) => `${line}: ${message}`)],
    );
  }
  return found;
}

test('each cause has its file and line, and a kind with no CRD gets no verdict', async () => {
  expect(
    await run(['a.yaml', '--crd', 'crd.yaml'], {
      'a.yaml': documents(GOOD, BAD, MAP, GOOD.replace('Widget', 'Widgit')),
    }),
  ).toEqual({
    status: 1,
    stderr: expect.stringMatching(/a.yaml:24:1: no CRD for Widgit.*--ignore-missing-schemas/s),
    stdout: `a.yaml:17:5: error: Widget/bad: unknown field "spec.ports[1].colour"
a.yaml:13:3: error: Widget/bad: spec.size: Invalid value: 0: spec.size in body should be greater than or equal to 1
a.yaml:16:5: error: Widget/bad: spec.ports[1].name: Invalid value: "string": not x
skipped 1: no CRD for Widgit.example.com (did you mean "Widget"?) (a.yaml:24)
note: only the schema was checked for 1 built-in object
2 valid, 1 invalid, 1 skipped
`,
  });
});

test('JSON from standard input, where the CRD comes last and unknown fields are let pass', async () => {
  const input = documents(manifest('extra', '  size: 1\n  colour: red'), manifest('none', '  ports: []'), CRD);
  const { status, stdout } = await run(['-', '--no-strict', '--format', 'json'], {}, { input });
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    valid: 1,
    invalid: 1,
    skipped: 1,
    results: [
      { file: '<stdin>', line: 1, kind: 'Widget', name: 'extra', allowed: true, causes: [], warnings: [{ line: 7 }] },
      {
        line: 9,
        allowed: false,
        causes: [{ reason: 'FieldValueRequired', field: 'spec.size', line: 13 }, { field: '<nil>' }],
      },
    ],
  });
});

test.each([
  ['a valid', GOOD, 2],
  ['an invalid', BAD, 1],
])('%s manifest beside one that cannot be read', async (_name, text, expected) => {
  const files = { 'a.yaml': text, 'b.yaml': 'kind: [\n' };
  const { status, stdout } = await run(['a.yaml', 'b.yaml', '--crd', 'crd.yaml', '--format', 'json'], files);
  expect([status, JSON.parse(stdout).incomplete]).toEqual([expected, [expect.stringMatching(/^b.yaml:\d/)]]);
});

test('the formats for CI', async () => {
  const files = {
    'a.yaml': documents(GOOD, BAD.replace('colour', '"x\\e[31m\\n::error"')),
    'values.yaml': 'replicas: 3\n',
  };
  const [sarif, github, junit] = await Promise.all(
    ['sarif', 'github', 'junit'].map((format) =>
      run([...Object.keys(files), '--crd', 'crd.yaml', '--format', format], files),
    ),
  );
  expect([sarif.status, github.status, junit.status]).toEqual([1, 1, 1]);
  const { results } = JSON.parse(sarif.stdout).runs[0];
  expect(results.map(({ locations }) => locations[0].physicalLocation.region.startLine)).toEqual([17, 13, 16]);
  expect(github.stdout.match(/^::error file=a.yaml,line=\d+/gm)).toHaveLength(3);
  expect(junit.stdout).toContain('tests="3" failures="1" errors="0" skipped="1"');
  for (const { stdout } of [sarif, github, junit]) expect(stdout).not.toContain('\x1b');
});

test.each([
  [['a.yaml', '--crd', 'crd.yaml'], 'replicas: 3', 'nothing to validate'],
  [['a.yaml'], GOOD, 'cannot read CRDs from the cluster, as none was given with --crd: no cluster is configured'],
  [['a.yaml', '--crd', 'a.yaml'], GOOD, 'a.yaml: holds no CustomResourceDefinition'],
  [['a.yaml', '--crd', 'crd.yaml'], documents(GOOD, 'kind: [\n', GOOD), 'a.yaml:'],
])('%j has no verdict', async (args, text, message) => {
  const { status, stderr } = await run(args, { 'a.yaml': text });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("as a pre-commit hook it passes over other files, and finds the repository's CRDs", async () => {
  const cwd = scratch({ 'crds/crd.yaml': CRD, 'a/a.yaml': BAD, 'tsconfig.json': '{\n// no\n"a": 1, b}}' });
  const hook = async (file, folder = cwd) =>
    (await statusgate(['validate', '--allow-empty', file], { cwd: folder })).status;
  expect(await Promise.all([hook('tsconfig.json'), hook('a/a.yaml')])).toEqual([0, 2]);
  execFileSync('git', ['init', '--quiet'], { cwd });
  expect(await hook('a.yaml', join(cwd, 'a'))).toBe(1);
});

test('the configuration file may set the version, and the flag overrides it', async () => {
  const files = { 'a.yaml': manifest('big', '  size: 4294967295'), '.statusgate.yaml': 'kubeVersion: 1.36' };
  const args = ['a.yaml', '--crd', 'crd.yaml'];
  const runs = [
    run(args, files),
    run([...args, '--kube-version', '1.35'], files),
    run(args, { ...files, '.statusgate.yaml': 'kubeVersion: 1.29' }),
  ];
  const [configured, flagged, wrong] = await Promise.all(runs);
  expect([configured.status, flagged.status, wrong.status]).toEqual([1, 0, 2]);
  expect(wrong.stderr).toContain('.statusgate.yaml:1:14: kubeVersion: must be one of 1.30');
});

test('a list too large for the heap gets a verdict, and one such object a refusal', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=48' };
  const item = JSON.stringify(widget({ spec: { size: 1, ports: Array(9).fill({ name: 'a' }) } }));
  const input = `apiVersion: v1\nitems:\n${`- ${item}\n`.repeat(20_000)}kind: List\n`;
  const list = await run(['-', '--crd', 'crd.yaml'], {}, { env, input });
  expect([list.status, list.stdout]).toEqual([0, '20000 valid, 0 invalid, 0 skipped\n']);
  const cwd = scratch({ 'crd.yaml': CRD, 'one.yaml': `${GOOD}  ports:\n${'  - name: a\n'.repeat(400_000)}` });
  for (const command of [['validate', '--crd', 'crd.yaml'], ['lint']]) {
    const { status, stderr } = await statusgate([...command, 'one.yaml'], { cwd, env });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/one.yaml.*: too large for the \d+ MiB of memory/)]);
  }
});

test('what the server refuses before it validates', async () => {
  const labelled = GOOD.replace('spec:', '  labels:\n    replicas: 3\nspec:');
  const huge = `${GOOD}  note: ${'x'.repeat(3 << 20)}\n`;
  const files = {
    'a.yaml': GOOD.replace('/v1', '/v2'),
    'b.yaml': labelled,
    'c.yaml': GOOD.replace('kind: Widget\n', ''),
    'd.yaml': huge,
  };
  expect(await outcomes({ ...files, 'values.yaml': 'replicas: 3', 'z.yaml': CRD })).toEqual([
    ['good', expect.stringMatching(/^1: the API version in the data/)],
    ['good', expect.stringMatching(/^6: .*cannot unmarshal number/)],
    ['good', '1: kind not set'],
    ['good', '1: Request entity too large: limit is 3145728'],
    'not a Kubernetes object',
    'a CustomResourceDefinition is used to judge the other manifests',
  ]);
});

test('a CRD that the server would refuse judges nothing', async () => {
  const broken = CRD.replace("self != 'x'", 'self != 1');
  expect(await outcomes({ 'a.yaml': GOOD, 'crd.yaml': broken })).toEqual([
    expect.stringContaining('the API server would refuse this CRD'),
    'could not be judged',
    ['widgets.example.com', expect.stringContaining('found no matching overload')],
  ]);
  // An installed one is compiled only as far as the manifests reach.
  const crds = [scratch({ 'crd.yaml': broken })];
  expect(await outcomes({ 'a.yaml': documents(GOOD, BAD) }, { crds })).toEqual([
    ['good'],
    expect.stringMatching(/crd.yaml:\d+:\d+: .*found no matching overload/),
    'could not be judged',
  ]);
});

function policy(expression, more = {}, binding = {}) {
  const head = (kind) => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: 'p' } });
  const resourceRules = [
    { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: ['widgets', 'pods'] },
  ];
  return documents(
    stringifyYaml({
      ...head('ValidatingAdmissionPolicy'),
      spec: { matchConstraints: { resourceRules }, validations: [{ expression, message: 'no' }], ...more },
    }),
    stringifyYaml({
      ...head('ValidatingAdmissionPolicyBinding'),
      spec: { policyName: 'p', validationActions: ['Deny'], ...binding },
    }),
  );
}

const POD = 'apiVersion: v1\nkind: Pod\nmetadata: {name: pod}\nspec: {containers: [{name: a, image: a}]}\n';
const judged = (found) => found.filter((one) => Array.isArray(one) && !['limits', 'default'].includes(one[0]));

test('admission policies, with params and Namespaces that come after the manifests', async () => {
  const paramRef = { name: 'limits', namespace: 'shop', parameterNotFoundAction: 'Deny' };
  const expression =
    "object.spec.?size.orValue(1) <= int(params.data.most) && namespaceObject.metadata.labels.open == 'yes'";
  const namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: default, labels: {open: 'yes'}}\n";
  const later = documents(
    policy(expression, { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } }, { paramRef }),
    MAP,
    namespace,
  );
  const manifests = documents(GOOD, manifest('big', '  size: 6'), POD);
  expect(judged(await outcomes({ 'a.yaml': manifests, 'b.yaml': later, 'crd.yaml': CRD }))).toEqual([
    ['good'],
    ['big', "8: ValidatingAdmissionPolicy 'p' with binding 'p' denied request: no"],
    ['pod'],
  ]);
  // Without its CRD, a custom resource that the policy passes is still not known to be valid.
  expect(judged(await outcomes({ 'a.yaml': manifests, 'b.yaml': later })).map(([name]) => name)).toEqual([
    'big',
    'pod',
  ]);
});

test('a param that names no namespace goes where the other manifests go', async () => {
  const paramRef = { name: 'limits', parameterNotFoundAction: 'Allow' };
  const spec = { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } };
  const param = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: limits}\ndata: {most: '0'}\n";
  const files = {
    'a.yaml': documents(
      policy('size(object.spec.containers) <= int(params.data.most)', spec, { paramRef }),
      param,
      POD,
    ),
  };
  expect(judged(await outcomes(files, { namespace: 'shop' }))).toEqual([
    ['pod', expect.stringContaining('denied request')],
  ]);
});

test('a binding that allows for want of its params is named', async () => {
  const paramRef = { name: 'limits', parameterNotFoundAction: 'Allow' };
  const spec = { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } };
  const cwd = scratch({ 'a.yaml': documents(policy('false', spec, { paramRef }), POD) });
  expect((await statusgate(['validate', 'a.yaml'], { cwd })).stdout).toContain(
    'note: the binding p let writes through unjudged',
  );
});

test('a policy that asks who is writing gives no verdict until it is told', async () => {
  const files = { 'a.yaml': POD, 'b.yaml': policy("request.userInfo.username == 'ci'") };
  expect((await outcomes(files)).slice(0, 2)).toEqual([
    expect.stringMatching(/^a.yaml:1:1: Pod\/pod: /),
    'could not be judged',
  ]);
  expect(judged(await outcomes(files, { userInfo: { username: 'ci' } }))).toEqual([['pod']]);
});
