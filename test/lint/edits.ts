// Random edits to whole CRDs, and writes to try on both sides of each. The values come from pools of their own, so that
// what lint's generator overlooks is not overlooked here too.
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { analyzeCrd, compileCrd } from '../../src/engine/crd/index.js';
import { sameJson } from '../../src/model/index.js';

const RULES = 'x-kubernetes-validations';
const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const EITHER = 'x-kubernetes-int-or-string';
const NAMES = ['a', 'b', 'c'];
const INTEGERS = [0, 1, 2, 3, 4, 6, -1, 10, 2 ** 31];
const NUMBERS = [...INTEGERS, 0.5, 1.5, -0.5, 2.25];
const STRINGS = [
  '',
  'a',
  'b',
  'ab',
  'A',
  'abc',
  '5G',
  '5gi',
  '1m',
  '60s',
  'YQ==',
  '2020-01-01T00:00:00Z',
  '2020-01-01t00:00:00z',
  '10.0.0.1',
];
const ANY = [null, 1, 'a', true, {}, { a: 1 }, { a: { b: 1 } }, [1], [{ a: 1 }]];
const BOUNDS = [0, 1, 2, 3, 10, -1, 0.5, 1.5, -0.5];
const SIZES = [0, 1, 2, 3, 30];
const SCALE = { specReplicasPath: '.spec.a', statusReplicasPath: '.status.a' };

const ruleLists = (...texts) => texts.map((rule) => [{ rule, message: 'no' }]);
const branches = (...schemas) => {
  const pairs = schemas.flatMap((one, at) => [[one], [one, schemas[(at + 1) % schemas.length]]]);
  return { allOf: pairs, anyOf: pairs, oneOf: pairs, not: schemas };
};
const ANYWHERE = {
  description: ['one', 'two'],
  title: ['t'],
  example: [1],
  externalDocs: [{ url: 'https://example.com' }],
  nullable: [true],
};
const OPTIONAL_OLD = [{ rule: 'oldSelf.hasValue() ? self == oldSelf.value() : true', optionalOldSelf: true }];
const NUMERIC = {
  minimum: BOUNDS,
  maximum: BOUNDS,
  exclusiveMinimum: [true],
  exclusiveMaximum: [true],
  multipleOf: [1, 2, 4, 0.5, 1.5],
  enum: [[1], [1, 2], [0, 1, 2, 3], [1, 1.5]],
  default: [0, 1, 2],
  ...branches({ minimum: 1 }, { maximum: 2 }, { enum: [3] }),
};
const TEXTUAL = {
  minLength: SIZES,
  maxLength: SIZES,
  pattern: ['^[a-z]*$', '^[a-zA-Z]*$', '^a', '.', '^[0-9]+(G|Gi|gi)$', '^[0-9]+(G|[Gg]i)$'],
  format: ['duration', 'date-time', 'byte', 'ipv4', 'password', 'made-up'],
  enum: [['a'], ['a', 'b'], ['a', 'b', '1m', '60s', '']],
  default: ['a', '1m'],
  ...branches({ maxLength: 2 }, { pattern: '^a' }, { format: 'date-time' }),
};

