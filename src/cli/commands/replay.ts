import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { runReplay } from '../../commands/replay/index.js';
import type { Outcome } from '../../model/index.js';
import { findLogs, readBaseline } from '../../sources/logs/index.js';
import { checkDestination } from '../destination.js';
import { parseTimeFlag } from '../duration.js';
import { verdictAction } from '../exit.js';
import { type HistoryFlags, reportHistory } from '../history-report.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  HISTORY_POLICY_HELP,
  MAY_HOLD_VAPS,
  type PolicyOptions,
  pipelineFrom,
  withDefaultForMatch,
} from '../options.js';

interface ReplayFlags extends PolicyOptions, HistoryFlags {
  until?: number;
  refused?: boolean;
  baseline?: string;
}

export function configure(command: Command): void {
  command.argument(
    '<file...>',
    "audit logs, a cloud's exports of them, watch streams, folders, or - for standard input",
  );
  addPolicyOptions(command, `${HISTORY_POLICY_HELP}; ${MAY_HOLD_VAPS}`)
    .addOption(contextOption())
    .option('--until <time>', "end the history at this RFC 3339 time (default: the input's last event)", parseTimeFlag)
    .option('--refused', 'also list the writes that were refused: to the kinds of --policy, or without it to any')
    .option('--baseline <file>', 'for a recording of watch --lag: a run with no lag, in place of the one that it had')
    .addOption(formatOption('text', 'json', 'junit'))
    .option('--html <file>', 'also write a page with a timeline for each object')
    .action(verdictAction(run));
}

async function run(paths: string[], flags: ReplayFlags): Promise<Outcome> {
  const { policies: set, vaps } = pipelineFrom(withDefaultForMatch(flags), {
    onlyReads: true,
    isLagged: flags.baseline !== undefined,
  });
  const context = flags.context && contextFrom(flags, set.contextSelectors);
  const files = findLogs(paths);
  const onDisk = files.filter((file) => file !== '-' && statSync(file).isFile());
  if (flags.html !== undefined) checkDestination('--html', flags.html, onDisk);

  const total = onDisk.reduce((sum, file) => sum + statSync(file).size, 0);
  const refused = flags.refused ? (flags.policy || flags.match ? 'matched' : 'all') : undefined;
  let read = 0;
  return reportHistory({ policies: set.policies, vaps: vaps.bound }, flags, async (listeners, progress) => {
    const baseline =
      flags.baseline === undefined ? undefined : await readBaseline(set, flags.baseline, listeners.onWarning);
    const onBytes = (count: number): void => {
      read += count;
      const share = onDisk.length === files.length && total >= read ? ` (${Math.floor((100 * read) / total)}%)` : '';
      progress.show(`read ${(read / 1e6).toFixed(1)} MB${share}`);
    };
    return runReplay(set, files, { ...listeners, context, vaps, until: flags.until, refused, baseline, onBytes });
  });
}
