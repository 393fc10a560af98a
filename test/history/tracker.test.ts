import { describe, expect, test } from 'vitest';
import { exportCrd, exportVap } from '../../src/commands/export/index.js';
import { OverTimeTracker } from '../../src/engine/history/index.js';
import { compile, judge, MATCH, NOW, policyDocument, withStatus } from '../policy/widgets.js';
import { widgetCrd } from '../support/suites.js';

const MINUTE = 60_000;
const ready = { id: 'ready', rule: 'self.status.ready', within: '5m' };
const at = (minutes) => NOW + minutes * MINUTE;
const times = (due) => due.map(({ since, at }) => [(since - NOW) / MINUTE, (at - NOW) / MINUTE]);

function follow(entry, spec = {}, options = {}) {
  const { policies } = compile([policyDocument({ overTime: [entry], ...spec })]);
  const monitor = new OverTimeTracker(policies, options);
  let oldObject: unknown;
  const write = (minutes, status, { metadata, details, ...event } = {}) => {
    const object = { ...withStatus(status), metadata: { name: 'w', ...metadata } };
    const type = oldObject ? 'MODIFIED' : 'ADDED';
    const due = monitor.observe({ type, object, oldObject, at: at(minutes), ...event }, details);
    oldObject = object;
    return due;
  };
  return { monitor, write, policies };
}

test('a stretch comes due with no write, once, and its end is told', () => {
  const ends = [];
  const { monitor, write } = follow({ ...ready, message: 'not ready' }, {}, { onEnd: (...end) => ends.push(end) });
  write(0, { ready: false }, { details: { source: 'first' } });
  write(1, { ready: false, n: 1 }, { details: { source: 'second' } });
  expect([monitor.nextDeadline(), monitor.pending().length, monitor.broken()]).toEqual([at(5), 1, []]);
  const due = monitor.advanceTo(at(60));
  expect(due).toMatchObject([{ since: at(0), at: at(5), source: 'first', violation: { message: 'not ready' } }]);
  expect([monitor.nextDeadline(), monitor.pending(), monitor.broken().length]).toEqual([undefined, [], 1]);
  expect(write(61, { ready: true })).toEqual([]);
  expect([ends, monitor.save()]).toEqual([[[due[0], at(61)]], []]);
});

test('a rule that ends in an error is not true, and says why', () => {
  const { monitor, write } = follow(ready);
  write(0, {});
  expect(monitor.advanceTo(at(5))).toMatchObject([{ violation: { error: 'no such key: ready' } }]);
});

test('a rule that reads now is judged with no write, and only while it does read it', () => {
  const rule = "self.status.ready || now < timestamp(self.status.renewed) + duration('1m')";
  const { monitor, write } = follow({ ...ready, rule });
  write(0, { ready: false, renewed: new Date(at(0)).toISOString() });
  expect(times(monitor.advanceTo(at(10)))).toEqual([[1, 6]]);
  write(11, { ready: true });
  expect(monitor.nextDeadline()).toBeUndefined();
});

test('an exemption that expires gives its violation at that moment', () => {
  const exemptions = [{ id: 'repair', rules: ['ready'], reason: 'a repair', expires: new Date(at(20)).toISOString() }];
  const { monitor, write } = follow(ready, { exemptions });
  write(0, { ready: false });
  expect(monitor.advanceTo(at(60))).toMatchObject([
    { at: at(5), exemption: { exemption: 'repair' } },
    { since: at(0), at: at(20) + 1, violation: { lapsed: ['repair'] } },
  ]);
});

test('a replaced object, or an item whose optional key changes, starts anew', () => {
  const object = follow(ready);
  object.write(0, { ready: false }, { metadata: { uid: 'one' } });
  object.write(4, { ready: false }, { metadata: { uid: 'two' } });
  expect(times(object.monitor.advanceTo(at(60)))).toEqual([[4, 9]]);

  const item = follow({ ...ready, path: 'status.nodes[name,uid?]', rule: 'false' });
  item.write(0, { nodes: [{ name: 'a' }, { name: 'b', uid: '1' }] });
  item.write(1, { nodes: [{ name: 'b' }, { name: 'a', uid: '1' }] });
  item.write(2, {
    nodes: [
      { name: 'a', uid: '1' },
      { name: 'b', uid: '2' },
    ],
  });
  expect(times(item.monitor.advanceTo(at(60)))).toEqual([
    [0, 5],
    [2, 7],
  ]);
});

test('of two items with the same key, the good one does not hide the bad one', () => {
  const { monitor, write } = follow({ ...ready, path: 'status.nodes[name]', rule: 'self.ready' });
  write(0, {
    nodes: [
      { name: 'a', ready: false },
      { name: 'a', ready: true },
    ],
  });
  expect(monitor.advanceTo(at(5))).toHaveLength(1);
});

