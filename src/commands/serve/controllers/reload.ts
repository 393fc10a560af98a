import { fingerprint } from '../../../sources/files/index.js';
import type { Recorders } from '../admission/record.js';
import type { Runnable } from './manager.js';
import { WorkLoop } from './work-loop.js';

export interface Reloadable {
  /** For the log and the metrics. */
  source: 'policies' | 'context' | 'certificate' | 'client-ca';
  /** Asked each time, since a folder may gain or lose files. */
  files(): string[];
  /** Throws if it refuses a file, whose last good version then stays in use. */
  reload(): void | Promise<void>;
}

const POLL_MS = 250;

/** Call this before the first load and start the result after it, and no change falls between. */
export function prepareReloads({ source, files, reload }: Reloadable, { log, metrics }: Recorders): Runnable {
  let loaded = fingerprint(files);
  let seen = loaded;
  const poll = async (): Promise<void> => {
    const before = seen;
    seen = fingerprint(files);
    // Files that are still changing may be half written.
    if (seen === loaded || seen !== before) return;
    loaded = seen;
    let succeeded = true;
    try {
      await reload();
      log.info({ source }, 'reloaded');
    } catch (error) {
      succeeded = false;
      log.error({ source, cause: (error as Error).message }, 'reload failed; still using the last good version');
    }
    metrics.reloads.inc({ source, result: succeeded ? 'success' : 'failure' });
    metrics.lastReloadSuccessful.set({ source }, Number(succeeded));
  };
  metrics.lastReloadSuccessful.set({ source }, 1);
  for (const result of ['success', 'failure']) metrics.reloads.inc({ source, result }, 0);
  return new WorkLoop(() => poll().then(() => POLL_MS));
}
