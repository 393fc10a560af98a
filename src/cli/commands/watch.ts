import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { runWatch } from '../../commands/watch/index.js';
import { completed, counted, formatDuration, type Outcome } from '../../model/index.js';
import { addClusterOptions, type ClusterFlags } from '../cluster-options.js';
import { checkDestination } from '../destination.js';
import { parseDurationFlag } from '../duration.js';
import { onOutputLost, verdictAction } from '../exit.js';
import { type HistoryFlags, reportHistory } from '../history-report.js';
import { addLagOptions, historyFrom, type LagFlags } from '../lag-options.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  HISTORY_POLICY_HELP,
  type PolicyOptions,
  policiesFrom,
  withDefaultForMatch,
} from '../options.js';
import { printError } from '../output.js';

interface WatchFlags extends PolicyOptions, ClusterFlags, HistoryFlags, LagFlags {
  record?: string;
  for?: number;
  settle?: number;
}

export function configure(command: Command): void {
  command.argument('[command...]', 'after --: start it once the first lists are in, and stop when it ends');
  addLagOptions(addClusterOptions(addPolicyOptions(command, HISTORY_POLICY_HELP)))
    .addOption(contextOption())
    .option('--record <file>', 'keep the history, with its true times, for replay')
    .option(
      '--for <duration>',
      'stop after this long, ending the command (default: when it ends, or on Ctrl-C)',
      parseDurationFlag,
    )
    .option(
      '--settle <duration>',
      'at the end, wait this long for failing rules over time to hold; those that still fail are violations',
      parseDurationFlag,
    )
    .addOption(formatOption('text', 'json', 'junit'))
    .option('--html <file>', 'also write a page with a timeline for each object')
    .action(verdictAction(run));
}

async function run(command: string[], flags: WatchFlags): Promise<Outcome> {
  // Without this, a file meant for replay would be run, and the command's own flags read as ours.
  if (command.length > 0 && process.argv.at(-command.length - 1) !== '--')
    throw new Error(`put the command after "--", as in: statusgate watch -- ${command.join(' ')}`);
  if (command.length === 0 && (flags.lag || flags.envtest))
    throw new Error(
      `${flags.envtest ? '--envtest' : '--lag'} needs a command to run, as in: statusgate watch … -- go test ./...`,
    );
  const { record, html, baseline } = flags;
  const set = policiesFrom(withDefaultForMatch(flags), { onlyReads: true, isLagged: flags.lag !== undefined });
  const context = flags.context && contextFrom(flags, set.contextSelectors);
  if (record === '-') throw new Error('--record needs a file, since the report goes to standard output');
  if (record !== undefined) checkDestination('--record', record, baseline && existsSync(baseline) ? [baseline] : []);
  if (html !== undefined) checkDestination('--html', html);
  if (record && html && resolve(record) === resolve(html)) throw new Error('--record and --html name the same file');

  const endedEarly = new AbortController();
  const endRun = (): void => endedEarly.abort();
  onOutputLost(endRun);
  let commandStatus = 0;
  try {
    const outcome = await reportHistory(set, flags, (listeners, progress) =>
      runWatch(set, {
        ...listeners,
        follow: (sink) => historyFrom(flags, set, sink, { endRun, onWarning: listeners.onWarning }),
        context,
        record,
        command,
        commandOutput: flags.format === 'text' ? process.stdout.fd : process.stderr.fd,
        forMs: flags.for,
        // An envtest server is gone before the command ends, so there is nothing to wait for.
        settleMs: flags.envtest ? undefined : flags.settle,
        signal: endedEarly.signal,
        onCommandEnd(status) {
          commandStatus = status;
        },
        onProgress({ current, elapsedMs, changes, violations }) {
          const elapsed = formatDuration(Math.floor(elapsedMs / 1000) * 1000);
          const counts = `${counted(changes, 'change')}, ${counted(violations, 'violation')}`;
          // A command has the terminal to itself.
          if (command.length === 0) progress.show(`${current ? 'watching' : 'reconnecting'}: ${elapsed}, ${counts}`);
        },
      }),
    );
    return { ...outcome, commandStatus };
  } catch (error) {
    // The command's own failure decides the exit status, even when there is no verdict.
    if (commandStatus === 0) throw error;
    printError(error);
    return completed(commandStatus);
  }
}
