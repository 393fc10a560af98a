import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';
import { describe, expect, it } from 'vitest';
import { parseYaml, stringifyYaml } from '../../src/sources/files/index.js';
import { object, rules, widgetCrd } from '../crd/widget.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';

const crd = (properties, more?) => stringifyYaml(widgetCrd({ spec: object(properties, more) }));
const ruled = (...entries) => ({ type: 'integer', ...rules(...entries) });
const CLEAN = crd({ size: ruled({ rule: 'self > 0', message: 'must be positive' }) });
const WARNED = crd({ size: ruled('self > 0') });
const BROKEN = crd(
  { size: { type: 'integer' } },
  rules({ rule: 'has(self.size) &&\n  self.sise > 0\n', message: 'no' }),
);
const CONFIG_MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n';

const lint = (files, ...args) =>
  statusgate(['lint', ...args], { cwd: typeof files === 'string' ? files : scratch(files) });
const findings = async (files, ...args) => JSON.parse((await lint(files, ...args, '--format', 'json')).stdout).findings;
const checks = async (files, ...args) => (await findings(files, ...args)).map(({ check }) => check);

it('points inside a rule that spans lines, with a frame and a fix', async () => {
  const { status, stdout } = await lint({ 'w.yaml': BROKEN }, 'w.yaml');
  expect(status).toBe(1);
  expect(stdout).toBe(
    [
      "error[server/rule-type]: compilation failed: undefined field 'sise'",
      '  --> w.yaml:27:27',
      '   |',
      '27 |                       self.sise > 0',
      '   |                           ^^^^^',
      '   |',
      '   = help: declare `sise` in the schema, or name a field that it has (did you mean "size"?)',
      '',
      '1 error and 0 warnings in 1 document\n',
    ].join('\n'),
  );
});

it.each([
  ['a clean CRD', CLEAN, [], 0],
  ['a warning', WARNED, [], 0],
  ['a warning under --strict', WARNED, ['--strict'], 1],
  ['only other kinds', CONFIG_MAP, [], 2],
  ['only other kinds under --allow-empty', CONFIG_MAP, ['--allow-empty'], 0],
  ['an empty input', '', [], 2],
  ['broken YAML', 'a: [', [], 2],
  ['a CRD among other kinds', `${CONFIG_MAP}---\n- 1\n---\n${BROKEN}`, [], 1],
  ['an unknown check', CLEAN, ['--enable', 'rule/nope'], 2],
])('gives %s on standard input its exit status', async (_name, input, flags, status) => {
  expect((await statusgate(['lint', '-', ...flags], { input, cwd: scratch() })).status).toBe(status);
});

it("walks folders, passing over a chart's templates but not a broken manifest", async () => {
  const files = {
    'a/w.yml': WARNED,
    'a/templates/x.yaml': '{{- if .Values.x }}\na: b: c\n',
    'a/tsconfig.json': '{/* x */ "a": [}',
  };
  const walked = await lint(files, 'a');
  expect([walked.status, walked.stderr]).toEqual([0, expect.stringContaining('x.yaml: passed over')]);
  expect(walked.stdout).toContain(join('a', 'w.yml'));
  const template = '{{- if .Values.crds }}\nkind: CustomResourceDefinition\na: b: c\n';
  const unread = await lint({ ...files, 'a/templates/crd.yaml': template }, 'a', '--format', 'json');
  expect([unread.status, JSON.parse(unread.stdout).incomplete]).toEqual([2, [expect.stringContaining('crd.yaml')]]);
  expect(await lint({ ...files, 'a/bad.yaml': 'a: b: c' }, 'a')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('bad.yaml:1:'),
  });
});

it("lists each rule's share of the budget", async () => {
  const list = { type: 'array', maxItems: 999_999, items: { type: 'integer' }, ...rules('self.all(x, x >= 0)') };
  const files = { 'w.yaml': crd({ list }) };
  expect((await lint(files, '.', '--cost')).stdout).toMatch(/4999997 +50\.0% +5\.0% +\d+ +spec\.list: self\.all/);
  const { costs } = JSON.parse((await lint(files, '.', '--cost', '--format', 'json')).stdout);
  expect(costs).toMatchObject([{ path: 'spec.list', cost: 4_999_997, ruleShare: 0.4999997 }]);
});

