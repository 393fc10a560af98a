// Real worker threads, with deadlines that are either past or days away, so that no result depends on speed.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pino from 'pino';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { jobReview, logText, SLOW_POLICY, slowPattern } from '../../scripts/slow-reviews.js';
import { dispatch } from '../../src/commands/serve/admission/dispatch.js';
import { LARGEST_INLINE } from '../../src/commands/serve/admission/inline.js';
import { SMALL_REVIEW } from '../../src/commands/serve/admission/receive.js';
import { WorkerPool } from '../../src/commands/serve/admission/workers/pool.js';
import { WorkQueue } from '../../src/commands/serve/admission/workers/queue.js';
import { Metrics } from '../../src/commands/serve/metrics.js';
import { compilePolicies } from '../../src/engine/policy/index.js';

// A worker runs the program that the process was started with.
await vi.hoisted(async () => {
  const { fileURLToPath } = await import('node:url');
  process.argv[1] = fileURLToPath(new URL('../../dist/statusgate.cjs', import.meta.url));
});
afterEach(() => vi.restoreAllMocks());

const DAYS = 1e9;
/** The main thread takes each comma for a value, and leaves so many to a worker. */
const PADDING = ','.repeat(SMALL_REVIEW);
const HINT = { id: 'hint', path: 'status.hint', rule: '!matches(self.text, self.pattern)', action: 'warn' };
const POSITIVE = { id: 'positive', path: 'status.count', rule: 'self > 0' };
const JOBS = { ...SLOW_POLICY, spec: { ...SLOW_POLICY.spec, rules: [HINT, ...SLOW_POLICY.spec.rules] } };

const policyOn = (kind, spec = {}) => ({
  ...SLOW_POLICY,
  metadata: { name: kind.toLowerCase() },
  spec: { match: [{ group: 'example.com', kind, resource: `${kind.toLowerCase()}s` }], rules: [POSITIVE], ...spec },
});
const ofKind = (kind) => ({ kind: { group: 'example.com', version: 'v1', kind } });

function serve(values = [JOBS], settings = {}, context = []) {
  const inputs = { documents: values.map((value) => ({ value })), settings };
  const policies = Object.assign(compilePolicies(inputs.documents, settings), { inputs });
  const state = { policies, context, metrics: new Metrics(), log: pino({ enabled: false }) };
  const errors = [];
  const pool = new WorkerPool(state, (cause) => errors.push(cause));
  onTestFinished(() => pool.stop());
  const posted = vi.spyOn(Worker.prototype, 'postMessage');
  const sent = (type) => posted.mock.calls.map(([message]) => message).filter((message) => message.type === type);
  /** `onGone` is given a function that ends the wait, as the deadline does. */
  async function review(text, { left = DAYS, timeout = '1s', onGone = (_end) => {} } = {}) {
    const caller = { arrivedAt: performance.now() + left, timeout, isGone: () => false, onGone };
    const body = text.length > SMALL_REVIEW ? Buffer.from(text) : text;
    return JSON.parse(await dispatch(body, caller, state, pool)).response;
  }
  return { review, errors, sent };
}

test('more large reviews than the queue holds all get a verdict', async () => {
  const { review, errors } = serve();
  const body = jobReview({ count: 1, padding: 'x'.repeat(8_000_000) });
  const answers = await Promise.all(Array.from({ length: 10 }, () => review(body)));
  // One is in the worker, and six fit the 48 MiB.
  expect(answers.map(({ allowed }) => allowed)).toEqual(answers.map((_, index) => index < 7));
  for (const { status } of answers.slice(7)) expect(status.code).toBe(429);
  expect(errors).toEqual(['overloaded', 'overloaded', 'overloaded']);
});

