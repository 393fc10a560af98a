import { spawn } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BIN, ROOT, scratch, statusgate } from '../support/cli.js';
import { policy, suite, widget } from '../support/suites.js';

const limit = (max: number) =>
  policy({ rules: [{ id: 'limit', path: 'status.n', rule: `self <= ${max}`, message: 'too big' }] });
const one = (name: string, n: number, expected: unknown) => ({
  name,
  steps: [{ patch: { status: { n } }, expect: expected }],
});
const of = (...tests: object[]) => suite({ policies: ['policy.yaml'], object: widget({ status: { n: 0 } }), tests });
const small = one('small', 1, 'allowed');
const wrong = one('wrong', 11, 'allowed');

function run(files: Record<string, unknown>, ...args: string[]) {
  return statusgate(['test', ...args], { cwd: scratch({ 'policy.yaml': limit(10), ...files }) });
}

test('a failure shows its place, both verdicts and what the rule saw', async () => {
  const { status, stdout } = await run({ 'a.test.yaml': of(small, wrong, { ...wrong, skip: 'later' }) });
  expect(stdout).toBe(`FAIL a.test.yaml (1 passed, 1 failed, 1 skipped)

FAIL a.test.yaml:27: wrong
  step 1: the verdict differs
  expected: allowed
  actual:   denied: [limit]
  status.n: too big (widgets/limit)
  limit was false at status.n:
    self = 11

tests:    1 passed, 1 failed, 1 skipped
`);
  expect(status).toBe(1);
});

test('JSON and JUnit hold each case, and a broken file', async () => {
  const files = { 'a.yaml': of(small, wrong), 'b.test.yaml': 'a: [' };
  const json = await run(files, '--format', 'json');
  expect(JSON.parse(json.stdout)).toMatchObject({
    passed: 1,
    failed: 1,
    skipped: 0,
    cases: [
      { file: 'a.yaml', name: 'small', status: 'passed' },
      { file: 'a.yaml', name: 'wrong', status: 'failed', message: expect.stringContaining('actual: denied: [limit]') },
    ],
    errors: [{ file: 'b.test.yaml' }],
    incomplete: [expect.stringContaining('b.test.yaml')],
  });
  expect(json.status).toBe(1);
  const junit = await run(files, '--format', 'junit');
  expect(junit.stdout).toContain('tests="3" failures="1" errors="1"');
  expect(junit.stdout).toContain('self = 11');
});

test('text from a suite cannot steer the terminal', async () => {
  const { stdout, stderr } = await run({
    'a.yaml': of({ ...wrong, name: '\x1b[2J' }),
    'b.yaml': of(one('b', 1, { denied: ['\x1b[2J'] })),
  });
  for (const text of [stdout, stderr])
    expect(text.replace('\\u001b[2J', 'escaped')).toMatch(/^\P{Cc}*(?:\n\P{Cc}*)*$/u);
  expect(stdout).toContain('\\u001b[2J');
});

