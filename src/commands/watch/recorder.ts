// Judges each line of a history as it comes, and keeps it for `--record`.
import { closeSync, writeFileSync } from 'node:fs';
import { type CompiledPolicy, withoutUnreadSecrets } from '../../engine/policy/index.js';
import { formatTime, stringifyJson } from '../../model/index.js';
import { steadyNow } from '../../sources/cluster/index.js';
import { openPrivate } from '../../sources/files/index.js';
import { RECORDING_FORMAT, type Replay } from '../../sources/logs/index.js';
import type { HistorySink, RecordedEvent } from './types.js';

/** Stands for the file in a finding, when there is no recording. */
const LIVE = 'watch';

export class Recorder implements HistorySink {
  changes = 0;
  private readonly failure = new AbortController();
  /** Aborts, with the error, if a line cannot be kept or judged. Later lines are dropped. */
  readonly failed: AbortSignal = this.failure.signal;
  private descriptor: number | undefined;
  private lines = 0;
  private last: Pick<RecordedEvent, 'time' | 'notBefore'> = { time: '' };

  constructor(
    private readonly replay: Replay,
    private readonly file: string | undefined,
    private readonly policies: readonly CompiledPolicy[],
  ) {}

  open(): void {
    if (this.file !== undefined) this.descriptor = openPrivate(this.file);
    const all = this.policies.flatMap((policy) => policy.matches);
    const matches = all.map(({ group, version, kind, subresource }) => ({ group, version, kind, subresource }));
    this.onLine({ type: 'BOOKMARK', time: formatTime(steadyNow()), recording: RECORDING_FORMAT, matches });
  }

  onLine(event: RecordedEvent): void {
    if (this.failed.aborted) return;
    try {
      this.write(event);
      this.last = { time: event.time, ...(event.notBefore && { notBefore: event.notBefore }) };
      if (event.type !== 'BOOKMARK' && !event.listed) this.changes++;
      this.replay.push({ value: event, file: this.file ?? LIVE, line: ++this.lines });
    } catch (error) {
      // Thrown from here, it would only look like trouble to a watch.
      this.failure.abort(error);
    }
  }

  mark(marks: Parameters<HistorySink['mark']>[0]): void {
    this.onLine({ type: 'BOOKMARK', ...this.last, ...marks });
  }

  nextDeadline(server?: number): number | undefined {
    return this.replay.nextDeadline(server);
  }

  /** Says that the recording is whole. */
  end(): void {
    this.mark({ end: this.lines + 1 });
    this.failed.throwIfAborted();
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private write(event: RecordedEvent): void {
    if (this.descriptor === undefined) return;
    const object = event.object && withoutUnreadSecrets(event.object, this.policies);
    const numbered = { ...event, ...(object && { object }), line: this.lines + 1 };
    try {
      writeFileSync(this.descriptor, `${stringifyJson(numbered)}\n`);
    } catch (error) {
      throw new Error(`--record ${this.file}: ${(error as Error).message}`);
    }
  }
}