/** For each kind of node, the values that each keyword may take. */
const KEYWORDS = {
  integer: {
    ...NUMERIC,
    format: ['int32', 'int64'],
    [RULES]: [...ruleLists('self >= 0', 'self > -5', 'self <= 3', 'self == oldSelf', 'self >= oldSelf'), OPTIONAL_OLD],
  },
  number: {
    ...NUMERIC,
    format: ['float', 'double'],
    [RULES]: ruleLists('self >= 0.0', 'self < 2.0', 'self == oldSelf'),
  },
  string: { ...TEXTUAL, [RULES]: ruleLists("self != 'a'", 'size(self) < 3', 'size(self) < 40', 'self == oldSelf') },
  boolean: { enum: [[true], [true, false]], default: [true, false], [RULES]: ruleLists('self', 'self == oldSelf') },
  either: {
    ...TEXTUAL,
    ...NUMERIC,
    enum: [
      [1, 'a'],
      [1, 2, 'a'],
    ],
    [RULES]: ruleLists('type(self) == int', 'self == oldSelf'),
  },
  any: { default: [1, {}], enum: [[1, 'a']], maxLength: SIZES, minimum: BOUNDS, maxProperties: SIZES },
  array: {
    minItems: SIZES,
    maxItems: SIZES,
    default: [[]],
    enum: [[[], [1]]],
    [PRESERVE]: [true],
    'x-kubernetes-list-type': ['atomic', 'set', 'map'],
    ...branches({ maxItems: 1 }, { minItems: 1 }),
    [RULES]: ruleLists(
      'size(self) < 2',
      'size(self) < 4',
      'self == oldSelf',
      'self.all(x, x > 0)',
      'self.all(x, has(x.a))',
      'self.all(x, !has(x.c))',
    ),
  },
  object: {
    minProperties: [1, 2],
    maxProperties: [1, 2, 3, 9],
    required: [['a'], ['b'], ['a', 'b'], ['c'], ['status'], ['spec']],
    default: [{}, { a: 1 }],
    enum: [[{}, { a: 1 }]],
    additionalProperties: [
      true,
      false,
      { type: 'integer' },
      { type: 'object', properties: { b: { type: 'integer' } } },
    ],
    [PRESERVE]: [true],
    [EMBEDDED]: [true],
    'x-kubernetes-map-type': ['atomic', 'granular'],
    ...branches({ required: ['a'] }, { required: ['b'] }, { required: ['c'] }, { maxProperties: 1 }),
    [RULES]: [
      ...ruleLists(
        'self == oldSelf',
        'has(self.a)',
        '!has(self.c)',
        'has(self.a) || has(self.b)',
        '!has(self.a) || self.a <= 3',
        '!has(self.a) || !has(self.b) || self.a == self.b',
        '!has(oldSelf.a) || has(self.a)',
        'has(self.b) == has(oldSelf.b)',
        'size(self) < 2',
        "self.all(k, k != 'c')",
        'self.map(k, k) == self.map(k, k)',
        'has(self.status)',
        '!has(self.spec) || !has(self.spec.a) || self.spec.a <= 3',
        'size(self.metadata.name) < 20',
      ),
      OPTIONAL_OLD,
    ],
  },
};

const kindOf = (schema) => schema.type ?? (schema[EITHER] ? 'either' : 'any');

function setKeyword(random, schema) {
  const choices = { ...ANYWHERE, ...KEYWORDS[kindOf(schema)] };
  // Rules, defaults and nulls are what the other keywords interact with.
  const keyword = random.pick(random.chance(0.3) ? [RULES, RULES, 'default', 'nullable'] : Object.keys(choices));
  const value = structuredClone(random.pick(choices[keyword] ?? [undefined]));
  schema[keyword] = keyword === RULES && random.chance(0.3) ? [...(schema[RULES] ?? []), ...(value ?? [])] : value;
  if (keyword === 'x-kubernetes-list-type') schema['x-kubernetes-list-map-keys'] = value === 'map' ? ['a'] : undefined;
  if (value === 'map') schema.items.required = ['a'];
  if (keyword === 'additionalProperties' && typeof value === 'object') delete schema.properties;
}

function randomNode(random, depth, kind = undefined) {
  const scalars = ['integer', 'integer', 'string', 'string', 'number', 'boolean', 'either', 'any'];
  const type =
    kind ?? random.pick(depth > 0 ? [...scalars, 'object', 'object', 'object', 'array', 'array', 'map'] : scalars);
  if (type === 'either' || type === 'any') return { [type === 'any' ? PRESERVE : EITHER]: true };
  if (type === 'array') return { type, maxItems: 5, items: randomNode(random, depth - 1) };
  if (type === 'map') return { type: 'object', maxProperties: 5, additionalProperties: randomNode(random, depth - 1) };
  if (type !== 'object') return { type };
  const names = NAMES.filter((name) => name === 'a' || random.chance(0.5));
  return { type, properties: Object.fromEntries(names.map((name) => [name, randomNode(random, depth - 1)])) };
}

