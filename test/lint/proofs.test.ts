import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { findingOf } from '../../src/commands/lint/index.js';
import { Solver } from '../../src/engine/analysis/index.js';
import { array, object, rules, widgetCrd } from '../crd/widget.js';
import { policyDocument } from '../policy/widgets.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';

const int = { type: 'integer' };
const text = { type: 'string', maxLength: 40 };
const uri = { ...text, format: 'uri' };
const crdOf = (field) => widgetCrd({ spec: object({ field }) });
const pair = (more, ...entries) => object({ a: int, b: int }, { required: ['a', 'b'], ...more, ...rules(...entries) });

const shared = new Solver();
afterAll(() => shared.close());

function compare(before, after, solver = shared) {
  const { diagnostics, proofs } = compareCrds({ value: crdOf(before) }, { value: crdOf(after) }, solver);
  return { findings: diagnostics.map(findingOf), results: proofs.map(({ result }) => result) };
}

async function lint(args, options) {
  const { status, stdout, stderr } = await statusgate(['lint', ...args, '--format', 'json'], options);
  return { status, stderr, ...JSON.parse(stdout) };
}

it.each([
  ['a looser rule', { ...int, ...rules('self < 9') }, { ...int, ...rules('self < 10') }],
  ['a looser pattern', { ...text, pattern: '^[a-z]+$' }, { ...text, pattern: '^[a-z0-9]+$' }],
  ['a looser rule under a format', ...[9, 10].map((most) => ({ ...uri, ...rules(`size(self) < ${most}`) }))],
  ['a looser pattern under a format', { ...uri, pattern: '^[a-z:/]+$' }, { ...uri, pattern: '^[a-z0-9:/]+$' }],
  [
    'a format that a rule made needless',
    { ...uri, ...rules('size(self) > 3') },
    { ...text, ...rules('size(self) > 3') },
  ],
  ['a rule that became an enum', { ...text, ...rules("self in ['A', 'B']") }, { ...text, enum: ['A', 'B'] }],
  ['a rule that became required', object({ a: int }, rules('has(self.a)')), object({ a: int }, { required: ['a'] })],
  ['a rule that moved down', pair({}, 'self.a > 0'), object({ a: { ...int, ...rules('self > 0') }, b: int })],
  [
    'a rule on items of any number',
    ...['self.all(x, x > 1)', 'self.all(x, x > 0)'].map((rule) => array(int, { maxItems: 1000, ...rules(rule) })),
  ],
  [
    'a new optional field with a rule',
    object({ a: int }),
    object({ a: int, b: int }, rules('!has(self.b) || self.b > 0')),
  ],
])('proves %s, and reports nothing', (_name, before, after) => {
  expect(compare(before, after)).toEqual({ findings: [], results: ['proved'] });
});

it.each([
  ['a format is dropped', text],
  ['a new rule reads the string', { ...uri, ...rules('size(self) <= 40') }],
])('shows a list that passed for a string, where %s', (_name, after) => {
  expect(compare(uri, after)).toMatchObject({ findings: [{ witness: { new: { spec: { field: [] } } } }], results: [] });
});

it.each([
  ['an overflow', pair({}, 'self.a <= self.b'), pair({}, 'self.b - self.a >= 0')],
  ['a line break', { ...text, ...rules("self.startsWith('/')") }, { ...text, ...rules("self.matches('^/.*$')") }],
  ['one exact sum', pair({}), pair({}, 'self.a * 3 + self.b != 7919 || self.a - self.b != 1001')],
  ['a list longer than the bound', array(int, rules('size(self) <= 32')), array(int, rules('size(self) <= 8'))],
  [
    'an error that || absorbed',
    object({ a: int, b: int }, rules('self.a > 0 || self.b > 0')),
    object({ a: int, b: int }, rules('self.a > 0 ? true : self.b > 0')),
  ],
])('shows the break in %s', (_name, before, after) => {
  expect(compare(before, after)).toMatchObject({ findings: [{ severity: 'error', witness: {} }], results: [] });
});

it('keeps the warning, and states the bound, for what holds only of short lists', () => {
  const counting = (test) => array(int, { maxItems: 50, ...rules(`self.filter(x, ${test}).size() <= 10`) });
  expect(compare(counting('x > 0'), counting('x > 1'))).toMatchObject({
    findings: [{ severity: 'warning', message: expect.stringContaining('more than 4 items') }],
    results: ['bounded'],
  });
});

