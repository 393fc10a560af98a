// Serves one recorded review from statusgate, from OPA and from a Node server that only parses and allows,
// in interleaved rounds. STATUSGATE_BENCH_ROUNDS shortens it.
import assert from 'node:assert/strict';
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { until } from '../scripts/control-plane.js';
import { findProgram, freePort } from '../scripts/programs.js';
import { sharedPath } from '../scripts/shared.js';
import { fillCertDir, pairFiles } from '../src/commands/serve/certs/index.js';
import { BIN, cpuTime, median, residentMiB, target } from './measure.js';

interface Round {
  perSecond: number;
  p50: number;
  p99: number;
  cpu: number;
}

interface Server {
  name: string;
  url: string;
  child: ChildProcess;
  rounds: Round[];
}

const ROUNDS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 5);
const ALLOWED = sharedPath('corpus/reviews/status-update-allowed.json');
const DENIED = sharedPath('corpus/reviews/status-update-two-targets.json');
const dir = mkdtempSync(join(tmpdir(), 'statusgate-bench-'));
const script = join(dir, 'post.lua');
const servers: Server[] = [];

function allows(url: string, file: string): Promise<boolean> {
  const options = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    ca: readFileSync(join(dir, 'ca.crt')),
  };
  return new Promise((resolve, reject) => {
    request(url, options, (response) =>
      json(response).then((body) => resolve((body as { response: { allowed: boolean } }).response.allowed), reject),
    )
      .on('error', reject)
      .end(readFileSync(file));
  });
}

async function start(name: string, path: string, program: string, args: (port: number) => string[]): Promise<Server> {
  const port = await freePort();
  const child = spawn(program, args(port), { stdio: 'ignore', env: { ...process.env, KUBERNETES_SERVICE_HOST: '' } });
  const server = { name, url: `https://127.0.0.1:${port}${path}`, child, rounds: [] };
  servers.push(server);
  await until(`${name} allows the review`, () => allows(server.url, ALLOWED).catch(() => false));
  return server;
}

async function load({ name, url, child }: Server, seconds: number): Promise<Round> {
  const before = cpuTime(child);
  const { stdout } = await promisify(execFile)(findProgram('wrk'), ['-t1', '-c8', `-d${seconds}s`, '-s', script, url]);
  const [requests = 0, microseconds = 0, p50 = 0, p99 = 0, errors] = (stdout.trim().split('\n').at(-1) ?? '')
    .split(' ')
    .map(Number);
  assert.equal(errors, 0, `${name} failed some requests:\n${stdout}`);
  return {
    perSecond: (requests * 1e6) / microseconds,
    p50: p50 / 1000,
    p99: p99 / 1000,
    cpu: (cpuTime(child) - before) / requests,
  };
}

const typical = ({ rounds }: Server, figure: keyof Round): number => median(rounds.map((round) => round[figure]));

/** The median of each round's ratio, so that a slow spell of the machine cancels out. */
function ratio(ours: Server, theirs: Server, figure: keyof Round): number {
  return median(ours.rounds.map((round, index) => round[figure] / (theirs.rounds[index]?.[figure] ?? Number.NaN)));
}

try {
  await fillCertDir(dir);
  const [cert, key] = pairFiles(dir);
  writeFileSync(
    script,
    `wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = io.open(${JSON.stringify(ALLOWED)}):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(string.format("%d %d %d %d %d", summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end`,
  );
  const ours = await start('statusgate', '/validate', process.execPath, (port) => [
    BIN,
    'serve',
    `--port=${port}`,
    `--cert-dir=${dir}`,
  ]);
  const floor = await start('floor', '/', process.execPath, (port) => [
    sharedPath('bench/floor.mjs'),
    String(port),
    cert,
    key,
  ]);
  const opa = await start('OPA', '/', findProgram('opa'), (port) => [
    ...['run', '--server', '--skip-version-check', '--log-level=error', `--addr=127.0.0.1:${port}`],
    ...[`--tls-cert-file=${cert}`, `--tls-private-key-file=${key}`, sharedPath('bench/static-pod.rego')],
  ]);
  for (const { name, url } of [ours, opa])
    assert.equal(await allows(url, DENIED), false, `${name} allowed two targets`);

  for (const server of servers) await load(server, 6);
  for (let round = 0; round < ROUNDS; round++) {
    for (const server of round % 2 ? servers.toReversed() : servers) server.rounds.push(await load(server, 4));
  }

  console.log(`Node ${process.version}; wrk -t1 -c8; medians of ${ROUNDS} rounds of 4 s`);
  for (const server of servers) {
    const [p50, p99, cpu] = (['p50', 'p99', 'cpu'] as const).map((figure) => typical(server, figure).toFixed(2));
    console.log(
      `${server.name.padEnd(10)} ${typical(server, 'perSecond').toFixed(0).padStart(6)} req/s  p50 ${p50} ms  p99 ${p99} ms  CPU ${cpu} ms/req  ${residentMiB(server.child, 'now').toFixed(0)} MiB`,
    );
  }
  target("requests a second, over OPA's", ratio(ours, opa, 'perSecond'), 'at least', 4);
  target("requests a second, over the floor's", ratio(ours, floor, 'perSecond'), 'at least', 1.1);
  target("p99, over OPA's", ratio(ours, opa, 'p99'), 'at most', 0.5);
  target('peak memory in MiB', residentMiB(ours.child, 'peak'), 'at most', 85);
} finally {
  for (const { child } of servers) child.kill('SIGKILL');
  rmSync(dir, { recursive: true, force: true });
}
