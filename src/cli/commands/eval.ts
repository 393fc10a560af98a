import type { Command } from 'commander';
import { type EvalResult, evalExpression, UnsetVariable } from '../../commands/eval/index.js';
import { completed, type KubeVersion, type Outcome, stringifyJson } from '../../model/index.js';
import { displayName, parseYaml, readText } from '../../sources/files/index.js';
import { verdictAction } from '../exit.js';
import { formatOption, kubeVersionOption } from '../options.js';
import { print, printJson } from '../output.js';

interface EvalFlags {
  self?: string;
  old?: string;
  kubeVersion?: KubeVersion;
  format: 'text' | 'json';
}

const FLAGS = { self: '--self', oldSelf: '--old' };

export function configure(command: Command): void {
  command
    .argument('<expression>', 'CEL, as in a policy; put -- before one that starts with a minus')
    .option('--self <file>', 'YAML or JSON to read as self, or - for standard input')
    .option('--old <file>', 'the same, for oldSelf')
    .addOption(kubeVersionOption())
    .addOption(formatOption('text', 'json'))
    .action(verdictAction(run));
}

async function run(source: string, flags: EvalFlags): Promise<Outcome> {
  const result = resultOf(source, flags);
  if (flags.format === 'json') await printJson(result);
  else print([`value: ${stringifyJson(result.value)}`, `type:  ${result.type}`, `cost:  ${result.cost}`]);
  return completed();
}

function resultOf(source: string, { self, old, kubeVersion }: EvalFlags): EvalResult {
  if (self === '-' && old === '-') throw new Error('only one of --self and --old can be standard input');
  const read = (path?: string): unknown => (path === undefined ? path : parseYaml(readText(path), displayName(path)));
  try {
    return evalExpression(source, { self: read(self), oldSelf: read(old), now: Date.now(), kubeVersion });
  } catch (error) {
    throw error instanceof UnsetVariable ? new Error(`${error.message}; give ${FLAGS[error.variable]} FILE`) : error;
  }
}
