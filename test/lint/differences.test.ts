// Each kind of difference between two CRDs ends as harmless, proved, broken or unknown.
import { afterAll, expect, it } from 'vitest';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { array, object, rules, widgetCrd } from '../crd/widget.js';

const solver = new Solver();
afterAll(() => solver.close());

const int = { type: 'integer' };
const real = { type: 'number' };
const text = { type: 'string', maxLength: 20 };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const STATUS = { subresources: { status: {} } };
const mapOf = (additionalProperties, more = {}) => ({
  type: 'object',
  maxProperties: 4,
  additionalProperties,
  ...more,
});
const filled = (schema, value) => ({ ...schema, default: value });

function ending(base, next, options = {}) {
  const { diagnostics, proofs } = compareCrds({ value: base }, { value: next }, solver, options);
  if (diagnostics.some(({ witness }) => witness)) return 'witnessed';
  if (diagnostics.some(({ severity }) => severity === 'error')) return 'broken';
  if (diagnostics.some(({ isUnknown }) => isUnknown)) return 'unknown';
  return proofs.length > 0 ? 'proved' : 'harmless';
}

const crdOf = (field) => widgetCrd({ spec: object({ field }) });
const SAME_KEYS = rules("self.all(k, k.matches('^[a-z]+$'))");
const twins = (more) => ({ x: object({ a: int, ...more }), y: object({ a: int }) });
const ORDERED = object(
  { min: filled(int, 5), max: filled(int, 3) },
  rules('!has(self.min) || !has(self.max) || self.min <= self.max'),
);
const PAIR = object(
  { a: text, b: text },
  { required: ['a', 'b'], ...rules("[self.a, self.b] in [['apps', 'Deployment']]") },
);
const wide = (letter) => `self.matches('^[a-z]*$|^(${Array.from({ length: 24 }, (_, n) => letter + n).join('|')})$')`;
const resource = (metadata) => object({ metadata: object(metadata) }, { 'x-kubernetes-embedded-resource': true });
const owners = (fields) => ({ ownerReferences: array(object(fields)) });
const LONG = { type: 'string', maxLength: 2000, pattern: '^[a-z]*$' };

