// The time for rules over time. It starts from the system's clock, but does not move when that clock is set.
import { uptime } from 'node:os';

const BEAT_MS = 100;
/** A beat that is this late means that the process was stopped, starved or busy, and read nothing meanwhile. */
const PAUSE_MS = 500;
/** Some systems give their uptime in whole seconds. */
const SHORTEST_SLEEP_MS = 2000;

const listeners = new Set<(since: number) => void>();
let origin = Date.now() - performance.now();
let bootedAt = performance.now() - uptime() * 1000;
let wallOffset = 0;
let lastBeat = 0;
let timer: NodeJS.Timeout | undefined;

/** The monotonic clock stands still while the machine sleeps. Its uptime does not, which tells sleep from a step. */
function countSleep(): void {
  const booted = performance.now() - uptime() * 1000;
  if (bootedAt - booted >= SHORTEST_SLEEP_MS) origin += bootedAt - booted;
  bootedAt = booted;
  wallOffset = Date.now() - origin - performance.now();
}

/** Milliseconds since the epoch. If the process has been paused, the listeners hear of that before this returns. */
export function steadyNow(): number {
  if (Math.abs(Date.now() - origin - performance.now() - wallOffset) >= SHORTEST_SLEEP_MS) countSleep();
  const [since, now] = [lastBeat, Math.floor(origin + performance.now())];
  lastBeat = now;
  if (now - since >= PAUSE_MS) for (const listener of listeners) listener(since);
  return now;
}

/** Calls the listener after each pause of this process, with the time when it began, until the signal aborts. */
export function onPause(listener: (since: number) => void, signal: AbortSignal): void {
  steadyNow();
  listeners.add(listener);
  timer ??= setInterval(steadyNow, BEAT_MS).unref();
  signal.addEventListener('abort', () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  });
}
