import { expect, test } from 'vitest';
import { logText } from '../../scripts/slow-reviews.js';
import { answerReview } from '../../src/commands/serve/admission/answer.js';
import { timeBudgetFor } from '../../src/commands/serve/admission/dispatch.js';
import { envelopeOf } from '../../src/commands/serve/admission/envelope.js';
import { compilePolicies, InlineBudget } from '../../src/engine/policy/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { good, reviewOf, widget, widgetPolicy } from '../support/reviews.js';

function inline(policies, review, milliseconds = Number.POSITIVE_INFINITY) {
  const allowance = new InlineBudget(milliseconds);
  return answerReview(JSON.stringify(review), policies, [], (work) => allowance.attempt(work));
}
const judge = (rule, status, more?, milliseconds?) =>
  inline(
    compilePolicies([{ value: widgetPolicy([{ id: 'r', path: 'status', ...rule }], more) }]),
    reviewOf(widget({}), widget(status)),
    milliseconds,
  );

test('an ordinary review is judged without a look at the clock', () => {
  expect(inline(loadPolicySet([]), good(), -1)).toEqual({ text: expect.any(String), allowed: true });
});

test.each([
  ["self.s.matches('(?i)(error|fail).{0,200}timeout')", logText(2_000)],
  ["self.s.findAll('a.{0,200}b') == []", 'a'.repeat(2_000)],
  ["'a'.matches(self.s)", '(a{30}){30}'],
  ["'a'.matches(self.s)", '(?i)[b-\uffff]'],
  ['isQuantity(self.s)', '9'.repeat(9_000)],
  ["self.s.trim() == ''", `a${' '.repeat(9_000)}a`],
])('%s is not started on the main thread (case %#)', (rule, s) => {
  expect(judge({ rule }, { s })).toMatchObject({ unfinished: true, allowed: false });
  expect(judge({ rule }, { s: 'a' }).unfinished).toBeUndefined();
});

test('many cheap steps end when the time does', () => {
  const rule = { rule: 'self.l.all(a, self.l.all(b, a == b))' };
  const l = new Array(100).fill(1);
  expect(judge(rule, { l }).allowed).toBe(true);
  expect(judge(rule, { l }, {}, -1).unfinished).toBe(true);
});

test('so do many failures that no expression is run for', () => {
  const rule = { path: 'status.l[*].x', rule: 'true' };
  expect(judge(rule, { l: new Array(100).fill(1) }, {}, -1).unfinished).toBe(true);
});

test('an exemption lifts a rule that was stopped', () => {
  const exemptions = [{ id: 'repair', rules: ['r'], reason: 'a repair', when: 'object.status.repair' }];
  const allows = (repair) => judge({ rule: "'a'.matches(self.s)" }, { s: 'b{9}', repair }, { exemptions }).allowed;
  expect([allows(true), allows(false)]).toEqual([true, false]);
});

test.each([
  ['1s', 650],
  ['10s', 9_000],
  ['400ms', 200],
  ['999s', 29_000],
  [undefined, 2_450],
  ['0s', 2_450],
  ['soon', 2_450],
])('a timeout of %s leaves %i ms to work in', (timeout, expected) => expect(timeBudgetFor(timeout)).toBe(expected));

test('the envelope of a review is read whatever the order of its fields and the text in its objects', async () => {
  const object = { text: '\\"}]{'.repeat(300_000), list: [[{}]] };
  const request = { object, uid: 'é"}', oldObject: object, kind: { kind: 'K' }, subResource: 'status' };
  const envelope = await envelopeOf(Buffer.from(JSON.stringify({ request, kind: 'AdmissionReview' }, null, 1)));
  expect(JSON.parse(envelope)).toEqual({ request: { ...request, object: {}, oldObject: {} }, kind: 'AdmissionReview' });
});
