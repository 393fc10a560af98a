// Lints the corpus CRDs as a whole process, against a server-side dry run on an API server that is already up.
import { copyFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ControlPlane } from '../scripts/control-plane.js';
import { corpusCrdFiles } from '../scripts/corpus-crds.js';
import { sharedPath } from '../scripts/shared.js';
import { BIN, race, runNode, target } from './measure.js';

const ROUNDS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 3);
const OPERATOR_CRD = sharedPath(
  'corpus/openshift-api/operator/v1/zz_generated.crd-manifests/0000_20_kube-apiserver_01_kubeapiservers-Default.crd.yaml',
);

const files = corpusCrdFiles();
const folder = mkdtempSync(join(tmpdir(), 'statusgate-bench-'));
for (const [index, file] of files.entries()) copyFileSync(file, join(folder, `${index}.yaml`));
const plane = await ControlPlane.start();

function besideDryRun(label: string, path: string, count: number): Promise<number> {
  return race(label, ROUNDS, {
    ours: () => runNode([BIN, 'lint', path], new RegExp(` in ${count} document`)),
    async theirs() {
      const { stdout, stderr } = await plane.run('kubectl', [
        'create',
        '--dry-run=server',
        '--validate=warn',
        '-f',
        path,
      ]);
      if (stdout.match(/ created /g)?.length !== count) throw new Error(`kubectl failed: ${stderr}`);
    },
  });
}

try {
  await besideDryRun('one CRD', OPERATOR_CRD, 1);
  const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
  const speed = await besideDryRun(`${files.length} CRDs, ${megabytes.toFixed(1)} MB`, folder, files.length);
  target('lint speed over a server-side dry run', speed, 'at least', 3);
} finally {
  await plane.stop();
  rmSync(folder, { recursive: true, force: true });
}