test('a review of 600 kB needs a worker only for a rule that may be slow', async () => {
  // The main thread's clock stands still, so its ration never runs out.
  vi.spyOn(process, 'cpuUsage').mockReturnValue(process.cpuUsage());
  const { review, sent } = serve();
  const padded = (status) => review(jobReview({ ...status, padding: 'x'.repeat(600_000) }));
  expect((await padded({ count: 1 })).allowed).toBe(true);
  expect((await padded({ count: 0 })).status.code).toBe(422);
  expect(sent('job')).toEqual([]);
  expect((await padded({ log: `${logText(4_000)} error timeout` })).status.code).toBe(422);
  expect(sent('job')).not.toEqual([]);
});

test('a policy object that is not small is left to a worker', async () => {
  const { review, sent } = serve();
  const kind = { group: 'statusgate.dev', version: 'v1', kind: 'StatusPolicy' };
  await review(jobReview({ padding: 'x'.repeat(SMALL_REVIEW) }, { kind }));
  expect(sent('job')).toHaveLength(1);
});

test('a rule that needs more than its first turn gets its true result', async () => {
  const { review } = serve();
  const log = logText(40_000);
  expect((await review(jobReview({ log }))).allowed).toBe(true);
  expect((await review(jobReview({ log: `${log} error timeout` }))).status.message).toContain('failed rule');
});

test('with no time to read a large review, it is refused only if a policy matches it', async () => {
  const { review } = serve();
  const large = (request) => review(jobReview({ count: 1, padding: PADDING }, request), { left: -DAYS });
  expect((await large({})).status.code).toBe(429);
  for (const request of [{ subResource: 'scale' }, { operation: 'DELETE' }, ofKind('Other')]) {
    expect((await large(request)).allowed).toBe(true);
  }
});

test('beside a rule that is stopped, the others keep their results', async () => {
  // The main thread's allowance never runs out, so only the call that may be slow is stopped.
  vi.spyOn(performance, 'now').mockReturnValue(0);
  const { review } = serve();
  const late = (status) => review(jobReview(status), { left: -DAYS });
  expect((await late({ own: slowPattern(), count: 0 })).status).toMatchObject({
    code: 422,
    message: expect.stringMatching(/failed rule.*positive/),
  });
  expect(await late({ hint: slowPattern(), count: 1 })).toMatchObject({
    allowed: true,
    warnings: [expect.stringMatching(/ran out of time.*jobs\/hint/)],
  });
});

test('a slow rule that only warns holds up no slow rule that denies', async () => {
  vi.spyOn(performance, 'now').mockReturnValue(0);
  const { review, sent } = serve();
  let end = () => {};
  const warning = review(jobReview({ hint: slowPattern() }), { onGone: (listener) => (end = listener) });
  const lastTurns = () => sent('job').filter(({ job }) => job.slice === Infinity);
  await expect.poll(lastTurns, { timeout: 100_000 }).toMatchObject([{ job: { canDeny: false } }]);
  expect((await review(jobReview({ log: logText(40_000) }))).allowed).toBe(true);
  end();
  expect(await warning).toMatchObject({ allowed: true, warnings: [expect.stringContaining('ran out of time')] });
});

test('a denial that one turn found outlives a later turn that did not reach its rule', async () => {
  vi.spyOn(performance, 'now').mockReturnValue(0);
  const unjudged = [{ policy: 'jobs', rule: 'positive', action: 'deny', cause: 'time' }];
  const answer = { text: '{"response":{"status":{"code":429}}}', allowed: false, unfinished: true, unjudged };
  vi.spyOn(WorkQueue.prototype, 'run').mockResolvedValue({ type: 'answer', answer });
  expect((await serve().review(jobReview({ own: slowPattern(), count: 0 }))).status.code).toBe(422);
});

test.each([
  [1, 2_450],
  [0.05, 1_500],
])('with %d of a core, a review that waits for a worker is answered after %i ms of 3 s', async (share, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: performance.now() * 1000 * share, system: 0 }));
  vi.spyOn(WorkQueue.prototype, 'run').mockImplementation((_job, signal) => once(signal, 'abort').then(() => {}));
  const answered = vi.fn();
  serve()
    .review(jobReview({ padding: PADDING }), { left: 0, timeout: '3s' })
    .then(answered);
  await vi.advanceTimersByTimeAsync(expected - 1);
  expect(answered).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(answered.mock.calls).toMatchObject([[{ status: { code: 429 } }]]);
});

