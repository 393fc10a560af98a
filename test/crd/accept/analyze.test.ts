import { expect, test } from 'vitest';
import { CHECKS } from '../../../src/commands/lint/index.js';
import { analyzeCrd } from '../../../src/engine/crd/index.js';
import { array, keyedBy, object, rules, widgetCrd } from '../widget.js';

const int = { type: 'integer' };
const SCHEMA = ['spec', 'versions', 0, 'schema', 'openAPIV3Schema'];
const SPEC = [...SCHEMA, 'properties', 'spec'];
const RULE = [...SPEC, 'x-kubernetes-validations', 0];

const withSpec = (spec) => widgetCrd({ spec });
const withRule = (entry) => withSpec(object({ n: int }, rules(entry)));
const withVersion = (version) => widgetCrd({ spec: int }, { version });
const positives = (maxItems) => array(int, { maxItems, ...rules('self.all(x, x >= 0)') });
const kinds = (crd) => analyzeCrd(crd).causes.map(({ kind }) => kind);

function withTop(fields) {
  const crd = withSpec(int);
  return { ...crd, spec: { ...crd.spec, ...fields } };
}

const MISTAKES = {
  malformed: [withVersion({ served: 'yes' }), ['spec', 'versions', 0, 'served']],
  metadata: [{ ...withSpec(int), metadata: { name: 'other.example.com' } }, ['metadata', 'name']],
  names: [withTop({ scope: 'Global' }), ['spec', 'scope']],
  versions: [withVersion({ schema: undefined }), SCHEMA],
  subresources: [
    widgetCrd({}, { root: { minProperties: 1 }, version: { subresources: { status: {} } } }),
    [...SCHEMA, 'minProperties'],
  ],
  'printer-column': [
    withVersion({ additionalPrinterColumns: [{ name: 'A', type: 'string', jsonPath: 'a' }] }),
    ['spec', 'versions', 0, 'additionalPrinterColumns', 0, 'jsonPath'],
  ],
  'selectable-field': [
    withVersion({ selectableFields: [{ jsonPath: '.nope' }] }),
    ['spec', 'versions', 0, 'selectableFields', 0, 'jsonPath'],
  ],
  conversion: [
    withTop({ conversion: { strategy: 'None', webhook: { clientConfig: {} } } }),
    ['spec', 'conversion', 'webhook', 'clientConfig'],
  ],
  structural: [withSpec({ type: 'array' }), [...SPEC, 'items']],
  unsupported: [withSpec(array(int, { uniqueItems: true })), [...SPEC, 'uniqueItems']],
  pattern: [withSpec({ type: 'string', pattern: '^(?!x)' }), [...SPEC, 'pattern']],
  'list-type': [withSpec(array(object({ k: int }), keyedBy('k'))), [...SPEC, 'items', 'properties', 'k', 'default']],
  default: [withSpec({ ...int, default: 0, ...rules('self > 0') }), [...SPEC, 'default']],
  'rule-syntax': [withRule('self.n >'), [...RULE, 'rule']],
  'rule-type': [withRule('self.m > 0'), [...RULE, 'rule']],
  'rule-literal': [withRule("self.n > int('x')"), [...RULE, 'rule']],
  'rule-not-boolean': [withRule('self.n'), [...RULE, 'rule']],
  'old-self': [
    withSpec(array({ ...int, ...rules('self == oldSelf') })),
    [...SPEC, 'items', 'x-kubernetes-validations', 0, 'rule'],
  ],
  'optional-old-self': [withRule({ rule: 'true', optionalOldSelf: false }), [...RULE, 'optionalOldSelf']],
  message: [withRule('true &&\ntrue'), [...RULE, 'message']],
  'message-expression': [withRule({ rule: 'true', messageExpression: '1' }), [...RULE, 'messageExpression']],
  'field-path': [withRule({ rule: 'true', fieldPath: '.m' }), [...RULE, 'fieldPath']],
  reason: [withRule({ rule: 'true', reason: 'Forbidden' }), [...RULE, 'reason']],
  'rule-cost': [withSpec(positives(2_000_000)), [...RULE, 'rule']],
  'message-cost': [
    withRule({ rule: 'true', messageExpression: "'got ' + string(self.n)" }),
    [...RULE, 'messageExpression'],
  ],
  'total-cost': [
    withSpec(array(int, { maxItems: 1_999_999, ...rules(...Array(11).fill('self.all(x, x >= 0)')) })),
    [...RULE, 'rule'],
  ],
};

