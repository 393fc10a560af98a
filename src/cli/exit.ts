// The only place that sets the exit status.
import { fstatSync, writeFileSync } from 'node:fs';
import { CommanderError } from 'commander';
import { exitStatus, NO_VERDICT, NothingJudged, type Outcome } from '../model/index.js';
import { printError } from './output.js';

function setStatus(status: number): void {
  process.exitCode = status;
}

/** Ends the process, whatever it still has open. */
export function exitNow(status: number): never {
  setStatus(status);
  process.exit();
}

/** The action of every command but `serve`. If `run` never comes to an outcome, the process does not pass. */
export function verdictAction<Args extends unknown[]>(
  run: (...args: Args) => Promise<Outcome>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    setStatus(NO_VERDICT);
    setStatus(exitStatus(await run(...args)));
  };
}

/** A program that reads JSON gets its document even when there was nothing to judge. */
export async function outcomeFor<O extends Outcome>(format: string, run: () => O | Promise<O>): Promise<O> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof NothingJudged) || format !== 'json') throw error;
    printError(error);
    return error.outcome as O;
  }
}

let stop: () => void = () => process.exit();

/** For a command that has more to do than to exit when its output is lost, such as to end a program that it started. */
export function onOutputLost(listener: () => void): void {
  stop = listener;
}

/** A verdict that nobody can read is no verdict. Losing standard error loses only remarks, and changes nothing. */
export function guardOutput(): void {
  const { stdout, stderr } = process;
  // To a file, Node takes a write that only partly fitted for a whole one.
  if (fstatSync(stdout.fd).isFile())
    stdout._write = (chunk: Buffer, _encoding, done): void => {
      try {
        writeFileSync(stdout.fd, chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    };
  stderr.on('error', () => {});
  stdout.on('error', () => {});
  stdout.once('error', ({ code, message }: NodeJS.ErrnoException) => {
    printError(`cannot write to standard output: ${code === 'EPIPE' ? 'its reader has closed it' : message}`);
    process.on('exit', () => setStatus(NO_VERDICT));
    stop();
  });
}

export function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) printError(error);
  setStatus(error instanceof CommanderError && error.exitCode === 0 ? 0 : NO_VERDICT);
}
