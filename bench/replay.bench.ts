// Replays a generated audit log, 1% of it relevant, beside jq, and compares peak memory at a tenth of the size.
// REPLAY_BENCH_MB sets the size, 200 or more, for a quick run; start-up then weighs on the ratio.
import { spawnSync } from 'node:child_process';
import { closeSync, fsyncSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../scripts/programs.js';
import { BIN, median, REPORT_PEAK, target } from './measure.js';

const MEGABYTES = Number(process.env.REPLAY_BENCH_MB ?? 1000);
/** One of these is relevant. It is larger than most, so that makes about 4% of the bytes. */
const EVENTS_PER_WRITE = 100;
const RUNS = 3;
const START = Date.parse('2026-03-01T00:00:00Z');
const NODES = ['master-0', 'master-1', 'master-2'];
/** The write that takes a node back a revision, as a stale cache does. */
const STALE_WRITE = 20;
const OTHER_RESOURCES = ['pods', 'leases', 'configmaps', 'secrets', 'events', 'endpointslices', 'nodes'];

function event(index: number, verb: string, objectRef: Record<string, string>, body?: object): string {
  const time = new Date(START + index * 5).toISOString().replace('Z', '000Z');
  return JSON.stringify({
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: body ? 'RequestResponse' : 'Metadata',
    auditID: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI: `/apis/${Object.values(objectRef).join('/')}?timeout=10s`,
    verb,
    user: {
      username: 'system:serviceaccount:openshift-infra:controller',
      uid: '5b0f6c1e-7a52-4c1b-9d0e-3f6a8b2c4d71',
      groups: ['system:serviceaccounts', 'system:serviceaccounts:openshift-infra', 'system:authenticated'],
    },
    sourceIPs: ['192.0.2.10'],
    userAgent: 'controller/v0.0.0 (linux/amd64) kubernetes/0000000',
    objectRef,
    responseStatus: { metadata: {}, code: 200 },
    requestObject: body,
    responseObject: body,
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    annotations: {
      'authorization.k8s.io/decision': 'allow',
      'authorization.k8s.io/reason': 'RBAC: allowed by ClusterRoleBinding "controller" of ClusterRole "controller"',
    },
  });
}

function conditions(count: number): object[] {
  return Array.from({ length: count }, (_, index) => ({
    type: `Controller${index}Degraded`,
    status: 'False',
    reason: 'AsExpected',
    lastTransitionTime: '2026-02-01T00:00:00Z',
  }));
}

/** Each node takes two writes to reach a revision: one sets its target, and one clears it. */
function rolloutWrite(index: number, write: number): string {
  const revision = 2 + Math.floor(write / (2 * NODES.length));
  const phase = write % (2 * NODES.length);
  const nodeStatuses = NODES.map((nodeName, node) => ({
    nodeName,
    currentRevision: phase > 2 * node && !(write === STALE_WRITE && node === 0) ? revision : revision - 1,
    targetRevision: phase === 2 * node ? revision : 0,
  }));
  const ref = { resource: 'kubeapiservers', name: 'cluster', apiGroup: 'operator.openshift.io', subresource: 'status' };
  return event(index, 'update', ref, {
    apiVersion: 'operator.openshift.io/v1',
    kind: 'KubeAPIServer',
    metadata: { name: 'cluster', uid: 'one', resourceVersion: String(index + 1) },
    status: { conditions: conditions(24), latestAvailableRevision: revision, nodeStatuses },
  });
}

/** One event in five has bodies, as under a policy that logs those of writes. */
function otherEvent(index: number): string {
  const resource = OTHER_RESOURCES[index % OTHER_RESOURCES.length] ?? '';
  const metadata = { namespace: `team-${index % 97}`, name: `object-${index % 1009}` };
  const ref = { resource, ...metadata, apiVersion: 'v1' };
  if (index % 5 !== 0) return event(index, 'get', ref);
  return event(index, 'update', ref, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    status: { conditions: conditions(12) },
  });
}

