import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { countAll } from '../../src/commands/serve/controllers/monitor/counts.js';
import { KindTracker } from '../../src/commands/serve/controllers/monitor/kind.js';
import { reportOn } from '../../src/commands/serve/controllers/monitor/report.js';
import { StateStore, shifted } from '../../src/commands/serve/controllers/monitor/state.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { widgetPolicy } from '../support/reviews.js';

// Time passes only when a test says so, however slow the machine is.
const clock = vi.hoisted(() => ({ now: Date.now() }));
vi.mock('../../src/sources/cluster/steady-clock.js', () => ({ steadyNow: () => clock.now, onPause() {} }));

const MINUTE = 60_000;
afterEach(() => void vi.useRealTimers());

describe('one kind', () => {
  const SETTLES = { id: 'settles', rule: "self.status.phase != 'Stuck'", within: '5s' };
  const STAYS_DONE = { id: 'stays-done', path: 'status.phase', rule: "oldSelf != 'Done' || self == 'Done'" };

  /** A server with one Widget. While `isStalled`, open watches get nothing. It forgets events up to `oldest`. */
  async function widgetServer(phase) {
    const server = { events: [], streams: new Set(), isDown: false, isStalled: false, oldest: 0, put: undefined };
    server.put = (phase, name = 'one') => {
      const metadata = { name, namespace: 'team', uid: name, resourceVersion: String(server.events.length + 1) };
      const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata, status: phase && { phase } };
      server.events.push({ type: 'MODIFIED', object });
      for (const stream of server.isStalled ? [] : server.streams)
        stream.write(`${JSON.stringify(server.events.at(-1))}\n`);
    };
    server.put(phase);
    const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
      if (server.isDown) return failure(500, 'down');
      if (pathname === '/apis/example.com/v1')
        return { resources: [{ name: 'widgets', kind: 'Widget', namespaced: true }] };
      if (!searchParams.has('watch')) {
        const items = [...new Map(server.events.map(({ object }) => [object.metadata.name, object])).values()];
        return { items, metadata: { resourceVersion: String(server.events.length) } };
      }
      const from = Number(searchParams.get('resourceVersion'));
      if (from < server.oldest) return failure(410, 'too old');
      response.flushHeaders();
      for (const event of server.events.slice(from)) response.write(`${JSON.stringify(event)}\n`);
      server.streams.add(response.on('close', () => server.streams.delete(response)));
    });
    return { server, cluster };
  }

  const compile = (spec) => loadPolicySet([scratch({ 'policy.json': widgetPolicy(undefined, spec) })]).policies;

  async function following(spec, phase, { context = () => undefined, isSteady = () => true, saved = undefined } = {}) {
    const { server, cluster } = await widgetServer(phase);
    const policies = compile(spec);
    const announced = [];
    const onViolation = ({ violation }) => announced.push(violation.rule);
    const target = { apiVersion: 'example.com/v1', kind: 'Widget' };
    const kind = new KindTracker(cluster, target, saved, { context, isSteady, onViolation, onError() {} });
    onTestFinished(() => kind.stop());
    kind.setPolicies(policies);
    const isCurrent = () => until('it is current', () => kind.isCurrent && server.streams.size > 0);
    await isCurrent();
    const pass = (milliseconds) => {
      clock.now += milliseconds;
      return kind.advance(false);
    };
    let markers = 0;
    /** Writes each phase, and waits until the watch has brought them. */
    const write = async (...phases) => {
      for (const phase of phases) server.put(phase);
      server.put('Fine', `marker-${markers++}`);
      await until('it has seen the writes', () => kind.size === markers + 1);
    };
    const cutOff = async () => {
      server.isDown = true;
      for (const stream of server.streams) stream.destroy();
      await until('it has noticed', () => !kind.isCurrent);
    };
    const broken = () => kind.findings().violations.map(({ violation }) => violation.rule);
    return { kind, policies, server, announced, isCurrent, pass, write, cutOff, broken };
  }

  test('nothing comes due while the server is down, be there a scan or a reload', async () => {
    const { kind, policies, server, announced, isCurrent, pass, cutOff, broken } = await following(
      { overTime: [SETTLES] },
      'Stuck',
    );
    expect(kind.findings().pending).toHaveLength(1);
    await cutOff();
    server.put('Fine');
    const passed = pass(6000);
    kind.scan();
    kind.setPolicies(policies);
    server.isDown = false;
    await Promise.all([passed, isCurrent()]);
    await pass(1000);
    expect([announced, broken(), kind.findings().pending]).toEqual([[], [], []]);
  });

  test('where only a wildcard covers the kind, an object counts once it has had a status', async () => {
    const rules = [{ id: 'has-status', action: 'warn', rule: 'has(self.status)' }];
    const { kind, policies, isCurrent, write, broken } = await following({ rules }, undefined);
    expect(broken()).toEqual(['has-status']);
    kind.setPolicies(policies, true);
    await isCurrent();
    expect(broken()).toEqual([]);
    await write('Fine', undefined);
    expect(broken()).toEqual(['has-status']);
  });

  test('an object that healed while the connection was stalled is no violation', async () => {
    const { server, announced, pass, broken } = await following({ overTime: [SETTLES] }, 'Stuck');
    server.isStalled = true;
    server.put('Fine');
    await pass(6000);
    expect([announced, broken()]).toEqual([[], []]);
  });

  test('a violation stands through a reload, and is charged once', async () => {
    const { kind, policies, announced, isCurrent, pass, broken } = await following({ overTime: [SETTLES] }, 'Stuck');
    await pass(4999);
    expect(broken()).toEqual([]);
    await pass(1);
    expect(broken()).toEqual(['settles']);
    kind.setPolicies(policies);
    expect(broken()).toEqual(['settles']);
    await isCurrent();
    await pass(6000);
    expect([announced, broken()]).toEqual([['settles'], ['settles']]);
  });

  test("a scan finds what a change of a Namespace's labels brings under the rules", async () => {
    const labels = {};
    const context = () => [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team', labels: { ...labels } } }];
    const namespaceSelector = { matchLabels: { guarded: 'yes' } };
    const { kind, announced, broken } = await following(
      {
        match: [{ group: 'example.com', kind: 'Widget', resource: 'widgets', namespaceSelector }],
        rules: [{ id: 'not-stuck', rule: SETTLES.rule }],
        overTime: [SETTLES],
      },
      'Stuck',
      { context },
    );
    expect(kind.findings()).toEqual({ violations: [], pending: [] });
    labels.guarded = 'yes';
    kind.scan();
    await until('it has scanned', () => announced.length);
    expect([broken(), kind.findings().pending.length]).toEqual([['not-stuck'], 1]);
  });

  test('what was stored while no monitor ran is announced, and not again by the next leader', async () => {
    const spec = { rules: [{ id: 'not-stuck', rule: SETTLES.rule }] };
    const first = await following(spec, 'Stuck');
    const next = await following(spec, 'Stuck', { saved: first.kind.save() });
    expect([first.announced, next.announced, next.broken()]).toEqual([['not-stuck'], [], ['not-stuck']]);
  });

  test('a forbidden write is reported for a day, also by the next leader', async () => {
    const { kind, announced, write } = await following({ rules: [STAYS_DONE] }, 'Running');
    await write('Done', 'Running', 'Done');
    expect(announced).toEqual(['stays-done']);
    const next = await following({ rules: [STAYS_DONE] }, 'Done', { saved: kind.save() });
    expect(next.kind.findings().violations).toMatchObject([{ write: true, violation: { field: 'status.phase' } }]);
    await next.pass(24 * 60 * MINUTE);
    expect([next.announced, next.broken()]).toEqual([[], []]);
  });

  const BY_ADMIN = "request.userInfo.username == 'admin'";
  const exemption = (when) => ({ id: 'lifted', rules: ['stays-done'], reason: 'a repair', when });
  test.each([
    ['only warns', { rules: [{ ...STAYS_DONE, action: 'warn' }] }],
    ['reads the user', { rules: [{ ...STAYS_DONE, rule: `${STAYS_DONE.rule} || ${BY_ADMIN}` }] }],
    ['has an exemption that reads the user', { rules: [STAYS_DONE], exemptions: [exemption(BY_ADMIN)] }],
    ['has an exemption that holds', { rules: [STAYS_DONE], exemptions: [exemption('true')] }],
    [
      'counts the writes of other users',
      { overTime: [{ id: 'few', rule: BY_ADMIN, atMost: { times: 1, per: '1h' } }] },
    ],
    [
      'guards only the main resource',
      { rules: [STAYS_DONE], match: [{ group: 'example.com', kind: 'Widget', resource: 'widgets', subresource: '' }] },
    ],
  ])('a write is not reported for a rule that %s', async (_what, spec) => {
    const { announced, write } = await following(spec, 'Done');
    await write('Running', 'Stuck');
    expect(announced).toEqual([]);
  });

  test.each([
    ['are judged if the watch can resume', 0, ['stays-done']],
    ['are not judged across a gap', 2, []],
  ])('writes during a break %s', async (_what, oldest, expected) => {
    const { server, announced, isCurrent, cutOff, write } = await following({ rules: [STAYS_DONE] }, 'Done');
    await cutOff();
    server.put('Running');
    Object.assign(server, { isDown: false, oldest });
    await isCurrent();
    await write();
    expect(announced).toEqual(expected);
  });

  test.each([true, false])('a write that context forbids is reported if that context is steady: %s', async (steady) => {
    const spec = {
      context: { locks: { apiVersion: 'v1', kind: 'ConfigMap' } },
      rules: [{ ...STAYS_DONE, rule: `${STAYS_DONE.rule} || size(context.locks) > 0` }],
    };
    const { announced, write, pass } = await following(spec, 'Done', { context: () => [], isSteady: () => steady });
    await write('Running');
    await pass(3000);
    expect(announced).toEqual(steady ? ['stays-done'] : []);
  });

  test('a write is withdrawn when its policy changes just after it, and not at any reload', async () => {
    const { kind, write, isCurrent, broken } = await following({ rules: [STAYS_DONE] }, 'Done');
    await write('Running');
    kind.setPolicies(compile({ rules: [STAYS_DONE] }));
    await isCurrent();
    expect(broken()).toEqual(['stays-done']);
    kind.setPolicies(compile({ rules: [STAYS_DONE], exemptions: [exemption('true')] }));
    await isCurrent();
    expect(broken()).toEqual([]);
  });

  test('the state that 0.1.0 stored is taken up', async () => {
    // The file is as that release wrote it, so never edit it.
    const configMap = JSON.parse(readFileSync(join(ROOT, 'test/formats/fixtures/monitor-state.json'), 'utf8'));
    const { savedAt } = JSON.parse(gunzipSync(Buffer.from(configMap.binaryData['state-v1.json.gz'], 'base64')));
    vi.useFakeTimers({ toFake: ['Date'], now: savedAt });
    clock.now = savedAt;
    const state = await new StateStore({ find: async () => configMap }, configMap.metadata, expect.unreachable).load();
    vi.useRealTimers();
    const overTime = [
      { ...SETTLES, within: '1s' },
      { ...SETTLES, id: 'settles-at-last', within: '1h' },
      { id: 'ends-well', when: "self.status.phase == 'Running'", rule: 'false', eventually: true },
    ];
    const { announced, broken, pass } = await following({ overTime }, 'Stuck', {
      saved: state['example.com/*/Widget'],
    });
    expect([announced, broken()]).toEqual([[], ['settles', 'ends-well']]);
    await pass(60 * MINUTE - 500);
    expect(announced).toEqual(['settles-at-last']);
  });
});