it('finds nothing in the built-in policies, and a mistake in an override of one', async () => {
  const { stdout } = await lint(ROOT, 'policies', '--format', 'json');
  // Its CRD is not given here.
  expect(JSON.parse(stdout).findings).toMatchObject([{ check: 'policy/guarantee-unproved' }]);
  const override =
    'apiVersion: statusgate.dev/v1\nkind: StatusPolicyOverride\nmetadata: {name: a}\nspec:\n  policy: static-pod-rollout\n';
  expect(await checks({ 'o.yaml': `${override}  action: warn\n` }, '.')).toEqual([]);
  expect(await findings({ 'o.yaml': `${override}  actions: {nope: warn}\n` }, '.')).toMatchObject([
    { check: 'policy/invalid', file: 'o.yaml', line: 6 },
  ]);
});

describe('the configuration file', () => {
  const files = (config) => ({ 'a/w.yaml': WARNED, 'b/w.yaml': WARNED, '.statusgate.yaml': `lint: ${config}` });

  it.each([
    ['{disable: [{check: rule/no-message, reason: generated}]}', 0],
    ['{disable: [{check: rule/no-message, reason: generated, files: [a]}]}', 1],
    ['{disable: [{check: rule/no-message, reason: generated, path: spec.other}]}', 2],
    ['{exclude: [b/w.yaml]}', 1],
  ])('%s leaves %i findings', async (config, count) => expect(await checks(files(config), '.')).toHaveLength(count));

  it.each([
    ['{disable: [{check: rule/no-message}]}', '"reason" is required'],
    ['{disable: [{check: rule/no-mesage, reason: x}]}', 'did you mean "rule/no-message"?'],
    ['{disable: [{check: server/rule-cost, reason: x}]}', 'cannot be turned off'],
  ])('%s is refused', async (config, complaint) => {
    const { status, stderr } = await lint(files(config), '.');
    expect([status, stderr]).toEqual([2, expect.stringContaining('.statusgate.yaml:1:')]);
    expect(stderr).toContain(complaint);
  });
});

describe('--base', () => {
  const TIGHTER = crd({ extra: ruled('self > 5'), size: { ...ruled('self > 0'), maximum: 9 } });
  const CHANGES = ['rule/no-message', 'compat/bound-narrowed'];

  function repository() {
    const cwd = scratch({ 'api/crds/w.yaml': WARNED, 'api/other.yaml': CONFIG_MAP });
    const git = (...args) =>
      execFileSync(
        'git',
        ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'commit.gpgsign=false', ...args],
        { cwd },
      );
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'base');
    writeFileSync(join(cwd, 'api/crds/w.yaml'), TIGHTER);
    return cwd;
  }

  it('takes a path, and leaves out the warnings that the base had', async () => {
    const found = await findings({ 'old.yaml': WARNED, 'new.yaml': TIGHTER }, 'new.yaml', '--base', 'old.yaml');
    expect(found).toMatchObject([
      { check: CHANGES[0], path: 'spec.extra' },
      { check: CHANGES[1], witness: { new: { spec: { size: 10 } } } },
    ]);
  });

  it('takes a git ref, from any folder and for standard input', async () => {
    const cwd = repository();
    expect(await checks(cwd, '.', '--base', 'HEAD')).toEqual(CHANGES);
    expect(await checks(join(cwd, 'api'), 'crds/w.yaml', '--base', 'HEAD')).toEqual(CHANGES);
    expect(await checks(scratch(), join(cwd, 'api'), '--base', 'HEAD')).toEqual(CHANGES);
    expect((await statusgate(['lint', '-', '--base', 'HEAD'], { cwd, input: TIGHTER })).stdout).toContain('size: 10');
  });

  it('follows a CRD that moved, and reports one that is gone', async () => {
    const cwd = repository();
    renameSync(join(cwd, 'api/crds/w.yaml'), join(cwd, 'moved.yaml'));
    expect(await checks(cwd, 'moved.yaml', '--base', 'HEAD')).toEqual(CHANGES);
    rmSync(join(cwd, 'api/crds'), { recursive: true });
    expect(await checks(cwd, 'api', '--base', 'HEAD')).toEqual(['compat/crd-removed']);
  });

  it('reports a CRD that has left a file, and shows the id that accepts that', async () => {
    const files = { 'old.yaml': `${CLEAN}---\n${CLEAN.replaceAll('example.com', 'example.org')}`, 'new.yaml': CLEAN };
    const { status, stdout } = await lint(files, 'new.yaml', '--base', 'old.yaml');
    expect([status, stdout]).toEqual([1, expect.stringContaining('the CRD widgets.example.org is gone')]);
    const config = `lint: {accept: [{id: ${/= id: (\S+)/.exec(stdout)[1]}, reason: retired}]}`;
    expect(await lint({ ...files, '.statusgate.yaml': config }, 'new.yaml', '--base', 'old.yaml')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('1 accepted'),
    });
  });

  it('refuses a base that is neither, and says when it lacks a CRD', async () => {
    expect(await lint(repository(), '.', '--base=--nope')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no such file, folder or git ref'),
    });
    const lacking = await lint({ 'old.yaml': CONFIG_MAP, 'new.yaml': CLEAN }, 'new.yaml', '--base', 'old.yaml');
    expect(lacking).toMatchObject({ status: 0, stderr: expect.stringContaining('has no CRD widgets.example.com') });
  });
});

