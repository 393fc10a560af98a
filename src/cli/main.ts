// Every command, and the webhook's threads.

import { isMainThread } from 'node:worker_threads';
import { completed } from '../model/index.js';
import { fail, verdictAction } from './exit.js';
import { type CommandModule, type CommandName, runProgram } from './program.js';
import { SHIM_COMMAND } from './shim-command.js';

const COMMANDS: Record<CommandName, () => Promise<CommandModule>> = {
  serve: () => import('./commands/serve.js'),
  check: () => import('./commands/check.js'),
  test: () => import('./commands/test.js'),
  lint: () => import('./commands/lint.js'),
  validate: () => import('./commands/validate.js'),
  replay: () => import('./commands/replay.js'),
  watch: () => import('./commands/watch.js'),
  scan: () => import('./commands/scan.js'),
  gate: () => import('./commands/gate.js'),
  export: () => import('./commands/export.js'),
  init: () => import('./commands/init.js'),
  eval: () => import('./commands/eval.js'),
};

async function main(): Promise<void> {
  if (!isMainThread) return (await import('../commands/serve/threads.js')).runThread();
  if (process.argv[2] === SHIM_COMMAND) {
    const { runShim } = await import('../commands/watch/index.js');
    return verdictAction(() => runShim(process.argv.slice(3)).then(completed))();
  }
  return runProgram((name) => COMMANDS[name]());
}

main().catch(fail);
