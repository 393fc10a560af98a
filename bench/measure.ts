import { type ChildProcess, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { valueAt } from '../src/model/index.js';
import { readObjects } from '../src/sources/files/index.js';

export { BIN } from '../scripts/webhook-process.js';

const baseline = process.env.STATUSGATE_BENCH_BASELINE;
/** The command of another built checkout, to compare with. */
export const BASELINE_BIN: string | undefined = baseline && join(baseline, 'dist/statusgate.cjs');

/** For Node's `--import`: prints `peak KIB` to standard error at exit. */
export const REPORT_PEAK =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

export function median(values: readonly number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export interface NodeRun {
  /** What `expected` matched. */
  found: string;
  cpuSeconds: number;
  peakMiB: number;
}

/** Runs Node, whose output must match `expected`. The shell counts its user and system time, that of its exit too. */
export function runNode(args: string[], expected: RegExp): NodeRun {
  const env = { ...process.env, TIMEFORMAT: '%3U %3S', LC_ALL: 'C' };
  const command = ['-c', 'time "$@"', '-', process.execPath, '--import', REPORT_PEAK, ...args];
  const { stdout, stderr } = spawnSync('bash', command, { env, encoding: 'utf8', maxBuffer: 1 << 28 });
  const found = expected.exec(stdout)?.[0];
  if (found === undefined) throw new Error(`${args.slice(0, 3).join(' ')} failed: ${stderr}${stdout.slice(-500)}`);
  const [user = 0, system = 0] = stderr.trim().split(/\s/).slice(-2).map(Number);
  return { found, cpuSeconds: user + system, peakMiB: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024 };
}

/** Times a job beside a dry run, in turns, after a round that fills the caches. Gives our speed over kubectl's. */
export async function race(
  label: string,
  rounds: number,
  jobs: Record<'ours' | 'theirs', () => unknown>,
): Promise<number> {
  const times = { ours: [] as number[], theirs: [] as number[] };
  for (let round = -1; round < rounds; round++) {
    for (const side of ['theirs', 'ours'] as const) {
      const start = performance.now();
      await jobs[side]();
      if (round >= 0) times[side].push((performance.now() - start) / 1000);
    }
  }
  const [ours, theirs] = [median(times.ours), median(times.theirs)];
  const shown = [ours, theirs, theirs / ours].map((value) => value.toFixed(2));
  console.log(`${label}: ${shown[0]} s; kubectl create --dry-run=server ${shown[1]} s; ${shown[2]} times as fast`);
  return theirs / ours;
}

/** User and system time in milliseconds, where there is a /proc to say. Its ticks are hundredths of a second. */
export function cpuTime({ pid }: ChildProcess): number {
  if (process.platform !== 'linux') return Number.NaN;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

/** A process's resident memory, now or at its highest, where there is a /proc to say. */
export function residentMiB({ pid }: ChildProcess, when: 'now' | 'peak'): number {
  if (process.platform !== 'linux') return Number.NaN;
  const field = when === 'now' ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
  return Number(field.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** The chart's memory limit. From now on, child processes get the heap that Node gives itself under that limit. */
export function useChartMemory(): { limitMiB: number } {
  const [values] = readObjects(fileURLToPath(new URL('../charts/statusgate/values.yaml', import.meta.url)));
  const limit = String(valueAt(values, ['resources', 'limits', 'memory']));
  const limitMiB = Number.parseInt(limit, 10) * (limit.endsWith('Gi') ? 1024 : 1);
  process.env.NODE_OPTIONS = `--max-old-space-size=${limitMiB / 2}`;
  return { limitMiB };
}

/** Prints a ratio beside its target. A miss makes the benchmark exit with status 1. */
export function target(label: string, ratio: number, bound: 'at least' | 'at most', limit: number): void {
  const met = bound === 'at least' ? ratio >= limit : ratio <= limit;
  console.log(`${met ? 'met   ' : 'MISSED'} ${label}: ${ratio.toFixed(2)} (${bound} ${limit})`);
  if (!met) process.exitCode = 1;
}