test.each([...CHECKS.keys()].flatMap((code) => /^server\/(.*)/.exec(code)?.[1] ?? []))(
  'a mistake of kind %s is found at its keys',
  (kind) => {
    const [crd, keys] = MISTAKES[kind];
    expect(analyzeCrd(crd).causes[0]).toMatchObject({ kind, keys });
  },
);

test("a compile error has the server's words and an offset", () => {
  expect(analyzeCrd(withRule('self.m > 0')).causes).toMatchObject([
    {
      reason: 'FieldValueInvalid',
      field: 'spec.validation.openAPIV3Schema.properties[spec].x-kubernetes-validations[0].rule',
      detail: "compilation failed: ERROR: <input>:1:5: undefined field 'm'\n | self.m > 0\n | ....^",
      offset: 4,
    },
  ]);
});

test('a broken rule under a default is blamed on the default, but its keys lead to the rule', () => {
  expect(analyzeCrd(withSpec({ ...int, default: 1, ...rules('self >') })).causes).toMatchObject([
    { kind: 'rule-syntax', field: 'spec.validation.openAPIV3Schema.properties[spec].default', keys: [...RULE, 'rule'] },
  ]);
});

test('an early stage hides the later ones', () => {
  const broken = { ...int, ...rules('self.nope') };
  const badDefault = { ...int, default: 'a' };
  expect(kinds(widgetCrd({ broken, badDefault, untyped: {} }))).toEqual(['structural']);
  expect(kinds(widgetCrd({ broken, badDefault }))).toEqual(['default']);
  expect(kinds(widgetCrd({ broken, list: array(int, { 'x-kubernetes-list-type': 'bag' }) }))).toEqual([
    'list-type',
    'rule-type',
  ]);
  expect(
    kinds(withSpec(object({ list: array(int, { 'x-kubernetes-list-type': 'bag' }) }, rules('self.nope')))),
  ).toEqual(['list-type']);
});

test('the field names the version only when the schemas differ', () => {
  const crd = withSpec({});
  crd.spec.versions.push({ ...structuredClone(crd.spec.versions[0]), name: 'v2', storage: false });
  const fields = () => analyzeCrd(crd).causes.map(({ field }) => field.replace(/\.openAPIV3Schema.*/, ''));
  expect(fields()).toEqual(['spec.validation']);
  crd.spec.versions[1].schema.openAPIV3Schema.description = 'newer';
  expect(fields()).toEqual(['spec.versions[0].schema', 'spec.versions[1].schema']);
});

test('a rule is costed once for each value that it can run on', () => {
  expect(analyzeCrd(withSpec(positives(1_999_999)))).toMatchObject({
    causes: [],
    rules: [{ cost: 9_999_997n, cardinality: 1n }],
  });
  expect(analyzeCrd(withSpec(array(positives(10), { maxItems: 3 }))).rules).toMatchObject([
    { cost: 52n, cardinality: 3n, totalCost: 156n },
  ]);
  expect(analyzeCrd(withSpec(array(positives(10)))).rules).toMatchObject([{ cardinality: 1_048_576n }]);
});

test('unknown keys and nulls are no reason to refuse', () => {
  expect(analyzeCrd(withSpec({ ...int, maximun: 3, minimum: null }))).toMatchObject({
    causes: [],
    rules: [],
    unknownFields: [[...SPEC, 'maximun']],
  });
});
