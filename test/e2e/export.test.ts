import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { exportCrd } from '../../src/commands/export/index.js';
import { describeViolation } from '../../src/engine/policy/index.js';
import { parseJson } from '../../src/model/index.js';
import { keyedBy, object } from '../crd/widget.js';
import {
  LIST_STATUSES,
  LISTS,
  REPAIRED_RULES,
  rulesNamed,
  sampleCrd,
  statuses,
  WIDE_POLICY,
} from '../export/sample.js';
import { expectSingleNodeRoute } from '../export/single-node.js';
import { CHANGED, KEPT, TYPED_CRD, typedRule, typedStatuses } from '../export/typed-sample.js';
import { compile, NOW, policyDocument, rulesOf, withStatus } from '../policy/widgets.js';
import { applyExport } from '../support/exported.js';
import { node } from '../support/reviews.js';
import {
  INFRASTRUCTURE_CRD,
  MERGE,
  patchStatus,
  resetTo,
  setTopology,
  smallCrd,
  succeeds,
} from '../support/rollout.js';

const integer = { type: 'integer' };
const entry = object(
  {
    nodeName: { type: 'string' },
    nodeUID: { type: 'string', maxLength: 36 },
    currentRevision: {
      ...integer,
      'x-kubernetes-validations': [{ rule: 'self >= oldSelf', message: 'must only increase' }],
    },
    targetRevision: integer,
    lastFailedReason: { type: 'string' },
    lastFailedRevision: integer,
    lastFailedCount: integer,
    lastFallbackCount: integer,
  },
  { required: ['nodeName'] },
);
const CRD = smallCrd(
  'operator.openshift.io',
  'KubeAPIServer',
  object({
    note: { type: 'string' },
    latestAvailableRevision: integer,
    nodeStatuses: { type: 'array', items: entry, ...keyedBy('nodeName') },
  }),
);

let plane: ControlPlane;
const tryNodes = (...nodeStatuses) => patchStatus(plane, { nodeStatuses }, '?dryRun=All');
const jump = () => tryNodes(node('a', 99, 0));
const untilJump = (what, test) => until(what, async () => test(await jump()));

beforeAll(async () => {
  plane = await ControlPlane.start();
  await Promise.all([plane.installCrd(CRD), plane.installCrd(INFRASTRUCTURE_CRD), plane.installCrd(sampleCrd({}))]);
  await resetTo(plane, ['a'], 3);
});
afterAll(() => plane?.stop());

it('the webhook configuration calls only for a write that changes a trigger', async () => {
  const dead = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void dead.close());
  await once(dead, 'listening');
  const remove = await applyExport(plane, [
    'webhook',
    '--url',
    `https://127.0.0.1:${dead.address().port}`,
    '--failure-policy',
    'Fail',
  ]);
  await untilJump('the webhook is called', ({ text }) => text.includes('failed calling webhook'));
  expect((await patchStatus(plane, { latestAvailableRevision: null })).status).toBe(500);
  await succeeds(patchStatus(plane, { note: 'degraded' }));
  await remove();
  await untilJump('the webhook is gone', ({ ok }) => ok);
});

it('with no parameter, the admission policy still refuses all that the parameter could not exempt', async () => {
  const remove = await applyExport(plane, ['vap', '--missing-context', 'allow']);
  await untilJump('the jump is refused', ({ text }) => text.includes('static-pod-rollout/current-follows-target'));
  expect(rulesNamed([(await tryNodes(node('a', 3, 0), node('b', 3, 0))).text])).toEqual(['new-node-starts-empty']);
  await succeeds(tryNodes(node('a', 3, 2)));
  await remove();
  await untilJump('the policy is gone', ({ ok }) => ok);
});

it('the admission policy refuses a jump in our words, once its parameter exists', async () => {
  const remove = await applyExport(plane, ['vap', '--missing-context', 'deny']);
  await until('the missing parameter denies', async () =>
    (await tryNodes(node('a', 3, 2))).text.includes('no params found'),
  );
  await setTopology(plane, 'HighlyAvailable');
  await untilJump('the rule runs', ({ text }) =>
    text.includes('[nodeName=a].currentRevision: node a cannot change from 3 to 99'),
  );
  await until('the parameter is found', async () => (await tryNodes(node('a', 3, 2))).ok);
  await remove();
  await untilJump('the policy is gone', ({ ok }) => ok);
});

