// Valid and invalid writes to a webhook that has 300 other policies and 5% of a core. It reads /proc, so needs Linux.
// STATUSGATE_BENCH_ROUNDS shortens it.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants, setPriority, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { sharedPath } from '../scripts/shared.js';
import { WebhookProcess } from '../scripts/webhook-process.js';
import { readObjects } from '../src/sources/files/index.js';
import { cpuTime, target } from './measure.js';

const ROUNDS = Number(process.env.STATUSGATE_BENCH_ROUNDS ?? 10);
const OTHER_POLICIES = 300;
/** The chart's CPU request. */
const SHARE = 0.05;
/** That share of the kernel's period of 100 ms. */
const QUOTA_MS = 5;
const TIMEOUT_MS = 3_000;
/** How often client-go sends a request again when the answer is 429 with a Retry-After. */
const RETRIES = 10;

/** With no verdict in time, an API server stores the write if the `failurePolicy` is `Ignore`. */
type Fate = 'allowed' | 'stored unjudged' | 'invalid' | 'given up';

/** Copies of the built-in policy, each on a kind of its own. */
function otherPolicies(): string {
  const [policy] = readObjects(fileURLToPath(new URL('../policies/static-pod-rollout/policy.yaml', import.meta.url)));
  return Array.from({ length: OTHER_POLICIES }, (_, index) => {
    const match = [{ group: 'example.com', kind: `Kind${index}`, resource: `kind${index}s` }];
    return JSON.stringify({
      ...policy,
      metadata: { name: `other-${index}` },
      spec: { ...Object(policy?.spec), match },
    });
  }).join('\n---\n');
}

/** A recorded review, with conditions added to both objects until it has about this many bytes. */
function reviewOf(name: string, bytes: number): string {
  const review = JSON.parse(readFileSync(sharedPath(`corpus/reviews/${name}.json`), 'utf8'));
  const condition = { type: 'Padding', status: 'True', reason: 'AsExpected', message: 'm'.repeat(150) };
  const count = (bytes - JSON.stringify(review).length) / JSON.stringify(condition).length / 2;
  for (const { status } of [review.request.object, review.request.oldObject])
    for (let added = 0; added < count; added++) status.conditions.push({ ...condition, type: `Padding${added}` });
  return JSON.stringify(review);
}

/** Returns a function that gives the CPU time since its last call, in milliseconds. It is finer than `cpuTime`. */
function cpuMeter(pid: number | undefined): () => number {
  const seen = new Map<string, number>();
  return () => {
    let used = 0;
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      try {
        const total = Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10) / 1e6;
        used += total - (seen.get(thread) ?? 0);
        seen.set(thread, total);
      } catch {
        // The thread has just ended.
      }
    }
    return used;
  };
}

/** Stops the process whenever it has had more than its share, as a CPU limit does. It can save up one period's worth. */
async function throttle({ child }: WebhookProcess, signal: AbortSignal): Promise<void> {
  const used = cpuMeter(child.pid);
  used();
  let [credit, countedAt] = [0, performance.now()];
  while (!signal.aborted) {
    await sleep(1);
    const now = performance.now();
    credit = Math.min(credit + (now - countedAt) * SHARE - used(), QUOTA_MS);
    countedAt = now;
    if (credit >= 0) continue;
    child.kill('SIGSTOP');
    await sleep((QUOTA_MS - credit) / SHARE);
    child.kill('SIGCONT');
  }
}

/** Plays both the API server and client-go. */
async function write(webhook: WebhookProcess, body: string): Promise<{ fate: Fate; retries: number }> {
  for (let retries = 0; ; retries++) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const answer = await webhook.call(`/validate?timeout=${TIMEOUT_MS / 1000}s`, body, { signal }).catch(() => {});
    if (answer?.status !== 200) return { fate: 'stored unjudged', retries };
    const { allowed, status } = JSON.parse(answer.text).response;
    if (allowed) return { fate: 'allowed', retries };
    if (status.code === 422) return { fate: 'invalid', retries };
    assert.ok(status.code === 429 && status.details.retryAfterSeconds > 0, answer.text);
    if (retries === RETRIES) return { fate: 'given up', retries };
    await sleep(status.details.retryAfterSeconds * 1000);
  }
}

const WRITES = [0, 145_000, 600_000].flatMap((bytes) => [
  { valid: true, body: reviewOf('status-update-allowed', bytes) },
  { valid: false, body: reviewOf('status-update-two-targets', bytes) },
]);

/** Each client makes its writes in turn, a second apart. The webhook has served nothing yet. */
async function measure(name: string, webhook: WebhookProcess, clients: (typeof WRITES)[]): Promise<void> {
  const done = new AbortController();
  const throttled = throttle(webhook, done.signal);
  const [startedAt, cpuBefore] = [performance.now(), cpuTime(webhook.child)];
  const writes: { valid: boolean; fate: Fate; retries: number }[] = [];
  const play = async (client: typeof WRITES): Promise<void> => {
    for (const { valid, body } of Array.from({ length: ROUNDS }, () => client).flat()) {
      writes.push({ valid, ...(await write(webhook, body)) });
      await sleep(1000);
    }
  };
  await Promise.all(clients.map(play)).finally(() => done.abort());
  await throttled;
  const elapsed = performance.now() - startedAt;
  const share = (cpuTime(webhook.child) - cpuBefore) / elapsed;
  const count = (valid: boolean, ...fates: Fate[]): number =>
    writes.filter((one) => one.valid === valid && fates.includes(one.fate)).length;
  const retries = writes.map((one) => one.retries);
  console.log(
    `${name}: ${writes.length} writes in ${(elapsed / 1000).toFixed(0)} s, on ${(share * 100).toFixed(1)}% of a core; ` +
      `${retries.filter(Boolean).length} were retried, at most ${Math.max(...retries)} times`,
  );
  target('  valid writes refused with 422', count(true, 'invalid'), 'at most', 0);
  target('  invalid writes allowed', count(false, 'allowed'), 'at most', 0);
  target('  invalid writes stored for want of an answer in time', count(false, 'stored unjudged'), 'at most', 0);
  target('  valid writes given up, or stored unjudged', count(true, 'given up', 'stored unjudged'), 'at most', 0);
}

const dir = mkdtempSync(join(tmpdir(), 'statusgate-throttled-bench-'));
const file = join(dir, 'others.yaml');
writeFileSync(file, otherPolicies());
const start = (): Promise<WebhookProcess> => WebhookProcess.start(['--policy=static-pod-rollout', `--policy=${file}`]);
const [first, second] = await Promise.all([start(), start()]);
try {
  setPriority(constants.priority.PRIORITY_HIGH);
} catch {
  console.log('no right to raise the priority: on a busy machine the pauses will be longer than under a CPU limit');
}
try {
  await Promise.all([
    measure('one client', first, [WRITES]),
    measure(
      'six clients at once',
      second,
      WRITES.map((one) => [one]),
    ),
  ]);
} finally {
  await Promise.all([first.stop(), second.stop()]);
  rmSync(dir, { recursive: true });
}
