// Replays a generated audit log, 1% of it relevant, beside jq, and compares peak memory at a tenth of the size.
// REPLAY_BENCH_MB sets the size, 200 or more, for a quick run; start-up then weighs on the ratio.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../scripts/programs.js';
import { writeAuditLog } from './inputs.js';
import { BIN, median, REPORT_PEAK, target } from './measure.js';

const MEGABYTES = Number(process.env.REPLAY_BENCH_MB ?? 1000);
const RUNS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 3);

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
    const writes = writeAuditLog(log, megabytes);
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
