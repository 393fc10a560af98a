import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type GateVerdict, gateViolation } from '../../engine/policy/index.js';
import type { KubeObject } from '../../model/index.js';
import { ApiError } from '../../sources/cluster/index.js';

/** The verdict on the last snapshot. With `error`, the last attempt got none, and there is no verdict. */
export interface GateResult extends GateVerdict {
  attempts: number;
  error?: string;
}

/** Takes one snapshot and judges it. Throws if the snapshot cannot be had. */
export type Poll = (signal: AbortSignal) => Promise<GateVerdict>;

export interface GateChange {
  /** Changes may have been missed. */
  gap?: boolean;
  /** The object that changed, if no verdict but its own can depend on the change. */
  only?: KubeObject;
}

export interface GateWatches {
  /** Does nothing if they are started already. */
  start(onChange: (change: GateChange) => void): void;
  /** The verdict on what they hold, or on `only` one object of it. Undefined unless all are up to date. */
  verdict(only?: KubeObject): GateVerdict | undefined;
}

export interface WaitOptions {
  timeoutMs: number;
  /** The pause between polls, while there are no watches to rely on. */
  intervalMs: number;
  /** How long the objects must stay ready. */
  stableForMs?: number;
  watches?: GateWatches;
  /** Told of each attempt that another will follow. */
  onWaiting?(result: GateResult): void;
}

/** The last attempt starts at the deadline, and a large list takes a while. */
const GRACE_MS = 5000;
/** Changes that come this close together are judged at once. */
const BATCH_MS = 50;
/** Judging changes one by one may take half of the time, and may run this far ahead of that. */
const BURST_MS = 1000;

/**
 * Waits until the objects are ready, a terminal rule fails, or the time is up. An API error does not end the wait:
 * a gate often starts before the CRD, the RoleBinding or the server that it needs.
 */
export async function waitUntilReady(poll: Poll, options: WaitOptions): Promise<GateResult> {
  const { timeoutMs, intervalMs, stableForMs = 0, watches, onWaiting } = options;
  const deadline = performance.now() + timeoutMs;
  let stableAt = Number.POSITIVE_INFINITY;
  let nextPoll = 0;
  let changed = new AbortController();
  let busyUntil = 0;
  /** A change that there is no time to judge counts as a lapse, so that the deadline is kept and none is hidden. */
  const isLapse = ({ gap, only }: GateChange): boolean => {
    const startedAt = performance.now();
    if (gap || busyUntil > startedAt + BURST_MS) return true;
    const ready = watches?.verdict(only)?.ready;
    busyUntil = Math.max(busyUntil, startedAt) + 2 * (performance.now() - startedAt);
    return ready !== true;
  };
  const onChange = (change: GateChange): void => {
    // While the objects count as ready, each change is judged by itself: a batch could hide a short lapse.
    if (Number.isFinite(stableAt) && !isLapse(change)) return;
    stableAt = Number.POSITIVE_INFINITY;
    changed.abort();
  };

  for (let attempts = 1; ; ) {
    const now = performance.now();
    changed = new AbortController();
    // A watch on a dead connection is silent too, so the end of a quiet time is confirmed by a list.
    const needsList = now >= Math.min(deadline, stableAt);
    let verdict: Omit<GateResult, 'attempts'> | undefined = needsList ? undefined : watches?.verdict();
    if (!verdict && (needsList || now >= nextPoll)) verdict = await tryOnce(poll, Math.max(deadline - now, GRACE_MS));
    if (verdict) {
      nextPoll = performance.now() + intervalMs;
      stableAt = verdict.ready ? Math.min(stableAt, performance.now() + stableForMs) : Number.POSITIVE_INFINITY;
      const isEarly = verdict.ready && stableForMs > 0 && now < stableAt;
      const result: GateResult = { ...(isEarly ? notYetStable(verdict, stableForMs) : verdict), attempts: attempts++ };
      if (result.ready || result.terminal || now >= deadline || (result.error && performance.now() >= deadline))
        return result;
      onWaiting?.(result);
      watches?.start(onChange);
    }
    const pause = Math.max(0, Math.min(deadline, stableAt, nextPoll) - performance.now());
    await sleep(pause, undefined, { signal: changed.signal }).catch(() => sleep(BATCH_MS));
  }
}

function notYetStable(verdict: GateVerdict, stableForMs: number): GateVerdict {
  const unstable = gateViolation('gate', 'stable-for', `ready now, but not yet for ${stableForMs / 1000}s`);
  return { ...verdict, ready: false, violations: [unstable, ...verdict.violations] };
}

async function tryOnce(poll: Poll, limitMs: number): Promise<Omit<GateResult, 'attempts'>> {
  const controller = new AbortController();
  // Every list of the attempt listens to it.
  setMaxListeners(0, controller.signal);
  const timer = setTimeout(() => controller.abort(), limitMs);
  try {
    return await poll(controller.signal);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const cause = controller.signal.aborted
      ? `no answer within ${Math.round(limitMs / 1000)}s: ${error.message}`
      : error.message;
    return { ready: false, terminal: false, violations: [], exemptions: [], objects: 0, error: cause };
  } finally {
    clearTimeout(timer);
    // When one list fails, the others are of no use.
    controller.abort();
  }
}
