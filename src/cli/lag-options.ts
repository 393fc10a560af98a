// The flags of `watch` that put a proxy between its command and the API server.
import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  EnvtestServers,
  type HistorySink,
  type HistorySource,
  isNeverLate,
  type LagRule,
  LagTotals,
  LiveHistory,
  laggedCluster,
} from '../commands/watch/index.js';
import type { PolicySet } from '../engine/policy/index.js';
import { readBaseline } from '../sources/logs/index.js';
import { type ClusterFlags, clusterFrom, scopeFrom } from './cluster-options.js';
import { parseDurationFlag } from './duration.js';
import { SHIM_COMMAND } from './shim-command.js';

export interface LagFlags {
  lag?: LagRule[];
  baseline?: string;
  envtest?: boolean;
}

const DEFAULT_DELAY = '3s';

function addLagRule(text: string, rules: LagRule[] = []): LagRule[] {
  const [, kind, delay = DEFAULT_DELAY] = /^([a-z][\w.-]*)(?:=(.*))?$/i.exec(text) ?? [];
  if (!kind)
    throw new InvalidArgumentError('Give one kind, and a delay if you like, such as own, pods or jobs.batch=5s.');
  if (isNeverLate(kind)) throw new InvalidArgumentError('Leases and Events are never delayed.');
  const delayMs = parseDurationFlag(delay);
  if (delayMs <= 0) throw new InvalidArgumentError('Give a delay above 0.');
  return [...rules, { kind, delayMs }];
}

export function addLagOptions(command: Command): Command {
  const envtest = "follow each API server that the command starts with controller-runtime's envtest, and no cluster";
  return command
    .option(
      '--lag <kind[=delay]>',
      `give the command a proxy where this kind's watch events are late (default: ${DEFAULT_DELAY}); "own" is the matched kinds; repeatable`,
      addLagRule,
    )
    .option(
      '--baseline <file>',
      'a recording with no lag: a stale overwrite that is like none of its writes is a violation',
    )
    .addOption(new Option('--envtest', envtest).conflicts(['kubeconfig', 'kubeContext']));
}

/** Where the history of a run comes from. `endRun` is called if the proxy can hold no more. */
export async function historyFrom(
  flags: LagFlags & ClusterFlags & { settle?: number },
  set: PolicySet,
  sink: HistorySink,
  { endRun, onWarning }: { endRun(): void; onWarning?: ((message: string) => void) | undefined },
): Promise<HistorySource> {
  const [{ policies }, scope] = [set, scopeFrom(flags)];
  const baseline = flags.baseline === undefined ? undefined : await readBaseline(set, flags.baseline, onWarning);
  const totals = new LagTotals(flags.lag ?? [], (incomplete) => {
    sink.mark({ incomplete });
    endRun();
  });
  const options = { policies, scope, totals, baseline };
  if (flags.envtest) {
    // A single executable is its own script.
    const self = [...new Set([process.execPath, process.argv[1] ?? process.execPath])];
    return new EnvtestServers([...self, SHIM_COMMAND], { ...options, settles: flags.settle !== undefined }, sink);
  }
  const cluster = await clusterFrom(flags);
  return flags.lag ? laggedCluster(cluster, options, sink) : new LiveHistory(cluster, policies, scope, sink);
}
