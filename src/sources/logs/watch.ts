// Watch streams as observations. None names a user. One from `kubectl get --watch` has no times either, so those come
// from the objects; a recording by `statusgate watch` has its own.

import type { Observation, Tally } from '../../engine/history/index.js';
import { identify, isNamedObject, textAt } from '../../engine/history/index.js';
import {
  fieldOf,
  formatTime,
  InputError,
  isObject,
  type JsonObject,
  type KubeObject,
  listAt,
  parseTime,
  stringifyJson,
} from '../../model/index.js';
import { lagKeysIn } from './lag.js';
import type { RecordedKinds } from './recorded-kinds.js';
import type { StreamRecord } from './records.js';

/** A watch starts, and starts again, with ADDED for what is there already, so ADDED does not show a create. */
const TYPES = new Map<unknown, Observation['type']>([
  ['ADDED', 'listed'],
  ['MODIFIED', 'updated'],
  ['DELETED', 'deleted'],
]);

const CONDITION_TIMES = ['lastTransitionTime', 'lastUpdateTime', 'lastHeartbeatTime'];

/** The first line of a recording gives this as `recording`. Format 1 has no such line, and no last line either. */
export const RECORDING_FORMAT = 2;

/** Reads one stream. */
export class WatchReader {
  /** A stream is in order, so a write is no earlier than any time that the stream has shown. */
  private clock = 0;
  private readAny = false;
  /** The recording whose last line is still to come: the latest line read of it, and how many that makes. */
  private open: { place: string; lines: number } | undefined;
  private lastRecorded: Pick<Observation, 'millis' | 'notBefore'> | undefined;

  constructor(
    private readonly tally: Pick<Tally, 'warn' | 'markIncomplete' | 'lag'>,
    private readonly kinds: RecordedKinds,
  ) {}

  /** Whether the last line read is between the first and the last of a recording. */
  get inRecording(): boolean {
    return this.open !== undefined;
  }

  read(record: StreamRecord): Observation[] {
    const { value, file, line, tail } = record;
    const isEvent =
      isObject(value) && !('kind' in value && 'metadata' in value) && ('object' in value || value.type === 'BOOKMARK');
    const eventType = isEvent ? value.type : 'MODIFIED';
    const object = isEvent ? value.object : value;
    if (this.open) this.open = { place: `${file}:${line}`, lines: this.open.lines + 1 };
    if (isEvent && eventType === 'BOOKMARK' && ('recording' in value || 'end' in value))
      return this.readBoundary(value, record);
    // Format 1 does not number its lines, so a recording that lost both of its ends cannot pass for one.
    if (isEvent && !this.open && typeof value.line === 'number') {
      this.tally.markIncomplete(`${file}:${line}: the recording lacks its start`);
      this.open = { place: `${file}:${line}`, lines: value.line };
    }
    const recorded =
      isEvent && 'time' in value ? { ...this.recordedIn(value, record), ...this.laggedIn(value, record) } : undefined;
    const bookmark = { type: 'bookmark', source: 'watch', key: '', millis: this.clock, time: '', file, line } as const;
    if (eventType === 'BOOKMARK') return [{ ...bookmark, object: isObject(object) ? object : {}, ...recorded }];
    if (eventType === 'ERROR') {
      this.tally.markIncomplete(
        `${file}:${line}: the watch failed (${textAt(object, 'message')}); writes may be missing after it`,
      );
      return [{ ...bookmark, object: {}, gap: true }];
    }
    const type = TYPES.get(eventType);
    if (type && isNamedObject(object)) {
      this.readAny = true;
      const state = { file, line, ...identify(object) };
      if (isEvent && recorded) return [{ type: recordedType(type, value), ...state, ...recorded }];
      this.clock = Math.max(this.clock, latestTimeIn(object));
      const time = this.clock > 0 ? formatTime(this.clock) : '';
      const untimed = !listAt(object, 'metadata', 'managedFields').some((entry) => textAt(entry, 'time'));
      const mayBeCut = tail === 'unterminated' && !isEvent;
      return [{ type, source: 'watch', ...state, millis: this.clock, time, untimed, mayBeCut }];
    }
    // kubectl writes an event's `type` last, so a cut document lacks it.
    if (tail && this.readAny)
      this.tally.markIncomplete(
        `${file}:${line}: the last document is torn, or is no object or event, and was skipped`,
      );
    else if (isEvent || typeof fieldOf(value, 'kind') !== 'string') {
      const reason = isEvent
        ? 'a watch event needs a type (ADDED, MODIFIED or DELETED) and an object with a kind and a name'
        : "expected an audit event, a watch event or an object with a kind; export a cloud's log as JSON, with whole entries";
      throw new InputError(reason, file, { line, column: 1 });
    }
    return [];
  }

