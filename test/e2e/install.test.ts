// Each way to install statusgate, from a fresh repository of this working tree, and used outside it.
import { execFile, spawn } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { ROOT, scratch } from '../support/cli.js';
import { stepsOf } from '../support/manual.js';

const example = (name) => readFileSync(join(ROOT, 'docs/examples', name), 'utf8');
const INPUTS = {
  'crd.yaml': example('lint/widget.yaml'),
  'new.yaml': example('jump.yaml'),
  'old.yaml': example('stored.yaml'),
};
const LINT = ['lint', '--strict', 'crd.yaml'];
const CHECK = ['check', 'new.yaml', '--old', 'old.yaml'];
const [FINDING, DENIAL] = ['rule/unset-bypass', 'static-pod-rollout/current-follows-target'];

// `npm run` leaves this checkout's tools on the PATH, where they would hide a missing dependency.
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes('node_modules'))
  .join(delimiter);
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name),
);
const ENV = { ...Object.fromEntries(inherited), PATH, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };

function run(cwd, [program, ...args], env = {}) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { cwd, env: { ...ENV, ...env } }, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, output: stdout + stderr }),
    );
  });
}

async function succeed(cwd, command, env) {
  const { status, stdout, output } = await run(cwd, command, env);
  expect(status, output).toBe(0);
  return stdout.trim();
}

async function lintsAndDenies(command, env) {
  const cwd = scratch(INPUTS);
  expect(await run(cwd, [command, ...LINT], env)).toMatchObject({
    status: 1,
    output: expect.stringContaining(FINDING),
  });
  expect(await run(cwd, [command, ...CHECK], env)).toMatchObject({
    status: 1,
    output: expect.stringContaining(DENIAL),
  });
}

const work = mkdtempSync(join(tmpdir(), 'statusgate-install-'));
const repository = join(work, 'repository');
/** A clone that the action's own steps have built. */
const built = join(work, 'built');
const action = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8'));
const step = (name) => ['bash', '-eo', 'pipefail', '-c', action.runs.steps.find((one) => one.name === name).run];
let revision = '';

beforeAll(async () => {
  const names = (await succeed(ROOT, ['git', 'ls-files', '--cached', '--others', '--exclude-standard'])).split('\n');
  for (const name of names.filter((name) => existsSync(join(ROOT, name))))
    cpSync(join(ROOT, name), join(repository, name));
  const git = (...args) =>
    succeed(repository, ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args]);
  await git('init', '--quiet');
  await git('add', '.');
  await git('commit', '--quiet', '--message=test');
  revision = await git('rev-parse', 'HEAD');
  await git('clone', '--quiet', '.', built);
  const runner = { GITHUB_ACTION_PATH: built, GITHUB_PATH: join(work, 'path'), RUNNER_TEMP: work };
  await succeed(work, step('Build statusgate'), runner);
});
afterAll(() => rmSync(work, { recursive: true, force: true }));

test('the action runs a lint and a denial, and takes its input as words', async () => {
  const cwd = scratch(INPUTS);
  const env = { PATH: `${readFileSync(join(work, 'path'), 'utf8').trim()}${delimiter}${PATH}` };
  const runStep = (ARGS) => run(cwd, step('Run statusgate'), { ...env, ARGS });
  expect(await runStep(LINT.join('\n'))).toMatchObject({ status: 1, output: expect.stringContaining(FINDING) });
  expect(await runStep(CHECK.join(' '))).toMatchObject({ status: 1, output: expect.stringContaining(DENIAL) });
  expect(await runStep('lint $(>x) ; touch x')).toMatchObject({ status: 2 });
  expect(existsSync(join(cwd, 'x'))).toBe(false);
});

test("later steps keep the job's Node, and statusgate does not run on it", async () => {
  const job = scratch({ node: '#!/bin/sh\necho old\n' });
  chmodSync(join(job, 'node'), 0o755);
  const bin = readFileSync(join(work, 'path'), 'utf8').trim();
  const later = { PATH: [bin, PATH].join(delimiter), RUNNER_TEMP: work };
  try {
    await succeed(work, step("Keep the job's Node"), { ...later, PATH: [job, PATH].join(delimiter) });
    // A job may use the action twice.
    await succeed(work, step("Keep the job's Node"), later);
    expect(await succeed(work, ['bash', '-c', 'node'], later)).toBe('old');
    expect(await succeed(work, ['bash', '-c', 'statusgate --version'], later)).toMatch(/^\d+\.\d+/);
  } finally {
    rmSync(join(bin, 'node'), { force: true });
  }
});

test('actionlint passes the workflows, with their use of the action', async () => {
  expect(await succeed(built, [findProgram('actionlint')])).toBe('');
});

