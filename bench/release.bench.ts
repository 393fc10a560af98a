// The CPU time of the recorded 26 kB review, beside that in another build, such as the last release.
// STATUSGATE_BENCH_BASELINE names that build's checkout, and STATUSGATE_BENCH_ROUNDS shortens it. It needs Linux.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { sharedPath } from '../scripts/shared.js';
import { WebhookProcess } from '../scripts/webhook-process.js';
import { BASELINE_BIN, cpuTime, median, target } from './measure.js';

const ROUNDS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 21);
const WARM_ROUNDS = 4;
const CONNECTIONS = 8;
const EACH = 250;
const REVIEW = readFileSync(sharedPath('corpus/reviews/status-update-allowed.json'), 'utf8');

/** In milliseconds. */
async function costOfReview(webhook: WebhookProcess): Promise<number> {
  const before = cpuTime(webhook.child);
  const post = async (): Promise<void> => {
    for (let done = 0; done < EACH; done++)
      assert.ok((await webhook.review(REVIEW)).allowed, 'a good write was denied');
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, post));
  return (cpuTime(webhook.child) - before) / (CONNECTIONS * EACH);
}

async function compare(baseline: string): Promise<void> {
  const theirs = await WebhookProcess.start([], baseline);
  const ours = await WebhookProcess.start();
  try {
    const rounds: { ours: number; theirs: number }[] = [];
    // Both work at once, so that they meet the same state of the machine.
    for (let round = -WARM_ROUNDS; round < ROUNDS; round++) {
      const costs = await Promise.all([costOfReview(ours), costOfReview(theirs)]);
      if (round >= 0) rounds.push({ ours: costs[0], theirs: costs[1] });
    }
    const typical = (side: 'ours' | 'theirs'): string => median(rounds.map((round) => round[side])).toFixed(3);
    console.log(
      `Node ${process.version}; a review takes ${typical('ours')} ms, and ${typical('theirs')} in the baseline`,
    );
    target("CPU time, over the baseline's", median(rounds.map((round) => round.ours / round.theirs)), 'at most', 1.1);
  } finally {
    await Promise.all([ours.stop(), theirs.stop()]);
  }
}

if (BASELINE_BIN) await compare(BASELINE_BIN);
else console.log('not run: set STATUSGATE_BENCH_BASELINE to a built checkout of the release to compare with');
