// CRDs with several versions, and which findings are shown for them.
import { describe, expect, it } from 'vitest';
import { findingOf, lintDocuments, readConfig } from '../../src/commands/lint/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { object, rules, widgetCrd } from '../crd/widget.js';

const int = { type: 'integer' };
const ruled = (rule) => ({ ...int, ...rules({ rule, message: 'no' }) });
const fixed = ruled('self == oldSelf');
const WEBHOOK = {
  strategy: 'Webhook',
  webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://example.com/convert' } },
};

/** The first version is the stored one. `more` adds to a version, by its name. */
function crdOf(specs, { conversion = undefined, ...more } = {}) {
  const crd = widgetCrd({});
  const versions = Object.entries(specs).map(([name, spec], index) => ({
    ...widgetCrd({ spec }).spec.versions[0],
    name,
    storage: index === 0,
    ...more[name],
  }));
  return { ...crd, spec: { ...crd.spec, versions, conversion } };
}

function run(crd, base?, lint = {}) {
  const read = (value) => parseDocuments(JSON.stringify(value), 'w.json');
  const config = readConfig(read({ lint })[0]);
  return lintDocuments(read(crd), { config, base: base && (() => ({ documents: read(base), expected: [] })) });
}

const findings = (...args) => run(...args).diagnostics.map(findingOf);
const lines = (...args) => findings(...args).map(({ severity, check, versions }) => `${severity} ${check} ${versions}`);
const compat = (...args) => lines(...args).filter((line) => line.includes(' compat/'));

describe('version/rule-skew', () => {
  const term = object({ op: { type: 'string', enum: ['In', 'Gt', 'Exists'] }, n: int }, { required: ['op'] });
  const needsNumber = rules({ rule: "self.all(x, x.op == 'Exists' || has(x.n))", message: 'no' });
  const terms = (maxItems) => ({ type: 'array', items: term, maxItems, ...needsNumber });

  it.each([
    ['a transition rule', fixed, int],
    ['a looser rule', ruled('self > 5'), ruled('self > 0')],
    ['a bound', { ...int, maximum: 5 }, int],
    ['two limits of one field, once', { ...int, minimum: 1, maximum: 5 }, int],
    ['the length of a list whose items have rules', terms(300), terms(400)],
    ['an enum', { ...int, enum: [1] }, { ...int, enum: [1, 2] }],
    ['a required field', object({ a: int }, { required: ['a'] }), object({ a: int })],
  ])('shows a write that gets round %s', (_name, v1, v1beta1) => {
    const crd = crdOf({ v1, v1beta1 });
    const [{ check, witness }, ...others] = findings(crd);
    expect([check, others]).toEqual(['version/rule-skew', []]);
    const allows = (version) => {
      const [object, oldObject] = [witness.new, witness.old].map(
        (one) => one && { ...one, apiVersion: `example.com/${version}` },
      );
      return compileCrd(crd).admit({ object, oldObject }).allowed;
    };
    expect([allows('v1beta1'), allows('v1')]).toEqual([true, false]);
  });

  it('judges each variant of a CRD by its own schema', () => {
    const v1 = ruled('self <= 5');
    const variants = [crdOf({ v1, v2: { ...int, maximum: 5 } }), crdOf({ v1, v2: int })];
    const documents = variants.flatMap((crd, index) => parseDocuments(JSON.stringify(crd), `${index}.json`));
    expect(lintDocuments(documents, {}).diagnostics.map(findingOf)).toMatchObject([
      { check: 'version/rule-skew', file: '1.json' },
    ]);
  });

  it('reports a rule that the storage version lacks', () =>
    expect(lines(crdOf({ v1: int, v2: fixed }))).toEqual(['warning version/rule-skew v2']));

  it.each([
    ['one limit in two spellings', crdOf({ v1: ruled('self <= 5'), v2: { ...int, maximum: 5 } })],
    ['a version that is not served', crdOf({ v1: fixed, v2: int }, { v2: { served: false } })],
    ['a conversion webhook', crdOf({ v1: fixed, v2: int }, { conversion: WEBHOOK })],
  ])('is silent for %s', (_name, crd) => expect(lines(crd)).toEqual([]));
});

describe('version/field-skew', () => {
  it.each([
    [object({ a: int }), object({ a: int, b: int }), 'v2 has `spec.b`'],
    [object({ a: int, b: int }), object({ a: int }), 'v2 lacks `spec.b`'],
    [object({ a: int }), object({ a: { type: 'string' } }), 'v2 gives `spec.a` another type'],
  ])('reports %j beside %j, unless a webhook converts', (v1, v2, headline) => {
    expect(findings(crdOf({ v1, v2 }))).toMatchObject([
      { check: 'version/field-skew', message: expect.stringContaining(headline) },
    ]);
    expect(lines(crdOf({ v1, v2 }, { conversion: WEBHOOK }))).toEqual([]);
  });
});

