// Edits that may or may not make the server refuse a CRD.
import { array, keyedBy, object, rules } from '../widget.js';

const text = { type: 'string' };

const SCHEMA_EDITS = [
  ...[undefined, 'null', 'int', 'string', 'array', 'object'].map((type) => ({ type })),
  ...['set', 'map', 'atomic', 'bag'].map((type) => ({ 'x-kubernetes-list-type': type })),
  ...['atomic', 'granular', 'merge'].map((type) => ({ 'x-kubernetes-map-type': type })),
  ...[['a'], ['a', 'a'], ['b', 'name']].map((keys) => keyedBy(...keys)),
  ...[true, false].map((on) => ({ 'x-kubernetes-preserve-unknown-fields': on })),
  ...[true, false, text].map((additionalProperties) => ({ additionalProperties })),
  ...[1, 'a', [], { a: 1 }, { unknown: 1 }, null].map((value) => ({ default: value })),
  ...['(', '(?!a)', 'a{2,1}', '\\8', '[[:word:]]'].map((pattern) => ({ pattern })),
  ...[{ id: 'x' }, { $ref: '#/a' }, { $schema: 'x' }, { definitions: { a: text } }, { patternProperties: { a: text } }],
  ...[{ dependencies: { a: ['b'] } }, { additionalItems: false }, { items: [text] }, { items: undefined }],
  ...[{ uniqueItems: true }, { nullable: true }, { required: ['a', 'b'] }, { maxItems: -1 }, { description: 'd' }],
  ...[
    { maxLength: '3' },
    { maxItems: 1.5 },
    { required: true },
    { properties: [] },
    { enum: null },
    { nullable: 'no' },
  ],
  { 'x-kubernetes-list-map-keys': ['a'] },
  { 'x-kubernetes-embedded-resource': true },
  { 'x-kubernetes-int-or-string': true },
  { anyOf: [{ type: 'integer' }, { type: 'string' }] },
  { allOf: [{ anyOf: [{ type: 'integer' }, { type: 'string' }] }, { description: 'd', nullable: true }] },
  { oneOf: [{ properties: { absent: { minimum: 1 }, metadata: {} } }, { items: { default: 1 } }] },
  { not: { ...rules('true'), additionalProperties: true } },
  {
    properties: {
      metadata: object({ name: { ...text, default: 'a/b' }, labels: object({}) }),
      kind: { type: 'integer' },
    },
  },
  { properties: { metadata: object({ name: { ...text, maxLength: 9, ...rules("self.matches('^a+$')") } }) } },
  { properties: { a: array({ 'x-kubernetes-preserve-unknown-fields': true }, rules('size(self) > 0')) } },
  ...['', ' ', 'self >', 'self.nope', '1', 'self == oldSelf', "int('x') > 0", 'true &&\ntrue'].map((rule) =>
    rules(rule),
  ),
  ...[
    ...[' ', 'a\nb'].map((message) => ({ message })),
    ...[' ', '1', 'self +', "'a' + string(1)", "'a'.find('(')"].map((messageExpression) => ({ messageExpression })),
    ...['.a', "['a']", '.a.b', 'a', '.a[0]', "['a\\q']", '.', "['a'", ' '].map((fieldPath) => ({ fieldPath })),
    ...['', 'Forbidden'].map((reason) => ({ reason })),
    ...[true, false].map((optionalOldSelf) => ({ optionalOldSelf })),
  ].map((more) => rules({ rule: 'true', ...more })),
];

const webhook = (clientConfig, conversionReviewVersions = ['v1']) => ({
  conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions } },
});

const SPEC_EDITS = [
  ...['', 'nodot', 'Upper.com', 'a.k8s.io'].map((group) => ({ group })),
  ...['', 'Global', 'Cluster'].map((scope) => ({ scope })),
  ...[{}, { plural: 'widgets', kind: 'A B', listKind: 'A B', shortNames: ['W'], categories: ['a.b'] }].map((names) => ({
    names,
  })),
  ...[{ versions: [] }, { preserveUnknownFields: true }, { conversion: {} }, { conversion: { strategy: 'Webhook' } }],
  { conversion: { strategy: 'Other', webhook: { clientConfig: {}, conversionReviewVersions: ['v1'] } } },
  // A CRD that is only tried with dryRun is never served, so nothing is sent to these.
  ...['http://u@127.0.0.1/?q#f', 'nowhere', 'https://127.0.0.1:x'].map((url) => webhook({ url })),
  webhook({}, ['v2', 'v2', 'V']),
  webhook({ service: { name: 's', port: 0, path: 'a//B' } }, []),
];

const VERSION_EDITS = [
  ...[{ name: 'V1' }, { name: '' }, { storage: false }, { schema: undefined }, { schema: {} }, { served: 'yes' }],
  ...[
    { deprecationWarning: 'w' },
    { deprecated: true, deprecationWarning: 'é\n' },
    { deprecated: true, deprecationWarning: '' },
  ],
  { subresources: { status: {} } },
  { subresources: { status: {}, scale: { specReplicasPath: 'spec.a', labelSelectorPath: '.a' } } },
  { subresources: { scale: { specReplicasPath: '.status.a', statusReplicasPath: '.status.a' } } },
  { additionalPrinterColumns: [{}, { name: 'A', type: 'text', format: 'f', jsonPath: 'a' }] },
  {
    selectableFields: ['.spec.a', '.spec.a', '.spec', "['spec']", '', '.metadata.name'].map((jsonPath) => ({
      jsonPath,
    })),
  },
];

function nodesOf(schema) {
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) return [];
  return [
    schema,
    ...[schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})].flatMap(nodesOf),
  ];
}

/** Makes one edit, in place. */
export function makeMistake(dice, { spec }) {
  const version = dice.pick(spec.versions);
  const node = dice.pick(nodesOf(version?.schema?.openAPIV3Schema));
  if (version && dice.chance(0.08)) {
    spec.versions.push({ ...structuredClone(version), name: dice.pick(['v1', 'v2', 'v2']), storage: dice.chance(0.2) });
  } else if (node && dice.chance(0.75)) Object.assign(node, structuredClone(dice.pick(SCHEMA_EDITS)));
  else if (version && dice.chance(0.5)) Object.assign(version, structuredClone(dice.pick(VERSION_EDITS)));
  else Object.assign(spec, structuredClone(dice.pick(SPEC_EDITS)));
}
