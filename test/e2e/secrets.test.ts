// A marker in a Secret, and rules that try to show it. Every command and format runs over it.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { object, widgetCrd } from '../crd/widget.js';
import { MATCH, policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, MAIN, stored } from '../support/history.js';
import { reviewOf, widget, widgetPolicy } from '../support/reviews.js';
import { succeeds } from '../support/rollout.js';
import { suite } from '../support/suites.js';

/** As it is a multiple of three bytes long, its base64 starts that of any value that starts with it. */
const MARKER = 'made-up-marker-';
const base64 = (text) => Buffer.from(text).toString('base64');
const SECRETS = '/api/v1/namespaces/default/secrets';

function secret(n) {
  const data = { recipe: base64(MARKER + n), public: base64(`public-${n}`) };
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ stringData: MARKER + n }),
  };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'glaze', namespace: 'default', annotations }, data };
}

const match = [{ kind: 'Secret', resource: 'secrets', subresource: '' }];
const telling = (self) => [
  { id: 'message', rule: `${self}.data.recipe == ""`, messageExpression: `"is " + ${self}.data.recipe` },
  { id: 'error', rule: `{"a": true}[${self}.data.recipe]` },
];
const admission = (kind, spec) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name: 'telling' },
  spec,
});
const STATES = [1, 2].map((n) => stored(secret(n), n));
const LOG = jsonLines([
  ...STATES.map((state) => audited(state, {}, MAIN)),
  audited(stored(secret(3), 3), { responseStatus: { code: 422, message: JSON.stringify(secret(3)) } }, MAIN),
]);
const YAML = 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  recipe: ';
const FILES = {
  'old.json': STATES[0],
  'new.json': STATES[1],
  'audit.log': `${LOG}{"data":{"recipe":${base64(MARKER)}]}\n`,
  'policy.json': policyDocument({
    match,
    rules: [...telling('self'), { id: 'lane', path: 'data.recipe', rule: 'self == oldSelf' }],
  }),
  'gate.json': policyDocument(
    { match: [{ kind: 'Secret', resource: 'secrets' }], rules: telling('self') },
    { kind: 'StatusGate' },
  ),
  'public.json': policyDocument({
    match,
    rules: [{ id: 'public', rule: 'has(self.data.recipe) && self.data.public == ""' }],
  }),
  'vap.json': jsonLines([
    admission('ValidatingAdmissionPolicy', {
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['secrets'] }],
      },
      variables: [{ name: 'whole', expression: 'object' }],
      validations: [
        ...[...telling('object'), ...telling('variables.whole')].map(({ rule, messageExpression }) => ({
          expression: rule,
          messageExpression,
        })),
        { expression: '!has(object.metadata) || !has(object.data)' },
      ],
      auditAnnotations: [{ key: 'recipe', valueExpression: 'string(object.data.recipe)' }],
    }),
    admission('ValidatingAdmissionPolicyBinding', { policyName: 'telling', validationActions: ['Deny'] }),
  ]),
  'tag.yaml': `${YAML}!${MARKER}1 x\n`,
  'bad-tag.yaml': `${YAML}!${MARKER}!1 x\n`,
  'odd-tag.yaml': `${YAML}!${MARKER}^1 x\n`,
  'crd.json': widgetCrd({ status: object({ n: { type: 'integer' }, phase: { type: 'string' } }) }),
  'widget.json': widgetPolicy([{ id: 'small', path: 'status.n', rule: 'self < 9' }]),
  'reads.json': policyDocument(
    {
      match: [MATCH],
      context: { glaze: { apiVersion: 'v1', kind: 'Secret', namespace: 'default', name: 'glaze' } },
      rules: telling('context.glaze'),
    },
    { name: 'reads' },
  ),
  'widgets.log':
    jsonLines(STATES.map((state) => audited(state, {}, MAIN))) +
    jsonLines([3, 4, 5, 6, 7, 8].map((n) => audited(stored(widget({ token: MARKER, observedGeneration: 1, n }), n)))),
  'a.test.yaml': suite({
    policies: ['policy.json', 'vap.json'],
    object: STATES[0],
    tests: [{ name: 'it', steps: [{ patch: { data: secret(2).data }, expect: 'allowed' }] }],
  }),
};

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
  await succeeds(plane.api('POST', SECRETS, secret(1)));
});
afterAll(() => plane?.stop());

function expectNoMarker(text) {
  // V8 would quote ten characters.
  for (const form of [MARKER, base64(MARKER)]) expect(text).not.toContain(form.slice(0, 8));
}

