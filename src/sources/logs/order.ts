// Puts observations in the order in which they were stored, however the input has them: an external merge sort by time,
// and then each object's by resourceVersion. Only small entries are sorted; the objects wait in a spool.

import type { Observation } from '../../engine/history/index.js';
import { RESTORE_SILENCE_MS, serialize } from '../../engine/history/index.js';
import { parseJson, stringifyJson } from '../../model/index.js';
import { type Extent, Spool } from '../files/index.js';

interface OrderEntry extends Pick<Observation, 'type' | 'source' | 'key' | 'uid' | 'version' | 'millis' | 'auditId'> {
  /** Where the observation is in the spool, or its index in `tooDeep` if it could not be serialized. */
  body: Extent | number;
}

/** The entries of one object that wait in the window, in stored order. */
interface Waiting {
  entries: OrderEntry[];
  /** How many of them came before a restore, and may not be overtaken. */
  settled: number;
  latest: number;
}

export interface OrderLimits {
  /** How many entries are sorted in memory at once. */
  run: number;
  /** How far an entry can be moved, counted in entries of all objects. */
  window: number;
}

const LIMITS: OrderLimits = { run: 16_384, window: 16_384 };
/** A merge holds this many entries of each run. */
const BLOCK = 128;

export class StoredOrder {
  private readonly spool = new Spool();
  private readonly runs: Extent[][] = [];
  private unsorted: OrderEntry[] = [];
  private readonly tooDeep: Observation[] = [];

  constructor(private readonly limits: OrderLimits = LIMITS) {}

  add(observation: Observation): void {
    const { type, source, key, uid, millis, auditId, mayBeCut } = observation;
    const text = serialize(observation);
    const body = text === undefined ? this.tooDeep.push(observation) - 1 : this.spool.put(text);
    // A cut may have taken digits from the version.
    const version = mayBeCut ? undefined : observation.version;
    if (this.unsorted.push({ type, source, key, uid, version, millis, auditId, body }) < this.limits.run) return;
    const sorted = this.unsorted.sort(byTime);
    const blocks: Extent[] = [];
    while (sorted.length > 0) blocks.push(this.spool.put(stringifyJson(sorted.splice(0, BLOCK))));
    this.runs.push(blocks);
  }

  *drain(): Generator<Observation> {
    const runs = [...this.runs.map((blocks) => this.entriesOf(blocks)), this.unsorted.sort(byTime).values()];
    this.unsorted = [];
    for (const { body } of byVersion(merge(runs), this.limits.window))
      yield (typeof body === 'number' ? this.tooDeep[body] : parseJson(this.spool.get(body))) as Observation;
  }

  close(): void {
    this.spool.close();
  }

  private *entriesOf(blocks: readonly Extent[]): Generator<OrderEntry> {
    for (const block of blocks) yield* parseJson(this.spool.get(block)) as OrderEntry[];
  }
}

function isLoggedWrite({ source, type }: OrderEntry): boolean {
  return source === 'audit' && type !== 'read';
}

/** Ties are common, as a watch's times are whole seconds. One cluster counts resourceVersions across its objects. */
function byTime(a: OrderEntry, b: OrderEntry): number {
  if (a.millis !== b.millis) return a.millis - b.millis;
  if (a.version !== b.version) return (a.version ?? Infinity) < (b.version ?? Infinity) ? -1 : 1;
  if (a.version === undefined || a.auditId === b.auditId) return 0;
  return (a.auditId ?? '') < (b.auditId ?? '') ? -1 : 1;
}

/** Of equal entries, that of the earlier run comes first. */
function* merge(runs: readonly Iterator<OrderEntry>[]): Generator<OrderEntry> {
  // Sorted so that the earliest is last.
  const heads: { entry: OrderEntry; run: number }[] = [];
  const advance = (run: number): void => {
    const { done, value: entry } = (runs[run] as Iterator<OrderEntry>).next();
    if (done) return;
    const later = heads.findLastIndex((head) => (byTime(entry, head.entry) || run - head.run) < 0);
    heads.splice(later + 1, 0, { entry, run });
  };
  for (const run of runs.keys()) advance(run);
  for (let head = heads.pop(); head; head = heads.pop()) {
    yield head.entry;
    advance(head.run);
  }
}

/**
 * A server logs a request when it has answered it, and the clocks of several servers differ, so time alone would pair a
 * write with the wrong predecessor. So each object's entries are reordered by resourceVersion, within the positions
 * that they already occupy.
 */
function* byVersion(entries: Iterable<OrderEntry>, window: number): Generator<OrderEntry> {
  const objects = new Map<string, Waiting>();
  const positions: string[] = [];
  function* release(count: number): Generator<OrderEntry> {
    for (const key of positions.splice(0, count)) {
      const waiting = objects.get(key) as Waiting;
      waiting.settled = Math.max(0, waiting.settled - 1);
      if (waiting.entries.length === 1) objects.delete(key);
      yield waiting.entries.shift() as OrderEntry;
    }
  }
  for (const entry of entries) {
    const waiting = objects.get(entry.key) ?? { entries: [], settled: 0, latest: entry.millis };
    objects.set(entry.key, waiting);
    insert(entry, waiting);
    if (positions.push(entry.key) >= window * 1.25) yield* release(positions.length - window);
  }
  yield* release(positions.length);
}

function insert(entry: OrderEntry, waiting: Waiting): void {
  const { entries } = waiting;
  let place = entries.length;
  for (let at = place - 1; at >= waiting.settled && entry.version !== undefined; at--) {
    const other = entries[at] as OrderEntry;
    if (goesBefore(entry, other)) place = at;
    else if (other.version !== undefined) break;
  }
  const followsSilence = entry.millis - waiting.latest >= RESTORE_SILENCE_MS && entry.source === entries.at(-1)?.source;
  if (place < entries.length && followsSilence) place = waiting.settled = entries.length;
  entries.splice(place, 0, entry);
  waiting.latest = entry.millis;
}

function goesBefore(entry: OrderEntry, other: OrderEntry): boolean {
  if (entry.version === undefined) return false;
  if (other.version === undefined)
    return other.type === 'deleted' && other.uid !== undefined && other.uid === entry.uid;
  // Of two records of one version, the write's audit event goes first, since it names the user.
  if (entry.version === other.version)
    return other.type === 'deleted' ? entry.type !== 'deleted' : isLoggedWrite(entry) && !isLoggedWrite(other);
  return entry.version < other.version;
}
