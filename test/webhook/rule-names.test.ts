// The API server cuts warnings to 256 characters once all of a request's pass 4,096, and an Event holds 1,024.
import { expect, test } from 'vitest';
import { answerReview } from '../../src/commands/serve/admission/answer.js';
import { record } from '../../src/commands/serve/admission/record.js';
import { readRequest } from '../../src/commands/serve/admission/request.js';
import { respond } from '../../src/commands/serve/admission/response.js';
import { Metrics } from '../../src/commands/serve/metrics.js';
import { judge } from '../policy/widgets.js';
import { good } from '../support/reviews.js';

const request = readRequest(good());
const failing = (count, action, length) =>
  Array.from({ length: count }, () => ({ path: 'status.n[*]', rule: 'false', action, message: 'm'.repeat(length) }));
const warningsOf = (rules, n = [1]) => respond(request, judge({ rules }, {}, { n })).warnings;

test('a short warning ends with its rule, and a long one is whole and starts with it', () => {
  expect(warningsOf(failing(1, 'warn', 3))).toEqual(['status.n[0]: mmm (p/r0)']);
  expect(warningsOf(failing(1, 'warn', 900))).toEqual([`(p/r0) status.n[0]: ${'m'.repeat(900)}`]);
});

test.each([4, 10])('each of %i rules is named in the first 256 characters of one of the first warnings', (count) => {
  const warnings = warningsOf(failing(count, 'warn', 989), [1, 2, 3]);
  expect(warnings.join('').length).toBeLessThanOrEqual(4096);
  for (let index = 0; index < count; index++) expect(warnings[index].slice(0, 256)).toContain(`(p/r${index})`);
});

test('an Event names its rules and its exemption in its first 1,024 characters', () => {
  const exemptions = [{ id: 'why', rules: ['r2'], reason: 'r'.repeat(2000), when: 'true' }];
  const messages = [];
  const events = { record: ({ message }) => messages.push(message.slice(0, 1024)) };
  const verdict = judge({ rules: failing(3, 'deny', 5000), exemptions }, {}, { n: [1] });
  const answer = answerReview(JSON.stringify(good()), { review: () => verdict }, []);
  record(answer, { log: { info() {}, warn() {} }, metrics: new Metrics(), events, authenticated: true });
  expect(messages).toEqual([expect.stringContaining('p/r0, p/r1'), expect.stringMatching(/p\/why.* from r2/)]);
});
