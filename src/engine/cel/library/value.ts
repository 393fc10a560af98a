import type { Type } from '../types.js';
import { Boxed, type Failure, NO_SUCH_OVERLOAD, type Value } from '../values/model.js';

/** A value of a type that a Kubernetes library adds. To compare it with a value of any other type is an error. */
export abstract class LibraryValue extends Boxed {
  constructor(private readonly type: Type) {
    super();
  }
  get typeName(): string {
    return this.type.name;
  }
  equals(other: Value): boolean | Failure {
    const sameType = other instanceof LibraryValue && other.type === this.type;
    return sameType ? this.toPlain() === other.toPlain() : NO_SUCH_OVERLOAD;
  }
}
