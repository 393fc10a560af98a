import { describe, expect, test, vi } from 'vitest';
import { answerReview } from '../../src/commands/serve/admission/answer.js';
import { record } from '../../src/commands/serve/admission/record.js';
import { Metrics } from '../../src/commands/serve/metrics.js';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import {
  bad,
  fallback,
  good,
  infrastructure,
  node,
  operator,
  reviewOf,
  widget,
  widgetPolicy,
} from '../support/reviews.js';

const builtin = (...actions) => loadPolicySet([], { actions });
const custom = (rules, more?) => compilePolicies([{ value: widgetPolicy(rules, more) }]);
const widgetWrite = (before, after) => reviewOf(widget(before), widget(after));

function run(review, policies = builtin(), context = []) {
  const lines = [];
  const write = (fields, msg) => lines.push({ ...fields, msg });
  const log = { info: write, warn: write, error: write };
  const admission = { log, metrics: new Metrics(), events: { record: vi.fn() } };
  const answered = answerReview(typeof review === 'string' ? review : JSON.stringify(review), policies, context);
  record(answered, admission);
  const answer = JSON.parse(answered.text);
  const events = admission.events.record.mock.calls.flat();
  return { answer, response: answer.response, lines, events, metrics: admission.metrics };
}

test('an allowed write gets the envelope, and leaves nothing behind', () => {
  const { answer, lines, events } = run(good({ uid: 'u1' }));
  expect(answer).toEqual({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: 'u1', allowed: true },
  });
  expect([lines, events]).toEqual([[], []]);
});

test('a denial is 422 Invalid, and names the rule in its message and in each cause', () => {
  const { response, lines, events } = run(bad());
  const naming = expect.stringContaining('(static-pod-rollout/single-target)');
  expect(response).toMatchObject({ allowed: false, status: { code: 422, reason: 'Invalid', message: naming } });
  expect(response.status.details).toEqual({
    name: 'cluster',
    group: 'operator.openshift.io',
    kind: 'KubeAPIServer',
    causes: [
      { reason: expect.stringMatching(/^FieldValue/), field: expect.stringMatching(/^status/), message: naming },
    ],
  });
  expect(lines).toMatchObject([{ msg: 'denied', user: 'installer', violations: [{ rule: 'single-target' }] }]);
  expect(JSON.stringify(lines)).not.toContain('latestAvailableRevision');
  expect(events).toMatchObject([{ reason: 'StatusWriteDenied', target: { name: 'cluster' }, message: naming }]);
});

test('a dry run is judged and logged, but makes no Event', () => {
  const { response, lines, events } = run(bad({ dryRun: true }));
  expect([response.allowed, lines[0].dryRun, events]).toEqual([false, true, []]);
});

test('warn tells the client, and audit tells only the logs', () => {
  const rule = 'static-pod-rollout/single-target';
  const warned = run(bad({ uid: 'u' }), builtin('warn'));
  const warnings = [expect.stringContaining(rule)];
  expect(warned.response).toEqual({ uid: 'u', allowed: true, warnings, auditAnnotations: { warned: rule } });
  const audited = run(bad({ uid: 'u' }), builtin('audit'));
  expect(audited.response).toEqual({ uid: 'u', allowed: true, auditAnnotations: { audited: rule } });
  expect([...warned.lines, ...audited.lines].map(({ msg }) => msg)).toEqual(['warned', 'audited']);
});

test('an exemption is logged, counted, annotated and made an Event', async () => {
  const { response, lines, events, metrics } = run(fallback(), builtin(), [infrastructure('SingleReplica')]);
  expect(response).toMatchObject({
    allowed: true,
    auditAnnotations: { exemptions: 'static-pod-rollout/sno-fallback' },
  });
  expect(lines).toMatchObject([{ msg: 'exempted', exemption: 'sno-fallback' }]);
  expect(events).toMatchObject([{ reason: 'StatusWriteExempted', type: 'Normal' }]);
  expect(await metrics.render([])).toContain(
    'exemptions_total{policy="static-pod-rollout",exemption="sno-fallback"} 1',
  );
});