test('a large review is queued by whether its kind has a rule that denies', async () => {
  const run = vi.spyOn(WorkQueue.prototype, 'run');
  const { review } = serve([JOBS, policyOn('Note', { action: 'audit' })]);
  for (const kind of ['Job', 'Note']) await review(jobReview({ padding: PADDING }, ofKind(kind)), { left: -DAYS });
  expect(run.mock.calls.map(([{ canDeny }]) => canDeny)).toEqual([true, false]);
});

test('a worker is sent only the policies, overrides and settings for the kind, and only once', async () => {
  const override = (policy) => ({
    apiVersion: 'statusgate.dev/v1',
    kind: 'StatusPolicyOverride',
    metadata: { name: `${policy}-floor` },
    spec: { policy, params: { floor: 5 } },
  });
  const spec = { params: { floor: 0 }, rules: [{ ...POSITIVE, rule: 'self > params.floor' }] };
  const settings = { actions: ['job/positive=warn', 'other=audit'], params: { 'other/floor': 9 } };
  const documents = [policyOn('Job', spec), policyOn('Other', spec), override('other'), override('job')];
  const { review, sent } = serve(documents, settings);
  const large = (count) => review(jobReview({ count, padding: PADDING }));
  expect(await large(5)).toMatchObject({ allowed: true, warnings: [expect.stringContaining('job/positive')] });
  expect((await large(6)).warnings).toBeUndefined();
  expect(sent('policies').map(({ inputs }) => inputs.documents.map(({ value }) => value.metadata.name))).toEqual([
    ['job', 'job-floor'],
  ]);
});

test('a worker forgets the kinds that it has not met for longest, and their context', async () => {
  const kinds = Array.from({ length: 34 }, (_, index) => `Kind${index}`);
  const context = { limits: { apiVersion: 'v1', kind: 'ConfigMap' } };
  const first = policyOn('Kind0', { context, rules: [{ ...POSITIVE, rule: 'self > size(context.limits)' }] });
  const limit = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'one' } };
  const { review, sent } = serve([first, ...kinds.slice(1).map((kind) => policyOn(kind))], {}, [limit]);
  const allows = async (kind) => (await review(jobReview({ count: 1, padding: PADDING }, ofKind(kind)))).allowed;
  for (const kind of [...kinds, 'Kind0']) expect(await allows(kind)).toBe(kind !== 'Kind0');
  expect(sent('forget')[0]).toMatchObject({
    sets: [expect.stringContaining('kind0')],
    contextKeys: [expect.any(String)],
  });
});

test.each([
  ['whose envelope is too large to read', { note: PADDING }],
  ['that names its kind only in the object', { kind: undefined }],
])('a large review %s is judged by the policies for its kind', async (_name, request) => {
  const { review } = serve();
  expect((await review(jobReview({ count: 1, padding: PADDING }, request))).allowed).toBe(true);
  expect((await review(jobReview({ count: 0, padding: PADDING }, request))).status.message).toContain('failed rule');
});

test.each([
  ['[', ']'],
  ['{"a":', '}'],
])('values nested 9,900 deep in %s%s get one verdict, in a small review and a large one', async (open, close) => {
  const { review } = serve([
    policyOn('Job', { rules: [{ id: 'same', path: 'status.blob', rule: 'self == oldSelf' }] }),
  ]);
  const nested = (leaf) => open.repeat(9_900) + leaf + close.repeat(9_900);
  const text = jobReview({ blob: 'NEW' }, { oldObject: { status: { blob: 'OLD' } } }).replace('"OLD"', nested(1));
  for (const padding of ['', ' '.repeat(LARGEST_INLINE)]) {
    expect((await review(text.replace('"NEW"', nested(1)) + padding)).allowed).toBe(true);
    expect((await review(text.replace('"NEW"', nested(2)) + padding)).status.message).toContain('failed rule');
  }
});