test('results that differ only in their field, or not at all, have ids of their own', () => {
  const object = { apiVersion: 'v1', kind: 'Pod', name: 'one', uid: 'u' };
  const on = (...fields) =>
    fields.map((field) => ({ object, violation: { policy: 'p', rule: 'r', field, message: 'm' } }));
  const ids = (findings, now) =>
    reportOn(object, findings)
      .body(now)
      .results.map(({ properties }) => properties.resultID);
  const all = ids(on('a', 'b', 'b'), 0);
  expect(new Set(all).size).toBe(3);
  expect(ids(on('b'), MINUTE)).toEqual([all[1]]);
});

test('objects are counted by at most 20 namespaces, and the rest together', () => {
  const violation = { policy: 'p', rule: 'r', action: 'warn' };
  const findings = Array.from({ length: 50 }, (_, at) => ({
    object: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: `team-${10 + at}`, uid: String(at) },
    violation,
  }));
  const { violations, violating } = countAll(findings, []);
  expect([violations, violating.length]).toEqual([[{ ...violation, objects: 50 }], 21]);
  expect([violating[0], violating[20]]).toEqual([
    { ...violation, kind: 'Deployment.apps', object_namespace: 'team-10', objects: 1 },
    { ...violation, kind: 'Deployment.apps', object_namespace: '(other)', objects: 30 },
  ]);
});