test('an exemption that ended yesterday no longer helps, and the denial says so', () => {
  const until = (offset) => {
    const exemption = {
      id: 'repair',
      rules: ['never'],
      reason: 'a repair',
      when: 'true',
      expires: new Date(Date.now() + offset).toISOString(),
    };
    return run(widgetWrite({}, { n: 1 }), custom([{ id: 'never', rule: 'false' }], { exemptions: [exemption] }))
      .response;
  };
  expect(until(86_400_000).allowed).toBe(true);
  expect(until(-86_400_000)).toMatchObject({
    allowed: false,
    status: { message: expect.stringMatching(/repair.*expired/) },
  });
});

test('a rule sees a field that the write removed as present before and absent after', () => {
  const policies = custom([
    { id: 'sees', path: 'status', rule: 'has(oldSelf.targetRevision) && !has(self.targetRevision)' },
  ]);
  expect(run(widgetWrite({ targetRevision: 4 }, {}), policies).response.allowed).toBe(true);
  expect(run(widgetWrite({ targetRevision: 4 }, { targetRevision: 4 }), policies).response.allowed).toBe(false);
});

test('a rule can read managedFields', () => {
  const policies = custom([{ id: 'owner', rule: "object.metadata.managedFields.all(f, f.manager != 'rogue')" }]);
  const by = (manager) => reviewOf(widget({}), { ...widget({ n: 1 }), metadata: { managedFields: [{ manager }] } });
  expect(['rogue', 'other'].map((manager) => run(by(manager), policies).response.allowed)).toEqual([false, true]);
});

test('integers past 2^53 are told apart', () => {
  const policies = custom([{ id: 'fixed', path: 'status.n', rule: 'self == oldSelf' }]);
  const change = (from, to) =>
    JSON.stringify(widgetWrite({ n: 'A' }, { n: 'B' }))
      .replace('"A"', from)
      .replace('"B"', to);
  expect(run(change('9007199254740992', '9007199254740993'), policies).response.allowed).toBe(false);
  expect(run(change('9007199254740993', '9007199254740993'), policies).response.allowed).toBe(true);
});

test.each([
  ['a delete', bad({ operation: 'DELETE', object: null, subResource: undefined })],
  ['a connect', bad({ operation: 'CONNECT' })],
  [
    'an update of the main resource that keeps the status',
    bad({ subResource: undefined, object: bad().request.oldObject }),
  ],
  [
    'a create with no status',
    bad({ operation: 'CREATE', subResource: undefined, object: { metadata: { name: 'a' } } }),
  ],
  ['another subresource', bad({ subResource: 'scale' })],
  ['another kind', bad({ kind: { group: 'example.com', version: 'v1', kind: 'Widget' } })],
])('%s is allowed', (_what, review) => {
  expect(run(review).response).toEqual({ uid: review.request.uid, allowed: true });
});

test('a status that changes through the main resource is judged', () => {
  expect(run(bad({ subResource: undefined })).response.status.code).toBe(422);
});

test.each([
  [{ object: null }, 'request.object must be an object'],
  [{ oldObject: [] }, 'request.oldObject must be an object'],
  [{ operation: 'PATCH' }, 'request.operation must be'],
  [{ subResource: 7 }, 'request.subResource must be a string'],
  [{ kind: null, object: {} }, 'request.kind is missing'],
])('a request with %j is answered with a denial', (change, cause) => {
  const status = { code: 400, message: expect.stringContaining(cause) };
  expect(run(good({ uid: 'u', ...change })).response).toMatchObject({ uid: 'u', allowed: false, status });
});

