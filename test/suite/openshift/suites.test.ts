import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { body, repository, SCHEMA, SUITE } from '../../support/openshift.js';
import { run } from '../../support/suites.js';

const minimal = { name: 'minimal', initial: body('spec: {}'), expected: body('spec: {mode: A}') };
const big = body('spec: {size: 11}');
const at = (revision: number, spec = '{}') => body(`spec: ${spec}\nstatus: {revision: ${revision}}`);
const unruled = [{ op: 'remove', path: `${SCHEMA}/spec/properties/size/x-kubernetes-validations` }];
const pairs = body('spec: {pairs: [{b: 1, a: x}, {b: 1, a: x}]}');

function one(entry: object) {
  return run(repository({ tests: { ['updated' in entry ? 'onUpdate' : 'onCreate']: [{ name: 'it', ...entry }] } }));
}

test.each([
  ['defaults are filled in', minimal],
  ['unknown fields and a created status are dropped', { ...minimal, initial: at(1, '{other: 1}') }],
  [
    'YAML is read as Kubernetes reads it',
    { initial: body('spec: {size: 1, size: 010}'), expected: body('spec: {mode: A, size: 8}') },
  ],
  [
    'the whole message can be expected',
    { initial: `${big}metadata: {name: x}`, expectedError: 'Widget.example.com "x" is invalid: spec.size' },
  ],
  ['keys match in any case', { Initial: big, expectederror: 'too big' }],
  ["a duplicate in today's words", { initial: pairs, expectedError: 'Duplicate value: {"a":"x","b":1}' }],
  [
    "a duplicate in 1.32's words",
    { initial: pairs, expectedError: '[1]: Duplicate value: map[string]interface {}{"a":"x", "b":1}' },
  ],
  [
    "unchecked rules in 1.32's words",
    { initial: body('spec: {mode: B}'), expectedError: '"A", <nil>: Invalid value: "null": some validation' },
  ],
  ['the status is written apart', { initial: at(1), updated: at(2), expected: at(2, '{mode: A}') }],
  ['an update keeps the status', { initial: at(1), updated: body('spec: {}'), expected: at(1, '{mode: A}') }],
  ['a status error', { initial: at(2), updated: at(1), expectedStatusError: 'must not fall' }],
  [
    'a patched CRD stores what then ratchets',
    { initialCRDPatches: unruled, initial: big, updated: big, expected: body('spec: {mode: A, size: 11}') },
  ],
  [
    'the CRD is restored for the update',
    { initialCRDPatches: unruled, initial: big, updated: body('spec: {size: 12}'), expectedError: 'too big' },
  ],
])('passes: %s', async (_, entry) => {
  expect(await one(entry)).toMatchObject({ passed: 3, failed: 0, errors: [] });
});

test.each([
  [{ initial: big, expectedError: 'too small' }, 'the create was refused in other words'],
  [{ ...minimal, expectedError: 'too big' }, 'the create was allowed'],
  [{ ...minimal, initial: big }, 'the create was refused'],
  [{ ...minimal, expected: body('spec: {}') }, 'expected: spec.mode: nothing\nactual: spec.mode: "A"'],
  [{ ...minimal, expected: body('spec: {mode: A, size: null}') }, 'expected: spec.size: null'],
  [{ ...minimal, initial: `${minimal.initial}metadata: {labels: {a: b}}` }, 'actual: metadata.labels'],
  [{ initial: minimal.initial }, 'the stored object differs'],
  [{ initial: pairs, expectedError: 'Duplicate value: map[string]interface {}{"a":"x", "b":2}' }, 'in other words'],
  [{ initial: big, updated: big, expectedError: 'too big' }, 'the create was refused'],
  [{ initial: at(2), updated: at(1), expectedError: 'must not fall' }, 'the update was allowed'],
  [{ initial: at(1), updated: at(2), expectedStatusError: 'must not fall' }, 'the status update was allowed'],
  [
    { initialCRDPatches: [{ op: 'remove', path: '/spec/gone' }], initial: big, updated: big },
    'there is nothing at /spec/gone',
  ],
])('fails: %j', async (entry, message) => {
  const report = await one(entry);
  expect(report).toMatchObject({ passed: 0, failed: 3, errors: [] });
  expect(report.cases[0]?.message).toContain(message);
});