it.each([
  ['harmless', int, { title: 'a', example: 1, externalDocs: { url: 'https://example.com' } }],
  ['unknown', int, { 'x-kubernetes-new-limit': 3 }],
  ['broken', { type: 'object', ...OPEN }, { additionalProperties: false }],
  ['broken', mapOf(object({ b: int })), { additionalProperties: true }],
  ['harmless', { type: 'object', additionalProperties: int }, { additionalProperties: true }],
  ['broken', array(object({ a: int }), OPEN), { 'x-kubernetes-preserve-unknown-fields': undefined }],
  ['broken', object({ a: object({ b: filled(int, 1) }) }), { properties: undefined, ...OPEN }],
  ['witnessed', { type: 'boolean', nullable: true }, { enum: [true, false] }],
  ['witnessed', { ...real, maximum: 1 }, { maximum: 1.5, exclusiveMaximum: true }],
  ['harmless', { ...real, maximum: 1 }, { maximum: 1.5 }],
  ['witnessed', { ...real, multipleOf: 1 }, { multipleOf: 0.5 }],
  ['harmless', { ...int, multipleOf: 4 }, { multipleOf: 2 }],
  ['witnessed', { ...int, maximum: 5 }, { maximum: 2 ** 63 }],
  ['witnessed', array(PAIR), { maxItems: 16 }],
  ['witnessed', { ...text, format: 'uuid' }, { format: undefined }],
  ['unknown', { ...text, pattern: '^(G|Gi|gi)$' }, { pattern: '^(G|[Gg]i)$' }],
  [
    'witnessed',
    { ...text, maxLength: 30, allOf: [{ format: 'date-time' }], ...rules('self == oldSelf') },
    { allOf: undefined, format: 'date-time' },
  ],
  ['unknown', mapOf(text), rules('self.map(k, k) == self.map(k, k)')],
  ['proved', mapOf(text), rules('self.map(k, k).size() <= 4')],
  [
    'unknown',
    mapOf(text, SAME_KEYS),
    rules("self.all(k, k.matches('^[a-z]+$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z]+$'))"),
  ],
  ['unknown', array(LONG, { maxItems: 300 }), { items: { ...LONG, ...rules(...[...'ABCDEFG'].map(wide)) } }],
  [
    'witnessed',
    object(twins(), rules('!has(self.x) || !has(self.y) || dyn(self.x) == dyn(self.y)')),
    { properties: twins({ b: filled(int, 1) }) },
  ],
  ['harmless', object({ a: int }, rules('self == oldSelf')), { properties: { a: int, b: filled(int, 1) } }],
  ['witnessed', object({ a: int }), { properties: { a: int, b: filled(ORDERED, {}) } }],
  [
    'unknown',
    object({ a: int, b: int }, { maxProperties: 1 }),
    { properties: { a: int, b: { ...int, nullable: true } } },
  ],
  ['unknown', mapOf(int), { additionalProperties: { ...int, nullable: true } }],
  [
    'unknown',
    mapOf(int, { maxProperties: undefined, ...rules('size(self) <= 1') }),
    { additionalProperties: { ...int, nullable: true } },
  ],
  ['harmless', resource({}), resource({ labels: { type: 'object' } })],
  ['harmless', resource(owners({ name: text, uid: { type: 'string' } })), resource(owners({ name: text }))],
  ['broken', resource(owners({ name: text })), resource(owners({ name: text, kind: { ...text, enum: ['Pod'] } }))],
])('%s: %j with %j', (expected, before, change) => {
  expect(ending(crdOf(before), crdOf({ ...before, ...change }))).toBe(expected);
});

it('says that a bound is exclusive', () => {
  const [base, next] = [{ maximum: 1 }, { maximum: 1.5, exclusiveMaximum: true }].map((bound) => ({
    value: crdOf({ ...real, ...bound }),
  }));
  expect(compareCrds(base, next, solver).diagnostics[0].message).toContain('from 1 to 1.5 (exclusive)');
});

it('holds numbers to their formats from Kubernetes 1.36', () => {
  const [base, next] = [5, 2 ** 32].map((maximum) => crdOf({ ...int, format: 'int32', maximum }));
  expect(['1.34', '1.36'].map((kubeVersion) => ending(base, next, { kubeVersion }))).toEqual(['harmless', 'witnessed']);
});

it('proves a costly rule that stops at a field which the base lacks', () => {
  const rule = "!has(self.spec.members) || self.spec.members.all(m, m.startsWith(self.metadata.name + '-'))";
  const base = widgetCrd({ spec: object({ a: int }) }, { root: { required: ['spec'] } });
  const spec = object({ a: int, members: array(text, { maxItems: 10 }) });
  expect(ending(base, widgetCrd({ spec }, { root: { required: ['spec'], ...rules(rule) } }))).toBe('proved');
});

it.each([
  [8, 'witnessed'],
  [253, 'harmless'],
])('a name of at most %i characters is %s', (maxLength, expected) => {
  const next = widgetCrd({ metadata: object({ name: { type: 'string', maxLength } }) });
  expect(ending(widgetCrd({}), next)).toBe(expected);
});

it.each([
  [int, 'witnessed'],
  [{ ...int, minimum: 0, maximum: 9 }, 'harmless'],
])('a scale subresource on %j is %s', (replicas, expected) => {
  const fields = { spec: object({ replicas }), status: object({ replicas }) };
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  expect(ending(widgetCrd(fields), widgetCrd(fields, { version: { subresources: { scale } } }))).toBe(expected);
});

