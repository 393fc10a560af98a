// Validates HTTPRoutes as a whole process: beside a dry run on an API server that is already up, beside only reading
// their YAML, and for peak memory.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ControlPlane } from '../scripts/control-plane.js';
import { readObjects } from '../src/sources/files/index.js';
import { ROUTE_CRD, ROUTE_NAMESPACES, writeRoutes } from './inputs.js';
import { BIN, median, type NodeRun, race, runNode, target } from './measure.js';

const READ_YAML = "console.log(require('js-yaml').loadAll(require('fs').readFileSync(process.argv[1], 'utf8')).length)";
const folder = mkdtempSync(join(tmpdir(), 'statusgate-bench-'));
const invalidOf = (count: number): number => Math.floor(count / 10);

function validate(file: string, count: number, format = 'text'): NodeRun {
  const invalid = invalidOf(count);
  const summary = format === 'json' ? `"invalid": ${invalid}\\b` : `\\b${count - invalid} valid, ${invalid} invalid`;
  return runNode([BIN, 'validate', file, '--crd', ROUTE_CRD, '--format', format], new RegExp(summary));
}

async function besideDryRun(plane: ControlPlane, count: number): Promise<void> {
  const file = writeRoutes(folder, count);
  await race(`${count} HTTPRoutes`, 3, {
    ours: () => validate(file, count),
    async theirs() {
      const { stdout, stderr } = await plane.run('kubectl', ['create', '--dry-run=server', '-f', file]);
      if (stdout.match(/ created /g)?.length !== count - invalidOf(count)) throw new Error(`kubectl failed: ${stderr}`);
    },
  });
}

try {
  const plane = await ControlPlane.start();
  try {
    await plane.installCrd(readObjects(ROUTE_CRD)[0] as unknown as Parameters<ControlPlane['installCrd']>[0]);
    for (const name of ROUTE_NAMESPACES) await plane.api('POST', '/api/v1/namespaces', { metadata: { name } });
    for (const count of [1, 250]) await besideDryRun(plane, count);
  } finally {
    await plane.stop();
  }

  const file = writeRoutes(folder, 5000);
  const ratios = Array.from(
    { length: 3 },
    () => validate(file, 5000).cpuSeconds / runNode(['-e', READ_YAML, file], /^5000$/m).cpuSeconds,
  );
  target('CPU time for 5,000 HTTPRoutes, over that of reading them', median(ratios), 'at most', 3);
  target('MiB for 50,000 HTTPRoutes', validate(writeRoutes(folder, 50_000), 50_000).peakMiB, 'at most', 120);
  const list = writeRoutes(folder, 50_000, true);
  target('MiB for a List of them, with JSON output', validate(list, 50_000, 'json').peakMiB, 'at most', 120);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
