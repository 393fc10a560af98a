import { type Command, InvalidArgumentError } from 'commander';
import { runTests, type TestOptions, watch } from '../../commands/test/index.js';
import type { Outcome } from '../../model/index.js';
import { renderTestJunit, testLines } from '../../report/index.js';
import { verdictAction } from '../exit.js';
import { formatOption, kubeVersionOption } from '../options.js';
import { print, printDocument, printError, printJson, printWarning } from '../output.js';
import { Progress } from '../progress.js';

interface TestFlags extends TestOptions {
  watch?: boolean;
  format: 'text' | 'json' | 'junit';
}

function percentage(text: string): number {
  const value = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(value <= 100)) throw new InvalidArgumentError('Give a percentage from 0 to 100.');
  return value;
}

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

async function runOnce(paths: string[], flags: TestFlags, reads?: (path: string) => void): Promise<Outcome> {
  const { format, minCoverage } = flags;
  const progress = new Progress();
  const outcome = await runTests(paths, {
    ...flags,
    reads,
    progress: (what, done, total) => progress.show(`${done} of ${total} ${what}`),
  });
  progress.clear();
  const report = outcome.result;
  for (const { message } of report.warnings) printWarning(message);
  if (format === 'json') await printJson(report);
  else if (format === 'junit') printDocument(renderTestJunit(report, minCoverage));
  else print(testLines(report, minCoverage));
  for (const cause of report.incomplete) printError(cause);
  return outcome;
}

export function configure(command: Command): void {
  command
    .argument('[path...]', 'suite files, or folders to search for them', ['.'])
    .option('-t, --filter <text>', 'run only the tests whose name or file holds this text')
    .option('--coverage', 'show whether a test saw each rule and exemption pass, and saw it fail')
    .option('--min-coverage <percent>', 'fail if coverage is lower', percentage)
    .option('--mutate', 'change each rule in small ways, and fail if no test notices')
    .option('--max-suggestions <count>', 'for how many survivors to search for a test that kills them', count, 100)
    .option('-w, --watch', 'run again whenever a file changes')
    .addOption(formatOption('text', 'json', 'junit'))
    .addOption(kubeVersionOption())
    .action(verdictAction(run));
}

function run(paths: string[], flags: TestFlags): Promise<Outcome> {
  if (!flags.watch) return runOnce(paths, flags);
  if (paths.includes('-')) throw new Error('--watch cannot read standard input again; name a file or a folder');
  return watch(paths, async (reads) => {
    await runOnce(paths, flags, reads);
    print(['waiting for changes (Ctrl-C to stop)'], process.stderr);
  });
}
