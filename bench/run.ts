// Runs the benchmarks named on the command line, or all but the soak, one at a time. They measure the package as users
// get it: packed, installed, and run by the Node that runs this file.
// Each `NAME.bench.ts` prints its figures and exits nonzero if it misses a target.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SUFFIX = '.bench.ts';
const dir = fileURLToPath(new URL('.', import.meta.url));
const known = readdirSync(dir)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const names = process.argv.length > 2 ? process.argv.slice(2) : known.filter((name) => name !== 'soak');

const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`no benchmark named ${unknown.join(', ')}; there are ${known.join(', ')}`);
  process.exit(2);
}

const project = mkdtempSync(join(tmpdir(), 'statusgate-installed-'));
process.on('exit', () => rmSync(project, { recursive: true, force: true }));
const npm = (cwd: string, ...args: string[]): string =>
  execFileSync('npm', [...args, '--loglevel=error'], { cwd, encoding: 'utf8' }).trim();
writeFileSync(join(project, 'package.json'), '{}');
const tarball = npm(join(dir, '..'), 'pack', '--pack-destination', project);
npm(project, 'install', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball}`);

const env = {
  ...process.env,
  STATUSGATE_BENCH_BIN: join(project, 'node_modules/statusgate/dist/statusgate.cjs'),
  XDG_CACHE_HOME: join(project, 'cache'),
  // Node would read and parse those certificates at every start.
  NODE_EXTRA_CA_CERTS: undefined,
};
console.log(`${tarball}, installed, on Node ${process.version}`);

const missed = names.filter((name) => {
  console.log(`\n== ${name}`);
  const args = ['--import', 'tsx', join(dir, name + SUFFIX)];
  return spawnSync(process.execPath, args, { env, stdio: 'inherit' }).status !== 0;
});
if (missed.length > 0) {
  console.error(`\nfailed or missed a target: ${missed.join(', ')}`);
  process.exitCode = 1;
}
