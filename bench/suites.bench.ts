// `statusgate test` as a whole process: openshift/api's suites beside a real API server.
// `--only REGEX` takes a slice of the suites, to try the benchmark out; it has no target.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { ControlPlane } from '../scripts/control-plane.js';
import { sharedPath } from '../scripts/shared.js';
import { findFiles } from '../src/sources/files/index.js';
import { BIN, median, target } from './measure.js';

interface Timed {
  seconds: number;
  stdout: string;
  stderr: string;
}

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const CORPUS = sharedPath('corpus/openshift-api');
const { only } = parseArgs({ options: { only: { type: 'string' } } }).values;

function timed(args: string[], statuses = [0]): Promise<Timed> {
  const started = performance.now();
  const child = spawn(process.execPath, args);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  return new Promise((resolve, reject) => {
    child.on('close', (status) => {
      if (statuses.includes(status ?? -1)) resolve({ seconds: (performance.now() - started) / 1000, ...output });
      else reject(new Error(`${args[0]} ended with status ${status}:\n${output.stderr.slice(-2000)}`));
    });
  });
}

async function offline(): Promise<{ seconds: number; runs: number }> {
  const inSlice = (file: string): boolean =>
    file.includes('/tests/') && new RegExp(only ?? '').test(relative(CORPUS, file));
  const paths = only === undefined ? [CORPUS] : findFiles([CORPUS]).filter(inSlice);
  const rounds: Timed[] = [];
  for (let round = 0; round < 3; round++) rounds.push(await timed([BIN, 'test', ...paths]));
  return {
    seconds: median(rounds.map(({ seconds }) => seconds)),
    runs: Number(/^tests: +(\d+) passed/m.exec(rounds[0]?.stdout ?? '')?.[1]),
  };
}

/** The server's own start is not counted. */
async function onServer(): Promise<{ seconds: number; runs: number; passed: number }> {
  const plane = await ControlPlane.start();
  try {
    const out = join(plane.dir, 'results.json');
    const flags = {
      corpus: CORPUS,
      out,
      server: plane.url,
      ca: plane.caFile,
      token: plane.token,
      'yaml-from': ROOT,
      jobs: 8,
      only: only ?? '.',
    };
    // It ends with status 1 where a suite expects the words of an older server.
    const { seconds, stderr } = await timed(
      [
        realpathSync(sharedPath('bench/run-suites.mjs')),
        ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
      ],
      [0, 1],
    );
    if (!existsSync(out)) throw new Error(`run-suites.mjs gave no results:\n${stderr}`);
    const { total, passed } = JSON.parse(readFileSync(out, 'utf8')) as { total: number; passed: number };
    return { seconds, runs: total, passed };
  } finally {
    await plane.stop();
  }
}

const ours = await offline();
console.log(`statusgate test: ${ours.runs} runs in ${ours.seconds.toFixed(2)} s (median of 3)`);
const server = await onServer();
console.log(
  `kube-apiserver:  ${server.runs} runs in ${server.seconds.toFixed(1)} s (${server.passed} in the expected words)`,
);
if (ours.runs !== server.runs || server.passed < 0.8 * server.runs) throw new Error('the two did not do the same work');
if (only === undefined)
  target('openshift/api suites, in times as fast as the server', server.seconds / ours.seconds, 'at least', 25);
