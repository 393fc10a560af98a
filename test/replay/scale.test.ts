import { expect, test } from 'vitest';
import { audited, found, MAIN, replayOf, stored, timeAt } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const CATCHES_UP = { id: 't', rule: 'self.status.observedGeneration == self.metadata.generation', within: '5m' };
const overTime = { policies: [widgetPolicy(undefined, { overTime: [CATCHES_UP] })], until: Date.parse(timeAt(3600)) };
const state = (version, generation, spec) =>
  stored({ ...widget({ observedGeneration: generation }), spec }, version, { generation });
const FIRST = audited(state(1, 1, { replicas: 2 }));

/** A Scale leaves out replicas of zero. */
function scaled(version, replicas, more = {}) {
  const object = state(version, 1);
  const { name, uid, resourceVersion } = object.metadata;
  const scale = {
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    metadata: { name, uid, resourceVersion },
    spec: { replicas },
  };
  return audited(object, { responseObject: scale, user: { username: 'alice' }, ...more }, { subresource: 'scale' });
}

test.each([
  ['is never observed', [FIRST, scaled(10, 3)], ['t@10']],
  ['to zero is never observed', [FIRST, scaled(10)], ['t@10']],
  ['is observed in time', [FIRST, scaled(10, 3), audited(state(20, 2, { replicas: 3 }))], []],
  ['changes nothing', [FIRST, scaled(1, 2, { auditID: 'again', stageTimestamp: timeAt(10) })], []],
  ['comes before the first state', [scaled(10, 3), audited(state(20, 2, { replicas: 3 }))], []],
])('a scale that %s', async (_name, log, violations) => {
  for (const events of [log, log.toReversed()]) {
    const result = await replayOf(events, overTime);
    expect([found(result), result.incomplete]).toEqual([violations, []]);
  }
});

test.each([
  ['has no body', [FIRST, scaled(10, 3, { responseObject: undefined })], /no object body for 1 matching write/],
  ['sets some other field', [audited(state(1, 1, { size: 2 })), scaled(10, 3)], /no object body for 1 matching write/],
  [
    'is all that shows of its object',
    [audited(stored(state(1, 1), 1, { name: 'two' })), scaled(10, 3)],
    /audit.log:2: the input shows no state of Widget\/one after it was scaled/,
  ],
])('there is no pass after a scale that %s', async (_name, log, cause) => {
  expect((await replayOf(log, overTime)).incomplete).toEqual([expect.stringMatching(cause)]);
});

test('a rule on the main resource judges a scale, and the next write is not blamed for it', async () => {
  const policy = widgetPolicy([{ id: 'fixed', path: 'spec.replicas', rule: 'self == oldSelf' }]);
  policy.spec.match[0].subresource = '';
  const write = (version, replicas) => audited(state(version, version, { replicas }), {}, MAIN);
  const log = [write(1, 2), scaled(2, 3), write(3, 3), write(4, 4)];
  expect(found(await replayOf(log, { policies: [policy] }))).toEqual(['fixed@2', 'fixed@4']);
  const first = await replayOf([scaled(2, 3), write(3, 3), write(4, 3)], { policies: [policy] });
  expect(first.incomplete).toEqual([expect.stringContaining('no object body for 1 matching write')]);
});

test('a write to /approval is judged as one to the status', async () => {
  const request = (version, n) =>
    stored({ ...widget({ n }), apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest' }, version);
  const match = [
    { group: 'certificates.k8s.io', kind: 'CertificateSigningRequest', resource: 'certificatesigningrequests' },
  ];
  const policy = widgetPolicy([{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }], { match });
  const log = [audited(request(1, 2)), audited(request(2, 1), {}, { subresource: 'approval' }), audited(request(3, 1))];
  expect(found(await replayOf(log, { policies: [policy] }))).toEqual(['rises@2']);
});
