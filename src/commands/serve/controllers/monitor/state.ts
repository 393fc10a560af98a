// The monitor's state, kept in a ConfigMap for the next leader.
import { gunzipSync, gzipSync } from 'node:zlib';
import { parseJson, stringifyJson } from '../../../../model/index.js';
import type { Cluster, NamespacedName } from '../../../../sources/cluster/index.js';
import type { KindState } from './kind.js';

/** By the kind's `apiVersion/kind`. */
export type MonitorState = Record<string, KindState>;

/** A change of format takes a new key. */
const KEY = 'state-v1.json.gz';
/** A ConfigMap holds 1 MiB. */
const LARGEST_BYTES = 1_000_000;
/** A large state is written less often, so that etcd takes no more than this. */
const BYTES_PER_MS = 20;
/** An unchanged state is written this often, to show that it was still true. */
const HEARTBEAT_MS = 5 * 60_000;
/** After a break this long, an object that fails now has most likely healed and failed again. */
const STALE_MS = 15 * 60_000;

function mapIntervals(
  state: MonitorState,
  keep: (all: KindState['stretches']) => KindState['stretches'],
): MonitorState {
  return Object.fromEntries(
    Object.entries(state).map(([key, { stretches, missed }]) => [key, { stretches: keep(stretches), missed }]),
  );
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
      const isStale = Date.now() - savedAt > STALE_MS;
      return mapIntervals(kinds, (stretches) => stretches.filter(({ reported }) => reported || !isStale));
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

  /** If it does not fit, the youngest stretches are left out: a new leader times those again, and loses least. */
  private encode(state: MonitorState, savedAt: number): Buffer {
    for (let kinds = state; ; ) {
      const bytes = gzipSync(stringifyJson({ savedAt, kinds }));
      if (bytes.length <= LARGEST_BYTES) return bytes;
      if (Object.values(kinds).every(({ stretches }) => stretches.length === 0))
        throw new Error('the state is too large for a ConfigMap');
      if (kinds === state)
        this.onError(new Error('the state is too large for a ConfigMap, so only its oldest part is kept'));
      kinds = mapIntervals(kinds, (all) => all.toSorted((a, b) => a.since - b.since).slice(0, all.length * 0.75));
    }
  }
}