it('the admission policy guards targets, lets one above the latest revision heal, and warns of a lower one', async () => {
  await resetTo(plane, ['a', 'b'], 3);
  await succeeds(patchStatus(plane, { latestAvailableRevision: 4, nodeStatuses: [node('a', 3, 99), node('b', 3, 0)] }));
  const remove = await applyExport(plane, ['vap', '--missing-context', 'allow']);
  const lower = () => patchStatus(plane, { latestAvailableRevision: 3 }, '?dryRun=All');
  await until('the policy warns', async () =>
    rulesNamed((await lower()).warnings).includes('latest-available-monotonic'),
  );
  await until('the policy denies', async () => !(await tryNodes(node('a', 3, 98), node('b', 3, 0))).ok);
  expect(rulesNamed([(await tryNodes(node('a', 3, 5), node('b', 3, 0))).text])).toEqual(['target-within-latest']);
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 3, 4), node('b', 3, 0)] }));
  await succeeds(lower());
  expect(rulesNamed([(await tryNodes(node('a', 3, 0), node('b', 3, 4))).text])).toEqual(['target-not-abandoned']);
  await remove();
  await untilJump('the policy is gone', ({ ok }) => ok);
  await resetTo(plane, ['a'], 3);
});

it('the admission policy of conditions finds a repeated type', async () => {
  const things = await plane.installCrd(smallCrd('example.com', 'Thing'));
  await succeeds(plane.api('POST', things, { apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'one' } }));
  const remove = await applyExport(plane, ['vap', '--policy=conditions', '--match=example.com/Thing/things']);
  const condition = (type) => ({ type, status: 'True', reason: 'Done', lastTransitionTime: '2026-03-01T10:00:00Z' });
  const warned = async (...types) =>
    (
      await plane.api(
        'PATCH',
        `${things}/one/status?dryRun=All`,
        { status: { conditions: types.map(condition) } },
        MERGE,
      )
    ).warnings;
  await until('the policy warns', async () => (await warned('A', 'B', 'A')).length > 0);
  expect(await warned('A', 'B', 'B')).toEqual([expect.stringContaining('more than one entry of type B')]);
  expect(await warned('A', 'B')).toEqual([]);
  await remove();
});

it('an admission policy fails a value of the wrong shape for its path, unless it is unchanged', async () => {
  const crd = smallCrd('shapes.example.com', 'Thing');
  crd.spec.versions[0].schema.openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const things = await plane.installCrd(crd);
  const thing = { apiVersion: 'shapes.example.com/v1', kind: 'Thing', metadata: { name: 'one' } };
  await succeeds(plane.api('POST', things, thing));
  const write = (status, query = '?dryRun=All') =>
    plane.api('PATCH', `${things}/one/status${query}`, { status }, MERGE);
  const { body: oldObject } = await succeeds(write({ list: [{ k: 'a', n: 5 }], map: { n: 5 }, stored: 'x' }, ''));
  const rules = ['list[k].n', 'map.n', 'stored.n'].map((path) => ({ path: `status.${path}`, rule: 'self >= oldSelf' }));
  const policy = policyDocument({ match: [{ group: 'shapes.example.com', kind: 'Thing', resource: 'things' }], rules });
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-', '--action', 'warn'], policy));
  await until('the policy warns', async () => (await write({ map: { n: 1 } })).warnings.length > 0);

  for (const [status, broken] of [
    [{ list: { k: 'a' } }, ['r0']],
    [{ list: ['a'] }, ['r0']],
    [{ map: 'x' }, ['r1']],
    [{ map: [1] }, ['r1']],
    [{ stored: 'y' }, ['r2']],
    [{ list: [null], map: null }, []],
  ]) {
    const { warnings, body: object } = await succeeds(write(status));
    const offline = rulesOf(compile([policy]).review({ object, oldObject, now: NOW }));
    expect([rulesNamed(warnings), offline], JSON.stringify(status)).toEqual([broken, broken]);
  }
});

