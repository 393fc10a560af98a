import { describe, expect, it } from 'vitest';
import { describeViolation } from '../../src/engine/policy/index.js';
import { compile, fieldsOf, judge, MATCH, NOW, policyDocument, rulesOf, withStatus } from './widgets.js';

const NEVER = { rule: 'false', ratchet: false };

describe('paths', () => {
  const grows = (path) => ({ rules: [{ path, rule: 'self >= oldSelf' }] });

  it('pairs items by key, in any order, and names them by key', () => {
    const old = {
      l: [
        { k: 'a', j: 1, n: 5 },
        { k: 'b', j: 1, n: 1 },
      ],
    };
    const status = {
      l: [
        { k: 'b', j: 1, n: 2 },
        { k: 'a', j: 1, n: 4 },
        { k: 'a', j: 2, n: 0 },
      ],
    };
    expect(fieldsOf(judge(grows('status.l[k, j].n'), old, status))).toEqual(['status.l[k=a,j=1].n']);
  });

  it.each([
    ['equal', { u: 1 }, { u: 1 }, false],
    ['only new', {}, { u: 1 }, false],
    ['only old', { u: 1 }, {}, false],
    ['different', { u: 1 }, { u: 2 }, true],
  ])('compares an optional key that is %s', (_name, was, is, allowed) => {
    expect(
      judge(grows('status.l[k,u?].n'), { l: [{ k: 'a', n: 2, ...was }] }, { l: [{ k: 'a', n: 1, ...is }] }).allowed,
    ).toBe(allowed);
  });

  it('pairs map values by key, and list items under [*] not at all', () => {
    expect(fieldsOf(judge(grows('status.m[*]'), { m: { a: 2, b: 1 } }, { m: { a: 1, b: 1, constructor: 0 } }))).toEqual(
      ['status.m[a]'],
    );
    expect(judge(grows('status.m[*]'), { m: [2] }, { m: [1] }).allowed).toBe(true);
  });

  it('runs no rule on an absent or null value', () => {
    const spec = { rules: [{ path: 'status.a.b', ...NEVER }] };
    for (const status of [undefined, {}, { a: null }, { a: { b: null } }])
      expect(judge(spec, { a: { b: 1 } }, status).allowed).toBe(true);
  });

  it('counts a null field as absent in a rule, as a CRD does', () => {
    const rules = [{ path: 'status', rule: '!has(self.n) && self.?n.orValue(1) == 1' }];
    expect([null, 0].map((n) => judge({ rules }, {}, { n }).allowed)).toEqual([true, false]);
  });

  it('reaches a name with dots, by path and by escape', () => {
    const rules = [
      { path: "status['a.b/c']", rule: 'self == 1' },
      { path: 'status', rule: 'self.a__dot__b__slash__c == 1' },
    ];
    expect(fieldsOf(judge({ rules }, {}, { 'a.b/c': 2 }))).toEqual(['status[a.b/c]', 'status']);
    expect(judge({ rules }, {}, { 'a.b/c': 1 }).allowed).toBe(true);
  });

  it('fails on a path that does not fit the object, unless that value is unchanged', () => {
    const spec = { rules: [{ path: 'status.l.n', rule: 'self >= oldSelf' }] };
    expect(judge(spec, {}, { l: [{ n: 1 }] }).violations[0].error).toBe('status.l is a list, not a map');
    expect(judge(spec, { l: [] }, { l: [], other: 1 }).allowed).toBe(true);
  });
});

describe('old values', () => {
  it('skips a transition rule with no old value, also when a variable reads it', () => {
    const rules = [
      { path: 'status.n', variables: [{ name: 'was', expression: 'oldSelf' }], rule: 'self > variables.was' },
    ];
    expect([null, {}, { n: 1 }].map((old) => judge({ rules }, old, { n: 1 }).allowed)).toEqual([true, true, false]);
  });

  it('runs it with optionalOldSelf', () => {
    const rules = [{ path: 'status.n', optionalOldSelf: true, rule: 'oldSelf.hasValue()' }];
    expect([null, {}, { n: 0 }].map((old) => judge({ rules }, old, { n: 1 }).allowed)).toEqual([false, false, true]);
  });

  it('shows the root a removed status', () => {
    expect(judge({ rules: [{ rule: 'has(self.status) || !has(oldSelf.status)' }] }, { n: 1 }, undefined).allowed).toBe(
      false,
    );
  });
});