test('a deadline inside a gap of one object is marked', () => {
  const { write } = follow(ready);
  write(0, { ready: false });
  expect(write(9, { ready: true }, { gap: true })).toMatchObject([{ at: at(5), afterGap: true }]);
});

test('atMost reads the request, and counts exempted writes apart', () => {
  const exemptions = [
    { id: 'admin', rules: ['calm'], reason: 'by hand', when: "request.userInfo.username == 'admin'" },
  ];
  const { write } = follow(
    { id: 'calm', rule: 'self.status == oldSelf.status', atMost: { times: 1, per: '1h' } },
    { exemptions },
  );
  const due = ['x', 'admin', 'operator', 'admin', 'operator'].map((username, n) =>
    write(n, { n }, { details: { write: { userInfo: { username } } } }).map((one) =>
      one.violation ? 'violation' : 'exempted',
    ),
  );
  expect(due).toEqual([[], [], [], ['exempted'], ['violation']]);
});

test('a saved stretch waits for its object, and takes the threshold of the policy as it now is', () => {
  const before = follow(ready);
  before.write(0, { ready: false });
  const resume = before.monitor.save();
  const { monitor, write } = follow({ ...ready, within: '7m' }, {}, { resume });
  expect([monitor.advanceTo(at(30)), monitor.save()]).toEqual([[], resume]);
  monitor.markGap();
  expect(write(31, { ready: false })).toMatchObject([{ since: at(0), at: at(7), afterGap: true }]);

  const gone = follow(ready, {}, { resume }).monitor;
  gone.dropUnseen();
  expect(gone.save()).toEqual([]);
});

test('triggers do not apply, kinds do, and no review runs these rules', () => {
  const { monitor, write } = follow({ ...ready, rule: 'self.metadata.generation == 1' }, { triggers: ['status'] });
  write(0, {}, { metadata: { generation: 1 } });
  write(1, {}, { metadata: { generation: 2 } });
  monitor.observe({ type: 'ADDED', object: { ...withStatus({}), kind: 'Gadget' }, at: at(1) });
  expect(times(monitor.advanceTo(at(60)))).toEqual([[1, 6]]);
  const overTime = [{ id: 'never', rule: 'false', atMost: { times: 0, per: '1m' } }];
  expect(judge({ overTime }, {}, { n: 1 })).toMatchObject({ allowed: true, violations: [] });
});

