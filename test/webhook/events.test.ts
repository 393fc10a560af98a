import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { answerReview } from '../../src/commands/serve/admission/answer.js';
import { eventsOf } from '../../src/commands/serve/admission/events.js';
import { EventRecorder } from '../../src/sources/cluster/index.js';
import { compile, policyDocument } from '../policy/widgets.js';
import { failure, fakeApi } from '../support/fake-api.js';

const UID = '0b5e1c52-7d1f-4c0e-9a55-3f6f1d2a8b11';
const path = 'status.parts[name]';
const policies = compile([
  policyDocument({
    match: [{ group: '*', kind: '*', resource: '*' }],
    rules: [
      { path, rule: 'false', message: 'is wrong', messageExpression: "'got ' + self.name" },
      { path, rule: "{'a': true}[self.name]" },
      { path, rule: 'false' },
    ],
    exemptions: [{ id: 'e', rules: ['r2'], reason: 'agreed' }],
  }),
]);

function eventsFor({ uid = UID, ...more } = {}, authenticated = false) {
  const request = {
    uid: 'forged-request',
    operation: 'CREATE',
    kind: { group: 'example.com', version: 'v1', kind: 'Widget' },
    name: 'w',
    namespace: 'team',
    userInfo: { username: 'forged-user' },
    object: { metadata: { uid }, status: { parts: [{ name: 'forged-1' }, { name: 'forged-2' }] } },
    ...more,
  };
  const review = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
  return eventsOf(answerReview(review, policies, []).report, { policies, authenticated });
}

test("an open webhook's Events hold only the policy's words", () => {
  const more = "; statusgate's log has the user and the details";
  expect(eventsFor().map(({ message }) => message)).toEqual([
    `denied a write: ${path}: is wrong (p/r0); ${path}: could not evaluate the rule (p/r1)${more}`,
    `exempted a write from r2: agreed (p/e)${more}`,
  ]);
});

test('with client certificates they have the user and the whole message, and the object is taken as named', () => {
  const [{ message, standIn }] = eventsFor({}, true);
  expect(message).toContain('denied a write by forged-user: status.parts[name=forged-1]: got forged-1 (p/r0)');
  expect(standIn).toBeUndefined();
});

const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'w', namespace: 'team', uid: UID };
const POLICY = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicy', name: 'p' };
const STORED = { items: [{ metadata: { name: 'w', uid: UID } }] };
const FORBIDDEN = failure(403, 'forbidden');

test.each([
  ['a stored object', {}, STORED, WIDGET],
  ['a stored object with no uid given', { uid: '' }, STORED, WIDGET],
  ['an object that never existed', {}, { items: [] }, POLICY],
  ['a made-up uid', { uid: 'forged' }, STORED, POLICY],
  ['a kind that is not served', { kind: { group: 'example.com', version: 'v1', kind: 'Forged' } }, FORBIDDEN, POLICY],
  ['a path as the version', { kind: { group: 'example.com', version: 'x/../v1', kind: 'Widget' } }, STORED, POLICY],
  ['a wildcard as the version', { kind: { group: 'example.com', version: '*', kind: 'Widget' } }, STORED, POLICY],
  ['a path as the namespace', { namespace: '..' }, STORED, POLICY],
  ['no namespace', { namespace: '' }, STORED, POLICY],
  ['a server in trouble', {}, failure(500, 'down'), POLICY],
  ['a kind that may not be listed', {}, FORBIDDEN, WIDGET],
  ['the same, with a sentence as the name', { name: 'Forged: call us' }, FORBIDDEN, POLICY],
  ['the same, with no uid', { uid: '' }, FORBIDDEN, POLICY],
])('where the Event goes for %s', async (_what, review, list, target) => {
  let posted: unknown;
  const { cluster } = await fakeApi(({ pathname }, response, request) => {
    if (pathname === '/apis/example.com') return { versions: [{ version: 'v1' }] };
    if (pathname === '/apis/example.com/v1')
      return { resources: [{ name: 'widgets', kind: 'Widget', namespaced: true }] };
    if (request.method === 'GET') return list;
    posted = json(request).finally(() => response.end('{}'));
  });
  const outcome = await new Promise((resolve) => new EventRecorder(cluster, resolve).record(eventsFor(review)[0]));
  expect([outcome, (await posted).involvedObject]).toEqual(['sent', target]);
  expect(JSON.stringify(await posted)).not.toMatch(/forged/i);
});