describe('ratcheting', () => {
  const spec = (rule) => ({
    params: { most: 5 },
    variables: [
      { name: 'most', expression: 'params.most' },
      { name: 'limit', expression: 'object.status.limit' },
    ],
    rules: [{ path: 'status.n', ...rule }],
  });

  it.each([
    [{ rule: 'self <= params.most' }, true],
    [{ rule: 'self <= variables.most' }, true],
    [{ rule: 'self.missing' }, true],
    [{ rule: 'self <= 5', when: 'object.status.limit == 5' }, true],
    [{ rule: 'self <= 5', ratchet: false }, false],
    [{ rule: 'self <= variables.limit' }, false],
    [{ rule: 'self < oldSelf' }, false],
    [{ rule: 'self <= variables.limit', ratchet: true }, true],
  ])('an unchanged value under %j passes: %s', (rule, allowed) => {
    expect(judge(spec(rule), { n: 9, limit: 4 }, { n: 9, limit: 5 }).allowed).toBe(allowed);
    expect(judge(spec(rule), { n: 8, limit: 4 }, { n: 9, limit: 5 }).allowed).toBe(false);
  });

  it('spares a paired item beside a changed one, but an unpaired one only in an unchanged list', () => {
    const rules = ['status.l[k]', 'status.l[*]'].map((path) => ({ path, rule: 'self.ok' }));
    const bad = { k: 'a', ok: false };
    expect(rulesOf(judge({ rules }, { l: [bad] }, { l: [{ k: 'b', ok: true }, bad] }))).toEqual(['r1']);
    expect(rulesOf(judge({ rules }, { l: [bad, bad] }, { l: [bad, bad], other: 1 }))).toEqual([]);
  });
});

describe('matching', () => {
  const set = (spec) => compile([policyDocument({ rules: [NEVER], ...spec })]);
  const update = { object: withStatus({ n: 1 }), oldObject: withStatus({ n: 1, other: 1 }), now: NOW };

  it('judges /status by default, a change of status on the main resource, and any create', () => {
    const writes = [{}, { subresource: 'status' }, { subresource: '' }, { oldObject: null, subresource: '' }];
    const denied = (match) => writes.map((write) => !set({ match: [match] }).review({ ...update, ...write }).allowed);
    expect(denied(MATCH)).toEqual([true, true, true, true]);
    expect(denied({ ...MATCH, subresource: '' })).toEqual([true, false, true, true]);
  });

  it.each([
    [
      { match: [{ ...MATCH, kind: 'Widgit' }] },
      'it matches Widgit.example.com, not Widget.example.com (did you mean "Widgit"?)',
    ],
    [{ match: [{ ...MATCH, version: 'v2' }] }, 'it matches version v2, not v1'],
    [
      { match: [{ ...MATCH, subresource: '' }] },
      'it matches updates to the main resource, and this one goes to /status',
    ],
    [{ triggers: ['status.n', 'status.absent'] }, 'changes none of its triggers (status.n, status.absent)'],
    [{ when: 'object.status.n == 2' }, 'its "when" is false'],
  ])('passes over a write under %j, and says why', (spec, why) => {
    const write = { ...update, subresource: 'status' };
    expect(set(spec).review(write).allowed).toBe(true);
    expect(set(spec).explainSkips(write)).toEqual([expect.stringContaining(why)]);
  });

  it('judges a removed trigger, and every create', () => {
    expect(set({ triggers: ['status.other'] }).review(update).allowed).toBe(false);
    expect(set({ triggers: ['status.absent'] }).review({ ...update, oldObject: null }).allowed).toBe(false);
  });

  it('compares triggers at any depth', () => {
    const nest = (leaf) => JSON.parse(`${'{"a":'.repeat(9000)}${leaf}${'}'.repeat(9000)}`);
    const spec = { triggers: ['status.a'], rules: [NEVER] };
    expect([1, 2].map((leaf) => judge(spec, nest(1), nest(leaf)).allowed)).toEqual([true, false]);
  });

  it('narrows a rule by kinds and by when', () => {
    const match = [MATCH, { ...MATCH, kind: 'Gadget', resource: 'gadgets' }];
    const rules = [{ kinds: ['Gadget'] }, { kinds: ['Widget'] }, { when: 'false' }, { when: 'true' }].map((rule) => ({
      ...NEVER,
      ...rule,
    }));
    expect(rulesOf(set({ match, rules }).review(update))).toEqual(['r1', 'r3']);
  });
});

