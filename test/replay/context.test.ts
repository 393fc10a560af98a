import { describe, expect, test } from 'vitest';
import { audited, found, jsonLines, MAIN, replayOf, stored, timeAt } from '../support/history.js';
import { AFTER_FALLBACK, BEFORE_FALLBACK, infrastructure, operator } from '../support/reviews.js';

describe('a single-node fallback', () => {
  const FALLBACK = [audited(stored(operator(BEFORE_FALLBACK), 10)), audited(stored(operator(AFTER_FALLBACK), 11))];
  const topology = (name, version, more?) => audited(stored(infrastructure(name), version), more);
  const EXEMPTED = { violations: [], exemptions: [{ exemption: 'sno-fallback' }], warnings: [] };

  test('is exempted by context that is given, written or read', async () => {
    expect(await replayOf(FALLBACK, { context: [infrastructure('SingleReplica')] })).toMatchObject(EXEMPTED);
    expect(await replayOf([topology('SingleReplica', 1), ...FALLBACK])).toMatchObject(EXEMPTED);
    expect(await replayOf([topology('SingleReplica', 1, { verb: 'get' }), ...FALLBACK])).toMatchObject(EXEMPTED);
  });

  test('is judged by the context as it stood then', async () => {
    const context = [infrastructure('SingleReplica')];
    expect(found(await replayOf([topology('HighlyAvailable', 1), ...FALLBACK], { context }))).toHaveLength(1);
    expect(await replayOf([...FALLBACK, topology('HighlyAvailable', 20)], { context })).toMatchObject(EXEMPTED);
    const gone = audited(stored(infrastructure('SingleReplica'), 2), { verb: 'delete' }, MAIN);
    expect(found(await replayOf([gone, ...FALLBACK], { context }))).toHaveLength(1);
  });

  test('is a violation with no context, and a warning says what was missing', async () => {
    expect(await replayOf(FALLBACK)).toMatchObject({
      violations: [{ rule: 'current-follows-target' }],
      warnings: [expect.stringContaining('without the context Infrastructure/cluster')],
    });
  });
});

const withCondition =
  (apiVersion, kind, metadata, more = {}) =>
  (version, type, status, reason?) =>
    stored(
      {
        apiVersion,
        kind,
        metadata,
        status: { ...more, conditions: [{ type, status, reason, lastTransitionTime: timeAt(version) }] },
      },
      version,
    );

test('an upgrade is followed across separate watch streams', async () => {
  const release = { desired: { version: '4.21.0' }, versions: [{ name: 'operator', version: '4.21.0' }] };
  const config = (kind, name) => withCondition('config.openshift.io/v1', kind, { name }, release);
  const [cluster, mco, dns] = [
    config('ClusterVersion', 'version'),
    ...['machine-config', 'dns'].map((name) => config('ClusterOperator', name)),
  ];
  const history = (make, ...flips) =>
    jsonLines(flips.map((time, at) => make(time, 'Progressing', at % 2 ? 'True' : 'False')));
  const files = {
    'dns.json': history(dns, 1, 20, 30, 50, 55, 70, 75, 90),
    'mco.json': history(mco, 2, 40, 60),
    'version.json': history(cluster, 3, 10, 80),
  };
  const result = await replayOf(files, { policies: ['cluster-operator-progressing'] });
  expect(found(result)).toEqual(['quiet-during-mco@50', 'quiet-during-mco@70']);
});

describe('two-node-etcd-jobs', () => {
  const policies = ['two-node-etcd-jobs'];
  const etcd = withCondition('operator.openshift.io/v1', 'Etcd', { name: 'cluster' });
  const judge = async (objects) =>
    found(
      await replayOf(
        objects.map((object) => audited(object)),
        { policies },
      ),
    );

  test('a list is unknown, not empty, until the input shows its kind', async () => {
    const job = withCondition('batch/v1', 'Job', { namespace: 'openshift-etcd', name: 'tnf-setup-job' });
    const recovery = [
      etcd(5, 'TNFSetupJobDegraded', 'True', 'MaxRetriesExceeded'),
      etcd(6, 'TNFSetupJobDegraded', 'False'),
    ];
    expect(await judge(recovery)).toEqual([]);
    expect(await judge([job(1, 'Failed', 'True'), ...recovery])).toEqual(['degraded-until-success@6']);
    expect(await judge([job(1, 'Failed', 'True'), job(2, 'Complete', 'True'), ...recovery])).toEqual([]);
  });

  test("a node's downtime is measured by the log's clock", async () => {
    const master = (name) => withCondition('v1', 'Node', { name, labels: { 'node-role.kubernetes.io/master': '' } });
    const before = [
      master('a')(1, 'Ready', 'True'),
      master('b')(2, 'Ready', 'False'),
      etcd(3, 'TNFSetupJobBlocked', 'False'),
    ];
    expect(await judge([...before, etcd(122, 'TNFSetupJobBlocked', 'True')])).toEqual(['blocked-after-timeout@122']);
    expect(await judge([...before, etcd(602, 'TNFSetupJobBlocked', 'True')])).toEqual([]);
  });
});
