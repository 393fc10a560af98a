// Seeded edits that make a CRD stricter, of the kinds that API authors make.
import { escapeName } from '../../src/engine/cel/index.js';
import { analyzeCrd } from '../../src/engine/crd/index.js';

function nodesOf(schema, path = []) {
  const below = Object.entries(schema.properties ?? {})
    .filter(([name]) => path.length > 0 || !['apiVersion', 'kind', 'metadata'].includes(name))
    .flatMap(([name, property]) => nodesOf(property, [...path, name]));
  const member = schema.items ?? schema.additionalProperties;
  return [{ schema, path }, ...below, ...(typeof member === 'object' ? nodesOf(member, [...path, '*']) : [])];
}

function addRule(schema, rule) {
  schema['x-kubernetes-validations'] = [...(schema['x-kubernetes-validations'] ?? []), { rule, message: 'tightened' }];
  return rule;
}

function set(schema, keyword, value) {
  schema[keyword] = value;
  return `${keyword}: ${JSON.stringify(value)}`;
}

const isText = (schema) => schema.type === 'string' && !schema.enum && !schema.format;
const optionals = (schema) =>
  Object.keys(schema.properties ?? {}).filter(
    (name) => !schema.required?.includes(name) && schema.properties[name].default === undefined,
  );
const lower = (most, least = 0) => Math.max(least, Math.floor((most ?? 64) / 2), 1);

/** Each is a test of where it applies, and an edit that says what it did. */
const EDITS = [
  [
    (s) => isText(s) && (s.maxLength ?? 9) > (s.minLength ?? 1),
    (s) => set(s, 'maxLength', lower(s.maxLength, s.minLength)),
  ],
  [(s) => isText(s) && (s.maxLength ?? 99) > 40, (s) => set(s, 'minLength', (s.minLength ?? 0) + 20)],
  [(s) => isText(s) && !s.pattern, (s) => set(s, 'pattern', '^[a-z]+$')],
  [(s) => s.enum?.length > 1, (s, random) => set(s, 'enum', s.enum.toSpliced(random.below(s.enum.length), 1))],
  [
    (s) => s.type === 'integer',
    (s) => set(s, 'maximum', Math.max(s.minimum ?? 0, Math.floor(Number(s.maximum ?? 200) / 2))),
  ],
  [(s) => s.type === 'integer', (s) => set(s, 'minimum', Number(s.minimum ?? 0) + 1)],
  [
    (s) => s.items && (s.maxItems ?? 9) > (s.minItems ?? 1),
    (s) => set(s, 'maxItems', lower(s.maxItems ?? 10, s.minItems)),
  ],
  [(s) => s.items && (s.maxItems ?? 9) > (s.minItems ?? 0), (s) => set(s, 'minItems', (s.minItems ?? 0) + 1)],
  [(s) => s.additionalProperties, (s) => set(s, 'maxProperties', lower(s.maxProperties ?? 6))],
  [
    (s) => optionals(s).length > 0,
    (s, random) => set(s, 'required', [...(s.required ?? []), random.pick(optionals(s))]),
  ],
  [
    isText,
    (s, random) => addRule(s, random.pick(["self.startsWith('team-')", "!self.endsWith('x')", 'size(self) != 21'])),
  ],
  [(s) => s.type === 'integer', (s, random) => addRule(s, random.pick(['self % 2 == 0', 'self >= oldSelf']))],
  [(s) => s.type && (s.enum?.length ?? 2) > 1, (s) => addRule(s, 'self == oldSelf')],
  [
    (s) => s.items && (s.maxItems ?? 9) > 2,
    (s, random) => addRule(s, random.pick(['size(self) <= 2', 'size(self) >= size(oldSelf)'])),
  ],
  [
    (s) => optionals(s).length > 1,
    (s, random) => {
      const names = optionals(s).map(escapeName);
      const [a, b] = [0, 1].map(() => names.splice(random.below(names.length), 1)[0]);
      return addRule(s, random.pick([`!has(self.${a}) || has(self.${b})`, `!has(oldSelf.${a}) || has(self.${a})`]));
    },
  ],
];

/** One edit to one served version of one of the CRDs. The server accepts the result. */
export function tighten(crds, random) {
  for (;;) {
    const base = random.pick(crds);
    const next = structuredClone(base);
    const version = random.pick(next.spec.versions.filter(({ served }) => served));
    const [applies, edit] = random.pick(EDITS);
    const node = random.pick(
      nodesOf(version.schema.openAPIV3Schema).filter(({ schema, path }) => path.length > 0 && applies(schema)),
    );
    if (!node) continue;
    const what = `${base.metadata.name} ${node.path.join('.')} ${edit(node.schema, random)}`;
    if (analyzeCrd(next).causes.length === 0) return { base, next, what };
  }
}