it('an admission policy judges the values at keys with dots and dashes', async () => {
  const group = 'keys.example.com';
  const things = await plane.installCrd(smallCrd(group, 'Thing'));
  await succeeds(plane.api('POST', things, { apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name: 'one' } }));
  const write = (m) => plane.api('PATCH', `${things}/one/status?dryRun=All`, { status: { m } }, MERGE);
  const rules = ["['a.b/c']", "['a-b'][*]", ".l[k]['a-b']"].map((path) => ({
    path: `status.m${path}`,
    rule: "self != 'x'",
  }));
  const policy = policyDocument({ match: [{ group, kind: 'Thing', resource: 'things' }], rules });
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-', '--action', 'warn'], policy));
  const all = (value) => ({ 'a.b/c': value, 'a-b': [value], l: [{ k: 'a', 'a-b': value }] });
  await until('the policy warns', async () => (await write(all('x'))).warnings.length > 0);

  const { warnings, body: object } = await succeeds(write(all('x')));
  const { violations } = compile([policy]).review({ object, oldObject: { ...object, status: {} }, now: NOW });
  expect(rulesNamed(warnings)).toEqual(['r0', 'r1', 'r2']);
  const texts = warnings.map((warning) => JSON.parse(warning.slice('299 - '.length))).join('\n');
  for (const violation of violations) expect(texts).toContain(describeViolation(violation));
  expect((await succeeds(write(all('y')))).warnings).toEqual([]);
});

it('an exported CRD ratchets list items as the policy does', async () => {
  const group = 'lists.example.com';
  const crd = smallCrd(group, 'Thing', LISTS);
  const things = await plane.installCrd(crd);
  const stored = [];
  for (const [index, status] of LIST_STATUSES.entries()) {
    const thing = { apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name: `t${index}` } };
    const { body } = await succeeds(plane.api('POST', things, thing));
    stored.push((await succeeds(plane.api('PUT', `${things}/t${index}/status`, { ...body, status }))).body);
  }
  const policy = policyDocument({ match: [{ group, kind: 'Thing', resource: 'things' }], rules: REPAIRED_RULES });
  const set = compile([policy]);
  const exported = exportCrd(set.policies, crd, { omit: [], replace: [] }).crd;
  await succeeds(plane.run('kubectl', ['replace', '-f', '-'], JSON.stringify(exported)));
  const write = (object) => plane.api('PUT', `${things}/${object.metadata.name}/status?dryRun=All`, object);
  await until('the CRD refuses', async () => !(await write({ ...stored[0], status: LIST_STATUSES[1] })).ok);

  for (const oldObject of stored)
    for (const status of LIST_STATUSES) {
      const object = { ...oldObject, status };
      const { ok, text } = await write(object);
      const broken = [...new Set(rulesOf(set.review({ object, oldObject, now: NOW })))];
      expect([ok, rulesNamed([text])], JSON.stringify([oldObject.status, status])).toEqual([
        broken.length === 0,
        broken,
      ]);
    }
});

it('an admission policy judges a change from an integer to the float that CEL calls equal', async () => {
  const group = 'numbers.example.com';
  const things = await plane.installCrd(smallCrd(group, 'Thing'));
  await succeeds(plane.api('POST', things, { apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name: 'one' } }));
  // The patch is text, since JavaScript has one kind of number.
  const write = (status, query = '?dryRun=All') =>
    plane.api('PATCH', `${things}/one/status${query}`, `{"status": ${status}}`, MERGE);
  const all = (n) => `{"n": ${n}, "list": [${n}, 1], "map": {"a": {"b": ${n}}}}`;
  const oldObject = parseJson((await succeeds(write(all('9007199254740993'), ''))).text);
  const rules = ['n', 'list[*]', 'map[*]'].map((path) => ({ path: `status.${path}`, rule: 'false' }));
  const policy = policyDocument({ match: [{ group, kind: 'Thing', resource: 'things' }], triggers: ['status'], rules });
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-', '--action', 'warn'], policy));
  await until('the policy warns', async () => (await write('{"n": 1}')).warnings.length > 0);

  for (const [status, broken] of [
    [all('9007199254740992.0'), ['r0', 'r1', 'r2']],
    ['{"n": 9007199254740992.0}', ['r0']],
    ['{"other": 1}', []],
  ]) {
    const { warnings } = await succeeds(write(status));
    const object = { ...oldObject, status: { ...oldObject.status, ...parseJson(status) } };
    const offline = new Set(rulesOf(compile([policy]).review({ object, oldObject, now: NOW })));
    expect([rulesNamed(warnings), [...offline]], status).toEqual([broken, broken]);
  }
});

