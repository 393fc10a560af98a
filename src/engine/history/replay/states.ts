import { JsonPacker } from '../../../model/index.js';
import { serialize } from './observation.js';
import type { Observation } from './types.js';

/** How many states are held parsed. Parsed, a state takes ten times the room. */
const MOST_RECENT = 1024;

/** The last known state of each object, by its key. Those that have not changed for a while are held compressed. */
export class LatestStates {
  private readonly recent = new Map<string, Observation>();
  private readonly packer = new JsonPacker();
  private readonly packed = new Map<string, string | Observation>();

  get(key: string): Observation | undefined {
    const found = this.recent.get(key) ?? this.packed.get(key);
    return typeof found === 'string' ? (this.packer.unpack(found) as Observation) : found;
  }

  set(state: Observation): void {
    this.packed.delete(state.key);
    if (this.recent.set(state.key, state).size <= MOST_RECENT) return;
    for (const [key, one] of this.recent) {
      const text = serialize(one);
      this.packed.set(key, text === undefined ? one : this.packer.pack(text));
    }
    this.recent.clear();
  }

  delete(key: string): void {
    this.recent.delete(key);
    this.packed.delete(key);
  }

  *values(): Generator<Observation> {
    for (const key of [...this.packed.keys(), ...this.recent.keys()]) yield this.get(key) as Observation;
  }
}
