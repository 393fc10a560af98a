// Random values for a schema: mostly valid, and drawn from small pools so that they often collide.

export const WORDS = [
  '',
  'a',
  'b',
  'ab',
  'abc',
  'A',
  'a-b',
  'a,b',
  ' a ',
  'é',
  '😀😀',
  '<a>',
  '1',
  '-7',
  '1.5',
  'true',
];
export const SPECIAL_TEXTS = {
  ip: ['10.0.0.1', '127.0.0.1', '::1', '2001:DB8::1', '10.0.0.256', '010.0.0.1', '::ffff:1.2.3.4', 'fe80::1'],
  cidr: ['10.0.0.0/8', '10.0.0.1/24', '::/0', '2001:db8::/32', '10.0.0.0/33'],
  quantity: ['1', '100m', '1.5Gi', '2000m', '1e3', '-5k', '1Ki', '1K', '0.1'],
  url: ['https://example.com/a%20b?x=1&x=2', 'http://[::1]:80/', '/path', 'https://u@h:8443', 'no url'],
  semver: ['1.2.3', '1.2.3-rc.1', 'v1.2', '2.0.0+b', '01.0.0'],
};

export const FORMAT_TEXTS = {
  date: ['2024-02-29', '2023-02-29', '1999-12-31', '2024-1-1'],
  'date-time': [
    '2024-01-01T00:00:00Z',
    '2024-01-01T01:00:00+01:00',
    '2031-06-15T12:30:45.5Z',
    '2024-01-01t00:00:00z',
    '2024-01-01',
  ],
  duration: ['1h', '60m', '1.5s', '1d', '0', '-2m', '3 weeks', 'soon'],
  byte: ['YQ==', 'YWJj', '', '+/+/', '-_-_', 'YQ'],
  ipv4: SPECIAL_TEXTS.ip,
  ipv6: SPECIAL_TEXTS.ip,
  cidr: SPECIAL_TEXTS.cidr,
  uri: SPECIAL_TEXTS.url,
  hostname: ['example.com', 'a', 'a_b', '-a', 'a..b', 'xn--e1a.org', '1.2.3.4', 'a.b1'],
  email: ['a@example.com', 'A <a@b>', 'a', 'a@', 'a b@c'],
  uuid: ['123e4567-e89b-42d3-a456-426614174000', '123E4567E89B12D3A456426614174000', '123'],
  uuid4: ['123e4567-e89b-42d3-a456-426614174000', '123e4567-e89b-12d3-a456-426614174000'],
  mac: ['00:11:22:33:44:55', '0011.2233.4455', '00-11-22-33-44'],
  hexcolor: ['#fff', 'A0B1C2', '#ff'],
  isbn: ['0321751043', '978-0321751041', '0321751044'],
  'k8s-short-name': WORDS,
  password: WORDS,
  unheard: WORDS,
};

const INTEGERS = [0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 10, -1, -3, 65];
const LARGE_INTEGERS = [2 ** 31, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)];
const FRACTIONS = [0.5, 1.5, -0.5, 0.3, 2.25, 1e-7, 1234567.5, 1e30, 2.0000000001];
const STRAYS = [null, null, null, 'a', 1, 1.5, true, [], [1], {}, { a: 1 }];
export const MAP_KEYS = ['a', 'b', 'c', 'a.b', 'kind', 'constructor', '__proto__'];

const METADATA = [
  {},
  { name: 'n' },
  { name: 'n', labels: { a: 'b' }, annotations: {} },
  { generateName: 'g-', namespace: 'ns', creationTimestamp: null },
  { name: 'n', unknown: 1, creationTimestamp: '2024-01-01T01:00:00.5+01:00' },
];
const BAD_METADATA = [
  { name: 'a/b' },
  { labels: { 'a b': 'c d' } },
  { labels: { a: 1 } },
  { namespace: 'No.Way', generation: -1 },
  { finalizers: ['orphan', 'foregroundDeletion', 'a b'] },
  { ownerReferences: [{ kind: 'K' }] },
  'text',
  null,
];

export class Values {
  /** `noise` is how often a value ignores its schema. */
  constructor(
    private readonly dice,
    private readonly noise,
  ) {}

