import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findFiles } from '../input/index.js';

const INTERVAL_MS = 250;

function stampsOf(path: string): [string, string][] {
  try {
    return findFiles([path]).map((file) => {
      const { mtimeMs, size, ino } = statSync(file);
      return [file, `${mtimeMs} ${size} ${ino}`];
    });
  } catch {
    // An editor may save by removing the file first. The next run reports it if it stays away.
    return [];
  }
}

function stamps(paths: Iterable<string>): Map<string, string> {
  return new Map([...paths].map((path) => [path, stampsOf(path).join()]));
}

/**
 * Calls `run` now, and again whenever a file changes among `paths` or among those that the last run said it read.
 * It polls, since file events are lost on mounted folders and when an editor replaces a file.
 */
export async function watch(
  paths: readonly string[],
  run: (reads: (path: string) => void) => Promise<void>,
): Promise<never> {
  for (;;) {
    // Each stamp is taken before the read, so that a change made during a run brings another.
    const before = stamps(paths);
    await run((path) => {
      if (!before.has(path)) before.set(path, stampsOf(path).join());
    });
    do await sleep(INTERVAL_MS);
    while ([...stamps(before.keys())].every(([path, stamp]) => before.get(path) === stamp));
  }
}
