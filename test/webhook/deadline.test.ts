// Deadlines through the built server. dispatch.test.ts has the tests that need a say in the time.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { jobReview, logText, SLOW_POLICY, slowPattern } from '../../scripts/slow-reviews.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { LARGEST_INLINE } from '../../src/commands/serve/admission/inline.js';

const dir = mkdtempSync(join(tmpdir(), 'statusgate-deadline-'));
const PADDING = 'x'.repeat(LARGEST_INLINE);
const POLL = { timeout: 100_000 };
let webhook: WebhookProcess;

function writePolicy(action) {
  const quota = { id: 'quota', path: 'status.size', rule: 'context.limits.all(l, self <= int(l.data.most))', action };
  const context = { limits: { apiVersion: 'v1', kind: 'ConfigMap' } };
  const spec = { ...SLOW_POLICY.spec, context, rules: [...SLOW_POLICY.spec.rules, quota] };
  writeFileSync(join(dir, 'policy.json'), JSON.stringify({ ...SLOW_POLICY, spec }));
}

function writeContext(most) {
  const items = Array.from({ length: 120 }, (_, n) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `limit-${n}` },
    data: { most: String(n === 110 ? most : 1000) },
  }));
  writeFileSync(join(dir, 'context.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}

async function review(body, timeout = '30s', options = {}) {
  const { status, text } = await webhook.call(`/validate?timeout=${timeout}`, body, options);
  expect(status).toBe(200);
  const { response } = JSON.parse(text);
  expect(response.uid).toBe(JSON.parse(body).request.uid);
  return response;
}

/** Asks again while the review is not judged, as client-go does. */
async function verdictOn(body) {
  const response = await review(body);
  return response.status?.code === 429 ? verdictOn(body) : response;
}

beforeAll(async () => {
  writePolicy('deny');
  writeContext(5);
  webhook = await WebhookProcess.start([`--policy=${dir}/policy.json`, `--context=${dir}/context.json`]);
});
afterAll(async () => {
  await webhook.stop();
  rmSync(dir, { recursive: true });
});

// No machine ends this rule in time, and what is expected holds whether or not a worker has started by then.
test('a slow rule that denies is answered at the deadline, and counted', async () => {
  const { allowed, status } = await review(jobReview({ own: slowPattern() }), '1s');
  expect(allowed).toBe(false);
  expect(status.message).toMatch(/ran out of time.*own-pattern/);
  expect(await webhook.metric('statusgate_rule_timeouts_total{policy="jobs",rule="own-pattern"}')).toBe(1);
  expect(await webhook.metric('statusgate_errors_total{cause="evaluation"}')).toBe(0);
});

test('a worker sees changes to context and to policies', async () => {
  const large = () => verdictOn(jobReview({ size: 7, padding: PADDING }));
  expect((await large()).status.message).toMatch(/failed rule.*quota/);
  writeContext(9);
  await expect.poll(async () => (await large()).allowed, POLL).toBe(true);
  writeContext(6);
  await expect.poll(async () => (await large()).allowed, POLL).toBe(false);
  writePolicy('warn');
  await expect.poll(large, POLL).toMatchObject({ allowed: true, warnings: [expect.stringContaining('quota')] });
});

test('a denial that no one waited for is not counted, and its work is dropped', async () => {
  const denied = () => webhook.metric('statusgate_reviews_total{verdict="denied"}');
  const before = await denied();
  const leaving = new AbortController();
  const left = review(jobReview({ own: slowPattern() }), '30s', { signal: leaving.signal });
  // Both go to the same worker, in order.
  await review(jobReview({ own: { text: 'a', pattern: 'b{2}' } }));
  await review(jobReview({ own: { text: 'a', pattern: 'b{3}' } }));
  leaving.abort();
  await expect(left).rejects.toThrow();
  await expect.poll(() => webhook.metric('statusgate_abandoned_reviews_total'), POLL).toBe(1);
  expect(await denied()).toBe(before);
  expect((await verdictOn(jobReview({ log: logText(40_000) }))).allowed).toBe(true);
});
