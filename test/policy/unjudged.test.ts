// A rule that gave no result is neither broken nor passed.
import { describe, expect, test } from 'vitest';
import { reviewUnread } from '../../src/engine/policy/index.js';
import { compile, judge, MATCH, NOW, policyDocument, withStatus } from './widgets.js';

/** Such as `broken r0`, or `context r0` for a rule that was not judged. */
const outcomes = ({ violations, unjudged }) => [
  ...violations.map(({ rule }) => `broken ${rule}`),
  ...unjudged.map(({ rule, cause }) => `${cause} ${rule}`),
];

describe('while one of two context objects is not listed', () => {
  const map = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', name });
  const listed = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'here' }, on: true }];
  const review = (spec, late = 'unlisted') =>
    judge(
      { context: { here: map('here'), late: map('late') }, ...spec },
      {},
      { n: [1, 2] },
      {
        context: ({ name }) => (name === 'here' ? listed : late),
      },
    );
  const LATE = 'context.?late.?on.orValue(false)';
  const exempt = (when, more?) => ({ id: 'e', rules: ['r0'], reason: 'why', when, ...more });
  const OPEN = ['context r0'];
  const BROKEN = ['broken r0'];

  test.each([
    [{ rule: LATE }, {}, OPEN],
    [{ rule: `!${LATE}` }, {}, OPEN],
    [{ rule: '!has(context.late)' }, {}, OPEN],
    [{ rule: "!('late' in context)" }, {}, OPEN],
    [{ rule: `${LATE} || true` }, {}, []],
    [{ rule: `${LATE} && false` }, {}, BROKEN],
    [{ rule: `object.missing || ${LATE}` }, {}, OPEN],

    [{ rule: 'context.here.on' }, {}, []],
    [{ rule: '!context.here.on' }, {}, BROKEN],
    [{ rule: 'object.missing' }, {}, BROKEN],
    [{ rule: 'false', messageExpression: 'context.late.text' }, {}, BROKEN],
    [{ rule: 'false', when: LATE }, {}, OPEN],
    [{ rule: 'true', when: LATE }, {}, []],
    [{ rule: 'false' }, { when: LATE }, OPEN],
    [{ rule: 'true' }, { when: LATE }, []],
    [{ rule: 'false', when: 'false' }, { when: LATE }, []],
    [{ rule: 'true', when: 'object.missing' }, { when: LATE }, OPEN],
    [{ rule: 'false' }, { exemptions: [exempt(LATE)] }, OPEN],
    [{ rule: 'true' }, { exemptions: [exempt(LATE)] }, []],
    [{ rule: 'false' }, { exemptions: [exempt(`${LATE} && false`)] }, BROKEN],
    [{ rule: 'false' }, { exemptions: [exempt(LATE, { expires: '2020-01-01T00:00:00Z' })] }, BROKEN],
    [{ rule: LATE }, { exemptions: [exempt('true')] }, []],
    [{ path: 'status.n[*]', rule: `self == 1 && ${LATE}` }, {}, BROKEN],
  ])('%j with %j gives %j', (rule, more, expected) => {
    const verdict = review({ rules: [rule], ...more });
    expect([outcomes(verdict), verdict.allowed]).toEqual([expected, expected.length === 0]);
  });

  test('every rule that uses a variable depends on what the variable read', () => {
    const variables = [{ name: 'late', expression: LATE }];
    const rules = ['variables.late', 'object.missing || variables.late', 'variables.late || true', 'object.missing'];
    const verdict = review({ variables, rules: rules.map((rule) => ({ rule })) });
    expect(outcomes(verdict)).toEqual(['broken r3', 'context r0', 'context r1']);
  });

  test('a rule that only warns does not refuse the write', () => {
    expect(review({ rules: [{ rule: LATE, action: 'warn' }] })).toMatchObject({
      allowed: true,
      unjudged: [{ policy: 'p', rule: 'r0', action: 'warn', cause: 'context' }],
    });
  });

  test('once it is listed as empty, the rule is judged', () => {
    expect(outcomes(review({ rules: [{ rule: LATE }] }, []))).toEqual(BROKEN);
  });
});

describe('while Namespaces are not listed', () => {
  const namespaceSelector = { matchLabels: { env: 'staging' } };
  const object = { ...withStatus({}), metadata: { name: 'w', namespace: 'a' } };
  const review = (documents, context = () => 'unlisted') =>
    compile(documents).review({ object, oldObject: object, context, now: NOW });
  const rules = [{ rule: 'false', ratchet: false }, { rule: 'true' }];
  const selecting = policyDocument({ match: [{ ...MATCH, namespaceSelector }], rules });
  const overridden = (action, there) => [
    policyDocument({ action, rules }),
    policyDocument({ policy: 'p', action: there, namespaceSelector }, { kind: 'StatusPolicyOverride' }),
  ];

  test('a failure under a namespaceSelector is not judged, unless they cannot be known', () => {
    expect(outcomes(review([selecting]))).toEqual(['context r0']);
    expect(outcomes(review([selecting], () => undefined))).toEqual(['broken r0']);
  });

  test.each([
    ['warn', 'deny', 'deny'],
    ['deny', 'warn', 'deny'],
    ['audit', 'warn', 'warn'],
  ])('a failure whose action is %s or %s is not judged, and counts as %s', (action, there, strictest) => {
    expect(review(overridden(action, there))).toMatchObject({
      allowed: strictest !== 'deny',
      violations: [],
      unjudged: [{ rule: 'r0', action: strictest, cause: 'context' }],
    });
  });

  test('a failure that denies in every namespace is a violation', () => {
    expect(outcomes(review(overridden('deny', 'deny')))).toEqual(['broken r0']);
  });
});

test('rules that deny are attempted first and apart, and those that are stopped are not judged', () => {
  const rules = [{ rule: 'true', action: 'warn' }, { rule: 'true' }];
  const seen = [];
  const stopping = (stops) => ({
    attempt(work, denies) {
      seen.push(denies);
      if (denies !== stops) work();
      return denies !== stops;
    },
  });
  const review = (stops) => judge({ rules }, {}, { n: 1 }, {}, stopping(stops));
  expect([outcomes(review(undefined)), seen]).toEqual([[], [true, false]]);
  expect([outcomes(review(true)), review(true).allowed]).toEqual([['time r1'], false]);
  expect([outcomes(review(false)), review(false).allowed]).toEqual([['time r0'], true]);
});

test('no rule is judged on a write that was not read', () => {
  const { policies } = compile([policyDocument({ rules: [{ rule: 'true' }] })]);
  const verdict = reviewUnread(policies, { object: withStatus({}), oldObject: withStatus({}), now: NOW });
  expect([outcomes(verdict), verdict.allowed]).toEqual([['overload r0'], false]);
});

test('a rule past the cost limit is broken', () => {
  const rules = [{ path: 'status.n', rule: 'self.all(a, self.all(b, a == b))' }];
  expect(outcomes(judge({ rules }, {}, { n: new Array(1000).fill(1) }))).toEqual(['broken r0']);
});
