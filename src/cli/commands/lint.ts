import { type Command, InvalidArgumentError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import {
  CHECKS,
  findingOf,
  type LintConfig,
  type LintResult,
  NO_CONFIG,
  readConfig,
  runLint,
  unknownCheck,
} from '../../commands/lint/index.js';
import type { KubeVersion, Outcome } from '../../model/index.js';
import {
  costLines,
  diagnosticLines,
  diagnosticsJunit,
  githubAnnotations,
  lintSummary,
  proofLines,
  sarifOf,
  withExhibit,
  withHelpOnce,
} from '../../report/index.js';
import { DEFAULT_CONFIG, readConfigFile } from '../config.js';
import { outcomeFor, verdictAction } from '../exit.js';
import { formatOption, kubeVersionOption, repeatable } from '../options.js';
import { print, printDocument, printJson, printWarning, printWorkflowCommands } from '../output.js';

interface Options {
  base?: string;
  kubeVersion?: KubeVersion;
  format: string;
  strict?: boolean;
  cost?: boolean;
  config?: string;
  enable?: string[];
  seed?: number;
  allowEmpty?: boolean;
  go?: string[];
}

function parseSeed(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Expected a whole number of up to nine digits.');
  return Number(text);
}

export function configure(command: Command): void {
  command
    .argument('<path...>', 'files and folders, or - for standard input')
    .option('--base <ref|path>', 'report what breaks since this git ref, file or folder, and only new warnings')
    .addOption(kubeVersionOption())
    .addOption(formatOption('text', 'json', 'sarif', 'github', 'junit'))
    .option('--strict', 'fail on warnings too')
    .option('--cost', "list every rule's share of the cost limits (text and json)")
    .option('--config <file>', `turn checks on and off (default: ${DEFAULT_CONFIG}, if there is one)`)
    .addOption(repeatable('--enable <check>', 'turn on a check that is opt-in'))
    .option('--seed <number>', 'search for witnesses of a change along another route (default: 1)', parseSeed)
    .addOption(repeatable('--go <folder>', 'point findings about rules at the kubebuilder markers in these Go sources'))
    .option('--allow-empty', 'pass when there is nothing to lint, and pass over unrelated files that do not parse')
    .action(verdictAction(run));
}

function configFrom({ config, enable = [] }: Options): LintConfig {
  const mistake = enable.map(unknownCheck).find(Boolean);
  if (mistake) throw new Error(`--enable: ${mistake}`);
  const document = readConfigFile(config);
  const read = document ? readConfig(document) : NO_CONFIG;
  return { ...read, enable: [...read.enable, ...enable] };
}

async function printResult({ result }: Outcome<LintResult>, { format, cost, strict = false }: Options): Promise<void> {
  const { proofs, costs, incomplete } = result;
  const shown = format === 'json' ? result.diagnostics : result.diagnostics.map(withExhibit);
  const files = result.linted.map(({ file }) => file);
  if (format === 'json')
    await printJson({ findings: shown.map(findingOf), proofs, ...(cost && { costs }), incomplete });
  else if (format === 'sarif') await printJson(sarifOf(shown, [...CHECKS.values()], manifest.version));
  else if (format === 'junit') printDocument(diagnosticsJunit('statusgate lint', files, shown, strict));
  else {
    if (format === 'github') printWorkflowCommands(githubAnnotations(shown));
    else print([...diagnosticLines(withHelpOnce(shown)), ...proofLines(proofs), ...costLines(costs)]);
    print([lintSummary(result)]);
  }
}

async function run(paths: string[], options: Options): Promise<Outcome> {
  const { cost, format } = options;
  if (cost && format !== 'text' && format !== 'json') throw new Error('--cost needs --format text or json');
  const outcome = await outcomeFor(format, () =>
    runLint(paths, { ...options, config: configFrom(options), costs: cost, onWarning: printWarning }),
  );
  await printResult(outcome, options);
  return outcome;
}
