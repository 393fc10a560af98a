// Prints the verdict on a history, for `replay` and `watch`.
import { closeSync, writeFileSync } from 'node:fs';
import { type ReplayResult, TimelineRecorder } from '../engine/history/index.js';
import type { PolicySet } from '../engine/policy/index.js';
import type { Vap } from '../engine/vap/index.js';
import type { Outcome } from '../model/index.js';
import { renderReplayJunit, renderTimelinePage, stepLines, summaryLines, withoutRepeats } from '../report/index.js';
import { openPrivate } from '../sources/files/index.js';
import type { ReplayOptions } from '../sources/logs/index.js';
import { outcomeFor } from './exit.js';
import { print, printDocument, printJson, printWarning } from './output.js';
import { Progress } from './progress.js';

export interface HistoryFlags {
  html?: string;
  format: 'text' | 'json' | 'junit';
}

/** Prints each finding as `run` comes to it, and then the result. */
export async function reportHistory(
  set: Pick<PolicySet, 'policies'> & { vaps?: readonly Vap[] },
  { format, html }: HistoryFlags,
  run: (listeners: ReplayOptions, progress: Progress) => Promise<Outcome<ReplayResult>>,
): Promise<Outcome<ReplayResult>> {
  const recorder = html === undefined ? undefined : new TimelineRecorder(set.policies);
  const progress = new Progress();
  const unseen = withoutRepeats();
  const listeners: ReplayOptions = {
    onWarning(message) {
      progress.clear();
      printWarning(message);
    },
    onStep(step) {
      recorder?.record(step);
      const lines = format === 'text' ? stepLines(unseen(step)) : [];
      if (lines.length > 0) progress.clear();
      print(lines);
    },
  };
  const outcome = await outcomeFor(format, () => run(listeners, progress).finally(() => progress.clear()));
  const { result } = outcome;

  if (format === 'json') await printJson(result);
  else if (format === 'junit') printDocument(renderReplayJunit(result, set.policies, set.vaps));
  else print(summaryLines(result));
  if (html !== undefined && recorder) writePage(html, renderTimelinePage(result, recorder.timelines()));
  return outcome;
}

function writePage(path: string, page: string): void {
  try {
    const descriptor = openPrivate(path);
    writeFileSync(descriptor, page);
    closeSync(descriptor);
  } catch (error) {
    throw new Error(`--html ${path}: ${(error as Error).message}`);
  }
}
