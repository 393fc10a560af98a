// Seeded pairs of schemas, each held to a pool of values: where the base takes a write that the change refuses, lint speaks.
import { afterAll, expect, test } from 'vitest';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { Random, Solver } from '../../src/engine/analysis/index.js';
import { CrdError, compileCrd } from '../../src/engine/crd/index.js';
import { object, rules, widget, widgetCrd } from '../crd/widget.js';

const SEED = Number(process.env.PROOF_SEED ?? 1);
const CASES = Number(process.env.PROOF_CASES ?? 150);
const solver = new Solver();
afterAll(() => solver.close());

const int = { type: 'integer' };
const text = { type: 'string', maxLength: 9 };
const duration = { ...text, format: 'duration' };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const NULLABLE = { nullable: true };
const IMMUTABLE = rules('self == oldSelf');

/** A schema is one choice from each list of `parts`. */
const FAMILIES = [
  {
    parts: [
      [{ type: 'string' }, text, duration, { ...text, format: 'byte' }, { type: 'string', format: 'date-time' }],
      [{}, NULLABLE],
      [{}, { default: '1m' }, { enum: ['1m', '60s'] }],
      [{}, IMMUTABLE, rules("string(self) != '60s'")],
    ],
    values: [null, '1m', '60s', 'YQ==', '2030-01-01T01:00:00+01:00', '2030-01-01T00:00:00Z'],
  },
  {
    parts: [
      [{ 'x-kubernetes-int-or-string': true }, int, { type: 'number' }, OPEN],
      [{}, NULLABLE],
      [{}, { anyOf: [int, { type: 'string' }] }, { not: { enum: [0] } }, { oneOf: [{ minimum: 1 }, { maximum: 1 }] }],
      [{}, { allOf: [{ anyOf: [int, { type: 'string' }] }, { maximum: 1 }] }, { multipleOf: 2 }, { default: 2 }],
    ],
    values: [null, 0, 1, 2, 1.5, 'a', {}],
  },
  {
    parts: [
      [
        { type: 'object' },
        object({ a: int }),
        object({ a: int, b: int }),
        object({ a: int, b: { ...int, default: 1 } }),
        object({ a: int, b: { type: 'object', default: {} } }),
        object({ a: duration }),
        object({ a: text }),
        ...[true, int, OPEN, duration, text].map((additionalProperties) => ({
          type: 'object',
          additionalProperties,
          maxProperties: 9,
        })),
      ],
      [{}, OPEN],
      [{}, { 'x-kubernetes-embedded-resource': true }],
      [
        {},
        { maxProperties: 1 },
        { required: ['a'] },
        { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
        { not: { required: ['a'] } },
        { enum: [{ a: 1 }] },
      ],
      [{}, IMMUTABLE, rules('!has(self.a) || self.a != 0'), rules('self.all(k, self[k] > 0)')],
    ],
    values: [
      {},
      { a: 0 },
      { a: 1 },
      { a: 1, b: 1 },
      { a: '1m' },
      { a: '60s' },
      { a: {} },
      { apiVersion: 'v1', kind: 'A' },
    ],
  },
  {
    parts: [
      [
        int,
        { ...int, ...NULLABLE },
        { ...int, default: 1 },
        { ...int, default: 1, ...NULLABLE },
        duration,
        text,
        object({ a: int }),
        object({ a: int, b: { ...int, default: 1 } }),
        OPEN,
      ].map((items) => ({ type: 'array', maxItems: 9, items })),
      [{}, { 'x-kubernetes-list-type': 'set' }, { 'x-kubernetes-list-type': 'atomic' }, OPEN],
      [{}, IMMUTABLE, rules('self.all(x, x > 0)'), rules('self.all(x, self.exists_one(y, x == y))')],
    ],
    values: [[], [1], [null], [1, 2], [2, 1], [1, 1], ['1m'], ['60s'], ['1m', '60s'], [{ a: 1 }], [{ c: 1 }]],
  },
];

function crdOf(parts) {
  const value = widgetCrd({ spec: object({ field: Object.assign({}, ...parts) }) });
  try {
    return { value, compiled: compileCrd(value) };
  } catch (error) {
    if (error instanceof CrdError) return undefined;
    throw error;
  }
}

function brokenWrite(base, next, values) {
  const takes = ({ compiled }, write) => {
    const { allowed, pruned } = compiled.verdictOn(write);
    return allowed && pruned.length === 0;
  };
  const objects = [{}, ...values.map((field) => ({ field }))].map((spec) => widget({ spec }));
  const stored = objects
    .filter((object) => takes(base, { object }))
    .map((object) => base.compiled.admit({ object }).object);
  return [undefined, ...stored]
    .flatMap((oldObject) => objects.map((object) => ({ object, oldObject })))
    .find((write) => takes(base, write) && !takes(next, write));
}

test.each(['items', 'size'])('a field named %s that becomes nullable under an enum is a break', (name) => {
  const [base, next] = [{}, NULLABLE].map((more) => crdOf([object({ [name]: { ...int, enum: [1], ...more } })]));
  expect(brokenWrite(base, next, [{ [name]: null }])).toBeDefined();
  expect(compareCrds(base, next, solver).diagnostics).toMatchObject([{ code: 'compat/type-changed' }]);
});

test('no change that refuses a write passes in silence', { timeout: 3_600_000 }, () => {
  const random = new Random(SEED);
  for (let broken = 0; broken < CASES; ) {
    const { parts, values } = random.pick(FAMILIES);
    const before = parts.map((choices) => random.pick(choices));
    const changed = random.below(parts.length);
    const after = before.with(changed, random.pick(parts[changed]));
    const [base, next] = [before, after].map(crdOf);
    const write = base && next && brokenWrite(base, next, values);
    if (!write) continue;
    broken++;
    const shown = JSON.stringify([
      ...[before, after].map((one) => Object.assign({}, ...one)),
      write.oldObject?.spec,
      write.object.spec,
    ]);
    expect.soft(compareCrds(base, next, solver).diagnostics, shown).not.toEqual([]);
  }
});
