// Writes whose old object the log does not show as the policy needs it.
import { describe, expect, test } from 'vitest';
import { MATCH } from '../policy/widgets.js';
import { audited, found, MAIN, replayOf, stored } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const RISES = { id: 'rises', path: 'status.n', rule: 'self >= oldSelf' };
const SMALL = { id: 'small', path: 'status.n', rule: 'self < 5', ratchet: false };
const at = (version, n, ...more) => audited(stored(widget({ n }), version), ...more);
const judge = (log, rules, spec = {}) => replayOf(log, { policies: [widgetPolicy(rules, spec)] });

describe("an object's first write", () => {
  const log = [at(1, 9), at(2, 1)];

  test('meets the rules that need no old object, as an update', async () => {
    const isUpdate = { id: 'update', rule: 'request.operation == "UPDATE"' };
    expect(await judge(log, [SMALL, isUpdate])).toMatchObject({ judged: 2, violations: [{ resourceVersion: '1' }] });
    const mixed = await judge(log, [SMALL, RISES]);
    expect([found(mixed), mixed.judged]).toEqual([['small@1', 'rises@2'], 1]);
  });

  test('may not be to blame for a value that a ratchet would have let stand', async () => {
    const stays = [at(1, 9), at(2, 9)];
    const { violations } = await judge(stays, [{ ...SMALL, ratchet: true }]);
    expect(violations).toMatchObject([{ resourceVersion: '1', afterGap: true }]);
    expect((await judge(log, [SMALL])).violations[0]).not.toHaveProperty('afterGap');
  });

  test('has no message that reads the old object', async () => {
    const rule = { ...SMALL, message: 'too large', messageExpression: '"was " + string(oldObject.status.n)' };
    expect((await judge(log, [rule])).violations).toMatchObject([{ message: 'too large', changes: [] }]);
  });

  const exemption = { id: 'e', rules: ['small'], reason: 'falls', when: 'oldObject.status.n > object.status.n' };
  test.each([
    ['an optional oldSelf', { rule: 'self < 5 || oldSelf.orValue(0) > self', optionalOldSelf: true }, {}],
    ['a trigger', {}, { triggers: ['status.n'] }],
    ['a guard', {}, { when: 'oldObject.status.n == 9' }],
    ['an exemption', {}, { exemptions: [exemption] }],
  ])('is not blamed if the old object decides through %s', async (_name, rule, spec) => {
    expect(await judge(log, [{ ...SMALL, ...rule }], spec)).toMatchObject({ judged: 1, violations: [] });
  });
});

describe('a write in a version that the policy does not name', () => {
  const match = [{ ...MATCH, version: 'v1' }];
  const inBeta = (version, status, ref = {}) =>
    audited(stored({ ...widget(status), apiVersion: 'example.com/v1beta1' }, version), {}, ref);
  const NO_PASS = [expect.stringMatching(/audit\.log:2: widgets matches Widget.example.com in v1, .* in v1beta1/)];

  test('is blamed, and the next writer is not', async () => {
    const result = await judge([at(1, 5), inBeta(2, { n: 1 }), at(3, 2)], [RISES], { match });
    expect([found(result), result.incomplete]).toEqual([['rises@2'], NO_PASS]);
  });

  test('blames nobody if its fields differ, and is no pass', async () => {
    const rules = [RISES, { id: 'set', rule: 'has(self.status.n)' }];
    const result = await judge([at(1, 5), inBeta(2, { count: 1 }), at(3, 2), at(4, 3)], rules, { match });
    expect([found(result), result.incomplete]).toEqual([[], NO_PASS]);
  });

  test('is no gap if it leaves the status alone', async () => {
    const result = await judge([at(1, 5), inBeta(2, { n: 5 }, MAIN), at(3, 6)], [RISES], { match });
    expect(result).toMatchObject({ judged: 1, violations: [], incomplete: [] });
  });
});

test('an update of a version that the log lacks is no pass, unless the log shows a write that made it', async () => {
  const update = at(3, 2, { verb: 'update' }, { resourceVersion: '2' });
  expect((await judge([at(1, 1), update], [RISES])).incomplete).toEqual([
    expect.stringContaining('it lacks resourceVersion 2'),
  ]);
  const bodiless = at(2, 1, { responseObject: undefined }, MAIN);
  expect((await judge([at(1, 1), bodiless, update], [RISES])).incomplete).toEqual([]);
});