it('proves nothing with a solver that runs out of time', () => {
  const solver = new Solver({ timeLimit: 0 });
  onTestFinished(() => solver.close());
  expect(compare({ ...int, ...rules('self < 9') }, { ...int, ...rules('self < 10') }, solver)).toMatchObject({
    findings: [{ severity: 'warning' }],
    results: ['unknown'],
  });
});

describe('without z3-solver', () => {
  // Away from node_modules the package cannot be found, so any try to load it is reported.
  async function lintAlone(before, after) {
    const cwd = scratch({ 'old.json': crdOf(before), 'new.json': crdOf(after), 'package.json': { type: 'module' } });
    cpSync(join(ROOT, 'dist'), join(cwd, 'dist'), { recursive: true });
    return lint(['new.json', '--base', 'old.json'], { cwd, bin: join(cwd, 'dist/statusgate.cjs') });
  }

  it('says so once, and warns of each change', async () => {
    const both = (rule) => object({ a: { ...int, ...rules(rule) }, b: { ...int, ...rules(rule) } });
    const { status, stderr, findings } = await lintAlone(both('self < 9'), both('self < 10'));
    expect(stderr.match(/z3-solver/g)).toHaveLength(1);
    expect([status, findings.filter(({ check }) => check === 'compat/rule-changed').length]).toEqual([2, 2]);
  });

  it('does not look for it when the search has settled every change', async () => {
    expect(await lintAlone(int, { ...int, maximum: 3 })).toMatchObject({ status: 1, stderr: '' });
  });
});

describe('the guarantee of static-pod-rollout', () => {
  const CRD = 'docs/examples/operator-crd.yaml';
  const edited = (edit) => {
    const policy = parse(readFileSync(join(ROOT, 'policies/static-pod-rollout/policy.yaml'), 'utf8'));
    edit(policy.spec);
    return join(scratch({ 'policy.json': policy }), 'policy.json');
  };
  const targets = (object) => object.status?.nodeStatuses?.filter((node) => node.targetRevision).length ?? 0;

  it('is proved', async () => {
    const { findings, proofs } = await lint(['policies/static-pod-rollout/policy.yaml', CRD]);
    expect(findings.filter(({ file }) => file.startsWith('policies'))).toEqual([]);
    expect(proofs).toMatchObject([{ path: 'static-pod-rollout/one-at-a-time', result: 'proved' }]);
  });

  it.each([
    ['removed', (spec) => spec.rules.shift()],
    ['only a warning', (spec) => Object.assign(spec.rules[0], { action: 'warn' })],
  ])('is broken once single-target is %s', async (_name, edit) => {
    const { status, findings } = await lint([edited(edit), CRD]);
    const { witness } = findings.find(({ check }) => check === 'policy/guarantee-broken');
    expect(status).toBe(1);
    expect(targets(witness.old)).toBeLessThan(2);
    expect(targets(witness.new)).toBeGreaterThan(1);
  });

  it('is not called proved if it reads a field that no object has', async () => {
    const policy = edited((spec) => Object.assign(spec.guarantees[0], { holds: '!self.?status.?nodes.hasValue()' }));
    const { findings, proofs } = await lint([policy, CRD]);
    expect(findings.map(({ check }) => check)).toContain('policy/guarantee-unproved');
    expect(proofs).toMatchObject([{ result: 'unknown' }]);
  });
});

// Only a new item's port is tested, so the guarantee holds only if a paired item keeps its whole key.
it.each([
  ['an object', object({ name: text, port: int }, { required: ['port'] }), 'proved'],
  [
    'an open object',
    object({ port: int }, { required: ['port'], 'x-kubernetes-preserve-unknown-fields': true }),
    'unknown',
  ],
])('a guarantee that rests on a key that is %s', async (_name, ref, result) => {
  const items = array(object({ ref }, { required: ['ref'] }), { maxItems: 5 });
  const crd = widgetCrd({ status: object({ items }) }, { version: { subresources: { status: {} } } });
  const policy = policyDocument({
    rules: [{ path: 'status.items[ref]', optionalOldSelf: true, rule: 'oldSelf.hasValue() || self.ref.port > 0' }],
    guarantees: [{ id: 'ports', holds: 'self.?status.?items.orValue([]).all(item, item.ref.port > 0)' }],
  });
  const { proofs } = await lint([scratch({ 'crd.json': crd, 'policy.json': policy })]);
  expect(proofs).toMatchObject([{ result }]);
});
