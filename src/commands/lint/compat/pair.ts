// A CRD and its base side by side, as the `compat/` checks see them.

import { meetsKeywords } from '../../../engine/analysis/index.js';
import type { CrdModel, CrdVersion } from '../../../engine/crd/index.js';
import { propertySchema, type Schema } from '../../../engine/schema/index.js';
import { EACH, type KeyPath, type KubeVersion, pathText, sameJson } from '../../../model/index.js';
import type { Report } from '../check.js';
import { named } from '../wording.js';
import { keywordsInDoubt } from './harmless.js';
import {
  EMBEDDED,
  isUndeclared,
  itemsOf,
  losesFields,
  otherKeys,
  withResourceFields,
  withServerLimits,
} from './members.js';

export interface CrdPair {
  base: CrdModel;
  next: CrdModel;
  /** The file of `next`. */
  file?: string | undefined;
  /** Each CRD as it is written, and the keys in it that the models leave out. */
  documents: Record<'base' | 'next', unknown>;
  unknownFields: Record<'base' | 'next', readonly KeyPath[]>;
}

/** Where to look for a write that a change refuses. */
interface SearchTarget {
  version: string;
  path: KeyPath;
  /** A place at or below `path` that such a write must have. */
  reach?: KeyPath;
  /** Rules whose fields and constants guide the search. A bound is spelt as one. */
  expressions: string[];
  /** Whether the change may be harmless, so that without a witness it is only a warning. */
  needsWitness: boolean;
}

/** A target, and how to know such a write: by the keys of the new rule that refuses it, or by a test of its values. */
export type Probe = SearchTarget &
  (
    | {
        rule: KeyPath;
        /** Why no proof would hold. */
        doubt?: string | undefined;
      }
    | {
        /** Whether a value at `path` goes against the new schema. */
        breaks(value: unknown): boolean;
        /** Whether `breaks` must see the value with the new defaults in it. */
        needsDefaults?: boolean;
        /** The new keywords, if the change is harmless once they are proved to refuse nothing. */
        keywords?: Schema;
        /** Whether the server holds even an unchanged value to them. */
        always?: boolean;
        /** A field at or below which the new CRD must find a fault, where `breaks` cannot tell. */
        faultAt?: KeyPath;
      }
  );

export function typeText(schema: Schema): string {
  return schema['x-kubernetes-int-or-string'] ? 'integer or string' : schema.type || 'any type';
}

/** A null counts as having every type. */
export function hasType(value: unknown, { type, 'x-kubernetes-int-or-string': either }: Schema): boolean {
  return meetsKeywords(value, { type, 'x-kubernetes-int-or-string': either, nullable: true });
}

/** `what` follows the field's name, and `keys` lead to the change in the new CRD. */
export function fieldReport(version: string, path: KeyPath, keys: KeyPath, what: string): Report {
  const message = `${named(path)} of ${version} ${what}`;
  return { message, keys, span: 'key', path: pathText(path), identity: `${pathText(path)} ${what}` };
}

/** A field, all other keys, or the items: what is kept there before and after, and the keys that lead on in the new schema. */
interface Member {
  step: string;
  from: Schema | undefined;
  to: Schema | undefined;
  keys: string[];
}

/** One node of a version's schema. `path` is its place in an object, and `keys` lead to it in the new CRD. */
export class SchemaPair {
  /** With the fields that the server gives a resource. */
  readonly base: Schema;
  readonly next: Schema;
  private inDoubt: string[] | undefined;

  private constructor(
    /** The two schemas as they are written. */
    readonly declared: readonly [Schema, Schema],
    private readonly owner: CrdVersion,
    readonly path: KeyPath,
    readonly keys: KeyPath,
    readonly isItem: boolean,
  ) {
    const [base, next] = declared;
    // That a field became a resource is one change, whatever it asks of the fields inside.
    this.base = base[EMBEDDED] ? withResourceFields(base) : base;
    this.next = base[EMBEDDED] && next[EMBEDDED] ? withResourceFields(next) : next;
  }

  static ofVersions(base: CrdVersion, next: CrdVersion): SchemaPair {
    const [before, after] = [base.root.schema, next.root.schema];
    const schemas: [Schema, Schema] = sameJson(before, after)
      ? [after, after]
      : [withServerLimits({ ...base, apiVersion: next.apiVersion }), withResourceFields(after)];
    return new SchemaPair(schemas, next, [], next.root.origin.keys, false);
  }

  get version(): string {
    return this.owner.version;
  }

  get hasStatus(): boolean {
    return this.owner.hasStatus;
  }

  get kubeVersion(): KubeVersion | undefined {
    return this.owner.root.origin.kubeVersion;
  }

  /** The keywords that differ, and not harmlessly. Each needs a report that `judges` it. */
  get doubts(): readonly string[] {
    this.inDoubt ??= this.isRetyped ? ['type'] : keywordsInDoubt(this);
    return this.inDoubt;
  }

  get isRetyped(): boolean {
    return typeText(this.base) !== typeText(this.next);
  }

  /** `what` follows the field's name. */
  report(keys: KeyPath, what: string, more: Partial<Report> = {}, path = this.path): Report {
    const help = ['keep this version as it was, and make the change in a new one'];
    return {
      ...fieldReport(this.version, path, [...this.keys, ...keys], what),
      judges: String(keys[0]),
      help,
      ...more,
    };
  }

  target(expressions: string[], needsWitness: boolean): SearchTarget {
    return { version: this.version, path: this.path, expressions, needsWitness };
  }

  members(): Member[] {
    const { base, next } = this;
    const [before, after] = [otherKeys(base), otherKeys(next)];
    const fields = Object.keys({ ...base.properties, ...next.properties }).map((step) => {
      const declared = propertySchema(next, step);
      const keys = declared ? ['properties', step] : ['additionalProperties'];
      return { step, from: propertySchema(base, step) ?? before, to: declared ?? after, keys };
    });
    return [
      ...fields,
      { step: EACH, from: itemsOf(base), to: itemsOf(next), keys: ['items'] },
      { step: EACH, from: before, to: after, keys: ['additionalProperties'] },
    ];
  }

  /** Those that the base keeps and the new schema prunes or refuses, whole or in part. */
  lostMembers(): Member[] {
    return this.members().filter(({ from, to }) => from && (!to || losesFields(from, to)));
  }

  /** The members that the base keeps and the new schema declares. */
  children(wanted: (step: string, from: Schema, to: Schema) => boolean): SchemaPair[] {
    return this.members().flatMap(({ step, from, to, keys }) => {
      if (!from || !to || isUndeclared(to) || !wanted(step, from, to)) return [];
      return new SchemaPair([from, to], this.owner, [...this.path, step], [...this.keys, ...keys], keys[0] === 'items');
    });
  }

  /** This node and those below it, where they differ. Nothing below a change of type is compared. */
  changed(): SchemaPair[] {
    if (sameJson(...this.declared)) return [];
    return [this, ...(this.isRetyped ? [] : this.children(() => true).flatMap((child) => child.changed()))];
  }
}
