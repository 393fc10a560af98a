// A marker in a Secret, and rules that try to show it. Every command and format runs over it.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, MAIN, stored } from '../support/history.js';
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
