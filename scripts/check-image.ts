// Builds the Dockerfile with buildah and has the image answer a review, with no image registry: the base is a
// stand-in made from this machine's node, npm and sh. Needs Linux, root, buildah and netavark.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './control-plane.js';
import { findProgram, freePort } from './programs.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'statusgate-image-'));
const STORAGE = ['--storage-driver=vfs', `--root=${join(dir, 'storage')}`, `--runroot=${join(dir, 'run')}`];
// Without these limits, buildah tries to raise them, which a sandbox refuses.
const SANDBOX = ['--pull-never', '--isolation=chroot', '--ulimit=nproc=4096:4096', '--ulimit=nofile=1024:1024'];

function run(program: string, ...args: string[]): string {
  return execFileSync(findProgram(program), args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}

const buildah = (...args: string[]): string => run('buildah', ...STORAGE, ...args);

function buildBase(): void {
  const files = join(dir, 'base/files');
  const copy = (from: string, to: string): void => cpSync(realpathSync(from), join(files, to), { recursive: true });
  const programs = { '/bin/sh': '/bin/sh', '/usr/bin/env': '/usr/bin/env', '/usr/bin/node': process.execPath };
  for (const [to, from] of Object.entries(programs)) {
    copy(from, to);
    for (const library of run('ldd', from).match(/\/\S+/g) ?? []) copy(library, library);
  }
  copy(dirname(dirname(realpathSync(findProgram('npm')))), '/usr/lib/npm');
  symlinkSync('/usr/lib/npm/bin/npm-cli.js', join(files, 'usr/bin/npm'));
  mkdirSync(join(files, 'tmp'));
  // npm installs from this machine's cache, which is keyed by the registry's address.
  const registry = run('npm', 'config', 'get', 'registry');
  const env = `PATH=/usr/bin:/bin HOME=/tmp npm_config_offline=true npm_config_cache=/npm npm_config_registry=${registry}`;
  writeFileSync(join(dir, 'base/Dockerfile'), `FROM scratch\nCOPY files /\nENV ${env}\n`);
  buildah('build', ...SANDBOX, '--tag=stand-in', join(dir, 'base'));
}

/** The build has none of this machine's network settings, so whatever the cache lacks is fetched first. */
function fillNpmCache(): void {
  const project = join(dir, 'project');
  for (const name of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(root, name), join(project, name));
  run('npm', 'ci', `--prefix=${project}`, '--prefer-offline', '--ignore-scripts', '--no-audit', '--loglevel=error');
}

function checkContents(container: string): void {
  const probe = `const fs = require('fs');
    const writable = ['/app', '/app/dist', '/app/node_modules'].filter((path) => { try { fs.accessSync(path, 2); return true } catch {} });
    JSON.stringify({ uid: process.getuid(), writable, packages: fs.readdirSync('/app/node_modules') })`;
  const { uid, writable, packages } = JSON.parse(
    buildah('run', '--isolation=chroot', container, '--', 'node', '-p', probe),
  );
  assert.deepEqual({ uid, writable }, { uid: 65532, writable: [] });
  assert(packages.includes('fastify'));
  for (const tool of ['vitest', 'typescript', 'esbuild', 'tsx'])
    assert(!packages.includes(tool), `${tool} is in the image`);
}

/** Runs the image's own command, in a file system where the user can write nowhere. */
async function checkServes(container: string, user: string[]): Promise<void> {
  const { Entrypoint, Cmd } = JSON.parse(buildah('inspect', '--type=image', 'statusgate')).OCIv1.config;
  const command = [...Entrypoint, ...Cmd, '--host=127.0.0.1', `--port=${await freePort()}`, '--shutdown-delay=0'];
  const server = spawn(
    findProgram('buildah'),
    [...STORAGE, 'run', '--isolation=chroot', ...user, container, '--', ...command],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const exited = once(server, 'exit');
  let output = '';
  server.stdout.on('data', (chunk: Buffer) => {
    output += chunk;
  });
  try {
    const [curl] = await until('the image serves', () => {
      assert.equal(server.exitCode, null, 'the image exited');
      return /^curl .*\n/m.exec(output);
    });
    assert.equal(JSON.parse(run('sh', '-c', curl)).response.status.code, 422);
  } finally {
    if (server.pid && server.exitCode === null) process.kill(innermost(server.pid), 'SIGTERM');
    await exited;
  }
  assert.equal(server.exitCode, 0);
}

/** buildah does not pass signals on to the process that it starts. */
function innermost(pid: number): number {
  const child = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout.split('\n')[0];
  return child ? innermost(Number(child)) : pid;
}

try {
  buildBase();
  fillNpmCache();
  const cache = `--volume=${run('npm', 'config', 'get', 'cache')}:/npm`;
  buildah('build', ...SANDBOX, cache, '--build-arg=BASE_IMAGE=localhost/stand-in', '--tag=statusgate', root);
  const container = buildah('from', ...SANDBOX, 'localhost/statusgate');
  checkContents(container);
  await checkServes(container, []);
  await checkServes(container, ['--user=1000680000:0']);
  console.log('the image serves a denial as its own user, and as an arbitrary one');
} finally {
  rmSync(dir, { recursive: true, force: true });
}
