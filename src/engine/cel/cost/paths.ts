// Where in the schema a value comes from, which is how the estimator learns its size.
import type { Type } from '../types.js';
import type { SizeEstimate } from './sizes.js';

/** What the estimator needs to know of a schema. */
export interface SizeBounds {
  readonly type?: Type;
  /** The most items, entries or bytes that a value can have. */
  readonly maxElements: number;
  /** For a map. The server takes its keys to be empty. */
  readonly longestKey?: number;
  /** For a list or a map. */
  readonly element?: SizeBounds;
  /** For an object: a field, by its escaped name. */
  readonly field?: (name: string) => SizeBounds | undefined;
}

/**
 * The server holds a path in a Go slice and extends it with `append`, which writes in place while there is
 * room. Two paths with one parent can so share their last step, and `x.a.all(y, y in x.b)` may be priced
 * by the size of `x.b`. This keeps the same capacities, so that it is wrong in the same cases.
 */
export class Path {
  static readonly none: Path = new Path([], 0, 0);

  private constructor(
    private readonly steps: string[],
    private readonly length: number,
    private readonly capacity: number,
  ) {}

  append(step: string): Path {
    const room = this.length < this.capacity;
    const steps = room ? this.steps : this.steps.slice(0, this.length);
    steps[this.length] = step;
    return new Path(steps, this.length + 1, room ? this.capacity : Math.max(1, this.capacity * 2));
  }

  /** The size that the schema gives. The first step is taken to be `self`, whatever it is. */
  sizeIn(root: SizeBounds, ...further: string[]): SizeEstimate | undefined {
    if (this.length === 0) return undefined;
    let node = root;
    for (const step of [...this.steps.slice(1, this.length), ...further]) {
      const isMap: boolean = node.type?.kind === 'map';
      const next: SizeBounds | undefined =
        step === '@keys'
          ? isMap
            ? { maxElements: node.longestKey ?? 0 }
            : undefined
          : step === '@items' || step === '@values'
            ? node.element
            : node.field?.(step);
      if (!next) return undefined;
      node = next;
    }
    return { min: 0n, max: BigInt(node.maxElements) };
  }
}