describe('violations', () => {
  const only = (rule, status = { n: 1 }) =>
    judge({ rules: [{ path: 'status', ...NEVER, ...rule }] }, {}, status).violations[0];

  it('denies only for the action deny, and sorts by rule', () => {
    const rules = [
      { id: 'b', ...NEVER },
      { id: 'a', action: 'audit', ...NEVER },
    ];
    const { allowed, violations } = judge({ action: 'warn', rules }, {}, {});
    expect([allowed, violations.map(({ rule, action }) => `${rule} ${action}`)]).toEqual([true, ['a audit', 'b warn']]);
  });

  it('reads as one line', () => {
    const violation = only({ fieldPath: '.n', reason: 'FieldValueForbidden', message: 'two\n  lines\n' });
    expect([describeViolation(violation), violation.reason]).toEqual([
      'status.n: two lines (p/r0)',
      'FieldValueForbidden',
    ]);
  });

  it.each([
    ["'n is %d'.format([self.n])", 'n is 1'],
    ['self.missing', 'plain'],
    ['self.n', 'plain'],
    ["' '", 'plain'],
    ["'a\\nb'", 'plain'],
  ])('words the messageExpression %s as "%s"', (messageExpression, message) => {
    expect(only({ message: 'plain', messageExpression }).message).toBe(message);
  });

  it('counts a rule or guard that cannot run as violated, and says why', () => {
    expect(only({ rule: 'self.x > 0', fieldPath: '.x' })).toMatchObject({
      field: 'status',
      message: 'no such key: x evaluating rule: self.x > 0',
    });
    expect(only({ rule: 'self.n' }).error).toBe('the result is not a bool');
    expect(only({ rule: 'true', when: 'self.x' }).error).toBe('no such key: x');
    expect(judge({ when: 'object.x', rules: [{ rule: 'true' }] }, {}, { n: 1 }).violations[0].error).toBe(
      'no such key: x',
    );
  });

  it('shows what the rule saw, and tells an observer of every outcome', () => {
    const variables = [
      { name: 'twice', expression: 'self.n * 2' },
      { name: 'unused', expression: '1 / 0' },
    ];
    const rules = [
      { path: 'status.l[k]', when: "self.k != 'c'", variables, rule: 'variables.twice < 4 || has(self.x)' },
    ];
    const items = [{ k: 'a', n: 1 }, { k: 'b', n: 2 }, { k: 'c' }, { k: 'd' }, { k: 'e', n: 9 }];
    const outcomes = [];
    const verdict = judge(
      { rules },
      { l: [items[4]] },
      { l: items },
      {},
      { explain: true, observe: ({ outcome }) => outcomes.push(outcome) },
    );
    expect(outcomes).toEqual(['pass', 'fail', 'guarded', 'error', 'ratcheted']);
    expect(verdict.violations.map(({ saw }) => saw)).toEqual([
      { 'self.k': 'b', 'variables.twice': 4, 'self.x': null },
      { 'self.k': 'd', 'variables.twice': 'error: no such key: n', 'self.n': null, 'self.x': null },
    ]);
  });
});