describe('with a thousand broken nodes', () => {
  const nodes = (current) => Array.from({ length: 1000 }, (_, index) => node(`node-\n\t${index}`, current, current));
  const review = reviewOf(operator(nodes(1)), operator([...nodes(9), node('new', 1, 1)]));
  const RULES = ['current-follows-target', 'new-node-starts-empty', 'single-target'];

  test('the denial stays small and names every rule', () => {
    const { response, lines } = run(review);
    expect(response.status.message).toContain('and 980 more like it');
    for (const rule of RULES) expect(response.status.message).toContain(rule);
    expect(JSON.stringify([response, lines]).length).toBeLessThan(50_000);
  });

  test('the warnings are ones that the API server passes on whole', () => {
    const text = run(review, builtin('warn')).response.warnings.join('');
    expect(text.length).toBeLessThanOrEqual(4096);
    expect(text).not.toMatch(/[\n\t]/);
    for (const rule of RULES) expect(text).toContain(rule);
  });
});

test('a rule that errors is violated, and counted as an error', async () => {
  const { response, metrics } = run(
    widgetWrite({}, { n: 0 }),
    custom([{ id: 'divides', rule: '1 / object.status.n == 1' }]),
  );
  expect(response.status.message).toContain('division by zero');
  expect(await metrics.render([])).toContain('statusgate_errors_total{cause="evaluation"} 1');
});

test('a failure of the engine denies, unless no rule could have', () => {
  const failing = ({ policies }) => ({
    policies,
    review() {
      throw new RangeError('too deep');
    },
  });
  const message = 'statusgate could not judge this write: too deep';
  expect(run(good(), failing(builtin())).response).toMatchObject({ allowed: false, status: { code: 500, message } });
  expect(run(good(), failing(builtin('warn'))).response).toMatchObject({ allowed: true, warnings: [message] });
});

describe('while context is not listed', () => {
  const unlisted = () => 'unlisted';
  const notJudged = (rules) => `not judged: the context has not been listed yet (${rules})`;
  const context = { nodes: { apiVersion: 'v1', kind: 'Node' } };
  const reading = (action) => ({ id: action, action, rule: 'size(context.nodes) > 0' });
  const runRules = (...rules) => run(widgetWrite({}, { n: 1 }), custom(rules, { context }), unlisted);

  test('the built-in policy judges every write but the fallback', () => {
    const codes = [good(), bad(), fallback()].map((review) => run(review, builtin(), unlisted).response.status?.code);
    expect(codes).toEqual([undefined, 422, 429]);
  });

  test('a rule that denies gives 429, which is no denial in the log, the metrics or an Event', async () => {
    const { response, lines, events, metrics } = runRules(reading('deny'));
    expect(response).toMatchObject({
      allowed: false,
      status: { code: 429, message: notJudged('widgets/deny'), details: { retryAfterSeconds: 1 } },
    });
    expect(response.auditAnnotations).toEqual({ unjudged: 'widgets/deny' });
    expect(lines).toMatchObject([{ msg: 'not judged', action: 'deny', cause: 'context', rules: ['widgets/deny'] }]);
    expect(events).toEqual([]);
    expect((await metrics.render([])).match(/^statusgate_\w+_total\{.* 1$/gm)).toEqual([
      'statusgate_reviews_total{verdict="unjudged"} 1',
      'statusgate_unjudged_total{action="deny",cause="context"} 1',
    ]);
  });

  test('a broken rule that denies gives 422 all the same', () => {
    const { response } = runRules(reading('deny'), { id: 'never', rule: 'false' });
    expect(response.status).toMatchObject({ code: 422, message: 'failed rule: false (widgets/never)' });
    expect(response.auditAnnotations).toEqual({ denied: 'widgets/never', unjudged: 'widgets/deny' });
  });

  test.each(['warn', 'audit'])('a rule whose action is %s gives a warning', (action) => {
    const { response } = runRules(reading(action));
    expect(response).toMatchObject({ allowed: true, warnings: [notJudged(`widgets/${action}`)] });
    expect([response.status, response.auditAnnotations]).toEqual([undefined, { unjudged: `widgets/${action}` }]);
  });
});
