// One run of `watch`: from the first lists, through a command or a span of time, until the watches have caught up.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReplayResult } from '../../engine/history/index.js';
import type { PolicySet } from '../../engine/policy/index.js';
import type { Outcome } from '../../model/index.js';
import { Replay, type ReplayOptions } from '../../sources/logs/index.js';
import { ProcessGroup } from './process-group.js';
import { Recorder } from './recorder.js';
import type { HistorySink, HistorySource } from './types.js';

export interface WatchRunOptions extends Pick<ReplayOptions, 'context' | 'onStep' | 'onWarning'> {
  /** Makes the source of the history. */
  follow(sink: HistorySink): Promise<HistorySource>;
  /** A program and its arguments. The run ends when it does. */
  command: readonly string[];
  /** The file descriptor for the command's standard output. */
  commandOutput: number;
  forMs: number | undefined;
  settleMs: number | undefined;
  /** The file to keep the history in. */
  record: string | undefined;
  /** Ends the run early, as when its output is lost. */
  signal: AbortSignal;
  /** Called with the status that a shell would give, unless the run itself ended the command. */
  onCommandEnd(status: number): void;
  /** Called a few times a second. `current` is false while a watch is down. */
  onProgress(progress: { current: boolean; elapsedMs: number; changes: number; violations: number }): void;
}

const TICK_MS = 250;
const CATCH_UP_MS = 30_000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Judges a cluster's history as it happens. Throws, with the cause, if there was nothing to judge. */
export async function runWatch(set: PolicySet, options: WatchRunOptions): Promise<Outcome<ReplayResult>> {
  const { record, context, onStep, onWarning } = options;
  const replay = new Replay(set, { context, onStep, onWarning });
  const recorder = new Recorder(replay, record, set.policies);
  const source = await options.follow(recorder);
  try {
    await source.open(options.command.length > 0);
    await new WatchRun(source, recorder, replay, options).run();
  } finally {
    source.stop();
    recorder.close();
  }
  return replay.finish();
}

class WatchRun {
  private group: ProcessGroup | undefined;
  /** Cuts the present stage short. It is given the signal that this process received, if that is the cause. */
  private interrupt: (signal?: NodeJS.Signals) => void = () => {};
  /** Whether someone wants the run over, so that it does not wait for rules to settle. */
  private hurried = false;

  constructor(
    private readonly source: HistorySource,
    private readonly recorder: Recorder,
    private readonly replay: Replay,
    private readonly options: WatchRunOptions,
  ) {}

  async run(): Promise<void> {
    const { source, recorder, replay, options } = this;
    const startedAt = performance.now();
    const ticker = setInterval(() => {
      source.advance();
      const counts = { changes: recorder.changes, violations: replay.violations };
      options.onProgress({ current: source.current, elapsedMs: performance.now() - startedAt, ...counts });
    }, TICK_MS);
    const onSignal = (signal: NodeJS.Signals): void => this.interrupt(signal);
    const onFailure = (): void => {
      this.hurried = true;
      this.interrupt();
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
    for (const signal of [recorder.failed, options.signal]) signal.addEventListener('abort', onFailure);
    try {
      // Only now, so that a run which cannot start leaves an earlier recording alone.
      recorder.open();
      source.start();
      recorder.failed.throwIfAborted();
      await this.runCommand();
      recorder.failed.throwIfAborted();
      const settling = options.settleMs === undefined ? undefined : await this.settle(options.settleMs);
      const isSeen = await this.stage(CATCH_UP_MS, (signal) => source.finish(signal));
      if (isSeen && settling === 'expired') recorder.mark({ settled: true });
      else if (isSeen && settling === 'interrupted' && replay.pending > 0)
        recorder.mark({ incomplete: 'the run was interrupted before the time that --settle allows was up' });
      recorder.end();
    } finally {
      clearInterval(ticker);
      this.interrupt = () => {};
      // What the command left running, such as a controller, has had the time to settle.
      await this.group?.end();
      for (const signal of SIGNALS) process.off(signal, onSignal);
    }
  }

  /** Waits for the command, or with none, for `--for` or a signal. */
  private async runCommand(): Promise<void> {
    const { command, commandOutput: output, forMs, onCommandEnd } = this.options;
    const [program, ...args] = command;
    const timer = forMs === undefined ? undefined : setTimeout(() => this.interrupt(), forMs);
    try {
      if (program === undefined)
        return await new Promise((resolve) => {
          this.interrupt = () => resolve();
        });
      const group = new ProcessGroup(program, args, { output, env: this.source.env });
      let isOurDoing: boolean | undefined;
      this.group = group;
      this.interrupt = (signal) => {
        isOurDoing ??= signal === undefined;
        this.hurried ||= signal !== undefined;
        void group.end(signal);
      };
      const status = await group.status;
      if (!isOurDoing) onCommandEnd(status);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Waits until no rule over time is failing. */
  private async settle(limitMs: number): Promise<'quiet' | 'expired' | 'interrupted'> {
    const isQuiet = async (signal: AbortSignal): Promise<boolean> => {
      const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
      while (!signal.aborted) {
        const wasQuiet = this.replay.pending === 0;
        await Promise.race([wasQuiet ? this.source.catchUp() : sleep(TICK_MS), aborted]);
        if (wasQuiet && !signal.aborted && this.replay.pending === 0) return true;
      }
      return false;
    };
    if (!this.hurried && (await this.stage(limitMs, isQuiet))) return 'quiet';
    return this.hurried ? 'interrupted' : 'expired';
  }

  /** Runs a stage whose signal aborts after a time, or when the run is interrupted. */
  private async stage<T>(limitMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), limitMs);
    this.interrupt = () => {
      this.hurried = true;
      limit.abort();
    };
    return work(limit.signal).finally(() => clearTimeout(timer));
  }
}