test('a report is bounded, lists the worst first, and counts the rest', () => {
  const object = { apiVersion: 'v1', kind: 'Pod', name: 'one', uid: 'u' };
  const long = '語'.repeat(100_000);
  const finding = (action) => ({ object, violation: { policy: 'p', rule: 'r', action, field: long, message: long } });
  const violations = [...Array(500).fill(finding('warn')), finding('deny')];
  const body = reportOn(object, violations).body(0);
  expect(body.summary).toMatchObject({ fail: 1, warn: 500 });
  expect(body.results[0].result).toBe('fail');
  expect(Buffer.byteLength(JSON.stringify(body))).toBeLessThan(400_000);
  expect(reportOn(object, violations.slice(1)).digest).not.toBe(reportOn(object, violations).digest);
});

describe('the stored state', () => {
  function store() {
    const held = { configMap: undefined, errors: [] };
    const cluster = {
      find: async () => held.configMap,
      async apply(_path, configMap) {
        held.configMap = configMap;
      },
    };
    const onError = ({ message }) => held.errors.push(message);
    return { held, state: new StateStore(cluster, { namespace: 'guard', name: 'monitor' }, onError) };
  }
  const stateOf = (stretches) => ({ 'v1/Pod': { stretches, missed: [] } });

  test('after a long break, only what was reported resumes', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { state } = store();
    const stretches = [{ since: 1 }, { since: 2, reported: { as: 'violation', at: 3 } }];
    await state.save(stateOf(stretches));
    vi.advanceTimersByTime(14 * MINUTE);
    expect(await state.load()).toEqual(stateOf(stretches));
    vi.advanceTimersByTime(2 * MINUTE);
    expect(await state.load()).toEqual(stateOf(stretches.slice(1)));
  });

  test('when the clock is set, every time in it moves along', () => {
    const at = (time) => ({
      'v1/Pod': {
        stretches: [
          { since: time, gaps: -1, reported: { as: 'violation', at: time + 1 }, failures: [{ at: time, gaps: 0 }] },
        ],
        missed: [{ at: time + 2, write: true }],
      },
    });
    expect(shifted(at(1000), MINUTE)).toEqual(at(1000 + MINUTE));
  });

  test('one that is damaged counts as none, and that is said', async () => {
    const { held, state } = store();
    held.configMap = { binaryData: { 'state-v1.json.gz': 'AAAA' } };
    expect(await state.load()).toEqual({});
    expect(held.errors).toEqual([expect.stringContaining('damaged')]);
  });

  test('one that is too large keeps its oldest stretches, and that is said', async () => {
    const { held, state } = store();
    await state.save(stateOf(Array.from({ length: 50_000 }, (_, at) => ({ since: 50_000 - at, item: randomUUID() }))));
    expect(Buffer.from(held.configMap.binaryData['state-v1.json.gz'], 'base64').length).toBeLessThan(2 ** 20);
    const { stretches } = (await state.load())['v1/Pod'];
    expect([stretches[0].since, stretches.at(-1).since]).toEqual([1, stretches.length]);
    expect(stretches.length).toBeGreaterThan(20_000);
    expect(held.errors).toEqual([expect.stringContaining('too large')]);
  });
});

test.each([
  [['--monitor=guard/monitor'], 'needs a cluster'],
  [['--monitor=monitor'], 'NAMESPACE/NAME'],
  [['--monitor=guard/My_Lease'], 'guard/My_Lease: '],
])('serve %j is refused', async (flags, cause) => {
  const { status, stderr } = await statusgate(['serve', '--host=127.0.0.1', '--port=0', ...flags], {
    env: { KUBERNETES_SERVICE_HOST: '' },
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});
