import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { audited, found, jsonLines, MAIN, replayOf, STALE, state, stored, timeAt } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const LOG = STALE.map((object) => audited(object));
const GOOD = LOG.slice(0, 3);
const STALE_WRITE = ['current-follows-target@4'];
const DELETED = { kind: 'Status', apiVersion: 'v1', status: 'Success', details: { uid: 'first' } };

test('a violation has its time, user, object and changed fields', async () => {
  const result = await replayOf(LOG);
  expect(result).toMatchObject({ writes: 4, judged: 3 });
  expect(result.violations).toMatchObject([
    {
      policy: 'static-pod-rollout',
      rule: 'current-follows-target',
      action: 'deny',
      object: 'KubeAPIServer/cluster',
      time: timeAt(4),
      user: 'operator',
      manager: 'installer',
      line: 4,
      changes: [
        { field: 'status.nodeStatuses[nodeName=master-0].currentRevision', old: 7, new: 6 },
        { field: 'status.nodeStatuses[nodeName=master-0].targetRevision', old: 0, new: 7 },
      ],
    },
  ]);
  expect(result.summary).toMatchObject([{ rule: 'current-follows-target', user: 'operator', violations: 1 }]);
});

test.each([
  ['refused', { responseStatus: { code: 422 } }],
  ['a dry run', { requestURI: '/apis/operator.openshift.io/v1/kubeapiservers/cluster/status?force=true&dryRun=All' }],
  ['an earlier stage', { stage: 'RequestReceived' }],
  ['a panic', { stage: 'Panic' }],
  ['a read', { verb: 'get' }],
])('an event that is %s is neither judged nor remembered', async (_name, more) => {
  const result = await replayOf([...GOOD, audited(state(4, 1), more), audited(state(5, 7, 8))]);
  expect(result).toMatchObject({ writes: 4, violations: [] });
});

test('an event that is logged twice counts once, but a second request that changes nothing is judged', async () => {
  expect(await replayOf({ 'a.log': jsonLines(LOG), 'b.log': jsonLines(LOG) })).toMatchObject({
    writes: 4,
    violations: [{}],
  });
  const again = audited(STALE[3], { auditID: 'another' });
  expect(await replayOf([...LOG, again])).toMatchObject({ writes: 5, violations: [{}] });
});

test('rules see the impersonated user, and the time of the event', async () => {
  const rule = `request.userInfo.username != 'bob' || now != timestamp('${timeAt(2)}')`;
  const log = [1, 2, 3].map((n) => audited(stored(widget({ n }), n), { impersonatedUser: { username: 'bob' } }));
  const { violations } = await replayOf(log, { policies: [widgetPolicy([{ id: 'who', rule }])] });
  expect(violations).toMatchObject([{ user: 'bob', resourceVersion: '2' }]);
});

test('objects of one name in two namespaces have separate histories', async () => {
  const at = (namespace, version, n) => audited(stored(widget({ n }), version, { namespace, uid: undefined }));
  const policies = [widgetPolicy([{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }])];
  const { violations } = await replayOf([at('a', 1, 5), at('b', 2, 1), at('a', 3, 6), at('b', 4, 0)], { policies });
  expect(violations).toMatchObject([{ object: 'Widget/b/one' }]);
});

describe('lives', () => {
  const remove = (more) => audited(state(4, 7), { verb: 'delete', responseObject: DELETED, ...more }, MAIN);

  test('a new uid is a new object', async () => {
    expect(found(await replayOf([...GOOD, audited(state(5, 1, 0, { uid: 'second' }))]))).toEqual([]);
  });

  test('so is what follows a delete, even with no uid', async () => {
    expect(found(await replayOf([...GOOD, remove(), audited(state(5, 1, 0, { uid: undefined }))]))).toEqual([]);
  });

  test.each([
    ['a finalizer holds it', { responseObject: state(4, 7, 0, { finalizers: ['hold'] }) }],
    ['the delete was a dry run', { requestObject: { kind: 'DeleteOptions', dryRun: ['All'] } }],
  ])('an object lives on if %s', async (_name, more) => {
    expect(found(await replayOf([...GOOD, remove(more), audited(state(5, 1))]))).toEqual(['current-follows-target@5']);
  });

  test('a create that stores a status is judged by every policy, and the first status write is compared with it', async () => {
    const rules = [{ id: 'small', path: 'status.n', rule: 'self < 5' }];
    const match = [{ group: 'example.com', kind: 'Widget', resource: 'widgets', subresource: '' }];
    const policies = [widgetPolicy(rules), { ...widgetPolicy(rules, { match }), metadata: { name: 'main' } }];
    const log = [audited(stored(widget({ n: 8 }), 1), { verb: 'create' }, MAIN), audited(stored(widget({ n: 9 }), 2))];
    expect((await replayOf(log, { policies })).violations).toMatchObject([
      { policy: 'main', resourceVersion: '1' },
      { policy: 'widgets', resourceVersion: '1' },
      { policy: 'widgets', resourceVersion: '2' },
    ]);
  });

  test('a status that changes through the main resource is judged, unless the log shows that it cannot', async () => {
    const main = (metadata = {}) =>
      STALE.map((one) => audited(stored(one, one.metadata.resourceVersion, metadata), {}, MAIN));
    expect(found(await replayOf(main()))).toEqual(STALE_WRITE);
    expect(found(await replayOf([...GOOD, main()[3]]))).toEqual([]);
    const managedFields = [{ manager: 'a', apiVersion: STALE[0].apiVersion, subresource: 'status' }];
    await expect(replayOf(main({ managedFields }))).rejects.toThrow('4 writes to a matched kind, but not');
  });

  test("a new object's status that nobody wrote is a default, and is not judged", async () => {
    const policies = [widgetPolicy([{ id: 'small', path: 'status.n', rule: 'self < 5' }])];
    const managedFields = [{ manager: 'a', fieldsV1: { 'f:spec': {} } }];
    const created = audited(stored(widget({ n: 8 }), 1, { managedFields }), { verb: 'create' }, MAIN);
    expect(found(await replayOf([created, audited(stored(widget({ n: 1 }), 2))], { policies }))).toEqual([]);
  });

  test('a read supplies the state that the first write is compared with', async () => {
    const list = { apiVersion: 'operator.openshift.io/v1', kind: 'KubeAPIServerList', items: [STALE[2]] };
    expect(found(await replayOf([audited(STALE[2], { verb: 'list', responseObject: list }, MAIN), LOG[3]]))).toEqual(
      STALE_WRITE,
    );
  });
});