const FILLED = { replicas: int, mode: filled(text, 'a') };
it.each([
  ['unknown', object({}), { not: { required: ['replicas'] } }, []],
  ['unknown', object(FILLED), { required: ['mode'] }, []],
  ['unknown', object(FILLED), rules('has(self.mode)'), []],
  ['harmless', object(FILLED), { required: ['mode'] }, ['spec']],
  ['harmless', object({ ...FILLED, a: int }, { required: ['a'] }), { required: ['a', 'mode'] }, []],
  ['harmless', object({}), { description: 'new' }, []],
])('a write to /scale is neither pruned nor defaulted: %s for %j with %j', (expected, spec, change, required) => {
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const scaled = (one) => widgetCrd({ spec: one }, { root: { required }, version: { subresources: { scale } } });
  expect(ending(scaled(spec), scaled({ ...spec, ...change }))).toBe(expected);
});

it('knows that a create drops a status that has a default', () => {
  const crd = (root) => widgetCrd({ status: filled({ type: 'object' }, {}) }, { version: STATUS, root });
  expect(ending(crd({}), crd({ required: ['status'] }))).toBe('witnessed');
});

/** The first version is the stored one. */
function versions(specs) {
  const crd = widgetCrd({});
  crd.spec.versions = Object.entries(specs).map(([name, spec], index) => ({
    ...widgetCrd({ spec }).spec.versions[0],
    name,
    storage: index === 0,
  }));
  return crd;
}

const fixed = (more) => object({ a: int, ...more }, rules('self == oldSelf'));
const SMALL = object({ a: int, n: { ...int, maximum: 10 } });
const RULED = object({ a: int, n: int }, rules('!has(self.n) || self.n <= 10'));
const SET = array(int, { maxItems: 5, 'x-kubernetes-list-type': 'set' });
const DISTINCT = { ...SET, ...rules('size(self) < 2 || self[0] != self[1]') };
const [SETS, MIXED] = [SET, array(int, { maxItems: 5 })].map((other) => (set) => object({ set, other }));
const [PLAIN, DEFAULTED] = [object({ a: int }), object({ a: filled(int, 1) })];

it.each([
  [
    'unknown',
    'a default in one version',
    { v2: fixed(), v1: fixed() },
    { v2: fixed({ b: int }), v1: fixed({ b: filled(int, 1) }) },
  ],
  [
    'harmless',
    'a default in both',
    { v2: fixed(), v1: fixed() },
    { v2: fixed({ b: filled(int, 1) }), v1: fixed({ b: filled(int, 1) }) },
  ],
  [
    'unknown',
    'a field that is stored already',
    { v2: fixed({ b: int }), v1: fixed() },
    { v2: fixed({ b: int }), v1: fixed({ b: int }) },
  ],
  [
    'unknown',
    'a rule on what another version lets in',
    { v2: object({ a: int, n: int }), v1: SMALL },
    { v2: object({ a: int, n: int }), v1: RULED },
  ],
  ['proved', 'a rule on what no version lets in', { v2: SMALL, v1: SMALL }, { v2: SMALL, v1: RULED }],
  [
    'proved',
    'a rule against repeats in a set',
    { v2: SETS(SET), v1: SETS(SET) },
    { v2: SETS(SET), v1: SETS(DISTINCT) },
  ],
  [
    'unknown',
    'the same, where another version can store a repeat elsewhere',
    { v2: MIXED(SET), v1: SETS(SET) },
    { v2: MIXED(SET), v1: SETS(DISTINCT) },
  ],
  ['broken', 'storage with a default', { v1: PLAIN, v2: DEFAULTED }, { v2: DEFAULTED, v1: PLAIN }],
  ['harmless', 'storage with the same schema', { v1: PLAIN, v2: PLAIN }, { v2: PLAIN, v1: PLAIN }],
])('%s: %s', (expected, _name, before, after) => {
  expect(ending(versions(before), versions(after))).toBe(expected);
});
