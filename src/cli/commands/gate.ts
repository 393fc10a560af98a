import type { Command } from 'commander';
import {
  parseResourceArguments,
  type ResourceArgument,
  readManifestTargets,
  runGate,
} from '../../commands/gate/index.js';
import type { Outcome } from '../../model/index.js';
import { gateLines, waitingLine } from '../../report/index.js';
import { addClusterOptions, type ClusterFlags, clusterFrom, scopeFrom } from '../cluster-options.js';
import { durationOption } from '../duration.js';
import { verdictAction } from '../exit.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  type PolicyOptions,
  policiesFrom,
  repeatable,
} from '../options.js';
import { print, printError, printJson } from '../output.js';

interface GateFlags extends PolicyOptions, ClusterFlags {
  filename?: string[];
  from?: string[];
  allNamespaces?: boolean;
  timeout: number;
  interval: number;
  stableFor: number;
  format: 'text' | 'json';
}

export function configure(command: Command): void {
  addPolicyOptions(command, 'a built-in gate, a file or a folder (default for named objects: ready)')
    .argument('[objects...]', 'wait for exactly these: each KIND/NAME, or one KIND for all its objects')
    .addOption(repeatable('-f, --filename <file>', 'wait for exactly the objects that these manifests name'))
    .addOption(repeatable('--from <file>', 'judge the objects in this file or folder once, with no cluster'))
    .addOption(durationOption('--timeout <duration>', 'how long to wait; 0 tries once', '60s'))
    .addOption(durationOption('--interval <duration>', 'the pause between lists, where watching fails', '5s'))
    .addOption(
      durationOption('--stable-for <duration>', 'how long the objects must stay ready', '0').conflicts('from'),
    );
  addClusterOptions(command)
    .addOption(contextOption())
    .addOption(formatOption('text', 'json'))
    .action(verdictAction(run));
}

function checkFlags(resources: readonly ResourceArgument[], options: GateFlags): void {
  if (!options.policy && !options.filename && resources.length === 0)
    throw new Error('name a gate with --policy, such as argocd-ready, or name objects: KIND/NAME or -f FILE');
  if (options.interval === 0) throw new Error('--interval must be more than 0');
  if (options.stableFor > 0 && options.stableFor >= options.timeout)
    throw new Error('--timeout (60s by default) must be longer than --stable-for');
  const isExact = options.filename || resources.some(({ name }) => name);
  if (isExact && (options.selector || options.excludeNamespace || options.allNamespaces))
    throw new Error('KIND/NAME and -f name exact objects, so -l, -A and --exclude-namespace do not apply');
}

async function run(words: string[], options: GateFlags): Promise<Outcome> {
  const resources = parseResourceArguments(words);
  checkFlags(resources, options);
  const set = policiesFrom({ ...options, policy: options.policy ?? ['ready'] });
  if (set.gates.length === 0) {
    const names = set.policies.map(({ name }) => name).join(', ');
    throw new Error(`no StatusGate was loaded: ${names} is for writes, which check, replay and serve judge`);
  }
  const targets = options.filename && readManifestTargets(options.filename, options.namespace);
  let said = '';
  const outcome = await runGate(set, {
    scope: { ...scopeFrom(options), targets },
    resources,
    context: options.context && contextFrom(options, set.contextSelectors),
    from: options.from ?? (await clusterFrom(options)),
    timeoutMs: options.timeout,
    intervalMs: options.interval,
    stableForMs: options.stableFor,
    onWaiting(result) {
      const line = waitingLine(result);
      if (line !== said) print([line], process.stderr);
      said = line;
    },
  });
  const { result } = outcome;
  if (options.format === 'json') await printJson(result);
  else if (result.error === undefined) print(gateLines(result));
  if (result.error !== undefined || options.format === 'json') for (const cause of result.incomplete) printError(cause);
  return outcome;
}