describe('text from the input', () => {
  const odd = '\u001b[2J\n::error::x %0A <b>&[link](y) {0}';
  const files = {
    'a b,c.yaml': crd({ [odd]: { type: 'integer', maximum: 3, ...rules('self > 0') } }),
    'old.yaml': crd({ [odd]: { type: 'integer' } }),
  };
  const print = async (format, ...flags) =>
    (await lint(files, 'a b,c.yaml', '--base', 'old.yaml', '--format', format, ...flags)).stdout;

  it('cannot move the cursor or start a line', async () => {
    const text = await print('text');
    expect(text).toContain('\\u001b[2J\\n::error::x');
    expect(text).not.toContain('\u001b');
    expect(text).not.toMatch(/^\s*::/m);
  });

  it('stays inside its GitHub annotation', async () => {
    const lines = (await print('github')).trimEnd().split('\n').slice(0, -1);
    expect(lines).toHaveLength(3);
    for (const line of lines)
      expect(line).toMatch(/^::(?:error|warning) file=a b%2Cc\.yaml,line=\d+,col=\d+,[^:]*::.*x %250A </);
  });

  it('is escaped in JUnit, where a warning fails only under --strict', async () => {
    const xml = await print('junit');
    expect(xml).toContain('&lt;b&gt;&amp;');
    expect(xml).toContain('tests="3" failures="2"');
    expect(await print('junit', '--strict')).toContain('tests="3" failures="3"');
  });

  it('makes no link in SARIF, which is valid', async () => {
    // The schema is written in draft 4, and means the same in draft 7 once its `id` is gone.
    const {
      id: _id,
      $schema: _draft,
      ...schema
    } = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
    const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
    const log = JSON.parse(await print('sarif'));
    const others = await Promise.all(
      [CLEAN, BROKEN].map((input) => statusgate(['lint', '-', '--format', 'sarif'], { input })),
    );
    for (const one of [log, ...others.map(({ stdout }) => JSON.parse(stdout))])
      expect(validate(one) || validate.errors).toBe(true);
    expect(validate({ ...log, runs: [{ results: [] }] })).toBe(false);

    const [{ tool, results }] = log.runs;
    expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual(
      results.map(({ ruleId }) => ruleId),
    );
    expect(results[0].message.text).toContain('\\[link\\](y) {{0}}');
    expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('a%20b%2Cc.yaml');
  });
});

it('has a pre-commit hook whose command passes on unrelated files and fails on a bad CRD', async () => {
  const [{ entry }] = parseYaml(readFileSync(join(ROOT, '.pre-commit-hooks.yaml'), 'utf8'));
  const cwd = scratch({ 'a.yaml': CONFIG_MAP, 'b.yaml': BROKEN });
  const run = async (...names) => (await statusgate([...entry.split(' ').slice(1), ...names], { cwd })).status;
  expect([await run('a.yaml'), await run('a.yaml', 'b.yaml')]).toEqual([0, 1]);
});

it('prints what docs/lint.md shows', async () => {
  const shown = [
    ...readFileSync(join(ROOT, 'docs/lint.md'), 'utf8').matchAll(
      /```sh\nstatusgate lint (.*)\n```\s+```text\n([\s\S]*?)```/g,
    ),
  ];
  expect(shown).toHaveLength(1);
  for (const [, args, output] of shown) expect((await lint(ROOT, ...args.split(' '))).stdout).toContain(output);
});
