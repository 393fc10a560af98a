// The only place that sets the exit status.
import { CommanderError } from 'commander';
import { exitStatus, NO_VERDICT, type Outcome } from '../model/index.js';
import { printError } from './output.js';

/** The action of a command that gives a verdict. If `run` never comes to an outcome, the process does not pass. */
export function verdictAction<Args extends unknown[]>(
  run: (...args: Args) => Promise<Outcome>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = NO_VERDICT;
    process.exitCode = exitStatus(await run(...args));
  };
}

export function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) printError(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : NO_VERDICT;
}