test('a namespace that gains a label brings its objects under a selector', () => {
  const namespace = (labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a', labels } });
  let context = [namespace({})];
  const match = [{ ...MATCH, namespaceSelector: { matchLabels: { watched: 'yes' } } }];
  const { monitor, write } = follow(ready, { match }, { context: () => context });
  write(0, { ready: false }, { metadata: { namespace: 'a' } });
  expect(monitor.advanceTo(at(10))).toEqual([]);
  context = [namespace({ watched: 'yes' })];
  monitor.contextChanged(at(10), context[0]);
  expect(times(monitor.advanceTo(at(60)))).toEqual([[10, 15]]);
});

describe('the format', () => {
  const load = (entry, spec = {}, settings?) =>
    compile([policyDocument({ overTime: [{ id: 'r', rule: 'true', ...entry }], ...spec })], settings);

  test('thresholds and actions follow the settings', () => {
    const spec = { params: { most: 3, window: '10m' } };
    const atMost = { times: 'params.most', per: 'params.window' };
    const [rule] = load({ atMost }, spec, { params: { most: '5', window: '1h' }, actions: ['r=warn'] }).policies[0]
      .overTime;
    expect(rule).toMatchObject({ action: 'warn', timing: { times: 5, per: 60 * MINUTE } });
    expect(() => load({ atMost }, spec, { params: { window: 'soon' } })).toThrow(
      'spec.overTime[0].atMost.per: the param "window" must be a duration such as 30s, 5m or 1h30m, not "soon"',
    );
  });

  test.each([
    [{}, {}, 'needs one of within, atMost or eventually'],
    [{ within: '5m', eventually: true, when: 'true' }, {}, 'cannot have both "within" and "eventually"'],
    [{ within: '5 minutes' }, {}, 'within: must be a duration'],
    [{ within: '0s' }, {}, 'within: must be a duration'],
    [{ within: 'params.limt' }, { params: { limit: '5m' } }, 'did you mean "limit"'],
    [{ atMost: { times: 1.5, per: '1m' } }, {}, 'times: must be a whole number'],
    [{ atMost: { times: 1 } }, {}, '"per" is required'],
    [{ eventually: false }, {}, 'eventually: must be true'],
    [{ eventually: true }, {}, 'needs a "when"'],
    [{ within: '5m', grace: '1m' }, {}, 'goes only with eventually'],
    [{ within: '5m', ratchet: true }, {}, 'goes only with atMost'],
    [{ within: '5m', rule: 'self == oldSelf' }, {}, 'reads oldSelf, but the within rule r judges a state'],
    [{ within: '5m' }, { when: 'request.dryRun' }, 'spec.when: reads request'],
    [{ within: '5m' }, { rules: [{ id: 'r', rule: 'true' }] }, 'spec.overTime[0].id'],
    [{}, { overTime: undefined }, '"rules" is required, or "overTime"'],
    [{}, { overTime: undefined, rules: [] }, 'spec.rules: must not be empty'],
  ])('%j in %j is refused', (entry, spec, message) => expect(() => load(entry, spec)).toThrow(message));
});

describe('export', () => {
  const { policies } = compile([
    policyDocument({ rules: [{ path: 'status.n', rule: 'self > 0' }], overTime: [ready] }),
  ]);
  const crd = widgetCrd({ status: { type: 'object', properties: { n: { type: 'integer' } } } });

  test.each([
    ['vap', (omit) => exportVap(policies, { omit, missingContext: 'allow' })],
    ['crd', (omit) => exportCrd(policies, crd, { omit, replace: [] }).crd],
  ])('%s refuses a rule over time by name, until it is left out', (_target, run) => {
    expect(() => run([])).toThrow(/cannot express p\/ready: it is an overTime rule.*--omit ready/);
    expect(JSON.stringify(run(['ready']))).toContain('p/r0');
  });
});

describe('while events come late', () => {
  /** Writes each `[minute, status, event]`, with `behind` and `current` as steps too, and ends at minute 30. */
  function verdictOf(entry, steps, settle = false) {
    let doubts = 0;
    const { monitor, write } = follow(entry, {}, { onDoubt: () => doubts++ });
    const due = steps.flatMap(([minute, status, event]) => {
      if (typeof status !== 'string') return write(minute, status, event);
      monitor.setBehind(status === 'behind' ? at(minute) : undefined);
      return monitor.advanceTo(at(minute));
    });
    due.push(...monitor.finish(at(30), settle));
    return due.length > 0 ? times(due).join(' ') : doubts > 0 ? 'doubt' : 'pass';
  }
  const [bad, good, gap] = [{ ready: false }, { ready: true }, { gap: true }];
  const once = { id: 'once', rule: 'self.status.ready && oldSelf.status.ready', atMost: { times: 1, per: '5m' } };
  const ends = { id: 'ends', when: 'has(self.status.on)', rule: 'self.status.ready', eventually: true };
  const on = { ...bad, on: true };

  // biome-ignore format: one case to a line
  test.each([
    ['an end that may have been in time', ready, [[0, bad], [1, 'behind'], [9, good], [9, 'current']], 'doubt'],
    ['an end that was surely in time', ready, [[0, bad], [1, 'behind'], [4, good], [4, 'current']], 'pass'],
    ['a deadline before the delay', ready, [[0, bad], [6, 'behind'], [9, good], [9, 'current']], '0,5'],
    ['a failure that nothing ended', ready, [[0, bad], [1, 'behind'], [9, 'current']], '0,5'],
    ['a whole stretch inside the delay', ready, [[1, 'behind'], [9, bad], [9, good], [9, 'current']], 'doubt'],
    ['a start that may have been early', ready, [[1, 'behind'], [4, bad], [4, 'current'], [7, good]], 'doubt'],
    ['a deadline whose time was never seen', ready, [[0, bad], [1, 'behind']], 'doubt'],
    ['lost states start a stretch afresh', ready, [[0, bad], [1, 'behind'], [9, bad, gap], [9, 'current']], '9,14'],
    ['writes that only arrive together', once, [[0, good], [1, 'behind'], [9, bad], [9, bad], [9, 'current']], 'doubt'],
    ['writes that were surely close', once, [[0, good], [1, 'behind'], [4, bad], [4, bad], [4, 'current']], '4,4'],
    ['writes that only arrive apart', once, [[0, good], [0, bad], [1, 'behind'], [9, bad], [9, 'current']], 'doubt'],
    ['a rule that was never true', ends, [[0, on], [1, 'behind'], [9, bad], [9, 'current']], '0,9'],
    ['a rule that may have been true unseen', ends, [[0, on], [1, 'behind'], [9, bad, gap], [9, 'current']], 'pass'],
    ['a grace that may not have passed', { ...ends, grace: '5m' }, [[0, on], [1, 'behind'], [9, bad], [9, 'current']], 'doubt'],
  ])('%s', (_name, entry, steps, verdict) => {
    expect(verdictOf(entry, steps)).toBe(verdict);
  });

  test('what is pending at the end is a violation only if it had time to settle, and that time was seen', () => {
    expect([verdictOf(ready, [[28, bad]]), verdictOf(ready, [[28, bad]], true)]).toEqual(['pass', '28,30']);
    expect(
      verdictOf(
        ready,
        [
          [28, bad],
          [29, 'behind'],
        ],
        true,
      ),
    ).toBe('pass');
  });
});
