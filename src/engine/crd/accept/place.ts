import type { KeyPath } from '../../../model/index.js';
import type { Fault } from '../faults.js';
import type { CrdCause } from '../types.js';
import type { CrdCauseKind } from './kinds.js';

export type ReportFault = (place: CrdPlace, fault: Fault) => void;

/**
 * A place in a CRD, known in two ways: by the server's path, which follows its internal types, and by the keys of the
 * document. Both are put together only when there is something to report.
 */
export class CrdPlace {
  private constructor(
    private readonly parent: CrdPlace | undefined,
    private readonly step: string | number,
    private readonly bracketed: boolean,
    private readonly ownKeys?: KeyPath,
  ) {}

  static at(field: string, keys: KeyPath = field.split('.')): CrdPlace {
    return new CrdPlace(undefined, field, false, keys);
  }

  /** `keys` says where the document has the field, if not under the same name. */
  child(name: string, keys?: KeyPath): CrdPlace {
    return new CrdPlace(this, name, false, keys);
  }

  item(key: string | number): CrdPlace {
    return new CrdPlace(this, key, true);
  }

  property(name: string): CrdPlace {
    return this.child('properties').item(name);
  }

  get field(): string {
    if (this.parent === undefined) return String(this.step);
    return this.parent.field + (this.bracketed ? `[${this.step}]` : `.${this.step}`);
  }

  get keys(): KeyPath {
    return [...(this.parent?.keys ?? []), ...(this.ownKeys ?? [this.step])];
  }

  cause(kind: CrdCauseKind, fault: Fault): CrdCause {
    return { ...fault, field: this.field, kind, keys: this.keys };
  }
}
