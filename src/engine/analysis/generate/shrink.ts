// Shrinks an example while a predicate stays true of it.
import { cloneJson, type KeyPath, memberOf, sameJson, setOwn, valueAt } from '../../../model/index.js';
import { drop, type JsonContainer, keysOf, weightOf } from './tree.js';

const EFFORT = 6000;
/** The fields that identify an object. */
const IDENTITY = new Set(['apiVersion', 'kind', 'metadata', 'metadata/name', 'metadata/namespace']);

type ShrinkEdit = (holder: JsonContainer, key: string | number) => void;

function simpler(value: unknown): unknown[] {
  if (typeof value === 'number' || typeof value === 'bigint') {
    const size = Math.abs(Number(value));
    const candidates = [0, 1, 2, Math.trunc(Number(value) / 2), Math.trunc(Number(value) - Math.sign(Number(value)))];
    return [...new Set(candidates)]
      .filter((one) => Math.abs(one) < size && Number.isSafeInteger(one))
      .map((n) => n + 0);
  }
  if (Array.isArray(value)) return value.length > 4 ? [value.slice(0, 1), value.slice(0, value.length >> 1)] : [];
  if (typeof value !== 'string' || value === '' || value === 'a') return [];
  if (value === 'b') return ['a'];
  const characters = [...value];
  const half = characters.length >> 1;
  const cuts = characters.length > 24 ? [characters.slice(0, half).join(''), characters.slice(half).join('')] : [];
  const uniform = 'a'.repeat(characters.length);
  return ['a', 'b', ...cuts, ...(uniform === value || characters.length <= 24 ? [] : [uniform])];
}

class Shrinker<T extends object> {
  private effort = EFFORT;
  private changed = false;

  constructor(
    private best: T,
    private readonly holds: (candidate: T) => boolean,
  ) {}

  run(): T {
    do {
      this.changed = false;
      const sides = Object.keys(this.best).filter((side) => typeof memberOf(this.best, side) === 'object');
      const paired = sides.filter((side) => side === 'object' || side === 'oldObject');
      // Editing the old and the new object alike comes first, so that they differ only where they must.
      if (paired.length > 1) {
        this.align([]);
        this.visit(paired, []);
      }
      for (const side of sides) this.visit([side], []);
    } while (this.changed && this.effort > 0);
    return this.best;
  }

  private attempt(sides: string[], path: KeyPath, edit: ShrinkEdit): boolean {
    if (this.effort <= 0) return false;
    const candidate = cloneJson(this.best);
    this.effort -= Math.max(1, weightOf(candidate));
    for (const side of sides)
      edit(valueAt(candidate, [side, ...path.slice(0, -1)]) as JsonContainer, path.at(-1) ?? '');
    if (!this.holds(candidate)) return false;
    this.best = candidate;
    this.changed = true;
    return true;
  }

  /** Undoes each change from the old object to the new one that does not matter. */
  private align(path: KeyPath): void {
    const [old, current] = ['oldObject', 'object'].map((side) => valueAt(this.best, [side, ...path]));
    if (old === undefined || current === undefined || sameJson(old, current)) return;
    if (typeof old !== 'object') this.attempt(['object'], path, (holder, key) => setOwn(holder, key, old));
    else for (const key of keysOf(old)) this.align([...path, key]);
  }

  private visit(sides: string[], path: KeyPath): void {
    const values = (): unknown[] => sides.map((side) => valueAt(this.best, [side, ...path]));
    if (this.effort <= 0 || values().includes(undefined)) return;
    if (path.length > 0 && !IDENTITY.has(path.join('/'))) {
      if (this.attempt(sides, path, drop)) return;
      if (this.mayReplace(sides, path)) {
        const replace = (value: unknown): boolean =>
          this.attempt(sides, path, (holder, key) => setOwn(holder, key, cloneJson(value)));
        while (simpler(values()[0]).some(replace));
      }
    }
    // From the end, so that dropping an item moves none that is still to come.
    for (const key of keysOf(values()[0]).reverse()) this.visit(sides, [...path, key]);
  }

  /** A value that both objects share is simplified in both or in neither. */
  private mayReplace(sides: string[], path: KeyPath): boolean {
    const shared = sameJson(valueAt(this.best, ['object', ...path]), valueAt(this.best, ['oldObject', ...path]));
    return sides.length > 1 ? shared : !shared || !['object', 'oldObject'].includes(sides[0] ?? '');
  }
}

/**
 * Drops and simplifies what is inside each member of `example`, for as long as `holds` stays true. Members named
 * `object` and `oldObject` are kept as alike as they can be.
 */
export function shrink<T extends object>(example: T, holds: (candidate: T) => boolean): T {
  return new Shrinker(example, holds).run();
}
