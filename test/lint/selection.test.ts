import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { convertsByWebhook } from '../../src/commands/lint/kustomize.js';
import { readCrd } from '../../src/engine/crd/index.js';
import { object, rules, widgetCrd } from '../crd/widget.js';
import { scratch, statusgate } from '../support/cli.js';

const int = { type: 'integer' };

function crdWith(size, names = ['v1']) {
  const crd = widgetCrd({ spec: object({ size }) });
  const [version] = crd.spec.versions;
  crd.spec.versions = names.map((name, index) => ({ ...version, name, storage: index === 0 }));
  return crd;
}

async function breaks(
  lint,
  names,
  before = int,
  after = { ...int, ...rules({ rule: 'self < 5', message: 'too large' }) },
) {
  const cwd = scratch({
    'old.json': crdWith(before, names),
    'new.json': crdWith(after, names),
    '.statusgate.yaml': { lint },
  });
  const { stdout } = await statusgate(['lint', 'new.json', '--base', 'old.json', '--format', 'json'], { cwd });
  return JSON.parse(stdout).findings.map(({ check, severity }) => `${severity} ${check}`);
}

const ERROR = ['error compat/rule-added'];

it.each([
  [{ crd: 'widgets.example.com', version: 'v1', rule: 'self < 5' }, []],
  [{ crd: 'gadgets.example.com' }, ERROR],
  [{ version: 'v2' }, ERROR],
  [{ rule: 'self < 6' }, ERROR],
])('a waiver for %j leaves %j', async (scope, left) => {
  expect(await breaks({ disable: [{ check: 'compat/rule-added', reason: 'agreed', ...scope }] })).toEqual(left);
});

it('gives one finding for versions that share it, which a waiver for one of them does not hide', async () => {
  expect(await breaks({}, ['v1', 'v2'])).toEqual(ERROR);
  const disable = [{ check: 'compat/rule-added', reason: 'agreed', version: 'v1' }];
  expect(await breaks({ disable }, ['v1', 'v2'])).toEqual(ERROR);
});

it('can make a break a warning in an alpha version, and in no other', async () => {
  expect(await breaks({ alphaBreaks: 'warning' }, ['v1alpha1'])).toEqual(['warning compat/rule-added']);
  expect(await breaks({ alphaBreaks: 'warning' }, ['v1alpha1', 'v1'])).toContain(ERROR[0]);
});

describe('lint.accept', () => {
  const text = { type: 'string', maxLength: 50 };
  const ruled = (rule) => ({ ...text, ...rules({ rule, message: 'no' }) });
  const run = async (next, lint = {}, file = 'new.json') => {
    const base = crdWith(ruled('isIP(self) && ip(self).family() == 4'));
    const cwd = scratch({ 'old.json': base, [file]: crdWith(next), '.statusgate.yaml': { lint } });
    const { status, stdout } = await statusgate(['lint', file, '--base', 'old.json', '--format', 'json'], { cwd });
    return { status, ...JSON.parse(stdout) };
  };

  it('lets an unknown change pass wherever it is written, and no other change', async () => {
    const unknown = ruled("isIP(self) && !self.contains(':')");
    const { status, findings, incomplete } = await run(unknown);
    const [{ id, severity }] = findings;
    expect(id).toMatch(/^rule-changed-[0-9a-f]{10}$/);
    expect([status, severity, incomplete]).toEqual([2, 'warning', [expect.stringContaining(id)]]);
    const accept = [{ id, reason: 'checked by hand' }];
    const moved = await run({ description: 'more', ...unknown }, { accept }, 'moved.yaml');
    expect(moved).toMatchObject({ status: 0, findings: [], incomplete: [] });
    expect(await run(ruled("isIP(self) && !self.contains('.')"), { accept })).toMatchObject({ status: 1 });
  });

  const counted = (fields) => object({ a: int, ...fields }, { maxProperties: 2 });
  const summed = (fields) =>
    object({ a: int, b: int, ...fields }, rules('self.?a.orValue(0) + self.?c.orValue(0) < 9'));
  const one = { ...int, default: 1 };
  const two = { b: one, c: one };

  it.each([
    ['a new type', int, text, { ...text, maxLength: 1 }],
    ['a new type, with fields', int, object({ a: text }), object({ a: ruled("self != 'a'") })],
    ['a limit that sees a default', counted({}), counted(two), counted({ ...two, d: one })],
    ['a new rule', object({ a: int, b: int }), summed({ c: int }), summed({ c: one })],
  ])('accepts %s, and not what is then added to it', async (_name, before, first, second) => {
    const ids = async (after, accept = []) => {
      const files = {
        'old.json': crdWith(before),
        'new.json': crdWith(after),
        '.statusgate.yaml': { lint: { accept } },
      };
      const args = ['lint', 'new.json', '--base', 'old.json', '--format', 'json'];
      const { stdout } = await statusgate(args, { cwd: scratch(files) });
      return JSON.parse(stdout).findings.flatMap(({ id }) => id ?? []);
    };
    const accept = (await ids(first)).map((id) => ({ id, reason: 'meant' }));
    expect(accept).toHaveLength(1);
    expect(await ids({ ...first, description: 'more' }, accept)).toEqual([]);
    expect(await ids(second, accept)).toHaveLength(1);
  });
});

