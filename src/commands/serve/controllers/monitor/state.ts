// The monitor's state, kept in a ConfigMap for the next leader.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { SavedInterval } from '../../../../engine/history/index.js';
import { parseJson, stringifyJson } from '../../../../model/index.js';
import type { Cluster, NamespacedName } from '../../../../sources/cluster/index.js';
import type { MonitorFinding } from './finding.js';

/** What a new leader needs in order to go on with one kind. */
export interface KindState {
  /** The failure intervals, under the key that stored states have. */
  stretches: SavedInterval[];
  /** Forbidden writes, and the violations of `eventually` rules. */
  missed: MonitorFinding[];
  /** The rules that the scan has found broken, by the object's uid. */
  scanned?: Record<string, string[]>;
}

/** By the kind's `apiVersion/kind`. */
export type MonitorState = Record<string, KindState>;

/** A change of format that an older release could not read takes a new key. */
const KEY = 'state-v1.json.gz';
/** A ConfigMap holds 1 MiB. */
const LARGEST_BYTES = 1_000_000;
/** A large state is written less often, so that etcd takes no more than this. */
const BYTES_PER_MS = 20;
/** An unchanged state is written this often, to show that it was still true. */
const HEARTBEAT_MS = 5 * 60_000;
/** After a break this long, an object that fails now has most likely healed and failed again. */
const STALE_MS = 15 * 60_000;

/** The intervals that go on after a break of this length. */
export function resumable(stretches: SavedInterval[], breakMs: number): SavedInterval[] {
  return breakMs > STALE_MS ? stretches.filter(({ reported }) => reported) : stretches;
}

function mapKinds(state: MonitorState, change: (kind: KindState) => Partial<KindState>): MonitorState {
  return Object.fromEntries(Object.entries(state).map(([key, kind]) => [key, { ...kind, ...change(kind) }]));
}

/** The state as a clock that has been set forward by this much would have recorded it. */
export function shifted(state: MonitorState, stepMs: number): MonitorState {
  const move = <T extends object>(timed: T): T => {
    const times = Object.entries(timed).filter(([key, time]) => ['since', 'at', 'notBefore'].includes(key) && time);
    return { ...timed, ...Object.fromEntries(times.map(([key, time]) => [key, time + stepMs])) };
  };
  return mapKinds(state, ({ stretches, missed }) => ({
    stretches: stretches.map(({ reported, failures, ...rest }) => ({
      ...move(rest),
      ...(reported && { reported: move(reported) }),
      ...(failures && { failures: failures.map(move) }),
    })),
    missed: missed.map(move),
  }));
}

/** Keeps the oldest intervals, since a new leader times the others again, and the latest of what was missed. */
function shrunk({ stretches, missed, scanned = {} }: KindState, share: number): KindState {
  const some = <T>(all: T[]): T[] => all.slice(0, all.length * share);
  return {
    stretches: some(stretches.toSorted((a, b) => a.since - b.since)),
    missed: some(missed.toSorted(({ at: a = 0 }, { at: b = 0 }) => b - a)),
    scanned: Object.fromEntries(some(Object.entries(scanned))),
  };
}

export class StateStore {
  private readonly path: string;
  private written = { json: '', at: 0, nextAt: 0 };

  constructor(
    private readonly cluster: Cluster,
    private readonly configMap: NamespacedName,
    private readonly onError: (error: Error) => void,
  ) {
    this.path = `/api/v1/namespaces/${configMap.namespace}/configmaps/${configMap.name}`;
  }

  /** Throws if the server cannot say what is stored. A damaged state counts as none. */
  async load(): Promise<MonitorState> {
    const stored = (await this.cluster.find<{ binaryData?: Record<string, string> }>(this.path))?.binaryData?.[KEY];
    if (!stored) return {};
    try {
      const text = gunzipSync(Buffer.from(stored, 'base64')).toString();
      const { savedAt, kinds } = parseJson(text) as { savedAt: number; kinds: MonitorState };
      return mapKinds(kinds, ({ stretches }) => ({ stretches: resumable(stretches, Date.now() - savedAt) }));
    } catch (error) {
      this.onError(new Error(`the stored state is damaged, so timers start again: ${(error as Error).message}`));
      return {};
    }
  }

  /** Whether it is time to write a state that may have changed, or one that has not. */
  isDue(mayHaveChanged: boolean): boolean {
    const { at, nextAt } = this.written;
    return Date.now() >= (mayHaveChanged ? nextAt : Math.max(nextAt, at + HEARTBEAT_MS));
  }

  async save(state: MonitorState): Promise<void> {
    const json = stringifyJson(state);
    const at = Date.now();
    if (json === this.written.json && at < this.written.at + HEARTBEAT_MS) return;
    const bytes = this.encode(state, at);
    this.written.nextAt = at + bytes.length / BYTES_PER_MS;
    const binaryData = { [KEY]: bytes.toString('base64') };
    await this.cluster.apply(this.path, { apiVersion: 'v1', kind: 'ConfigMap', metadata: this.configMap, binaryData });
    Object.assign(this.written, { json, at });
  }

  private encode(state: MonitorState, savedAt: number): Buffer {
    for (let kinds = state; ; ) {
      const bytes = gzipSync(stringifyJson({ savedAt, kinds }));
      if (bytes.length <= LARGEST_BYTES) return bytes;
      if (kinds === state) this.onError(new Error('the state is too large for a ConfigMap, so only a part is kept'));
      kinds = mapKinds(kinds, (kind) => shrunk(kind, (0.9 * LARGEST_BYTES) / bytes.length));
    }
  }
}
