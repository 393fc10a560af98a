// Every command, and the webhook's threads.

import { isMainThread } from 'node:worker_threads';
import { completed } from '../model/index.js';
import { fail, verdictAction } from './exit.js';
import { runProgram } from './program.js';
import { SHIM_COMMAND } from './shim-command.js';

async function main(): Promise<void> {
  if (!isMainThread) return (await import('../commands/serve/threads.js')).runThread();
  if (process.argv[2] === SHIM_COMMAND) {
    const { runShim } = await import('../commands/watch/index.js');
    return verdictAction(() => runShim(process.argv.slice(3)).then(completed))();
  }
  return runProgram();
}

main().catch(fail);
