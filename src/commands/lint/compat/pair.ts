// A CRD and its base side by side, as the `compat/` checks see them.
import type { CrdCause, CrdModel } from '../../../engine/crd/index.js';
import { isResourceField, mapValueSchema, propertySchema, type Schema } from '../../../engine/schema/index.js';
import { EACH, type KeyPath, pathText, sameJson } from '../../../model/index.js';
import type { Report } from '../check.js';
import { named } from '../wording.js';

export interface CrdPair {
  base: CrdModel;
  next: CrdModel;
  /** The file of `next`. */
  file?: string | undefined;
}

/** Where to look for a write that a change refuses. */
interface SearchTarget {
  version: string;
  path: KeyPath;
  /** Rules whose fields and constants guide the search. A bound is spelt as one. */
  expressions: string[];
  /** Whether the change may be harmless, so that without a witness it is only a warning. */
  needsWitness: boolean;
}

/** A target, and how to know such a write: by the keys of the new rule that refuses it, or by a test of its values. */
export type Probe = SearchTarget &
  (
    | { rule: KeyPath }
    | {
        /** Whether a value at `path` goes against the new schema. */
        breaks(value: unknown): boolean;
        /** The new keywords, if the change is harmless once they are proved to refuse nothing. */
        keywords?: Schema;
        /** The code of a fault that the new CRD must find, where `breaks` cannot tell. */
        shownBy?: CrdCause['code'];
      }
  );

export function typeText(schema: Schema): string {
  return schema['x-kubernetes-int-or-string'] ? 'integer or string' : schema.type || 'any type';
}

/** `type` is a `typeText` other than "any type". */
export function hasType(value: unknown, type: string): boolean {
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  const types = Array.isArray(value) ? ['array'] : isInteger ? ['integer', 'number'] : [typeof value];
  return value === null || types.some((one) => type.includes(one));
}

/** Whether an object may have keys that its schema does not name. */
export function isOpen(schema: Schema): boolean {
  return Boolean(schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties);
}

/** One node of a version's schema. `path` is its place in an object, and `keys` lead to it in the new CRD. */
export class SchemaPair {
  constructor(
    readonly base: Schema,
    readonly next: Schema,
    readonly version: string,
    readonly path: KeyPath,
    readonly keys: KeyPath,
  ) {}

  get isRetyped(): boolean {
    return typeText(this.base) !== typeText(this.next);
  }

  /** `what` follows the field's name. */
  report(keys: KeyPath, what: string, more: Partial<Report> = {}, path = this.path): Report {
    const message = `${named(path)} of ${this.version} ${what}`;
    const help = ['keep this version as it was, and make the change in a new one'];
    return {
      message,
      keys: [...this.keys, ...keys],
      span: 'key',
      path: pathText(path),
      identity: `${pathText(path)} ${what}`,
      help,
      ...more,
    };
  }

  target(expressions: string[], needsWitness: boolean): SearchTarget {
    return { version: this.version, path: this.path, expressions, needsWitness };
  }

  /** Whether a resource has this field whatever its schema says. */
  isImplied(name: string): boolean {
    return (this.path.length === 0 || this.next['x-kubernetes-embedded-resource'] === true) && isResourceField(name);
  }

  /** This node and those below it, where they differ. Nothing below a change of type is compared. */
  changed(): SchemaPair[] {
    const { base, next } = this;
    if (sameJson(base, next)) return [];
    if (this.isRetyped) return [this];
    const below = (from: Schema | undefined, to: Schema | undefined, step: string, ...keys: string[]): SchemaPair[] =>
      from && to ? new SchemaPair(from, to, this.version, [...this.path, step], [...this.keys, ...keys]).changed() : [];
    const [oldValues, newValues] = [mapValueSchema(base), mapValueSchema(next)];
    // A key that used to be free may now have a schema.
    const free = oldValues ?? (isOpen(base) ? {} : undefined);
    return [
      this,
      ...Object.entries(base.properties ?? {}).flatMap(([name, from]) => {
        const to = propertySchema(next, name);
        return to ? below(from, to, name, 'properties', name) : below(from, newValues, name, 'additionalProperties');
      }),
      ...Object.entries(next.properties ?? {}).flatMap(([name, to]) =>
        propertySchema(base, name) || this.isImplied(name) ? [] : below(free, to, name, 'properties', name),
      ),
      ...below(base.items, next.items, EACH, 'items'),
      ...below(free, newValues, EACH, 'additionalProperties'),
    ];
  }
}
