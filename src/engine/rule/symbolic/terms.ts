// Symbolic values, and what a schema says of them.

import { EACH, isObject, type JsonObject, type KeyPath } from '../../../model/index.js';
import type { Expr } from '../../cel/index.js';
import {
  convertedType,
  mapValueSchema,
  mayLack,
  propertySchema,
  type Schema,
  TEXT,
  TEXTS,
} from '../../schema/index.js';
import type { RuleClause } from '../lowered.js';
import type { Domain, Literal, PathCondition } from './path-condition.js';

/** A field of the new object or of the old one. */
export interface FieldTerm {
  kind: 'field';
  /** Equal for terms that have the same value. It starts with the side: `self` or `oldSelf`. */
  key: string;
  path: KeyPath;
  schema: Schema;
  /** It stands in for an object that is absent, and has no fields. */
  isZero?: true;
}

/** The error of reading a field that is not there. */
export interface MissingField {
  kind: 'missing';
  node: Expr;
  /** The expression that holds `node`. */
  within: RuleClause;
  field: FieldTerm;
  /** Undefined for the old value of a rule with `optionalOldSelf`. */
  holder: FieldTerm | undefined;
}

export type Absence = Pick<MissingField, 'field' | 'holder'>;

export type Term =
  | FieldTerm
  | MissingField
  | { kind: 'constant'; key: string; value: Literal }
  | { kind: 'list'; key: string; items: Symbolic[] }
  | { kind: 'optional'; key: string; inner: Symbolic | undefined; lacks?: Absence | undefined }
  | { kind: 'unknown'; key: string; sizeOf?: FieldTerm; json?: Readonly<JsonObject> };

export type Symbolic = Exclude<Term, MissingField>;

export function constant(value: Literal): Symbolic {
  return { kind: 'constant', key: JSON.stringify(value), value };
}

/** `lacks` is the field whose absence leaves it empty. */
export function optional(inner: Symbolic | undefined, lacks?: Absence): Symbolic {
  return { kind: 'optional', key: `optional(${inner?.key ?? ''})`, inner, lacks };
}

export function list(items: Symbolic[]): Symbolic {
  return { kind: 'list', key: `[${items.map(({ key }) => key)}]`, items };
}

/** A value that is fixed, such as a param. */
export function jsonTerm(value: unknown, key: string): Symbolic {
  if (Array.isArray(value)) return list(value.map((item, index) => jsonTerm(item, `${key}\0${index}`)));
  if (isObject(value)) return { kind: 'unknown', key, json: value };
  const isLiteral = typeof value === 'string' || typeof value === 'boolean' || Number.isInteger(value);
  return isLiteral ? constant(value as Literal) : { kind: 'unknown', key };
}

/** Whether a key is that of the field `outer`, or of one inside it. */
export function isWithin(key: string, outer: string | undefined): boolean {
  return outer !== undefined && `${key}\0`.startsWith(`${outer}\0`);
}

export function keyAt(side: string, path: KeyPath): string {
  return [side, ...path].join('\0');
}

/** A CRD's rule that reads labels or annotations does not compile, but a policy or a VAP may read them. */
const METADATA: Schema = {
  type: 'object',
  properties: { name: TEXT, generateName: TEXT, labels: TEXTS, annotations: TEXTS },
};
const ANY_RESOURCE: Schema = { properties: { kind: TEXT, apiVersion: TEXT, metadata: METADATA } };

function isResource({ path, schema }: FieldTerm): boolean {
  return path.length === 0 || schema['x-kubernetes-embedded-resource'] === true;
}

/** Undefined where the schema does not say. */
export function memberTerm(holder: FieldTerm, name: string, key: string): FieldTerm | undefined {
  const implied = isResource(holder) ? propertySchema(ANY_RESOURCE, name) : undefined;
  const schema = implied ?? propertySchema(holder.schema, name) ?? mapValueSchema(holder.schema);
  return schema && { kind: 'field', key, path: [...holder.path, name], schema };
}

export function isAlwaysThere(holder: FieldTerm, name: string): boolean {
  if (isResource(holder) && (name === 'kind' || name === 'apiVersion')) return true;
  if (holder.path.length === 0 && name === 'metadata') return true;
  if (holder.path.length === 1 && holder.path[0] === 'metadata') return name === 'name';
  return !mayLack(holder.schema, name);
}

/**
 * The server runs no rule on a value that breaks its enum or is too long, but does on one that is out of range or too
 * short; `valid` leaves those out too. A stored value may predate any of these limits.
 */
export function domainOf(value: Symbolic, valid: boolean): Domain | undefined {
  const field = value.kind === 'unknown' ? value.sizeOf : value.kind === 'field' ? value : undefined;
  if (field === undefined) return undefined;
  const schema = field.key.startsWith('self') ? field.schema : { type: field.schema.type };
  const bound = (limit: number | bigint | undefined, otherwise: number): number => Number(limit ?? otherwise);
  if (field !== value) {
    // The limits of a string of bytes are on its base64 text.
    if (field.schema.format === 'byte') return { range: [0, Infinity] };
    const least = valid ? bound(schema.minItems ?? schema.minLength ?? schema.minProperties, 0) : 0;
    return { range: [least, bound(schema.maxItems ?? schema.maxLength ?? schema.maxProperties, Infinity)] };
  }
  const values = schema.type === 'boolean' ? [true, false] : schema.enum?.length ? schema.enum : undefined;
  if (schema.type !== 'integer') return { values };
  const [low, high] = [bound(schema.minimum, -Infinity), bound(schema.maximum, Infinity)];
  return { values, range: valid ? [low, high] : [-Infinity, Infinity] };
}

const ZERO: Record<string, Literal> = { string: '', integer: 0, number: 0, boolean: false };

export function zeroOf(field: FieldTerm): Symbolic {
  const { type = '' } = field.schema;
  if (type === 'array' || mapValueSchema(field.schema)) return list([]);
  if (type === 'object') return { ...field, isZero: true };
  // Times and bytes are not modelled.
  const zero = convertedType(field.schema) ? undefined : ZERO[type];
  return zero === undefined ? { kind: 'unknown', key: `zero ${field.key}` } : constant(zero);
}

export function hasAtMost(pc: PathCondition, items: FieldTerm, count: number): boolean {
  const key = `size(${items.key})`;
  return pc.atMost(key, domainOf({ kind: 'unknown', key, sizeOf: items }, true) ?? {}, count);
}

/** Whether, on this path, the field's holder is there and the field is not. */
export function isLacking(pc: PathCondition, { field, holder }: Absence): boolean {
  const [side = '', ...steps] = (holder ?? field).key.split('\0');
  const hasItems = (key: string): boolean =>
    pc.holds(`filled ${key}`) && !pc.atMost(`size(${key})`, { range: [0, Infinity] }, 0);
  const isThere = (step: string, index: number): boolean =>
    step === EACH ? hasItems(keyAt(side, steps.slice(0, index))) : pc.holds(keyAt(side, steps.slice(0, index + 1)));
  const last = field.path.at(-1);
  return (
    steps.every(isThere) && (holder && typeof last === 'number' ? hasAtMost(pc, holder, last) : !pc.holds(field.key))
  );
}
