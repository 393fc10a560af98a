import { precedes } from './observation.js';
import type { Observation } from './types.js';

/** How many observations may overtake one that was stored before them. */
const WINDOW = 512;

/** Several streams, each in time order, as one. */
export async function* mergeByTime(streams: readonly AsyncGenerator<Observation>[]): AsyncGenerator<Observation> {
  // Sorted so that the earliest is last.
  const heads: { next: Observation; stream: AsyncGenerator<Observation> }[] = [];
  const advance = async (stream: AsyncGenerator<Observation>): Promise<void> => {
    const { done, value: next } = await stream.next();
    if (!done) heads.splice(heads.findLastIndex((head) => isEarlier(next, head.next)) + 1, 0, { next, stream });
  };
  try {
    for (const stream of streams.toReversed()) await advance(stream);
    for (let head = heads.pop(); head; head = heads.pop()) {
      yield head.next;
      await advance(head.stream);
    }
  } finally {
    for (const stream of streams) await stream.return(undefined);
  }
}

// A watch's times are whole seconds, so ties are common. One cluster counts resourceVersions across its objects.
function isEarlier(a: Observation, b: Observation): boolean {
  return a.millis === b.millis ? (a.version ?? 0n) <= (b.version ?? 0n) : a.millis < b.millis;
}

/**
 * Puts each object's versions in the order they were stored. A server logs a request when it has answered it, and the
 * clocks of several servers differ, so time alone would pair a write with the wrong predecessor.
 */
export async function* inStoredOrder(stream: AsyncIterable<Observation>, merged: boolean): AsyncGenerator<Observation> {
  const held: Observation[] = [];
  for await (const next of stream) {
    // A lone watch is in order already, and may be live.
    if (!merged && next.source === 'watch' && held.length === 0) {
      yield next;
      continue;
    }
    held.splice(placeOf(next, held), 0, next);
    if (held.length > WINDOW) yield held.shift() as Observation;
  }
  yield* held;
}

function placeOf(next: Observation, held: readonly Observation[]): number {
  let place = held.findLastIndex(({ millis }) => millis <= next.millis) + 1;
  for (let at = held.length - 1; at >= 0; at--) {
    const other = held[at] as Observation;
    if (other.key !== next.key) continue;
    if (goesBefore(other, next)) return Math.max(place, at + 1);
    if (goesBefore(next, other)) place = Math.min(place, at);
  }
  return place;
}

// Of two records of one version, the write's audit event goes first, since it names the user.
function goesBefore(a: Observation, b: Observation): boolean {
  const isLoggedWrite = ({ source, type }: Observation): boolean => source === 'audit' && type !== 'read';
  return (
    precedes(a, b) || (a.version !== undefined && a.version === b.version && isLoggedWrite(a) && !isLoggedWrite(b))
  );
}