const BOTH = '--policy policy.json --policy vap.json';
test.each(
  Object.entries({
    [`check new.json --old old.json ${BOTH}`]: 'text json',
    'validate new.json vap.json': 'text json sarif junit github',
    'lint policy.json vap.json new.json --strict': 'text json sarif junit github',
    'test a.test.yaml': 'text json junit',
    [`replay audit.log --refused ${BOTH} --html page.html`]: 'text json junit',
    'scan --policy policy.json': 'text json',
    'scan --policy policy.json --from new.json': 'text json',
    'gate --policy gate.json --timeout 0': 'text json',
  }).flatMap(([command, formats]) => formats.split(' ').map((format) => `${command} --format ${format}`)),
)('%s', async (command) => {
  const cwd = scratch({ ...FILES, 'page.html': '' });
  const { status, stdout, stderr } = await statusgate(command.split(' '), {
    cwd,
    env: { KUBECONFIG: plane.kubeconfig },
  });
  expect(status, stdout + stderr).toBe(1);
  expectNoMarker(stdout + stderr + readFileSync(join(cwd, 'page.html'), 'utf8'));
});

test.each(['text', 'json', 'junit'])('watch --format %s records only the values that a rule reads', async (format) => {
  const cwd = scratch({ ...FILES, 'next.json': secret(format) });
  writeFileSync(join(cwd, 'run.jsonl'), '', { mode: 0o644 });
  const command = `watch --policy public.json --record run.jsonl --html page.html --format ${format} -- kubectl replace --validate=false -f next.json`;
  const { status, stdout, stderr } = await statusgate(command.replace('kubectl', findProgram('kubectl')).split(' '), {
    cwd,
    env: { KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(cwd, 'cache') },
  });
  expect(status, stdout + stderr).toBe(1);
  const files = ['run.jsonl', 'page.html'].map((name) => join(cwd, name));
  const [recording, page] = files.map((file) => readFileSync(file, 'utf8'));
  expectNoMarker(stdout + stderr + recording + page);
  expect(recording).toContain(secret(format).data.public);
  expect(stdout + page).not.toContain(secret(format).data.public);
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

const inFormats = (command, formats, status) =>
  formats.split(' ').map((format) => [`${command} --format ${format}`, status]);
test.each([
  ...inFormats('eval self --self new.json', 'text json', 0),
  ['eval {"a":1}[self.data.recipe] --self new.json', 2],
  ...inFormats('export webhook --policy reads.json --policy policy.json', 'yaml json', 0),
  ...inFormats('export vap --policy reads.json --missing-context deny', 'yaml json', 0),
  ...inFormats('export crd all.json --policy widget.json', 'yaml json', 0),
  ['init all.json --output out', 0],
  ['init --from widgets.log --output out', 0],
  ['check new.json --old tag.yaml --policy policy.json', 1],
  ['lint policy.json tag.yaml', 0],
  ['test tag.test.yaml', 2],
  ['validate bad-tag.yaml', 2],
  ['validate odd-tag.yaml', 2],
])('%s', async (command, expected) => {
  const tagged = `apiVersion: statusgate.dev/v1\nkind: StatusPolicyTest\nspec:\n  object:\n    ${FILES['tag.yaml'].replaceAll('\n', '\n    ')}`;
  const cwd = scratch({
    ...FILES,
    'all.json': jsonLines([FILES['crd.json'], STATES[0]]),
    'tag.test.yaml': tagged,
    'out/.keep': '',
  });
  const { status, stdout, stderr } = await statusgate(command.split(' '), {
    cwd,
    env: { KUBECONFIG: plane.kubeconfig },
  });
  expect(status, stdout + stderr).toBe(expected);
  const written = readdirSync(join(cwd, 'out')).map((name) => readFileSync(join(cwd, 'out', name), 'utf8'));
  expectNoMarker([stdout, stderr, ...written].join());
});

test('serve, with the Secret as the object and as context', async () => {
  const folder = scratch({ 'a.json': FILES['policy.json'], 'b.json': FILES['reads.json'] });
  const webhook = await WebhookProcess.start([`--policy=${folder}`, `--kubeconfig=${plane.kubeconfig}`]);
  onTestFinished(() => webhook.stop());
  const ofSecret = { kind: { group: '', version: 'v1', kind: 'Secret' }, subResource: '', namespace: 'default' };
  const answers = [
    await webhook.verdict(reviewOf(STATES[0], STATES[1], ofSecret)),
    await webhook.verdict(reviewOf(widget({ n: 1 }), widget({ n: 2 }))),
  ];
  expect(answers.map(({ status }) => status.code)).toEqual([422, 422]);
  const malformed = await webhook.call('/validate', `{"data":{"recipe":${base64(MARKER)}]}`);
  const events = await until('both denials are Events', async () => {
    const { items } = (await plane.api('GET', '/api/v1/events?fieldSelector=reason=StatusWriteDenied')).body;
    return items.length >= 2 && items;
  });
  await until('both denials are logged', () => webhook.logged('denied').length === 2);
  expectNoMarker(JSON.stringify([answers, malformed, events, webhook.logs, await webhook.call('/metrics')]));
});
