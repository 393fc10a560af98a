// One run of `watch`: from the first lists, through a command or a span of time, until the watches have caught up.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import type { ReplayResult } from '../../engine/history/index.js';
import type { Policy, PolicySet } from '../../engine/policy/index.js';
import { type ObjectScope, type Outcome, stringifyJson } from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { Replay, type ReplayOptions } from '../../sources/logs/index.js';
import { LiveHistory, type RecordedEvent } from './live.js';
import { planWatches } from './targets.js';

export interface WatchRunOptions extends Pick<ReplayOptions, 'context' | 'onStep' | 'onWarning'> {
  scope: ObjectScope;
  /** A program and its arguments. The run ends when it does. */
  command: readonly string[];
  /** The file descriptor for the command's standard output. */
  commandOutput: number;
  forMs: number | undefined;
  /** The file to keep the history in. */
  record: string | undefined;
  /** Called with the status that a shell would give. */
  onCommandEnd(status: number): void;
  /** Called a few times a second. `current` is false while a watch is down. */
  onProgress(progress: { current: boolean; elapsedMs: number; changes: number; violations: number }): void;
}

interface WatchListeners {
  /** The first lists are in, and their events follow. */
  onStart(): void;
  /** If it throws, the run ends with that error. */
  onEvent(event: RecordedEvent): void;
  /** When time alone next matters. A BOOKMARK follows soon after. */
  nextDeadline(): number | undefined;
  onTick(current: boolean): void;
}

/** Stands for the file in a finding, when there is no recording. */
const LIVE = 'watch';
const TICK_MS = 250;
const CATCH_UP_MS = 30_000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function statusOf(child: ChildProcess, program: string): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal as NodeJS.Signals]));
    child.on('error', ({ code, message }: NodeJS.ErrnoException) =>
      reject(new Error(`cannot run ${program}: ${code === 'ENOENT' ? 'no such command' : message}`)),
    );
  });
}

/** Judges a cluster's history as it happens. Throws, with the cause, if there was nothing to judge. */
export async function runWatch(
  cluster: Cluster,
  set: PolicySet,
  options: WatchRunOptions,
): Promise<Outcome<ReplayResult>> {
  const { record, context, onStep, onWarning } = options;
  const replay = new Replay(set, { context, onStep, onWarning });
  let [line, changes, startedAt] = [0, 0, 0];
  let recording: number | undefined;
  try {
    await followCluster(cluster, set.policies, {
      ...options,
      onStart() {
        startedAt = Date.now();
        // It is opened only now, so that a run which cannot start leaves an earlier recording alone. It may hold Secrets.
        if (record !== undefined) recording = openSync(record, 'w', 0o600);
      },
      onEvent(event) {
        if (recording !== undefined) writeFileSync(recording, `${stringifyJson(event)}\n`);
        if (event.type !== 'BOOKMARK' && !event.listed) changes++;
        replay.push({ value: event, file: record ?? LIVE, line: ++line });
      },
      nextDeadline: () => replay.nextDeadline(),
      onTick: (current) =>
        options.onProgress({ current, elapsedMs: Date.now() - startedAt, changes, violations: replay.violations }),
    });
  } finally {
    if (recording !== undefined) closeSync(recording);
  }
  return replay.finish();
}

async function followCluster(
  cluster: Cluster,
  policies: readonly Policy[],
  options: WatchRunOptions & WatchListeners,
): Promise<void> {
  const {
    scope,
    command: [program, ...args],
    forMs,
  } = options;
  const failed = new AbortController();
  /** What a signal, the end of the time or a failure does at this stage of the run. */
  let interrupt: (signal: NodeJS.Signals, passOn: boolean) => void = () => {};
  const history = new LiveHistory(cluster, await planWatches(cluster, policies, scope), scope, (event) => {
    try {
      if (!failed.signal.aborted) options.onEvent(event);
    } catch (error) {
      // Thrown from here, it would only make the watch list again.
      failed.abort(error);
      interrupt('SIGTERM', true);
    }
  });
  // A terminal sends its interrupt to the command as well, and many take a second one to mean "skip the clean-up".
  const onSignal = (signal: NodeJS.Signals): void => interrupt(signal, signal !== 'SIGINT' || !process.stdin.isTTY);
  const timers: NodeJS.Timeout[] = [];
  try {
    await history.open(program !== undefined);
    options.onStart();
    history.start();
    failed.signal.throwIfAborted();
    for (const signal of SIGNALS) process.on(signal, onSignal);
    const tick = (): void => {
      // While a watch is down the clock stands still, since what is due may have been put right unseen.
      if (history.current && (options.nextDeadline() ?? Infinity) <= Date.now()) history.bookmark();
      options.onTick(history.current);
    };
    timers.push(setInterval(tick, TICK_MS));
    if (forMs !== undefined) timers.push(setTimeout(() => interrupt('SIGTERM', true), forMs));

    const commandStatus = await new Promise<number>((resolve, reject) => {
      interrupt = () => resolve(0);
      if (program === undefined) return;
      const child = spawn(program, args, { stdio: ['inherit', options.commandOutput, 'inherit'] });
      interrupt = (signal, passOn) => passOn && child.kill(signal);
      statusOf(child, program).then(resolve, reject);
    });
    options.onCommandEnd(commandStatus);
    failed.signal.throwIfAborted();

    clearTimeout(timers[1]);
    const givingUp = new AbortController();
    interrupt = () => givingUp.abort();
    timers.push(setTimeout(() => givingUp.abort(), CATCH_UP_MS));
    await history.finish(givingUp.signal);
    failed.signal.throwIfAborted();
  } finally {
    history.stop();
    for (const timer of timers) clearTimeout(timer);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