describe('compat/storage-drops-data', () => {
  const [both, one] = [object({ a: int, b: int }), object({ a: int })];

  it('reports a field that the new storage version lacks', () => {
    const found = findings(crdOf({ v2: one, v1: both }), crdOf({ v1: both, v2: one }));
    expect(found.filter(({ severity }) => severity === 'error')).toMatchObject([
      { check: 'compat/storage-drops-data', path: 'spec.b' },
    ]);
  });

  it.each([
    ['more fields', crdOf({ v2: object({ a: int, b: int, c: int }), v1: both })],
    ['unknown fields kept', crdOf({ v2: { ...one, 'x-kubernetes-preserve-unknown-fields': true }, v1: both })],
  ])('is silent for a storage version with %s', (_name, crd) => expect(compat(crd, crdOf({ v1: both }))).toEqual([]));

  it('cannot tell what a webhook keeps', () => {
    const [base, next] = [
      { v1: both, v2: one },
      { v2: one, v1: both },
    ].map((specs) => crdOf(specs, { conversion: WEBHOOK }));
    expect(compat(next, base)).toEqual(['warning compat/not-judged v2']);
  });
});

it('reports each field that is no longer selectable', () => {
  const selecting = (...names) =>
    crdOf(
      { v1: object({ a: int, b: int }) },
      { v1: { selectableFields: names.map((name) => ({ jsonPath: `.spec.${name}` })) } },
    );
  expect(findings(selecting('b'), selecting('a', 'b'))).toMatchObject([
    { check: 'compat/selectable-field-removed', severity: 'error', path: 'spec.a' },
  ]);
  expect(findings(selecting('b', 'a'), selecting('a'))).toEqual([]);
});

describe('compat/immutability-removed', () => {
  const spec = (a, more?) => crdOf({ v1: object({ a, b: int }, { required: ['a', 'b'], ...more }) });
  const removed = (next, base = spec(fixed)) => compat(next, base).filter((line) => line.includes('immutability'));

  it('warns of a rule that is gone, from the field or from its parent', () => {
    const warning = ['warning compat/immutability-removed v1'];
    expect(compat(spec(int), spec(fixed))).toEqual(warning);
    expect(compat(spec(int), spec(int, rules('self.a == oldSelf.a')))).toEqual(warning);
    expect(removed(spec(int, rules('self.b == oldSelf.b')))).toEqual(warning);
  });

  it.each([
    ['respelt', spec(ruled('oldSelf == self'))],
    ['moved to the parent', spec(int, rules('self.a == oldSelf.a'))],
    ['gone with its field', crdOf({ v1: object({ b: int }) })],
  ])('is silent for a rule that is %s', (_name, next) => expect(removed(next)).toEqual([]));

  it('is silent for a rule that never read the old value', () =>
    expect(compat(spec(int), spec(ruled('self > 0')))).toEqual([]));
});

describe('which findings are shown', () => {
  const unexplained = { ...int, ...rules('self > 0') };
  const all = (spec) => crdOf({ v1: spec, v1beta1: { ...spec, description: 'older' }, v1alpha1: spec });
  const [base, next] = [all(int), all({ ...int, maximum: 9 })];

  it('is one for all the versions that share it', () => {
    expect(lines(all(unexplained))).toEqual(['warning rule/no-message v1,v1beta1,v1alpha1']);
    expect(lines(crdOf({ v1: unexplained, v2: unexplained }))).toEqual(['warning rule/no-message v1,v2']);
    expect(lines(next, base)).toEqual(['error compat/bound-narrowed v1,v1beta1,v1alpha1']);
  });

  it('keeps different faults apart', () => {
    const twice = { ...int, ...rules('self > 0', 'self < 9') };
    expect(lines(all(twice))).toHaveLength(2);
  });

  it('makes a break a warning in alpha versions alone', () =>
    expect(lines(next, base, { alphaBreaks: 'warning' })).toEqual([
      'error compat/bound-narrowed v1,v1beta1',
      'warning compat/bound-narrowed v1alpha1',
    ]));

  it.each([
    [{ crd: 'widgets.example.com' }, []],
    [{ crd: 'others.example.com' }, ['v1,v1beta1,v1alpha1']],
    [{ version: 'v1beta1' }, ['v1,v1alpha1']],
    [{ rule: 'self>0' }, []],
    [{ rule: 'self > 1' }, ['v1,v1beta1,v1alpha1']],
  ])('leaves out what a waiver for %j covers', (names, left) => {
    const disable = [{ check: 'compat/rule-added', reason: 'agreed', ...names }];
    const found = lines(all(ruled('self > 0')), base, { disable });
    expect(found).toEqual(left.map((versions) => `error compat/rule-added ${versions}`));
  });

  it("leaves out the base's warning when its rule is only respelt, or copied to a new version", () => {
    const spec = (rule) => ({ type: 'string', ...rules(rule) });
    const before = crdOf({ v1: spec("self != 'a'") });
    const respelt = spec('(self  != "a")');
    expect(run(crdOf({ v1: respelt }), before)).toMatchObject({ diagnostics: [], inherited: 1 });
    expect(run(crdOf({ v1: respelt, v2: respelt }), before)).toMatchObject({ diagnostics: [], inherited: 1 });
  });
});
