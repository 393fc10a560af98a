import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { JsonWriter, print, printError, printJson } from '../../src/cli/output.js';
import { DiagnosticError, InputError } from '../../src/model/index.js';
import { red } from '../../src/report/lines.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';
import { policy, suite, widget, widgetCrd } from '../support/suites.js';

const RAW = '\x1b[31m\x9b\u202e\r\n::error::x\n  ::error::y ##[error] ##vso[task]';
const UNSAFE = /[^\P{Cc}\n]|\u202e|^\s*::|##\w*\[/mu;

function files() {
  return scratch({
    'crd.json': widgetCrd({ spec: { type: 'object' } }),
    'policy.yaml': policy({ rules: [{ id: 'r', rule: 'self.metadata.name == ""' }] }),
    'pruned.json': widget({ spec: { [RAW]: 1 } }),
    'a.test.yaml': suite({
      policies: ['policy.yaml'],
      object: widget({}, RAW),
      tests: [{ name: RAW, steps: [{ name: RAW, patch: { status: { a: 1 } }, expect: 'allowed' }] }],
    }),
  });
}

test.each([
  'check pruned.json --crd crd.json',
  'check pruned.json --crd crd.json --format json',
  'test a.test.yaml',
  'test a.test.yaml --format json',
  'test a.test.yaml --format junit',
])('%s escapes text from the input', async (command) => {
  const { stdout, stderr } = await statusgate(command.split(' '), { cwd: files() });
  expect(stdout).toContain('[31m');
  expect(stdout + stderr).not.toMatch(UNSAFE);
});

test('JSON reads back unchanged', async () => {
  const { stdout } = await statusgate(['test', '.', '--format', 'json'], { cwd: files() });
  expect(JSON.parse(stdout).cases[0].name).toBe(RAW);
});

test.each([
  new Error(RAW),
  new InputError(RAW, 'a.yaml'),
  new DiagnosticError([{ code: 'shape', message: RAW, field: RAW }]),
])('error %# is escaped', (error) => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  printError(error);
  const [[text]] = write.mock.calls;
  write.mockRestore();
  expect(text).toContain('\\u001b[31m');
  expect(text).not.toMatch(UNSAFE);
});

test('no other module writes to the terminal itself', () => {
  const allowed = ['output', 'server-log', 'commands/serve'];
  const writers = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).filter(
    (file) =>
      file.endsWith('.ts') &&
      /console\.\w+\(|std(?:out|err)\.write/.test(readFileSync(join(ROOT, 'src', file), 'utf8')),
  );
  expect(writers.filter((file) => !allowed.some((name) => file === join('cli', `${name}.ts`)))).toEqual([]);
});

test.each([
  [true, '', '\x1b[31mx\x1b[39m\n'],
  [false, '', 'x\n'],
  [true, '1', 'x\n'],
])('a terminal (%s) with NO_COLOR=%j gets %j', (isTTY, noColour, expected) => {
  const write = vi.fn();
  vi.stubEnv('NO_COLOR', noColour).stubEnv('TERM', 'xterm');
  print([red('x')], { isTTY, write });
  vi.unstubAllEnvs();
  expect(write).toHaveBeenCalledWith(expected);
});

test.each([0, 1, 200, 201, 400, 1001])('JSON with a list of %i is printed as if at once', async (length) => {
  const list = Array.from({ length }, (_, index) => ({ index, items: [index] }));
  for (const result of [
    { list, none: undefined, text: 'a' },
    { first: {}, list },
    { list, again: list },
  ]) {
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    await printJson(result);
    const printed = write.mock.calls.map(([text]) => text).join('');
    write.mockRestore();
    expect(printed).toBe(`${JSON.stringify(result, undefined, 2)}\n`);
  }
});

test.each([0, 1, 200, 401])('a list of %i that is printed as it grows is the same JSON', async (length) => {
  const list = Array.from({ length }, (_, index) => ({ index }));
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const writer = new JsonWriter();
  await writer.add('list', []);
  for (const item of list) await writer.add('list', [item]);
  const early = write.mock.calls.length;
  await writer.end({ incomplete: [] });
  const printed = write.mock.calls.map(([text]) => text).join('');
  write.mockRestore();
  expect([early, printed]).toEqual([
    Math.floor(length / 200),
    `${JSON.stringify({ list, incomplete: [] }, undefined, 2)}\n`,
  ]);
});

test('only cli/exit.ts sets the exit status, and every command with a verdict goes through it', () => {
  const read = (file) => readFileSync(join(ROOT, 'src', file), 'utf8');
  const all = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.ts'),
  );
  const setters = all.flatMap((file) => (read(file).match(/process\.(?:exitCode|exit\([^)])/g) ?? []).map(() => file));
  expect(setters).toEqual([join('cli', 'exit.ts')]);
  const commands = readdirSync(join(ROOT, 'src/cli/commands'));
  const noVerdict = commands.filter((file) => !read(`cli/commands/${file}`).includes('verdictAction('));
  expect(noVerdict).toEqual(['serve.ts']);
});