it('an admission policy with every feature agrees with review() on random writes', async () => {
  const path = '/apis/example.com/v1/namespaces/default/widgets';
  let oldObject = (await succeeds(plane.api('POST', path, withStatus(undefined)))).body;
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-', '--action', 'warn'], WIDE_POLICY));
  const probe = () => plane.api('PATCH', `${path}/w/status?dryRun=All`, { status: { tags: ['c'] } }, MERGE);
  await until('the policy warns', async () => (await probe()).warnings.length > 0);

  const set = compile([WIDE_POLICY]);
  const seen = new Set();
  for (const status of statuses(300, false)) {
    // A patch may first be judged against a stale cached object, and would bring that attempt's warnings too.
    const { warnings, body } = await succeeds(plane.api('PUT', `${path}/w/status`, { ...oldObject, status }));
    const write = { object: body, oldObject, userInfo: { groups: ['system:masters'] }, now: NOW };
    const verdict = set.review(write);
    const texts = warnings.map((warning) => JSON.parse(warning.slice('299 - '.length)));
    expect(rulesNamed(texts), JSON.stringify({ write, texts })).toEqual([...new Set(rulesOf(verdict))]);
    for (const violation of verdict.violations) {
      expect(texts.join('\n')).toContain(describeViolation(violation));
      seen.add(violation.rule);
    }
    oldObject = body;
  }
  expect(seen.size).toBe(9);
});

it('an admission policy agrees with review() on formats, set lists and nulls', async () => {
  const group = 'typed.example.com';
  const crd = { ...TYPED_CRD, metadata: { name: `widgets.${group}` }, spec: { ...TYPED_CRD.spec, group } };
  await plane.installCrd(crd);
  const path = `/apis/${group}/v1/namespaces/default/widgets`;
  let oldObject = (await succeeds(plane.api('POST', path, { ...withStatus(undefined), apiVersion: `${group}/v1` })))
    .body;
  // The server cuts the warnings of one response short, so each message is brief.
  const rules = [...KEPT, ...CHANGED.map(([rule]) => rule)]
    // Admission sees the metadata before the server stamps it.
    .filter((rule) => !rule.endsWith('oldSelf.metadata'))
    .map((rule, index) => ({
      ...typedRule(rule, `r${index}`),
      message: 'no',
    }));
  const policy = policyDocument({ match: [{ group, kind: 'Widget', resource: 'widgets' }], rules });
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-', '--action', 'warn'], policy));
  const probe = () => plane.api('PATCH', `${path}/w/status?dryRun=All`, { status: { ratio: 2 } }, MERGE);
  await until('the policy warns', async () => (await probe()).warnings.length > 0);

  const set = compile([policy]);
  for (const status of typedStatuses(100)) {
    const { warnings, body } = await succeeds(plane.api('PUT', `${path}/w/status`, { ...oldObject, status }));
    const { violations } = set.review({ object: body, oldObject, now: NOW });
    const failed = new Set(violations.filter(({ error }) => !error).map(({ rule }) => rule));
    const errored = violations.filter(({ error }) => error).map(({ rule }) => rule);
    const named = rulesNamed(warnings).filter((rule) => !errored.includes(rule));
    expect(named, JSON.stringify({ oldObject, status })).toEqual(
      [...failed].filter((rule) => !errored.includes(rule)).sort(),
    );
    oldObject = body;
  }
});

it('the exported CRD refuses a jump with no target, and lets a node follow a lower target', async () => {
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 3, 2)] }));
  expect((await tryNodes(node('a', 2, 0))).text).toContain('must only increase');
  const flags = [
    '--omit',
    'single-target',
    '--omit',
    'sno-fallback',
    '--replace',
    'current-follows-target=self >= oldSelf',
  ];
  await applyExport(plane, ['crd', '-', ...flags], CRD);
  await untilJump('the CRD refuses the jump', ({ text }) => text.includes('static-pod-rollout/current-follows-target'));
  await succeeds(patchStatus(plane, { nodeStatuses: [node('a', 2, 0)] }));
  expect([(await jump()).status, (await tryNodes(node('a', 1, 0))).status]).toEqual([422, 422]);

  await succeeds(patchStatus(plane, { nodeStatuses: [{ ...node('a', 2, 3), nodeUID: 'first' }] }));
  expect(rulesNamed([(await tryNodes({ ...node('a', 2, 0), nodeUID: 'first' })).text])).toContain(
    'target-not-abandoned',
  );
  await succeeds(tryNodes({ ...node('a', 2, 0), lastFailedRevision: 3, lastFailedCount: 1 }));
  await succeeds(tryNodes({ ...node('a'), nodeUID: 'second' }));
});

it('the rewritten CRD leaves a fallback to the webhook, and refuses a plain decrease by itself', () =>
  expectSingleNodeRoute(plane, CRD));
