// Lints the corpus CRDs as a whole process, against a server-side dry run on an API server that is already up.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ControlPlane } from '../scripts/control-plane.js';
import { corpusCrdFiles } from '../scripts/corpus-crds.js';
import { BIN, median, target } from './measure.js';

const ROUNDS = 5;

async function seconds(run: () => Promise<void> | void): Promise<number> {
  const start = performance.now();
  await run();
  return (performance.now() - start) / 1000;
}

const files = corpusCrdFiles();
const folder = mkdtempSync(join(tmpdir(), 'statusgate-bench-'));
for (const [index, file] of files.entries()) copyFileSync(file, join(folder, `${index}.yaml`));
const plane = await ControlPlane.start();

function lint(): void {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, 'lint', folder], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  if (status !== 0 || !stdout.includes(` in ${files.length} documents`))
    throw new Error(`lint failed: ${stderr}${stdout.slice(-500)}`);
}

async function dryRun(): Promise<void> {
  const { stdout, stderr } = await plane.run('kubectl', [
    'create',
    '--dry-run=server',
    '--validate=warn',
    '-f',
    folder,
  ]);
  if (stdout.match(/ created /g)?.length !== files.length) throw new Error(`kubectl failed: ${stderr}`);
}

try {
  await dryRun();
  lint();
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    theirs.push(await seconds(dryRun));
    ours.push(await seconds(lint));
  }
  const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
  console.log(`${files.length} CRDs, ${megabytes.toFixed(1)} MB, medians of ${ROUNDS} interleaved rounds`);
  console.log(`kubectl create --dry-run=server  ${median(theirs).toFixed(2)} s`);
  console.log(`statusgate lint                  ${median(ours).toFixed(2)} s`);
  target('lint speed over a server-side dry run', median(theirs) / median(ours), 'at least', 3);
} finally {
  await plane.stop();
  rmSync(folder, { recursive: true, force: true });
}