describe('what rules see', () => {
  const holds = (rule, spec = {}, write = {}) =>
    expect(judge({ ...spec, rules: [{ rule, ratchet: false }] }, {}, {}, write).violations).toEqual([]);

  it('the request and the time', () => {
    holds("now == timestamp('2030-06-01T00:00:00Z') && request.userInfo.groups == [] && !request.dryRun");
    const rule =
      "[request.operation, request.subResource, request.resource.resource, request.name, request.userInfo.username] == ['UPDATE', 'status', 'widgets', 'w', 'me']";
    holds(rule, {}, { userInfo: { username: 'me' } });
    holds(
      "request.operation == 'CREATE' && oldObject == null && !oldObject.?status.hasValue()",
      {},
      { oldObject: null },
    );
  });

  const pod = (name, labels = {}, namespace = 'a') => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels },
  });
  const context = [
    pod('z', { app: 'x' }),
    pod('y', { app: 'y', tier: '' }),
    pod('x', {}, 'b'),
    { ...pod('w'), apiVersion: 'other/v1' },
  ];
  const pods = (entry) => ({ context: { pods: { apiVersion: 'v1', kind: 'Pod', ...entry } } });

  it.each([
    [{}, 'y z x'],
    [{ namespace: 'a' }, 'y z'],
    [{ labelSelector: 'app in (x, y),!tier' }, 'z'],
    [{ labelSelector: 'app!=x' }, 'y x'],
    [{ labelSelector: 'tier=' }, 'y'],
    [{ labelSelector: { matchLabels: { app: 'y' }, matchExpressions: [{ key: 'tier', operator: 'Exists' }] } }, 'y'],
    [{ namespace: 'c' }, ''],
  ])('the context list %j', (entry, names) => {
    holds(`context.pods.map(pod, pod.metadata.name).join(' ') == '${names}'`, pods(entry), { context });
  });

  it('a named context object, or its absence', () => {
    holds("context.pods.metadata.namespace == 'b'", pods({ name: 'x' }), { context });
    holds('!has(context.pods)', pods({ name: 'x', namespace: 'a' }), { context });
    holds('!has(context.pods)', pods({}), { context: () => undefined });
  });
});

describe('exemptions', () => {
  const spec = (exemption) => ({
    rules: [
      { path: 'status.l[*]', variables: [{ name: 'n', expression: 'self' }], rule: 'self < 5' },
      { ...NEVER, action: 'warn' },
    ],
    exemptions: [{ id: 'six', rules: ['r0'], reason: 'six will do', when: 'variables.n == 6', ...exemption }],
  });

  it('lifts the one failure that it holds for', () => {
    const verdict = judge(spec({}), {}, { l: [1, 6, 7] });
    expect(fieldsOf(verdict)).toEqual(['status.l[2]', '']);
    expect(verdict.exemptions).toEqual([
      { policy: 'p', exemption: 'six', rule: 'r0', field: 'status.l[1]', reason: 'six will do' },
    ]);
  });

  it('does not apply if it errors, and always applies with no when', () => {
    expect(
      [{ when: 'self.x' }, { when: undefined }].map((entry) => judge(spec(entry), {}, { l: [7] }).allowed),
    ).toEqual([false, true]);
  });

  it('stops past its expiry, and is mentioned only where it would have applied', () => {
    const expiring = spec({ expires: '2030-06-01T02:00:00+02:00' });
    expect(judge(expiring, {}, { l: [6] }).allowed).toBe(true);
    expect(
      judge(expiring, {}, { l: [6, 7] }, { now: NOW + 1 })
        .violations.slice(0, 2)
        .map(({ message }) => message),
    ).toEqual(['failed rule: self < 5; the exemption six expired at 2030-06-01T00:00:00Z', 'failed rule: self < 5']);
  });
});

describe('cost', () => {
  const l = Array.from({ length: 3000 }, (_, n) => n);
  const EVERY = 'object.status.l.all(n, n >= 0)';

  it('stops one dear expression', () => {
    expect(judge({ rules: [{ rule: `self.status.l.all(m, ${EVERY})` }] }, {}, { l }).violations[0].error).toContain(
      'cost limit exceeded',
    );
  });

  it('stops a review at its total, and does not let a warning starve a denying rule', () => {
    const rules = [{ path: 'status.l[*]', rule: EVERY, action: 'warn' }, { rule: EVERY }];
    expect(judge({ rules }, {}, { l })).toMatchObject({
      allowed: true,
      violations: [{ rule: 'r0', error: expect.stringContaining('cost budget') }],
    });
  });

  it('counts deep comparisons, which cost next to nothing', () => {
    const status = () => ({ l: [...l], deep: { list: Array(5000).fill(0) } });
    const rules = [{ path: 'status.l[*]', rule: 'object == oldObject' }];
    expect(judge({ rules }, status(), status()).violations).toMatchObject([
      { error: expect.stringContaining('cost budget') },
    ]);
  });

  it("computes a policy's variable once for the write", () => {
    const spec = {
      variables: [{ name: 'all', expression: EVERY }],
      rules: [{ path: 'status.l[*]', rule: 'variables.all' }],
    };
    expect(judge(spec, {}, { l }).violations).toEqual([]);
  });
});
