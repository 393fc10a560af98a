import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../../../scripts/control-plane.js';
import { estimateOf, firstSyntaxError, outcomeOf } from '../../support/cel.js';
import { CASES, notInKubernetes } from '../../support/conformance.js';
import { outcomes } from './server.js';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

test("the specification's cases come out as on the server, where it departs from them too", async () => {
  const closed = CASES.filter((entry) => !notInKubernetes(entry) && !entry.bindings && !/\n|\r/.test(entry.expr));
  // A missing key's error carries the value back.
  const rules = closed
    .map(({ expr }) => `{'?': true}['<%s>'.format([${expr}])]`)
    .filter((rule) => (estimateOf(rule) ?? 0) <= 1e7);
  const server = await outcomes(plane, { type: 'object' }, {}, rules);
  const differences = rules
    .map((rule, index) => ({
      rule,
      ours: outcomeOf(rule),
      server: { ...server[index], message: firstSyntaxError(server[index].message) },
    }))
    .filter(({ ours, server }) => ours.outcome !== server.outcome || ours.message !== server.message);
  expect(differences).toEqual([]);
  expect(rules.length).toBeGreaterThan(1300);
});
