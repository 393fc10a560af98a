// The time of `lint --base` on each change in the corpus, beside that in another build, such as the last release.
// STATUSGATE_BENCH_BASELINE names that build's checkout.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { sharedPath } from '../scripts/shared.js';
import { BASELINE_BIN, BIN, median, target } from './measure.js';

interface Change {
  name: string;
  answer: 'safe' | 'breaking';
}

function secondsFor(bin: string, { name, answer }: Change): number {
  const cwd = sharedPath(`corpus/changes/${name}`);
  const start = performance.now();
  const { status, stdout } = spawnSync(process.execPath, [bin, 'lint', 'new.json', '--base', 'old.json'], { cwd });
  const seconds = (performance.now() - start) / 1000;
  assert.ok(stdout.length > 0 && (answer === 'safe' || status === 1), `${name}: ${bin} exited with ${status}`);
  return seconds;
}

function compare(baseline: string): void {
  const lines = readFileSync(sharedPath('corpus/changes/index.jsonl'), 'utf8').trim().split('\n');
  const changes = lines.map((line) => JSON.parse(line) as Change);
  const time = (change: Change): { name: string; ours: number; theirs: number } => ({
    name: change.name,
    ours: secondsFor(BIN, change),
    theirs: secondsFor(baseline, change),
  });
  // This fills the compile cache.
  for (const change of changes.slice(-1)) time(change);
  const times = changes.map(time).toSorted((a, b) => b.theirs - a.theirs);
  for (const { name, ours, theirs } of times.slice(0, 2))
    target(`${name}, ${ours.toFixed(2)} s over the baseline's ${theirs.toFixed(2)}`, ours / theirs, 'at most', 0.333);
  const [ours, theirs] = [median(times.map((one) => one.ours)), median(times.map((one) => one.theirs))];
  target(`the median, ${ours.toFixed(2)} s over the baseline's ${theirs.toFixed(2)}`, ours / theirs, 'at most', 1);
}

if (BASELINE_BIN) compare(BASELINE_BIN);
else console.log('not run: set STATUSGATE_BENCH_BASELINE to a built checkout of the release to compare with');
