import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { checkDestination } from '../../src/cli/destination.js';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, STALE } from '../support/history.js';
import { widget } from '../support/reviews.js';

const LOG = jsonLines(STALE.map((object) => audited(object)));

test('an output flag replaces only an empty file or its own earlier output, which only its owner can read', async () => {
  const recording = '{"type":"BOOKMARK","time":"2026-03-01T10:00:00Z"}\n';
  const cwd = scratch({ 'a.log': LOG, page: '', recording, 'index.html': '<!doctype html><title>Home</title>' });
  chmodSync(join(cwd, 'page'), 0o644);
  expect((await statusgate(['replay', 'a.log', '--html', 'page'], { cwd })).status).toBe(1);
  expect(statSync(join(cwd, 'page')).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(cwd, 'page'), 'utf8')).toMatch(/^<!doctype html>/);
  for (const [flag, own] of Object.entries({ '--html': 'page', '--record': 'recording' }))
    for (const name of ['a.log', 'page', 'recording', 'index.html']) {
      const check = expect(() => checkDestination(flag, join(cwd, name)), `${flag} ${name}`);
      if (name === own) check.not.toThrow();
      else check.toThrow('so it is not replaced');
    }
});

test.runIf(existsSync('/dev/full')).each([
  ['a full device', 'exec "$@" > /dev/full', 'ENOSPC'],
  ['a file that takes only a part', 'trap "" XFSZ; ulimit -f 1; exec "$@" > out', 'EFBIG'],
])('output to %s is exit 2 and one line', (_name, script, code) => {
  const args = ['-c', script, 'sh', process.execPath, BIN, 'export', 'api'];
  expect(spawnSync('sh', args, { cwd: scratch(), encoding: 'utf8' })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(new RegExp(`^statusgate: cannot write to standard output: ${code}.*\\n$`)),
  });
});

async function replayWithout(stream, input) {
  const child = spawn(process.execPath, [BIN, 'replay', '-']);
  await once(child[stream].destroy(), 'close');
  child.stdin.end(input);
  const [[status], rest] = await Promise.all([
    once(child, 'close'),
    text(stream === 'stdout' ? child.stderr : child.stdout),
  ]);
  return [status, rest];
}

test('a closed standard output is exit 2, and a closed standard error changes no verdict', async () => {
  expect(await replayWithout('stdout', LOG)).toEqual([
    2,
    expect.stringMatching(
      /^(?:statusgate: warning.*\n)?statusgate: cannot write to standard output: its reader has closed it\n$/,
    ),
  ]);
  expect(await replayWithout('stderr', `${LOG}{"torn`)).toEqual([1, expect.stringContaining('1 violation')]);
});

test.each([
  ['check', { allowed: false }],
  ['replay', { writes: 0 }],
])('%s prints its JSON when it has nothing to judge', async (command, fields) => {
  const { status, stdout, stderr } = await statusgate([command, '-', '--format=json'], {
    input: jsonLines([widget({})]),
  });
  expect([status, stderr]).toEqual([2, expect.stringMatching(`^statusgate: nothing to ${command}`)]);
  expect(JSON.parse(stdout)).toMatchObject({
    ...fields,
    incomplete: [expect.stringContaining(`nothing to ${command}`)],
  });
});
