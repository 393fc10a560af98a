// Clocks that do not run by themselves, so that no result depends on how fast or how busy the machine is.
import { fileURLToPath } from 'node:url';
import { beforeEach, onTestFinished, vi } from 'vitest';

/** Until the test ends, time passes only when the test advances it. Sockets and `until` go on working. */
export function stopClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Stands in for `node:timers/promises`, whose own timers cannot be faked. */
export const promisedTimers = {
  setTimeout: (milliseconds, value, { signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        clearTimeout(timer);
        reject(signal.reason);
      };
      const timer = setTimeout(() => {
        signal?.removeEventListener('abort', abort);
        resolve(value);
      }, milliseconds);
      signal?.addEventListener('abort', abort, { once: true });
    }),
};

/** The commands that this file's tests start never give up on a slow server. */
export function usePatientCommands() {
  const preload = JSON.stringify(fileURLToPath(new URL('patient.cjs', import.meta.url)));
  beforeEach(() => {
    vi.stubEnv('NODE_OPTIONS', `${process.env.NODE_OPTIONS ?? ''} --require ${preload}`);
    return () => void vi.unstubAllEnvs();
  });
}