function nodesOf(schema) {
  const below = [schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})];
  return [schema, ...below.filter((one) => typeof one === 'object').flatMap(nodesOf)];
}

const SCHEMA_EDITS = [
  setKeyword,
  setKeyword,
  setKeyword,
  // One that is there already moves, or goes.
  (random, schema) => {
    const choices = { ...ANYWHERE, ...KEYWORDS[kindOf(schema)] };
    const keyword = random.pick(Object.keys(schema).filter((key) => key in choices));
    if (keyword) schema[keyword] = random.chance(0.6) ? structuredClone(random.pick(choices[keyword])) : undefined;
  },
  (random, schema) => {
    if (!schema.properties) return;
    const field = randomNode(random, 1);
    for (const node of nodesOf(field)) {
      if (random.chance(0.5)) node.default = structuredClone(random.pick(KEYWORDS[kindOf(node)].default));
      if (random.chance(0.4)) setKeyword(random, node);
    }
    schema.properties[random.pick(NAMES.filter((name) => !schema.properties[name])) ?? 'c'] = field;
  },
  (random, schema) => {
    delete schema.properties?.[random.pick(NAMES)];
    if (schema.type === 'object' && random.chance(0.7)) schema[PRESERVE] = true;
  },
  (random, schema) => {
    if (schema.type !== 'object' || !(schema[EMBEDDED] || schema.properties?.spec)) return;
    const name = { type: 'string', ...random.pick([{}, { maxLength: 8 }, { maxLength: 253 }, { pattern: '^w' }]) };
    const fields = [{ metadata: { type: 'object', properties: { name } } }, { kind: { type: 'string', minLength: 1 } }];
    schema.properties = { ...schema.properties, ...random.pick(fields) };
  },
];

const CRD_EDITS = [
  (_, { versions }) => {
    if (versions.length === 1) versions.push({ ...structuredClone(versions[0]), name: 'v2', storage: false });
    else for (const version of versions) version.storage = !version.storage;
  },
  (random, { versions }) => {
    const version = random.pick(versions);
    const more = random.pick([
      { status: {} },
      { scale: SCALE },
      { scale: { ...SCALE, labelSelectorPath: '.status.b' } },
    ]);
    version.subresources = { ...version.subresources, ...more };
  },
  (random, { versions }) => {
    const columns = [{ name: 'A', type: 'string', jsonPath: '.spec.a' }];
    const parts = [
      { additionalPrinterColumns: columns },
      { selectableFields: [{ jsonPath: '.spec.a' }] },
      { served: false },
    ];
    Object.assign(random.pick(versions), random.pick(parts));
  },
];

const plain = (value) => JSON.parse(JSON.stringify(value));

/** Another CRD that the server would accept. A schema is edited in one version, or alike in all. */
function edited(random, crd) {
  for (;;) {
    const copy = structuredClone(crd);
    const { versions } = copy.spec;
    const version = random.pick(versions);
    const before = structuredClone(version.schema);
    if (random.chance(0.12)) random.pick(CRD_EDITS)(random, copy.spec);
    else random.pick(SCHEMA_EDITS)(random, random.pick(nodesOf(version.schema.openAPIV3Schema)));
    if (random.chance(0.5))
      for (const other of versions) if (sameJson(other.schema, before)) other.schema = version.schema;
    const result = plain(copy);
    if (!sameJson(result, crd) && versions.some(({ served }) => served) && analyzeCrd(result).causes.length === 0)
      return result;
  }
}

export function randomChange(random, group) {
  const properties = { spec: randomNode(random, 2, 'object'), status: randomNode(random, 1, 'object') };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties } },
  };
  if (random.chance(0.5)) version.subresources = { status: {} };
  const versions = [version, ...(random.chance(0.35) ? [{ ...version, name: 'v2', storage: false }] : [])];
  let base = plain({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'widgets', kind: 'Widget' }, versions },
  });
  for (let left = 2 + random.below(10); left > 0; left--) base = edited(random, base);
  const next = edited(random, base);
  return { base, next: random.chance(0.2) ? edited(random, next) : next };
}