test('a failure has the line of the expectation, and what the expected rule saw', async () => {
  const files = repository({
    tests: { onCreate: [{ name: 'it', initial: body('spec: {size: 10}'), expectedError: 'too big' }] },
  });
  const [failed] = (await run(files)).cases;
  expect(files[SUITE].split('\n')[(failed?.line ?? 0) - 1]).toContain('expectedError');
  expect(failed?.failure?.saw).toEqual([
    { rule: 'self <= 10', field: 'spec.size', outcome: 'pass', values: { self: 10 } },
  ]);
});

test.each([
  [{}, ['Custom.yaml', 'Default.yaml', 'Preview.yaml']],
  [{ featureGates: ['Colour'] }, ['Custom.yaml', 'Preview.yaml']],
  [{ featureGates: ['-Colour'] }, ['Default.yaml']],
])('%j selects %j', async (keys, files) => {
  const { cases } = await run(repository({ ...keys, tests: { onCreate: [minimal] } }));
  expect(cases.map(({ crd = '' }) => basename(crd))).toEqual(files);
});

test('each variant has its own verdict, and a key that upstream ignores draws a warning', async () => {
  const coloured = { name: 'it', initial: body('spec: {colour: red}'), expected: body('spec: {mode: A, colour: red}') };
  const { cases, warnings } = await run(repository({ featureGate: 'Colour', tests: { onCreate: [coloured] } }));
  expect(cases.map(({ status }) => status)).toEqual(['passed', 'failed', 'passed']);
  expect(warnings[0]?.message).toBe(
    `${SUITE}:3: the key "featureGate" is ignored here, as upstream (did you mean "featureGates"?)`,
  );
});

test.each([
  [{ featureGates: ['Color'] }, 'unknown gate, "Color" (did you mean "Colour"?)'],
  [{ featureGates: ['Colour', '-Colour'] }, 'select none of the 3 files'],
  [{ featureGates: 'Colour' }, 'featureGates must be a list'],
  [{ crdName: 'widget.example.com' }, 'did you mean "widgets.example.com"'],
  [{ crdName: undefined }, 'crdName is required'],
  [{ version: 'v2' }, 'version must be one of those in'],
  [{ tests: { onCreate: ['x'] } }, 'must be a map'],
  [{ tests: { onCreate: [minimal], onUpdat: [minimal] } }, '"onUpdat", whose tests would not run (did you mean'],
  [{ tests: null }, 'tests has no test under onCreate or onUpdate'],
  [{ tests: { onCreat: [minimal] } }, 'tests has no test under onCreate or onUpdate'],
  [{ tests: { onCreate: [{ name: 'it', initial: 'a: 1\n b: 2\n' }] } }, `${SUITE}:8:`],
])('%j is an error', async (keys, message) => {
  const { errors } = await run(repository({ tests: { onCreate: [minimal] }, ...keys }));
  expect(errors.map((error) => error.message)).toEqual([expect.stringContaining(message)]);
});

test('a suite that lies directly in tests/, where upstream never runs it, is an error', async () => {
  const files = repository({ tests: { onCreate: [minimal] } });
  expect(await run({ ...files, 'example/v1/tests/Stray.yaml': files[SUITE] })).toMatchObject({
    passed: 3,
    errors: [{ message: expect.stringContaining('Stray.yaml: upstream never runs') }],
  });
});

test('an expected status error fails if no status is written', async () => {
  const { cases } = await one({ ...minimal, updated: minimal.initial, expectedStatusError: 'x' });
  expect(cases).toMatchObject(
    Array(3).fill({ status: 'failed', message: 'no status was written, so none was refused' }),
  );
});

test('a repeated key gives a warning', async () => {
  const warningsOf = async (files) => (await run(files)).warnings.map(({ message }) => message);
  const files = repository({ tests: { onCreate: [minimal] } });
  expect(await warningsOf(files)).toEqual([]);
  const tests = JSON.stringify({ onCreate: [minimal] });
  expect(await warningsOf({ ...files, [SUITE]: `crdName: widgets.example.com\ntests: {}\ntests: ${tests}\n` })).toEqual(
    [expect.stringMatching(/:3: .*"tests" is given twice/)],
  );
});