test('a tarball installs under --engine-strict', async () => {
  const project = scratch({ 'package.json': {} });
  const tarball = await succeed(built, ['npm', 'pack', '--pack-destination', project]);
  await succeed(project, ['npm', 'install', '--engine-strict', `./${tarball}`]);
  await lintsAndDenies(join(project, 'node_modules/.bin/statusgate'));
});

test('a git URL installs', async () => {
  const project = scratch({ 'package.json': {} });
  await succeed(project, ['npm', 'install', `git+file://${repository}`]);
  await lintsAndDenies(join(project, 'node_modules/.bin/statusgate'));
});

// pre-commit installs a Node hook with `npm pack` up to 4.5, and from its git URL in 4.7.
const PRE_COMMITS = process.env.PRE_COMMITS?.split(delimiter) ?? [findProgram('pre-commit')];
/** npm's own race, which docs/setup.md describes. A failure of our build does not match. */
const NPM_RACE = /git dep preparation failed.*npm error npm error code ENOTEMPTY/s;

test.each(PRE_COMMITS)('%s installs the hooks in a repository with no commit', async (preCommit) => {
  const hooks = [
    { id: 'statusgate-lint', args: ['--strict', '--base', 'HEAD'] },
    { id: 'statusgate-lint', alias: 'deny', entry: `statusgate ${CHECK.join(' ')}`, pass_filenames: false },
  ];
  const config = {
    // Or else pre-commit downloads a Node, when this one is under the home folder.
    default_language_version: { node: 'system' },
    repos: [{ repo: `file://${repository}`, rev: revision, hooks }],
  };
  const cwd = scratch({ ...INPUTS, '.pre-commit-config.yaml': stringify(config) });
  await succeed(cwd, ['git', 'init', '--quiet']);
  await succeed(cwd, ['git', 'add', '.']);
  const env = { PRE_COMMIT_HOME: scratch() };
  let { status, output } = await run(cwd, [preCommit, 'run'], env);
  for (let left = 2; left > 0 && NPM_RACE.test(output); left--)
    ({ status, output } = await run(cwd, [preCommit, 'run'], env));
  expect(output).toContain(FINDING);
  expect(output).toContain(DENIAL);
  expect(status).toBe(1);
});

test('the executable runs with no Node, repairs its cache, and refuses one that others can write to', async () => {
  const executable = join(scratch(), 'statusgate');
  await succeed(built, ['npx', 'tsx', 'scripts/executable.ts', executable]);
  const env = { PATH: dirname(executable), XDG_CACHE_HOME: scratch() };
  await Promise.all([lintsAndDenies(executable, env), lintsAndDenies(executable, env)]);
  expect(readdirSync(join(env.XDG_CACHE_HOME, 'statusgate'))).toHaveLength(1);
  // These load Fastify and the Kubernetes client.
  for (const command of ['serve', 'gate']) await succeed(work, [executable, command, '--help'], env);
  expect(await run(work, [executable, '--version'], { ...env, XDG_CACHE_HOME: executable })).toMatchObject({
    status: 2,
    output: expect.stringContaining('set XDG_CACHE_HOME'),
  });

  const cache = join(env.XDG_CACHE_HOME, 'statusgate');
  const unpacked = join(cache, readdirSync(cache)[0]);
  rmSync(join(unpacked, 'dist/statusgate.cjs'));
  rmSync(join(unpacked, 'policies'), { recursive: true });
  truncateSync(join(unpacked, 'dist/cli.cjs'), 100);
  await lintsAndDenies(executable, env);
  for (const folder of [unpacked, cache]) {
    chmodSync(folder, 0o777);
    expect(await run(work, [executable, '--version'], env)).toMatchObject({
      status: 2,
      output: expect.stringContaining(`${folder} belongs to another user, or others can write to it`),
    });
  }
});

test("the README's two commands run in a fresh clone", async () => {
  const cwd = scratch();
  await succeed(cwd, ['git', 'clone', '--quiet', repository, '.']);
  const [, start, tests] = stepsOf('README.md').map(({ code }) => code.trim());
  const server = spawn('sh', ['-c', `${start} -- --port 0`], { cwd, env: ENV, detached: true });
  onTestFinished(() => void process.kill(-server.pid, 'SIGKILL'));
  let printed = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (printed += chunk));
  const curl = await until('it prints a curl line', () => /^\s*curl .*\n/m.exec(printed)?.[0], 240_000);
  expect(await succeed(cwd, ['sh', '-c', curl])).toContain(DENIAL);
  // One file stands for all, which `.ci/run` runs by this command.
  expect(await succeed(cwd, ['sh', '-c', `${tests} -- test/docs/paths`], { NO_COLOR: '1' })).toMatch(
    /Tests +[1-9]\d* passed/,
  );
});