/** Whether `lint --base` would exit 0. Both CRDs are ones that the server accepts, so only the comparison can object. */
export function passesLint({ base, next }, solver) {
  const { diagnostics } = compareCrds({ value: base }, { value: next }, solver);
  return !diagnostics.some(({ severity, isUnknown }) => severity === 'error' || isUnknown);
}

function randomValue(random, schema) {
  if (schema.enum && random.chance(0.8)) return random.pick(schema.enum);
  if (random.chance(schema.nullable ? 0.2 : 0.05)) return null;
  const pools = {
    integer: INTEGERS,
    number: NUMBERS,
    string: STRINGS,
    boolean: [true, false],
    either: [...INTEGERS, ...STRINGS],
    any: ANY,
  };
  const pool = pools[kindOf(schema)];
  if (pool) return random.pick(random.chance(0.4) ? pool.slice(1, 3) : pool);
  if (schema.type === 'array') return Array.from({ length: random.below(4) }, () => randomValue(random, schema.items));
  const { properties = {}, additionalProperties: others = schema[PRESERVE] } = schema;
  const names = [...new Set([...Object.keys(properties), ...(others ? NAMES : [])])];
  const fields = names
    .filter((name) => schema.required?.includes(name) || random.chance(name === 'spec' ? 0.95 : 0.6))
    .map((name) => [name, randomValue(random, properties[name] ?? (others === true ? {} : others))]);
  const resource = schema[EMBEDDED] && {
    apiVersion: 'v1',
    kind: 'A',
    metadata: { name: random.pick(['w', 'longer-than-eight']) },
  };
  return { ...Object.fromEntries(fields), ...resource };
}

/** Up to `count` different objects that the write path expects the base to accept, each in one of its served versions. */
export function randomObjects(random, base, count) {
  const crd = compileCrd(base);
  const found = new Map();
  for (let tries = 10 * count; tries > 0 && found.size < count; tries--) {
    const { name, schema } = random.pick(base.spec.versions.filter(({ served }) => served));
    const metadata = { name: `${random.pick(['w', 'longer-than-eight'])}${found.size}` };
    const identity = { apiVersion: `${base.spec.group}/${name}`, kind: 'Widget' };
    const body = { ...randomValue(random, schema.openAPIV3Schema), ...identity, metadata: undefined };
    const { allowed, pruned } = crd.verdictOn({ object: { ...body, metadata } });
    if (allowed && pruned.length === 0 && !found.has(JSON.stringify(body)))
      found.set(JSON.stringify(body), { ...body, metadata });
  }
  return [...found.values()];
}

/**
 * Updates of a stored object through one version. `sent` is the request that created it, `read` is what that version
 * shows of it, and `other` is another object.
 */
export function updatesOf(version, sent, read, other) {
  const { apiVersion, metadata } = read;
  const labelled = { ...metadata, labels: { touched: 'true' } };
  const withField = (part) => ({ ...read, [part]: { ...read[part], a: other[part]?.a } });
  const main = [
    { ...read, metadata: labelled },
    { ...sent, apiVersion, metadata: labelled },
    { ...other, apiVersion, metadata },
    withField('spec'),
  ];
  const status = version.subresources?.status ? [{ ...read, status: other.status }, withField('status')] : [];
  return plain([...main.map((object) => ({ object })), ...status.map((object) => ({ object, subresource: 'status' }))]);
}

/** Whether `after` has all that `before` has. It may have more, from new defaults. */
export function keepsAll(before, after) {
  if (typeof before !== 'object' || before === null) return before === after;
  const keys = Object.keys(before).filter((key) => key !== 'metadata');
  return typeof after === 'object' && after !== null && keys.every((key) => keepsAll(before[key], after[key]));
}