/** Gives the number of relevant writes. */
function generate(path: string, megabytes: number): number {
  const file = openSync(path, 'w');
  let writes = 0;
  for (let bytes = 0, index = 0; bytes < megabytes * 1e6; writes++) {
    let text = `${rolloutWrite(index++, writes)}\n`;
    while (index % EVENTS_PER_WRITE !== 0) text += `${otherEvent(index++)}\n`;
    bytes += writeSync(file, text);
  }
  // Else the kernel would be writing it out during the first runs.
  fsyncSync(file);
  closeSync(file);
  return writes;
}

function replay(path: string, writes: number, policies: string[]): { seconds: number; peakMb: number } {
  const start = performance.now();
  const args = ['--import', REPORT_PEAK, BIN, 'replay', path, ...policies, '--format', 'json'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const seconds = (performance.now() - start) / 1000;
  const result = status === 1 ? (JSON.parse(stdout) as { writes: number; violations: unknown[] }) : undefined;
  // The stale write breaks the rule, and so does the one that puts it right.
  if (result?.writes !== writes || result.violations.length !== 2) {
    throw new Error(`replay did not find what was planted in ${writes} writes:\n${stderr}${stdout.slice(0, 2000)}`);
  }
  return { seconds, peakMb: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024 };
}

function jq(path: string): number {
  const start = performance.now();
  const args = ['-c', 'select(.objectRef.resource == "kubeapiservers")', path];
  const { status } = spawnSync(findProgram('jq'), args, { stdio: ['ignore', 'ignore', 'inherit'] });
  if (status !== 0) throw new Error('jq failed');
  return (performance.now() - start) / 1000;
}

/** The built-in policy has two rules over time. */
const THIRD_RULE = {
  apiVersion: 'statusgate.dev/v1',
  kind: 'StatusPolicy',
  metadata: { name: 'steady' },
  spec: {
    match: [{ group: 'operator.openshift.io', kind: 'KubeAPIServer', resource: 'kubeapiservers' }],
    overTime: [
      {
        id: 'rarely-back',
        path: 'status.nodeStatuses[nodeName]',
        rule: 'self.currentRevision >= oldSelf.currentRevision',
        atMost: { times: 3, per: '10m' },
      },
    ],
  },
};

const dir = mkdtempSync(join(tmpdir(), 'statusgate-replay-bench-'));
try {
  const [log, third] = [join(dir, 'audit.log'), join(dir, 'policy.json')];
  writeFileSync(third, JSON.stringify(THIRD_RULE));
  const measure = (megabytes: number): { ratio: number; peakMb: number } => {
    const writes = generate(log, megabytes);
    const run = (): ReturnType<typeof replay> =>
      replay(log, writes, ['--policy=static-pod-rollout', `--policy=${third}`]);
    // A shared machine changes speed, so each run of jq has one of ours on either side.
    const rounds = Array.from({ length: RUNS }, () => [run(), jq(log), run()] as const);
    const ours = rounds.flatMap(([before, , after]) => [before, after]);
    const [seconds, peakMb] = [median(ours.map((one) => one.seconds)), median(ours.map((one) => one.peakMb))];
    const baseline = median(rounds.map((round) => round[1]));
    console.log(
      `${megabytes} MB, ${writes} writes: replay ${seconds.toFixed(2)} s, peak ${peakMb.toFixed(0)} MiB; jq ${baseline.toFixed(2)} s`,
    );
    return { ratio: baseline / seconds, peakMb };
  };
  const small = measure(MEGABYTES / 10);
  const large = measure(MEGABYTES);
  target('replay, times as fast as jq', large.ratio, 'at least', 8);
  const peaks = [small.peakMb, large.peakMb];
  target('peak memory, the greater over the lesser', Math.max(...peaks) / Math.min(...peaks), 'at most', 1.2);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
