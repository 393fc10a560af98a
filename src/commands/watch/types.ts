import type { BlindRequest, LagRecord } from '../../engine/history/index.js';
import type { KindPart } from '../../engine/store/index.js';
import type { KubeObject, ObjectEvent } from '../../model/index.js';
import type { RecordedMatch } from '../../sources/logs/index.js';

/** One line of a recording. docs/watch.md describes the format. */
export interface RecordedEvent {
  /** A BOOKMARK only moves the clock. With an object, which holds only a type, it says that the kind was listed. */
  type: ObjectEvent['type'] | 'BOOKMARK';
  time: string;
  /** It came late, and happened at some time between this and `time`. */
  notBefore?: string;
  /** The state came from a list, or into scope, and so shows no write. */
  listed?: true;
  /** Changes before this line may have been missed. */
  gap?: true;
  /** The object is out of scope, and is here only because rules read it. */
  contextOnly?: true;
  /** With a kind that was listed: the parts of it that are recorded, if not all of it is. */
  only?: KindPart[];
  /** With a kind that was listed: the versions in which rules read it, and it is not served. */
  unserved?: string[];
  /** Every version in which the kind is recorded, if there are several. */
  versions?: string[];
  /** What a reader of the verdict should know. */
  warning?: string;
  /** What was not seen, so that the run cannot pass. */
  incomplete?: string;
  /** The time that `--settle` allows is up. */
  settled?: true;
  /** On the first line: the version of the format. */
  recording?: number;
  /** On the first line: what the policies of the run matched. */
  matches?: RecordedMatch[];
  /** On the last line: how many lines there are. */
  end?: number;
  /** The write, if it came through the proxy of `--lag` with no precondition, from a client that was behind. */
  request?: BlindRequest;
  lag?: LagRecord;
  /** With `--envtest`: which API server the line is about. */
  server?: number;
  object?: KubeObject;
}

/** Where a history goes. */
export interface HistorySink {
  onLine(event: RecordedEvent): void;
  /** When time alone next matters. A source confirms that it has missed nothing before it lets that time pass. */
  nextDeadline(server?: number): number | undefined;
  /** Adds a line about the whole run, at the time of the line before it. */
  mark(marks: Pick<RecordedEvent, 'settled' | 'warning' | 'incomplete' | 'lag' | 'end'>): void;
}

/** Where a history comes from. A run calls these in their order here. */
export interface HistorySource {
  /** Added to the command's environment. It is read after `open`. */
  readonly env?: Readonly<Record<string, string>>;
  /** Whether silence means that nothing has changed. */
  readonly current: boolean;
  /** Throws if there is nothing to watch. With `mayInstall`, a command is to come that may install the kinds. */
  open(mayInstall: boolean): Promise<void>;
  /** Gives the objects as they stand, and from then on each change. */
  start(): void;
  /** Called a few times a second, so that deadlines pass. */
  advance(): void;
  /** Resolves once the sink has every change that was made before this call, or on `stop`. */
  catchUp(): Promise<void>;
  /** Catches up for the last time. Tells whether it did so before the signal aborted; if not, a line says so too. */
  finish(signal: AbortSignal): Promise<boolean>;
  /** Always called, whatever happened before. */
  stop(): void;
}
