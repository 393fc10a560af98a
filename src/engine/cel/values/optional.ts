import { sizeOf } from './collections.js';
import { equalsDirectly } from './compare.js';
import { Boxed, type Failure, type Value } from './model.js';
import { toPlain } from './plain.js';

export class Optional extends Boxed {
  static readonly none: Optional = new Optional(undefined);

  private constructor(readonly value: Value | undefined) {
    super();
  }

  static of(value: Value): Optional {
    return new Optional(value);
  }

  get typeName(): string {
    return 'optional_type';
  }

  override get size(): number {
    return this.value === undefined ? 1 : sizeOf(this.value);
  }

  equals(other: Value): boolean | Failure {
    if (!(other instanceof Optional)) return false;
    if (this.value === undefined || other.value === undefined) return this.value === other.value;
    return equalsDirectly(this.value, other.value);
  }

  toPlain(): unknown {
    return this.value === undefined ? null : toPlain(this.value);
  }
}
