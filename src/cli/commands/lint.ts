import { type Command, InvalidArgumentError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import {
  type Base,
  CHECKS,
  findingOf,
  type LintConfig,
  type LintResult,
  lintDocuments,
  NO_CONFIG,
  pointAtMarkers,
  readBase,
  readConfig,
  readGo,
  readSources,
  unknownCheck,
} from '../../commands/lint/index.js';
import type { KubeVersion } from '../../model/index.js';
import {
  costLines,
  diagnosticLines,
  diagnosticsJunit,
  githubAnnotations,
  lintSummary,
  proofLines,
  sarifOf,
  witnessLines,
} from '../../report/index.js';
import { type Document, displayName, stringifyYaml } from '../../sources/files/index.js';
import { DEFAULT_CONFIG, readConfigFile } from '../config.js';
import { formatOption, kubeVersionOption, repeatable } from '../options.js';
import { print, printDocument, printJson, printMessage, printWorkflowCommands } from '../output.js';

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
    .action(run);
}

function warn(message: string): void {
  printMessage('warning', message);
}

function configFrom({ config, enable = [] }: Options): LintConfig {
  const mistake = enable.map(unknownCheck).find(Boolean);
  if (mistake) throw new Error(`--enable: ${mistake}`);
  const document = readConfigFile(config);
  const read = document ? readConfig(document) : NO_CONFIG;
  return { ...read, enable: [...read.enable, ...enable] };
}

function printResult(result: LintResult, { format, cost, strict = false }: Options): void {
  const shown = result.diagnostics.map((one) =>
    one.witness && format !== 'json'
      ? { ...one, exhibit: witnessLines(one.witness, stringifyYaml, one.witnessShows) }
      : one,
  );
  const files = result.linted.map(({ file }) => file);
  if (format === 'json')
    printJson({ findings: shown.map(findingOf), proofs: result.proofs, ...(cost && { costs: result.costs }) });
  else if (format === 'sarif') printJson(sarifOf(shown, [...CHECKS.values()], manifest.version));
  else if (format === 'junit') printDocument(diagnosticsJunit('statusgate lint', files, shown, strict));
  else {
    if (format === 'github') printWorkflowCommands(githubAnnotations(shown));
    else print([...diagnosticLines(shown), ...proofLines(result.proofs), ...costLines(result.costs)]);
    print([lintSummary(result)]);
  }
}

function run(paths: string[], options: Options): void {
  const { kubeVersion, seed, cost, format } = options;
  if (cost && format !== 'text' && format !== 'json') throw new Error('--cost needs --format text or json');
  const config = configFrom(options);
  const go = options.go && readGo(options.go);
  const { base: ref } = options;
  const base =
    ref === undefined
      ? undefined
      : (documents: readonly Document[]): Base => readBase(ref, paths, documents, config.exclude, warn);
  const result = lintDocuments(readSources(paths, config.exclude, warn, options.allowEmpty), {
    base,
    config,
    kubeVersion,
    seed,
    costs: cost,
  });
  if (result.linted.length === 0 && result.diagnostics.length === 0 && !options.allowEmpty) {
    const where = paths.map(displayName).join(', ');
    throw new Error(`nothing to lint: no CRD, policy, Job or Argo CD manifest in ${where}`);
  }
  if (result.lacksSolver) warn('nothing is proved, as the optional package z3-solver is not installed or did not load');
  printResult(go ? { ...result, diagnostics: pointAtMarkers(result.diagnostics, go) } : result, options);
  if (result.diagnostics.some(({ severity }) => options.strict || severity === 'error')) process.exitCode = 1;
}
