// The solver is asked directly, since lint's own search would hide a false proof by finding the witness first.
import { afterAll, expect, test } from 'vitest';
import { WitnessSearch } from '../../../src/commands/lint/compat/witness.js';
import { proveChange, Random, Solver } from '../../../src/engine/analysis/index.js';
import { compileCrd, readCrd, rulesRunAt } from '../../../src/engine/crd/index.js';
import { stringifyJson } from '../../../src/model/index.js';
import { randomPair } from './pairs.js';

const SEED = Number(process.env.PROOF_SEED ?? 1);
const CASES = Number(process.env.PROOF_CASES ?? 40);
const solver = new Solver();
afterAll(() => solver.close());

function enumerated({ base, next, objects, isTransition }) {
  const [before, after] = [base, next].map((crd) => compileCrd(crd));
  const stored = isTransition ? objects.filter((object) => before.admit({ object }).allowed) : [];
  return [undefined, ...stored]
    .flatMap((oldObject) => objects.map((object) => ({ object, oldObject })))
    .find((write) => before.admit(write).allowed && !after.admit(write).allowed);
}

test('nothing that is proved has a counterexample', { timeout: 3_600_000 }, async ({ annotate }) => {
  const random = new Random(SEED);
  const seen = { proved: 0, broken: 0 };
  for (let count = 0; count < CASES; count++) {
    const pair = randomPair(random);
    const crds = { base: readCrd(pair.base), next: readCrd(pair.next) };
    const [rule] = rulesRunAt(crds.next.versions[0].root.property('spec'));
    const constraint = { version: 'v1', ...pair.constraint, ...(!pair.constraint.keywords && { rule: rule.keys }) };
    const counterexample = enumerated(pair);
    if (counterexample) seen.broken++;
    if (![true, false].some((onlyFold) => proveChange(solver, crds, constraint, { onlyFold }).result === 'proved'))
      continue;
    seen.proved++;
    const specs = stringifyJson([crds.base, crds.next].map(({ versions }) => versions[0].root.schema.properties.spec));
    expect.soft(counterexample, specs).toBeUndefined();
    const probe = { ...constraint, expressions: [rule.entry.rule], breaks: () => true };
    expect.soft(new WitnessSearch(pair.base, pair.next).find(probe), specs).toBeUndefined();
  }
  await annotate(JSON.stringify(seen));
  expect(seen.proved).toBeGreaterThan(CASES / 6);
  expect(seen.broken).toBeGreaterThan(CASES / 6);
});