it('warns when a field is no longer immutable', async () => {
  expect(await breaks({}, ['v1'], { ...int, ...rules('self == oldSelf') }, int)).toEqual([
    'warning compat/immutability-removed',
  ]);
});

it('takes no kustomize patch for a CRD', async () => {
  const { apiVersion, kind, metadata } = crdWith(int);
  const cwd = scratch({
    'kustomization.yaml': { resources: ['bases/widgets.yaml'], patches: [{ path: 'patches/webhook.yaml' }] },
    'bases/widgets.yaml': crdWith(int),
    'patches/webhook.yaml': { apiVersion, kind, metadata, spec: { conversion: { strategy: 'Webhook' } } },
  });
  expect(await statusgate(['lint', '.'], { cwd })).toMatchObject({ status: 0, stdout: 'no findings in 1 document\n' });
});

it('reads a conversion webhook from a patch, in a file or in the kustomization', () => {
  const crd = crdWith(int);
  const { apiVersion, kind, metadata } = crd;
  const patch = JSON.stringify({ apiVersion, kind, metadata, spec: { conversion: { strategy: 'Webhook' } } }, null, 2);
  const converts = (kustomization) => {
    const dir = scratch({ 'kustomization.yaml': kustomization, 'bases/crd.yaml': crd, 'webhook.yaml': patch });
    return convertsByWebhook(readCrd(crd), join(dir, 'bases/crd.yaml'));
  };
  for (const entry of [{ path: 'webhook.yaml' }, { patch }]) expect(converts({ patches: [entry] })).toBe(true);
  for (const entry of ['webhook.yaml', patch]) expect(converts({ patchesStrategicMerge: [entry] })).toBe(true);
  expect(converts({ patches: [{ path: 'missing.yaml' }, { patch: '[' }] })).toBe(false);
});

it('finds the kustomization of a patch at any height, as validate does', async () => {
  const { apiVersion, kind, metadata } = crdWith(int);
  const patch = { apiVersion, kind, metadata: { name: `other-${metadata.name}` }, spec: { scope: 'Cluster' } };
  const lint = async (kustomization) => {
    const files = { 'kustomization.yaml': kustomization, 'crd.yaml': crdWith(int), 'a/b/scope.yaml': patch };
    return (await statusgate(['lint', '.'], { cwd: scratch(files) })).status;
  };
  expect([await lint({ patches: [{ path: 'a/b/scope.yaml' }] }), await lint({ patches: [] })]).toEqual([0, 1]);
});

it('holds a gate for any kind to no one schema', async () => {
  const { stdout } = await statusgate(['lint', 'policies/ready', scratch({ 'crd.json': crdWith(int) })]);
  expect(stdout).toBe('no findings in 2 documents\n');
});