describe('order', () => {
  test('the logs of several servers merge, rotated and gzipped, and other files are left alone', async () => {
    const result = await replayOf({
      'a/audit.log': jsonLines([LOG[3]]),
      'a/audit-2026-03-01T10-00-01.000.log.gz': gzipSync(jsonLines([LOG[0]])),
      'b/audit.log.1': jsonLines([LOG[1], LOG[2]]),
      'README.md': '# not a log',
    });
    expect([found(result), result.writes]).toEqual([STALE_WRITE, 4]);
  });

  test('long logs merge by time', async () => {
    const log = Array.from({ length: 3000 }, (_, n) => audited(state(n + 1, 1 + (n >> 1), n % 2 ? 2 + (n >> 1) : 0)));
    const files = Object.fromEntries(
      [0, 1, 2].map((at) => [`${at}.log`, jsonLines(log.filter((_, n) => n % 3 === at))]),
    );
    expect(await replayOf(files)).toMatchObject({ judged: 2999, violations: [], warnings: [] });
    expect(await replayOf({ 'all.log': Object.values(files).join('') })).toMatchObject({
      judged: 2999,
      violations: [],
      warnings: [],
    });
  });

  test('neither the order of the lines nor clocks that differ change the verdict', async () => {
    const lines = fc.shuffledSubarray(LOG, { minLength: LOG.length });
    const clocks = fc.array(fc.nat(5), { minLength: LOG.length, maxLength: LOG.length });
    await fc.assert(
      fc.asyncProperty(lines, clocks, async (events, times) => {
        const result = await replayOf(events.map((event, at) => ({ ...event, stageTimestamp: timeAt(times[at]) })));
        expect([found(result), result.judged]).toEqual([STALE_WRITE, 3]);
      }),
      { seed: 11, numRuns: 40 },
    );
  });
});

describe('gaps', () => {
  test('a write that follows one logged with no body is not blamed for both', async () => {
    const result = await replayOf([
      ...GOOD,
      audited(state(4, 7, 8), { responseObject: undefined }),
      audited(state(5, 8)),
    ]);
    expect(result.violations).toEqual([]);
    expect(result.incomplete).toEqual([expect.stringContaining('no object body for 1 matching write')]);
  });

  test('a write to the spec with no body hides no status', async () => {
    const spec = audited(state(3, 7), { auditID: 'spec', responseObject: undefined }, MAIN);
    expect(found(await replayOf([...GOOD, spec, LOG[3]]))).toEqual(STALE_WRITE);
  });

  test('an update that replaced a version which the log lacks is marked', async () => {
    const update = (basedOn) => audited(state(5, 8), { verb: 'update' }, { resourceVersion: basedOn });
    expect((await replayOf([...GOOD, update('4')])).violations[0].afterGap).toBe(true);
    expect((await replayOf([...GOOD, update('3')])).violations[0].afterGap).toBeUndefined();
  });
});

test.each([
  ['no bodies', LOG.map((event) => ({ ...event, responseObject: undefined })), /no object bodies.*RequestResponse/],
  ['other resources', [audited(stored(widget({}), 1))], /no policy matches.*kubeapiservers.*1 audit event/s],
  ['only refusals', [audited(STALE[0], { responseStatus: { code: 409 } })], /1 refused or dry-run write/],
  [
    'only the main resource',
    [1, 2, 3].map((at) => audited(state(at, 6), {}, MAIN)),
    /2 writes to a matched kind, but not/,
  ],
  ['a lone write', [LOG[0]], /only one state of each object/],
  ['nothing', [], /holds no audit event/],
  [
    'only the clock of a recording',
    [{ type: 'BOOKMARK', time: '2030-01-01T00:00:00Z' }],
    /nothing to judge: the watch saw no object/,
  ],
  ['a time that is none', [audited(STALE[0], { stageTimestamp: 'noon' })], /audit.log:1:1: the event's time, "noon"/],
])('a log with %s has no verdict', async (_name, log, cause) => {
  await expect(replayOf(log)).rejects.toThrow(cause);
});

test('a policy on a wildcard sees every resource', async () => {
  const match = [{ group: '*', kind: '*', resource: '*' }];
  const policies = [widgetPolicy([{ id: 'never', rule: 'false' }], { match })];
  expect(found(await replayOf(GOOD, { policies }))).toEqual(['never@1', 'never@2', 'never@3']);
});
