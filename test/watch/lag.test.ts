// The flags of `watch --lag` and `--envtest`, against a stand-in server.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { jsonLines } from '../support/history.js';
import { lines } from '../support/lag.js';
import { cluster, positive, rises } from './cluster.js';

usePatientCommands();

const CLIENT = new URL('../support/blind-controller.mjs', import.meta.url).href;
/** Waits for the first event of a watch that starts from the beginning. */
const WATCH_ONCE = `
  const { open } = (await import('${CLIENT}')).clientFromKubeconfig();
  for await (const _ of await open('GET', '/apis/example.com/v1/widgets?watch=1&resourceVersion=1')) break;`;

test.each([
  [['--lag', 'own'], '--lag needs a command'],
  [['--lag', 'own=0s', '--', 'true'], 'Give a delay above 0'],
  [['--lag', 'a,b', '--', 'true'], 'Give one kind'],
  [['--lag', 'leases', '--', 'true'], 'Leases and Events are never delayed'],
  [['--envtest', '--kubeconfig', 'config', '--', 'true'], 'cannot be used with'],
  [['--lag', 'own', '--baseline', 'no-such.jsonl', '--', 'true'], '--baseline no-such.jsonl: '],
])('%j is refused', async (flags, message) => {
  const { status, stderr } = await statusgate(['watch', ...flags], { env: { KUBECONFIG: '/nowhere' } });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(message) });
});

test('the command watches through the proxy, and the recording keeps the count', async () => {
  const { args, record } = await cluster({ rules: [rises] });
  const command = ['--', process.execPath, '--input-type=module', '-e', WATCH_ONCE];
  const live = await statusgate([...args, '--lag=own=10ms', '--format=json', ...command]);
  expect(JSON.parse(live.stdout), live.stderr).toMatchObject({ lag: { delayed: 1, blindWrites: 0 }, notes: [] });
  expect(await statusgate(['replay', record, args[1], '--format=json'])).toMatchObject({ stdout: live.stdout });

  const before = readFileSync(record, 'utf8');
  const { stderr } = await statusgate([...args, '--lag=own', `--baseline=${record}`, '--', 'true']);
  expect(stderr).toContain('is one of the inputs');
  expect(readFileSync(record, 'utf8')).toBe(before);
});

test('--match adds its kinds to those of policies that have their own', async () => {
  const { args, record, dir } = await cluster({ overTime: [positive] }, 1);
  const [match, calm] = ['--match=example.com/Switch/switches', join(dir, 'calm.jsonl')];
  writeFileSync(calm, jsonLines(lines([{ n: 1 }, { n: 2 }])));
  const command = ['--', process.execPath, '--input-type=module', '-e', WATCH_ONCE.replace('widgets', 'switches')];
  const flags = [match, `--baseline=${calm}`, '--format=json'];
  const live = await statusgate([...args, ...flags, '--lag=own=10ms', ...command]);
  expect(live.stderr).toBe('');
  expect(JSON.parse(live.stdout)).toMatchObject({ lag: { delayed: 1 }, incomplete: [] });
  expect(await statusgate(['replay', record, args[1], ...flags])).toMatchObject({ stdout: live.stdout, stderr: '' });
});

test("the command's kubeconfig does not outlive a watch that is killed", async () => {
  const { args } = await cluster({ rules: [rises] });
  const command = ['--', 'sh', '-c', 'ls "$KUBECONFIG"; read -r line'];
  const child = spawn(process.execPath, [BIN, ...args, '--lag=own', ...command]);
  onTestFinished(() => void child.kill('SIGKILL'));
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  await until('the command runs', () => printed.endsWith('kubeconfig\n'));
  expect(existsSync(printed.trim())).toBe(true);
  child.kill('SIGKILL');
  await until('the file is gone', () => !existsSync(printed.trim()));
});

test('--envtest says so when the command starts no server, or one that cannot run', async () => {
  const incompleteAfter = async (...command) => {
    const env = { KUBEBUILDER_ASSETS: dir };
    const { status, stdout } = await statusgate(['watch', '--envtest', '--format=json', '--', ...command], { env });
    expect(status).toBe(2);
    return JSON.parse(stdout).incomplete.join('\n');
  };
  const dir = scratch();
  const start = ['sh', '-c', `"$TEST_ASSET_KUBE_APISERVER" --secure-port=1 --cert-dir="$0"; true`, dir];
  expect(await incompleteAfter('true')).toContain('the command started no API server through envtest');
  expect(await incompleteAfter(...start)).toMatch(/envtest server 1 was not followed: cannot run .*kube-apiserver/);
  writeFileSync(join(dir, 'kube-apiserver'), '#!/bin/sh\nexit 3\n', { mode: 0o700 });
  expect(await incompleteAfter(...start)).toContain('envtest server 1 was not followed: it ended before it was ready');
});