describe('there is no verdict', () => {
  test.each([
    ['with no suite', {}, [], 'no tests found in .'],
    ['for a file that is no suite', {}, ['policy.yaml'], 'holds no StatusPolicyTest'],
    ['when the filter leaves nothing', { 'a.yaml': of(small) }, ['--filter', 'large'], 'matches the filter "large"'],
    ['when all is skipped', { 'a.yaml': of({ ...small, skip: 'later' }) }, [], 'every test is skipped'],
    ['for a bad percentage', { 'a.yaml': of(small) }, ['--min-coverage', '101'], 'from 0 to 100'],
  ])('%s', async (_, files, args, message) => {
    expect(await run(files, ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });

  test.each([
    ['a misspelt kind', { 'b.yaml': of(small).replace('StatusPolicyTest', 'StatusPolicyTets') }, 'b.yaml:2:'],
    ['a misspelt group', { 'b.yaml': of(small).replace('statusgate.dev', 'statusgate.io') }, 'b.yaml:1:'],
    [
      'both misspelt',
      { 'b.test.yaml': of(small).replace('statusgate.dev', 'x.io').replace('PolicyTest', 'Test') },
      'b.test.yaml:1:',
    ],
    ['broken YAML', { 'b.yaml': `${of(small)}\t- x` }, 'b.yaml:'],
    ['a repeated key', { 'b.yaml': `${of(small)}  tests: []\n` }, 'given twice'],
    ['an empty suite', { 'b.test.yaml': '' }, 'b.test.yaml: holds no'],
    [
      'a broken policy',
      { 'sub/b.yaml': of(small), 'sub/policy.yaml': limit(10).replace('<=', '<<') },
      'sub/policy.yaml:13:',
    ],
  ])('for %s, but the other files still run', async (_, files, message) => {
    const { status, stdout, stderr } = await run({ 'c.yaml': of(small), ...files });
    expect([status, stdout, stderr]).toEqual([
      2,
      expect.stringContaining('ok   c.yaml'),
      expect.stringContaining(message),
    ]);
  });

  test('for a missing path, but the other paths still run', async () => {
    const { status, stdout } = await run({ 'c.yaml': of(small) }, 'gone', 'c.yaml');
    expect([status, stdout]).toEqual([2, expect.stringContaining('1 passed')]);
  });
});

test('other YAML in a folder is passed over, and a filter picks tests', async () => {
  const others = { 'chart.yaml': 'apiVersion: statusgate.dev/v1\n{{ if }}: [', 'compose.test.yml': 'services: {}' };
  const { status, stdout } = await run(
    { ...others, 'deep/er/a.yml': of(small, wrong).replace('policy.yaml', '../../policy.yaml') },
    '-t',
    'SMA',
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining('1 passed, 0 failed')]);
});

test('a suite can come from standard input, and name a built-in policy', async () => {
  const input = readFileSync(join(ROOT, 'policies/static-pod-rollout/nodes.test.yaml'), 'utf8').replace(
    'policy.yaml',
    'static-pod-rollout',
  );
  expect(await statusgate(['test', '-'], { input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('<stdin>'),
  });
});

test('coverage is a gate only with a minimum', async () => {
  const files = { 'a.yaml': of(small) };
  const shown = await run(files, '--coverage');
  expect([shown.status, shown.stdout]).toEqual([
    0,
    expect.stringContaining('yes   NO    widgets/limit  policy.yaml:11'),
  ]);
  expect((await run(files, '--min-coverage', '50')).status).toBe(0);
  const gated = await run(files, '--min-coverage', '50.1', '--format', 'junit');
  expect([gated.status, gated.stdout]).toEqual([1, expect.stringContaining('policy.yaml:11: no test saw it fail')]);
});

test('a survivor is shown as a diff, and fails the run', async () => {
  const { status, stdout } = await run({ 'a.yaml': of(small, one('big', 11, { denied: ['limit'] })) }, '--mutate');
  expect(stdout).toContain(
    'SURVIVED policy.yaml:13: rules.limit\n  - self <= 10\n  + self < 10\n  This test kills it.',
  );
  expect(status).toBe(1);
});

test("a copy of a built-in's suites tests the copy of the policy", async () => {
  const cwd = scratch();
  cpSync(join(ROOT, 'policies/static-pod-rollout'), join(cwd, 'static-pod-rollout'), { recursive: true });
  const file = join(cwd, 'static-pod-rollout/policy.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace(' >= ', ' <= '));
  expect((await statusgate(['test', 'static-pod-rollout'], { cwd })).status).toBe(1);
});

test('--watch runs again when a policy outside the folder changes, breaks and is mended', async () => {
  const cwd = scratch({ 'policy.yaml': limit(10), 'tests/a.yaml': of(wrong).replace('policy.yaml', '../policy.yaml') });
  const child = spawn(process.execPath, [BIN, 'test', 'tests', '--watch'], { cwd });
  onTestFinished(() => void child.kill());
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const shows = (text: string) => expect.poll(() => output, { timeout: 600_000 }).toContain(text);
  await shows('0 passed, 1 failed');
  writeFileSync(join(cwd, 'policy.yaml'), 'a: [');
  await shows('statusgate: policy.yaml:');
  writeFileSync(join(cwd, 'policy.yaml'), limit(11));
  await shows('1 passed, 0 failed');
  writeFileSync(join(cwd, 'tests/b.yaml'), of(small).replace('policy.yaml', '../policy.yaml'));
  await shows('2 passed, 0 failed');
});
