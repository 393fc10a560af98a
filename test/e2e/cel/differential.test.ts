// Generated expressions, judged by us and by a real server. CEL_CASES and CEL_SEED widen the search.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../../../scripts/control-plane.js';
import { estimateCost, Meter, PER_CALL_LIMIT } from '../../../src/engine/cel/index.js';
import type { Schema } from '../../../src/engine/schema/index.js';
import { compileRule, outcomeOf } from '../../support/cel.js';
import { DATA, generateRules, SCHEMA } from '../../support/cel-expressions.js';
import { install, outcomes, refusals } from './server.js';

const CASES = Number(process.env.CEL_CASES ?? 1500);
const SEED = Number(process.env.CEL_SEED ?? 1);

/** Shapes that few seeds reach. */
const CHAINS_ON_CONDITIONALS = [
  "has(optional.of(size(self.items)).optMap(x, {'a': x}).a)",
  "has(optional.ofNonZeroValue(0).optMap(x, {'a': x}).a)",
  "optional.of(size(self.items)).optMap(x, {'a': x}).a.hasValue()",
  "optional.ofNonZeroValue(0).optFlatMap(x, optional.of({'a': x})).a.hasValue()",
  "has((size(self.items) > 0 ? {'a': 1} : {'b': 1}).a)",
  'has((size(self.items) > 0 ? self : self).items)',
];
/** In docs/differences.md: inside a loop, the server charges less for `has` on a conditional. */
const UNDERCHARGED = /\.(?:filter|map)\(\w+, has\((?:.*\.opt(?:Flat)?Map\(|\(.* \? )/;
const GO_TYPE_NAMES = [
  ...[
    'self',
    'self.items',
    "ip('::1')",
    "cidr('::/0')",
    "url('/a')",
    "quantity('1')",
    "semver('1.0.0')",
    'format.uuid()',
  ].map((key) => `dyn(null)[${key}] == 1`),
  'self.items.optFlatMap(x, 1) == 1',
];

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

function batches<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/** The rules that compile, with what we say they may cost. */
function priced(rules: string[], schema = SCHEMA) {
  return rules.flatMap((rule) => {
    const { self, compiled } = compileRule(rule, schema);
    return compiled.ok ? [{ rule, program: compiled.program, cost: Number(estimateCost(compiled.program, self)) }] : [];
  });
}

test('values and errors are the same', async () => {
  const all = [...[...GO_TYPE_NAMES, ...generateRules(CASES, SEED)], ...generateRules(CASES / 2, SEED, true)];
  const dear = new Set(priced(all).flatMap(({ rule, cost }) => (cost > 100_000 ? [rule] : [])));
  const differences = [];
  const seen = new Set<string>();
  for (const rules of batches(
    all.filter((rule) => !dear.has(rule)),
    500,
  )) {
    for (const [index, server] of (await outcomes(plane, SCHEMA, DATA, rules)).entries()) {
      const ours = outcomeOf(rules[index], SCHEMA, DATA);
      seen.add(server.outcome);
      if (JSON.stringify(ours) !== JSON.stringify(server)) differences.push({ rule: rules[index], ours, server });
    }
  }
  expect(differences).toEqual([]);
  expect(seen.size).toBe(4);
});

test('estimated costs are the same', async () => {
  // Under a list this long, the factor in the server's refusal gives a cost back to the unit.
  const differences = [];
  const all = priced(generateRules(CASES, SEED + 1)).filter(({ cost }) => cost > 0);
  const byScale = new Map<number, typeof all>();
  for (const entry of all) {
    const scale = Math.ceil(1.0001e7 / 1.2 ** Math.floor(Math.log(Math.min(entry.cost, 2e7)) / Math.log(1.2)));
    byScale.set(scale, [...(byScale.get(scale) ?? []), entry]);
  }
  for (const [maxItems, group] of byScale) {
    for (const entries of batches(group, 500)) {
      const wrap = (items: Schema): Schema => ({ type: 'array', maxItems, items });
      const said = await refusals(
        plane,
        SCHEMA,
        entries.map(({ rule }) => rule),
        wrap,
      );
      for (const [index, { rule, cost }] of entries.entries()) {
        const factor = (cost * maxItems) / 1e7;
        const ours = factor <= 1 ? undefined : factor > 100 ? 'more than 100' : factor.toFixed(factor < 1.5 ? 6 : 1);
        const server = /factor of (.*?)x/.exec(said[index] ?? '')?.[1] ?? said[index];
        if (ours !== server && !(Math.abs(Number(ours) - Number(server)) < 1.5e-6))
          differences.push({ rule, cost, ours, server });
      }
    }
  }
  expect(differences).toEqual([]);
  expect(all.length).toBeGreaterThan(CASES / 2);
});

test('the run-time limit falls on the same unit of cost', async () => {
  // Three lists use up all of the limit but what we say the rule costs. One more item must then be too much.
  const ballast: Schema = { type: 'array', maxItems: 1001, items: { type: 'integer' } };
  const schema = {
    ...SCHEMA,
    properties: { ...SCHEMA.properties, pick: { type: 'integer' }, p: ballast, q: ballast, r: ballast },
  };
  const zeros = (length: number) => Array(length).fill(0);
  const usable = [...CHAINS_ON_CONDITIONALS, ...generateRules(CASES / 10, SEED + 2)].filter((rule) =>
    /^(true|false)$|no such key: </.test(Object.values(outcomeOf(rule, SCHEMA, DATA)).at(-1)),
  );
  const differences = [];
  for (const group of batches(
    priced(usable).filter(({ rule, cost }) => cost < 100_000 && !UNDERCHARGED.test(rule)),
    80,
  )) {
    const rules = group.map(
      ({ rule }, index) =>
        `self.pick != ${index} || sets.intersects(self.p, self.q) && !(1 in self.r) && (${rule} || true)`,
    );
    const attempt = await install(plane, { ...schema, 'x-kubernetes-validations': rules.map((rule) => ({ rule })) });
    for (const [pick, { program }] of priced(rules, schema).entries()) {
      const meter = new Meter();
      program.run({ ...DATA, pick, p: [0], q: [0], r: [] }, meter);
      const spare = PER_CALL_LIMIT - meter.cost + 1;
      const spec = (extra: number) => ({
        ...DATA,
        pick,
        p: zeros(1000),
        q: zeros(Math.floor(spare / 1000)),
        r: zeros((spare % 1000) + extra),
      });
      const refused = [(await attempt(spec(0))).length > 0, (await attempt(spec(1))).length > 0];
      if (refused[0] || !refused[1])
        differences.push({ rule: group[pick].rule, server: refused[0] ? 'dearer' : 'cheaper' });
    }
  }
  expect(differences).toEqual([]);
  expect(usable.length).toBeGreaterThan(CASES / 40);
});
