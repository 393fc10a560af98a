// The CPU time of bulk work, beside that in another build, such as the last release.
// STATUSGATE_BENCH_BASELINE names that build's checkout, and STATUSGATE_BENCH_ROUNDS shortens it.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { corpusCrdFiles } from '../scripts/corpus-crds.js';
import { sharedPath } from '../scripts/shared.js';
import { ROUTE_CRD, writeAuditLog, writeRoutes } from './inputs.js';
import { BASELINE_BIN, BIN, median, runNode, target } from './measure.js';

const ROUNDS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 3);

/** `count` finds how much work was done in the output, which must be the same for both builds. */
function compare(label: string, baseline: string, args: string[], count: RegExp): void {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const [ours, theirs] = [runNode([BIN, ...args], count), runNode([baseline, ...args], count)];
    assert.equal(ours.found, theirs.found, `${label}: the two builds did not do the same work`);
    return { ours: ours.cpuSeconds, theirs: theirs.cpuSeconds };
  });
  const typical = (side: 'ours' | 'theirs'): string => median(rounds.map((round) => round[side])).toFixed(2);
  console.log(`${label}: ${typical('ours')} s of CPU, and ${typical('theirs')} in the baseline`);
  target(`${label}, over the baseline's`, median(rounds.map(({ ours, theirs }) => ours / theirs)), 'at most', 1.25);
}

if (BASELINE_BIN) {
  const folder = mkdtempSync(join(tmpdir(), 'statusgate-bench-'));
  try {
    const log = join(folder, 'audit.log');
    writeAuditLog(log, 200);
    const routes = writeRoutes(folder, 5000);
    compare('validate', BASELINE_BIN, ['validate', routes, '--crd', ROUTE_CRD], /\d+ valid, \d+ invalid/);
    compare('lint', BASELINE_BIN, ['lint', ...corpusCrdFiles()], / in \d+ documents/);
    compare('suites', BASELINE_BIN, ['test', sharedPath('corpus/openshift-api')], /^tests: +\d+ passed/m);
    compare('replay', BASELINE_BIN, ['replay', log, '--format=json'], /(?<="judged": ?)\d+/);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
} else console.log('not run: set STATUSGATE_BENCH_BASELINE to a built checkout of the release to compare with');
