// The prover on real changes to CRDs, and its encoding of real rules.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { corpusCrdFiles } from '../../scripts/corpus-crds.js';
import { sharedPath } from '../../scripts/shared.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { Input, InputPlace } from '../../src/engine/analysis/prove/input.js';
import { readValue } from '../../src/engine/analysis/prove/model.js';
import { SmtQuery } from '../../src/engine/analysis/prove/query.js';
import { and, not, TRUE } from '../../src/engine/analysis/prove/terms.js';
import { NO_OLD_VALUE, ruleResult, Validity } from '../../src/engine/analysis/prove/validity.js';
import { is, isBool } from '../../src/engine/analysis/prove/values.js';
import { Failure, Meter, Optional } from '../../src/engine/cel/index.js';
import { isCrd, readCrd, rulesRunAt } from '../../src/engine/crd/index.js';
import { schemaValue } from '../../src/engine/schema/index.js';
import { stringifyJson } from '../../src/model/index.js';
import { readObjects } from '../../src/sources/files/index.js';
import { statusgate } from '../support/cli.js';

const changes = readFileSync(sharedPath('corpus/changes/index.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);

async function compare(name, from, to) {
  const { status, stdout } = await statusgate(['lint', to, '--base', from, '--format', 'json'], {
    cwd: sharedPath(`corpus/changes/${name}`),
  });
  return { status, findings: JSON.parse(stdout).findings.filter(({ check }) => check.startsWith('compat/')) };
}

const hasError = ({ findings }) => findings.some(({ severity }) => severity === 'error');

test('no safe change is an error, and at least 85% exit 0', async ({ annotate }) => {
  const safe = changes.filter(({ answer }) => answer === 'safe');
  const noisy = [];
  for (const { name } of safe) {
    const result = await compare(name, 'old.json', 'new.json');
    expect.soft(hasError(result), name).toBe(false);
    if (result.status !== 0) noisy.push(name);
  }
  await annotate(`${safe.length - noisy.length} of ${safe.length} safe changes exit 0; not ${noisy.join(', ')}`);
  expect(noisy.length / safe.length).toBeLessThanOrEqual(0.15);
});

test('every breaking change is an error', async () => {
  const breaking = changes.flatMap(({ name, answer, reversed }) => [
    ...(answer === 'breaking' ? [[name, 'old.json', 'new.json']] : []),
    ...(reversed === 'breaking' ? [[name, 'new.json', 'old.json']] : []),
  ]);
  expect(breaking.length).toBeGreaterThan(10);
  for (const change of breaking) expect.soft(hasError(await compare(...change)), change.join(' ')).toBe(true);
});

function distinctRules() {
  const found = new Map();
  for (const crd of corpusCrdFiles().flatMap((file) => readObjects(file).filter(isCrd)))
    for (const node of readCrd(crd).versions.flatMap(({ root }) => root.nodesWithRules()))
      for (const rule of rulesRunAt(node)) if (!found.has(rule.entry.rule)) found.set(rule.entry.rule, { rule, node });
  return [...found.values()];
}

/** Undefined if some part of the rule stands as an unknown. */
function encode({ rule, node }) {
  const query = new SmtQuery(3);
  const inputs = (rule.usesOldSelf ? ['new', 'old'] : ['new']).map((name) =>
    new Input(query, new InputPlace(name, node.schema, node), 'typed').read(),
  );
  const [self, old] = inputs;
  const exists = rule.entry.optionalOldSelf ? query.symbol('has old', 'Bool') : TRUE;
  const result = ruleResult(rule, self, old ? { exists, input: old } : NO_OLD_VALUE);
  const outcomes = { true: is(result, true), false: is(result, false), error: not(isBool(result)) };
  if (query.unknowns > 0) return undefined;
  const validity = new Validity(() => false);
  const premise = and(...inputs.flatMap((input) => [not(input.isNull), validity.of(input)]));
  return { query, inputs, exists, premise, outcomes };
}

test("the solver's models for true, false and an error give that result on the engine", async ({ annotate }) => {
  const solver = new Solver({ timeLimit: 3000 });
  onTestFinished(() => solver.close());
  const all = distinctRules();
  const seen = { translated: 0, true: 0, false: 0, error: 0 };
  for (const { rule, node } of all) {
    const encoded = encode({ rule, node });
    if (!encoded) continue;
    seen.translated++;
    const { query, inputs, exists, premise, outcomes } = encoded;
    for (const [outcome, term] of Object.entries(outcomes)) {
      if (solver.check(`${query.script()}\n(assert ${and(premise, term)})`, { needsModel: true }) !== 'sat') continue;
      const values = inputs.map((input) => readValue(solver, input, node.schema));
      const [self, old] = values.map((value) => schemaValue(value, node.schema, node.resourceRoot));
      const optional = () => (solver.value(exists) === true ? Optional.of(old) : Optional.none);
      const result = rule.program.run({ self, oldSelf: rule.entry.optionalOldSelf ? optional() : old }, new Meter());
      const about = `${rule.entry.rule} on ${stringifyJson(values).slice(0, 400)}`;
      expect.soft(result instanceof Failure ? 'error' : String(result), about).toBe(outcome);
      seen[outcome]++;
    }
  }
  await annotate(`of ${all.length} rules: ${JSON.stringify(seen)}`);
  expect(seen.translated / all.length).toBeGreaterThanOrEqual(0.85);
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(seen.translated * 0.9);
  expect(seen.error).toBeGreaterThan(0);
}, 900_000);
