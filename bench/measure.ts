import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { valueAt } from '../src/model/index.js';
import { readObjects } from '../src/sources/files/index.js';

/** The built command. */
export const BIN: string = fileURLToPath(new URL('../dist/statusgate.cjs', import.meta.url));

/** For Node's `--import`: prints `peak KIB` to standard error at exit. */
export const REPORT_PEAK =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

export function median(values: readonly number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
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
