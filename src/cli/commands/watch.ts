import { closeSync, openSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { runWatch } from '../../commands/watch/index.js';
import { counted, formatDuration, stringifyJson } from '../../model/index.js';
import { Replay } from '../../sources/logs/index.js';
import { addClusterOptions, type ClusterFlags, clusterFrom, scopeFrom } from '../cluster-options.js';
import { parseDurationFlag } from '../duration.js';
import { checkDestination, type HistoryFlags, reportHistory } from '../history-report.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  type PolicyOptions,
  policiesFrom,
} from '../options.js';
import { printError } from '../output.js';

interface WatchFlags extends PolicyOptions, ClusterFlags, HistoryFlags {
  context?: string[];
  record?: string;
  for?: number;
}

/** Stands for the file in a finding, when there is no recording. */
const LIVE = 'watch';

export function configure(command: Command): void {
  command.argument('[command...]', 'after --: start it once the first lists are in, and stop when it ends');
  addClusterOptions(addPolicyOptions(command))
    .addOption(contextOption())
    .option('--record <file>', 'keep the history, with its true times, for replay')
    .option(
      '--for <duration>',
      'stop after this long, ending the command (default: when it ends, or on Ctrl-C)',
      parseDurationFlag,
    )
    .addOption(formatOption('text', 'json', 'junit'))
    .option('--html <file>', 'also write a page with a timeline for each object')
    .action(run);
}

async function run(command: string[], flags: WatchFlags): Promise<void> {
  // Without this, a file meant for replay would be run, and the command's own flags read as ours.
  if (command.length > 0 && process.argv.at(-command.length - 1) !== '--')
    throw new Error(`put the command after "--", as in: statusgate watch -- ${command.join(' ')}`);
  const { record, html } = flags;
  const set = policiesFrom(flags, { onlyReads: true });
  const context = flags.context && contextFrom(flags);
  if (record === '-') throw new Error('--record needs a file, since the report goes to standard output');
  if (record !== undefined) checkDestination('--record', record);
  if (html !== undefined) checkDestination('--html', html);
  if (record && html && resolve(record) === resolve(html)) throw new Error('--record and --html name the same file');

  let commandStatus = 0;
  let recording: number | undefined;
  try {
    await reportHistory(set, flags, async (listeners, progress) => {
      let [line, violations, startedAt] = [0, 0, 0];
      const replay = new Replay(set, {
        ...listeners,
        context,
        onStep(step) {
          violations += step.violations.length;
          listeners.onStep?.(step);
        },
      });
      let changes = 0;
      await runWatch(await clusterFrom(flags), set.policies, {
        scope: scopeFrom(flags),
        command,
        commandOutput: flags.format === 'text' ? process.stdout.fd : process.stderr.fd,
        forMs: flags.for,
        onStart() {
          startedAt = Date.now();
          // Only now, so that a run which cannot start leaves an earlier recording alone. It may hold Secrets.
          if (record !== undefined) recording = openSync(record, 'w', 0o600);
        },
        onEvent(event) {
          if (recording !== undefined) writeFileSync(recording, `${stringifyJson(event)}\n`);
          if (event.type !== 'BOOKMARK' && !event.listed) changes++;
          replay.push({ value: event, file: record ?? LIVE, line: ++line });
        },
        nextDeadline: () => replay.nextDeadline(),
        onCommandEnd(status) {
          commandStatus = status;
        },
        onTick(current) {
          const elapsed = formatDuration(Math.floor((Date.now() - startedAt) / 1000) * 1000);
          const counts = `${counted(changes, 'change')}, ${counted(violations, 'violation')}`;
          // A command has the terminal to itself.
          if (command.length === 0) progress.show(`${current ? 'watching' : 'reconnecting'}: ${elapsed}, ${counts}`);
        },
      });
      return replay.finish();
    });
  } catch (error) {
    if (commandStatus === 0) throw error;
    printError(error);
  } finally {
    if (recording !== undefined) closeSync(recording);
  }
  if (commandStatus !== 0) process.exitCode = commandStatus;
}
