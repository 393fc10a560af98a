import { setTimeout as sleep } from 'node:timers/promises';
import { findFiles, fingerprint } from '../../sources/files/index.js';

const INTERVAL_MS = 250;

const stampOf = (path: string): string => fingerprint(() => findFiles([path]));

/** Calls `run` now, and again whenever a file changes among `paths` or among those that the last run said it read. */
export async function watch(
  paths: readonly string[],
  run: (reads: (path: string) => void) => Promise<void>,
): Promise<never> {
  for (;;) {
    // Each stamp is taken before the read, so that a change made during a run brings another.
    const before = new Map(paths.map((path) => [path, stampOf(path)]));
    await run((path) => {
      if (!before.has(path)) before.set(path, stampOf(path));
    });
    do await sleep(INTERVAL_MS);
    while ([...before].every(([path, stamp]) => stampOf(path) === stamp));
  }
}
