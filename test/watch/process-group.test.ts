import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { ProcessGroup } from '../../src/commands/watch/process-group.js';
import { BIN, scratch } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { cluster, positive, stateOf } from './cluster.js';

usePatientCommands();

/** A shell command that leaves a process in the background, and a way to wait for that one's id. */
function withGrandchild(before, after) {
  const file = join(scratch(), 'pid');
  const args = ['-c', `${before}; sleep 3600 & echo $! > "$0"; ${after}`, file];
  return { args, started: () => until('it has started', () => existsSync(file) && Number(readFileSync(file, 'utf8'))) };
}
const ended = (pid) => until('it has ended', () => stateOf(pid) === 'Z');

test('processes that ignore SIGTERM get SIGKILL after the grace', async () => {
  const { args, started } = withGrandchild('trap "" TERM', 'wait');
  const group = new ProcessGroup('sh', args, { output: 2, graceMs: 50 });
  const pid = await started();
  await group.end();
  expect(await group.status).toBe(137);
  await ended(pid);
});

test('what a command leaves running is ended too', async () => {
  const { args, started } = withGrandchild('true', 'exit $CODE');
  const group = new ProcessGroup('sh', args, { output: 2, graceMs: 50, env: { CODE: '3' } });
  expect(await group.status).toBe(3);
  await group.end();
  await ended(await started());
});

test('the command does not outlive a watch that is killed', async () => {
  const { args, started } = withGrandchild('true', 'wait');
  const watch = await cluster({ overTime: [positive] }, 1);
  const child = spawn(process.execPath, [BIN, ...watch.args, '--', 'sh', ...args], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const pid = await started();
  // A line in the recording shows that the watch is past starting the command.
  await watch.write(2);
  child.kill('SIGKILL');
  await once(child, 'exit');
  await ended(pid);
});
