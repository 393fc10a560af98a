// Prints the verdict on a history, for `replay` and `watch`.
import { accessSync, constants, existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type ReplayResult, TimelineRecorder } from '../engine/history/index.js';
import type { PolicySet } from '../engine/policy/index.js';
import type { Vap } from '../engine/vap/index.js';
import type { Outcome } from '../model/index.js';
import { renderReplayJunit, renderTimelinePage, stepLines, summaryLines } from '../report/index.js';
import type { ReplayOptions } from '../sources/logs/index.js';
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
  const listeners: ReplayOptions = {
    onWarning(message) {
      progress.clear();
      printWarning(message);
    },
    onStep(step) {
      recorder?.record(step);
      const lines = format === 'text' ? stepLines(step) : [];
      if (lines.length > 0) progress.clear();
      print(lines);
    },
  };
  const outcome = await run(listeners, progress).finally(() => progress.clear());
  const { result } = outcome;

  if (format === 'json') await printJson(result);
  else if (format === 'junit') printDocument(renderReplayJunit(result, set.policies, set.vaps));
  else print(summaryLines(result));
  if (html !== undefined && recorder) writeFileSync(html, renderTimelinePage(result, recorder.timelines()));
  return outcome;
}

/** Refuses, before a long run starts, an output file that cannot be written or that is one of the inputs. */
export function checkDestination(flag: string, path: string, inputs: readonly string[] = []): void {
  const refuse = (reason: string): Error => new Error(`${flag} ${path}: ${reason}`);
  const exists = existsSync(path);
  if (exists && statSync(path).isDirectory()) throw refuse('is a folder, not a file');
  if (exists && inputs.some((input) => realpathSync(input) === realpathSync(path)))
    throw refuse('is one of the inputs');
  try {
    accessSync(exists ? path : dirname(path), constants.W_OK);
  } catch {
    throw refuse(existsSync(dirname(path)) ? 'permission denied' : 'no such folder');
  }
}