  of(schema) {
    const { dice } = this;
    if (dice.chance(this.noise)) return structuredClone(dice.pick(STRAYS));
    if (schema.nullable && dice.chance(0.2)) return null;
    if (schema.enum && dice.chance(0.9)) return dice.pick(schema.enum);
    switch (schema['x-kubernetes-int-or-string'] ? dice.pick(['integer', 'string']) : schema.type) {
      case 'boolean':
        return dice.chance(0.5);
      case 'integer':
        return dice.pick(dice.chance(0.04) ? LARGE_INTEGERS : INTEGERS);
      case 'number':
        return dice.pick(dice.chance(0.5) ? FRACTIONS : INTEGERS);
      case 'string':
        return this.text(schema);
      case 'array':
        return dice.several(0, 3, () => this.of(schema.items));
      case 'object':
        return this.object(schema);
      default:
        return structuredClone(dice.pick(STRAYS));
    }
  }

  private text({ format, title }) {
    const pool = FORMAT_TEXTS[format] ?? SPECIAL_TEXTS[title] ?? WORDS;
    return this.dice.pick(format && this.dice.chance(0.8) ? pool.slice(0, 3) : pool);
  }

  private object(schema) {
    const { dice } = this;
    const entries = Object.entries(schema.properties ?? {})
      .filter(([name]) => dice.chance(schema.required?.includes(name) ? 1 - this.noise : 0.8))
      .map(([name, property]) => [name, this.of(property)]);
    if (schema.additionalProperties) {
      const values = schema.additionalProperties === true ? {} : schema.additionalProperties;
      entries.push(...dice.several(0, 3, () => [dice.pick(MAP_KEYS), this.of(values)]));
    }
    if (dice.chance(schema['x-kubernetes-preserve-unknown-fields'] ? 0.5 : 0.04)) entries.push(['extra', this.of({})]);
    if (schema['x-kubernetes-embedded-resource']) {
      const odd = () => dice.chance(this.noise * 4);
      entries.push(['apiVersion', odd() ? dice.pick(['', 'a/b/c', 1]) : 'v1']);
      if (!odd()) entries.push(['kind', odd() ? dice.pick(['', 'Not Valid', null]) : 'Pod']);
      if (dice.chance(0.7)) entries.push(['metadata', structuredClone(dice.pick(odd() ? BAD_METADATA : METADATA))]);
    }
    return Object.fromEntries(entries);
  }

  /** A copy with one small change somewhere, which is what ratcheting and transition rules are about. */
  changed(value, schema) {
    const { dice } = this;
    if (typeof value !== 'object' || value === null || dice.chance(0.12)) return this.of(schema);
    if (Array.isArray(value)) {
      const index = dice.between(0, value.length - 1);
      const items = schema.items ?? {};
      if (value.length === 0 || dice.chance(0.2)) return [...value, this.of(items)];
      if (dice.chance(0.25)) return value.toReversed();
      return dice.chance(0.2) ? value.toSpliced(index, 1) : value.with(index, this.changed(value[index], items));
    }
    const declared = new Map(Object.entries(schema.properties ?? {}));
    const name = dice.pick([...Object.keys(value), ...declared.keys()]) ?? 'a';
    const entries = new Map(Object.entries(value));
    const member = declared.get(name) ?? (schema.additionalProperties?.type ? schema.additionalProperties : {});
    if (dice.chance(0.12)) entries.delete(name);
    else entries.set(name, this.changed(entries.get(name), member));
    return Object.fromEntries(entries);
  }

  /** The top-level metadata of a write, apart from its name. */
  metadata() {
    const { dice } = this;
    if (dice.chance(0.92)) return {};
    return dice.pick([
      { labels: { a: 'b', empty: null }, annotations: {} },
      { labels: { 'a/b/c': '-' } },
      { annotations: { 'Example.com/A': 'x', '': 'y' } },
      { annotations: { a: true } },
      { finalizers: ['plain', 'example.com/f', 'with.dot'] },
      { finalizers: ['a b'] },
      { generation: 7, unknown: { a: 1 } },
      { deletionGracePeriodSeconds: 3, deletionTimestamp: '2030-01-01T00:00:00Z' },
      { ownerReferences: ['1', '1'].map((uid) => ({ apiVersion: 'v1', kind: 'Pod', name: 'p', uid })) },
      {
        ownerReferences: ['1', '2'].map((uid) => ({
          apiVersion: 'v1',
          kind: 'Event',
          name: 'p',
          uid,
          controller: true,
        })),
      },
    ]);
  }
}
