import { type Command, InvalidArgumentError } from 'commander';
import { runSuites, type TestOptions, type TestReport, watch } from '../../commands/test/index.js';
import { renderTestJunit, testLines } from '../../report/index.js';
import { formatOption, kubeVersionOption } from '../options.js';
import { print, printDocument, printError, printJson, printMessage } from '../output.js';
import { Progress } from '../progress.js';

interface TestFlags extends Pick<TestOptions, 'filter' | 'coverage' | 'mutate' | 'maxSuggestions' | 'kubeVersion'> {
  minCoverage?: number;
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

function statusOf({ errors, failed, coverage, mutants = [] }: TestReport, minCoverage = 0): number {
  if (errors.length > 0) return 2;
  return failed > 0 || (coverage?.percent ?? 100) < minCoverage || mutants.some(({ status }) => status === 'survived')
    ? 1
    : 0;
}

async function runOnce(paths: string[], flags: TestFlags, reads?: (path: string) => void): Promise<void> {
  const { format, minCoverage } = flags;
  const progress = new Progress();
  const report = await runSuites(paths, {
    ...flags,
    coverage: flags.coverage || minCoverage !== undefined,
    reads,
    progress: (what, done, total) => progress.show(`${done} of ${total} ${what}`),
  });
  progress.clear();
  for (const { message } of report.warnings) printMessage('warning', message);
  if (format === 'json') printJson(report);
  else if (format === 'junit') printDocument(renderTestJunit(report, minCoverage));
  else print(testLines(report, minCoverage));
  for (const { message } of report.errors) printError(message);
  process.exitCode = statusOf(report, minCoverage);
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
    .action(async (paths: string[], flags: TestFlags) => {
      if (!flags.watch) return runOnce(paths, flags);
      if (paths.includes('-')) throw new Error('--watch cannot read standard input again; name a file or a folder');
      return watch(paths, async (reads) => {
        await runOnce(paths, flags, reads);
        print(['waiting for changes (Ctrl-C to stop)'], process.stderr);
      });
    });
}
