import { randomUUID } from 'node:crypto';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { KindTracker } from '../../src/commands/serve/controllers/monitor/kind.js';
import { reportOn } from '../../src/commands/serve/controllers/monitor/report.js';
import { StateStore } from '../../src/commands/serve/controllers/monitor/state.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { scratch, statusgate } from '../support/cli.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { widgetPolicy } from '../support/reviews.js';

const MINUTE = 60_000;
afterEach(() => void vi.useRealTimers());

describe('one kind', () => {
  const SETTLES = { id: 'settles', rule: "self.status.phase != 'Stuck'", within: '5s' };
  const widget = (phase) => ({ metadata: { name: 'one', namespace: 'team', uid: 'u' }, status: { phase } });

  async function following(spec, phase, context = () => undefined) {
    vi.useFakeTimers({ toFake: ['Date'] });
    const server = { object: widget(phase), isDown: false, stream: undefined };
    const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
      if (server.isDown) return failure(500, 'down');
      if (pathname === '/apis/example.com/v1')
        return { resources: [{ name: 'widgets', kind: 'Widget', namespaced: true }] };
      if (!searchParams.has('watch')) return { items: [server.object], metadata: { resourceVersion: '1' } };
      response.flushHeaders();
      server.stream = response;
    });
    const { policies } = loadPolicySet([scratch({ 'policy.json': widgetPolicy(undefined, spec) })]);
    const announced = [];
    const onViolation = ({ violation }) => announced.push(violation.rule);
    const target = { apiVersion: 'example.com/v1', kind: 'Widget' };
    const kind = new KindTracker(cluster, target, undefined, { context, onViolation, onError() {} });
    onTestFinished(() => kind.stop());
    kind.setPolicies(policies);
    const isCurrent = () => until('it is current', () => kind.isCurrent && server.stream);
    await isCurrent();
    const pass = (milliseconds) => {
      vi.setSystemTime(Date.now() + milliseconds);
      kind.advance(Date.now(), false);
    };
    const broken = () => kind.findings().violations.map(({ violation }) => violation.rule);
    return { kind, policies, server, announced, isCurrent, pass, broken };
  }

  test('nothing comes due while the server is down, be there a scan or a reload', async () => {
    const { kind, policies, server, announced, isCurrent, pass, broken } = await following(
      { overTime: [SETTLES] },
      'Stuck',
    );
    expect(kind.findings().pending).toHaveLength(1);
    server.isDown = true;
    server.stream.destroy();
    await until('it has noticed', () => !kind.isCurrent);
    pass(6000);
    kind.scan();
    kind.setPolicies(policies);
    Object.assign(server, { object: widget('Fine'), isDown: false });
    await isCurrent();
    pass(1000);
    expect([announced, broken(), kind.findings().pending]).toEqual([[], [], []]);
  });

  test('a violation stands through a reload, and is charged once', async () => {
    const { kind, policies, announced, isCurrent, pass, broken } = await following({ overTime: [SETTLES] }, 'Stuck');
    pass(4999);
    expect(broken()).toEqual([]);
    pass(1);
    expect(broken()).toEqual(['settles']);
    kind.setPolicies(policies);
    expect(broken()).toEqual(['settles']);
    await isCurrent();
    pass(6000);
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
      context,
    );
    expect(kind.findings()).toEqual({ violations: [], pending: [] });
    labels.guarded = 'yes';
    kind.scan();
    await until('it has scanned', () => announced.length);
    expect([broken(), kind.findings().pending.length]).toEqual([['not-stuck'], 1]);
  });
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
