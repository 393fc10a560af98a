// The log of `serve`: JSON lines on standard error, which may be full, closed or unread.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, pino, stdTimeFunctions } from 'pino';
import { exitNow } from './exit.js';

/** Lines past this much unwritten log are dropped: a stalled reader must not stall reviews, or fill memory. */
const BUFFER_BYTES = 8 * 1024 * 1024;
const FLUSH_WAIT_MS = 1_000;
const CRASHED = 1;

/** Node writes to a pipe without blocking, and queues what does not fit. A write that fails loses only its own line. */
export function createLog(level: string): Logger {
  const { stderr } = process;
  let dropped = 0;
  const log = pino(
    { level, base: null, timestamp: stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    {
      write(line) {
        if (stderr.writableLength > BUFFER_BYTES) dropped++;
        else stderr.write(line);
      },
    },
  );
  stderr.on('error', () => {});
  stderr.on('drain', () => {
    const lines = dropped;
    dropped = 0;
    if (lines > 0) log.error({ lines }, 'dropped log lines that nothing read');
  });
  return log;
}

/** Logs what Node would print as plain text: its warnings, and an error that nothing caught. */
export function logProcessEvents(log: Logger): void {
  // Node prints warnings from a listener of its own, which --no-warnings leaves out.
  if (process.listenerCount('warning') > 0) {
    process.removeAllListeners('warning').on('warning', ({ name, message }) => log.warn({ warning: name }, message));
  }
  process.on('uncaughtException', (error: unknown) => {
    log.error({ cause: error instanceof Error ? error.stack : String(error) }, 'crashed');
    exitNow(CRASHED);
  });
}

/** Unwritten output would keep the process alive for as long as nothing reads it. */
export async function exitAfterFlush(status: number): Promise<never> {
  await Promise.race([new Promise((resolve) => process.stderr.write('', resolve)), sleep(FLUSH_WAIT_MS)]);
  exitNow(status);
}
