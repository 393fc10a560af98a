import { expect, it } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { loadPolicies } from '../../src/index.js';
import { readObjects } from '../../src/input/index.js';
import { infrastructure } from '../support/reviews.js';

const CASES = readObjects(sharedPath('corpus/static-pod.jsonl'));

const policies = await loadPolicies(['static-pod-rollout']);

it.each(CASES)('$id', ({ old, new: object, topology, user, allowed, rules, exemption }) => {
  const context = topology ? [infrastructure(topology)] : [];
  const verdict = policies.review({ object, oldObject: old, userInfo: { username: user }, context });
  expect({
    allowed: verdict.allowed,
    rules: [...new Set(verdict.violations.map(({ rule }) => rule))],
    exemption: verdict.exemptions[0]?.exemption ?? null,
    errors: verdict.violations.flatMap(({ error }) => error ?? []),
  }).toEqual({ allowed, rules, exemption, errors: [] });
  // The plain messages hold no number, so this shows that each messageExpression ran.
  for (const { message } of verdict.violations) expect(message).toMatch(/ -?\d/);
});
