// Runs the benchmarks named on the command line, or all of them, one at a time.
// Each `NAME.bench.ts` prints its figures and exits nonzero if it misses a target.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SUFFIX = '.bench.ts';
const dir = fileURLToPath(new URL('.', import.meta.url));
const known = readdirSync(dir)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const names = process.argv.length > 2 ? process.argv.slice(2) : known;

const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`no benchmark named ${unknown.join(', ')}; there are ${known.join(', ')}`);
  process.exit(2);
}

const missed = names.filter((name) => {
  console.log(`\n== ${name}`);
  return spawnSync(process.execPath, ['--import', 'tsx', join(dir, name + SUFFIX)], { stdio: 'inherit' }).status !== 0;
});
if (missed.length > 0) {
  console.error(`\nfailed or missed a target: ${missed.join(', ')}`);
  process.exitCode = 1;
}