  private laggedIn(value: JsonObject, record: StreamRecord): Pick<Observation, 'server' | 'request'> {
    const { lag, ...keys } = lagKeysIn(value, record);
    if (lag) this.tally.lag.read(lag);
    return keys;
  }

  /** Call it when the stream has ended. */
  end(): void {
    if (this.open)
      this.tally.markIncomplete(
        `${this.open.place}: the recording is cut short after this line, so its run's end is not known`,
      );
    this.open = undefined;
  }

  /** The last line of a recording gives, as `end`, the number of lines. */
  private readBoundary({ recording, matches, end }: JsonObject, { file, line }: StreamRecord): [] {
    const place = `${file}:${line}`;
    if (recording !== undefined) {
      if (recording !== RECORDING_FORMAT) {
        const reason = `the recording has format ${stringifyJson(recording)}, and this statusgate reads up to ${RECORDING_FORMAT}; use the release that made it`;
        throw new InputError(reason, file, { line, column: 1 });
      }
      if (this.open) this.tally.markIncomplete(`${place}: the recording before this line is cut short`);
      this.open = { place, lines: 1 };
      for (const match of listAt(matches)) this.kinds.noteMatch(match);
      return [];
    }
    if (!this.open) this.tally.markIncomplete(`${place}: the recording that ends here lacks its start`);
    else if (this.open.lines !== end)
      this.tally.markIncomplete(
        `${place}: the recording was written with ${stringifyJson(end)} lines, and has ${this.open.lines}`,
      );
    this.open = undefined;
    return [];
  }

  private recordedIn(
    value: JsonObject,
    record: StreamRecord,
  ): Omit<Observation, 'type' | 'key' | 'object' | 'file' | 'line'> {
    const { time, gap, contextOnly, warning, incomplete, settled, versions, only, unserved } = value;
    const millis = timeIn(time, record);
    if (typeof warning === 'string') this.tally.warn(warning);
    if (typeof incomplete === 'string') this.tally.markIncomplete(incomplete);
    let notBefore = value.notBefore === undefined ? undefined : timeIn(value.notBefore, record);
    // Format 1 does not say when a gap began, which may be as early as the line before it.
    const last = this.lastRecorded;
    if (!this.open && (gap === true || (warning && last?.notBefore))) notBefore ??= last?.notBefore ?? last?.millis;
    this.lastRecorded = { millis, notBefore };
    return {
      ...{ source: 'recording', millis, time: String(time), notBefore, gap: gap === true },
      ...{ contextOnly: contextOnly === true, settled: settled === true },
      ...(Array.isArray(versions) && { versions: versions.map(String) }),
      ...(Array.isArray(unserved) && { unserved: unserved.map(String) }),
      ...(Array.isArray(only) && { only: only.filter(isObject) }),
    };
  }
}

function timeIn(time: unknown, { file, line }: StreamRecord): number {
  const millis = parseTime(String(time));
  if (millis !== undefined) return millis;
  const reason = `the event's time, ${JSON.stringify(String(time))}, is not in RFC 3339`;
  throw new InputError(reason, file, { line, column: 1 });
}

/** A recording marks what came from a list, so any other ADDED is a create. */
function recordedType(type: Observation['type'], { listed }: JsonObject): Observation['type'] {
  if (type === 'deleted') return type;
  return listed ? 'listed' : type === 'listed' ? 'created' : type;
}

function latestTimeIn(object: KubeObject): number {
  const times = [
    textAt(object, 'metadata', 'creationTimestamp'),
    ...listAt(object, 'metadata', 'managedFields').map((entry) => textAt(entry, 'time')),
    ...listAt(object, 'status', 'conditions').flatMap((entry) => CONDITION_TIMES.map((name) => textAt(entry, name))),
  ];
  return times.reduce((latest, time) => Math.max(latest, Date.parse(time) || 0), 0);
}
