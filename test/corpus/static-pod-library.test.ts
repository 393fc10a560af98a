import { expect, it } from 'vitest';
import { loadPolicies } from '../../src/index.js';
import { infrastructure } from '../support/reviews.js';
import { STATIC_POD_CASES } from '../support/static-pod-cases.js';

const policies = await loadPolicies(['static-pod-rollout'], { actions: ['latest-available-monotonic=deny'] });

it.each(STATIC_POD_CASES)('$id', ({ old, new: object, topology, user, allowed, rules, warned, exemption }) => {
  const context = topology ? [infrastructure(topology)] : [];
  const verdict = policies.review({ object, oldObject: old, userInfo: { username: user }, context });
  const broken = (action) => [
    ...new Set(verdict.violations.filter((found) => found.action === action).map(({ rule }) => rule)),
  ];
  expect({
    allowed: verdict.allowed,
    rules: broken('deny'),
    warned: broken('warn'),
    exemption: verdict.exemptions[0]?.exemption ?? null,
    errors: verdict.violations.flatMap(({ error }) => error ?? []),
  }).toEqual({ allowed, rules, warned, exemption, errors: [] });
  // The plain messages hold no number, so this shows that each messageExpression ran.
  for (const { message } of verdict.violations) expect(message).toMatch(/ -?\d/);
});
