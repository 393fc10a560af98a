// The types that a policy meets when it runs, which is on plain JSON: a date-time is a string, an object is a map,
// a number is an int or a double, and anything may be null.

import { appendField, below, type Diagnostic, isInteger, isObject, type Origin, own } from '../../../model/index.js';
import { BOOL, DOUBLE, DYN, INT, listOf, mapOf, STRING, type Type } from '../../cel/index.js';
import { itemSchema, mapValueSchema, propertySchema, type Schema } from '../../schema/index.js';
import { RESOURCE_FIELDS } from './builtin-schemas.js';

/** A string that the author wrote, in an expression or a param. */
export interface StringConstant {
  value: string;
  at: NonNullable<Diagnostic['at']>;
}

/** The field of a schema that a value comes from. */
export interface SchemaField {
  /** `object` is the matched kind's own schema. `builtin` is `request` or `metadata`. */
  source: 'object' | 'context' | 'builtin';
  /** For messages: who describes the field, such as `the CRD`, and its path there. */
  owner: string;
  path: string;
}

export interface JsonType extends Type {
  readonly params: readonly JsonType[];
  /** For an object. Undefined for a name that it cannot have. */
  readonly field?: (name: string) => JsonType | undefined;
  readonly fieldNames?: readonly string[];
  readonly from?: SchemaField;
  readonly schema?: Schema;
  /** All the values that it can have, if they are known. */
  readonly values?: ReadonlySet<unknown>;
  readonly constants?: ReadonlySet<StringConstant>;
}

export const NUMBER: JsonType = { kind: 'scalar', name: 'number', params: [] };
/** The members of an empty list or map. It fits anywhere, and adds nothing to a union. */
export const NOTHING: JsonType = { kind: 'dyn', name: 'dyn', params: [] };

export function objectOf(fieldNames: readonly string[], field: JsonType['field']): JsonType {
  return { ...mapOf(STRING, DYN), fieldNames, field };
}

const SCALARS: Readonly<Record<string, JsonType>> = { string: STRING, integer: INT, boolean: BOOL, number: NUMBER };

/** Fields are typed when they are named, since most of a schema is never reached and a built-in one may be recursive. */
export function typeOfSchema(schema: Schema | undefined, from: SchemaField, isResource = false): JsonType {
  if (!schema?.type || schema['x-kubernetes-int-or-string']) return DYN;
  const member = (inner: Schema | undefined): JsonType => typeOfSchema(inner, { ...from, path: `${from.path}[*]` });
  if (schema.type === 'array') return { ...listOf(member(itemSchema(schema))), from, schema };
  if (schema.type !== 'object') {
    const values = schema.enum?.length ? new Set(schema.enum) : undefined;
    return { ...(own(SCALARS, schema.type) ?? DYN), from, schema, values };
  }
  if (schema.additionalProperties && !schema.properties)
    return { ...mapOf(STRING, member(mapValueSchema(schema))), from, schema };
  const implied = isResource || schema['x-kubernetes-embedded-resource'] ? RESOURCE_FIELDS : {};
  const field = (name: string): JsonType | undefined => {
    const path = appendField(from.path, name);
    if (own(implied, name)) return typeOfSchema(own(implied, name), { source: 'builtin', owner: name, path });
    const property = propertySchema(schema, name);
    if (property) return typeOfSchema(property, { ...from, path });
    return schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties ? DYN : undefined;
  };
  return { ...objectOf(Object.keys({ ...schema.properties, ...implied }), field), from, schema };
}

export function stringConstant(value: string, at: StringConstant['at']): JsonType {
  return { ...STRING, values: new Set([value]), constants: new Set([{ value, at }]) };
}

/** The type of a param's value, which is written at `origin`. */
export function typeOfValue(value: unknown, origin: Origin): JsonType {
  if (typeof value === 'string') return stringConstant(value, origin);
  if (Array.isArray(value)) return listOf(union(value.map((item, at) => typeOfValue(item, below(origin, at)))));
  if (isObject(value)) {
    const fields = new Map(Object.keys(value).map((key) => [key, typeOfValue(value[key], below(origin, key))]));
    const keys = [...fields.keys()].map((key) => stringConstant(key, { ...below(origin, key), span: 'key' }));
    // An override may add keys.
    return { ...mapOf(union(keys), union([...fields.values()])), field: (name) => fields.get(name) ?? DYN };
  }
  if (typeof value === 'boolean') return BOOL;
  return value === null || value === undefined ? DYN : isInteger(value) ? INT : DOUBLE;
}

export function isNumeric({ name }: Type): boolean {
  return name === 'int' || name === 'uint' || name === 'double' || name === 'number';
}

/** Whether two values of these types can be equal. */
export function comparable(a: Type, b: Type): boolean {
  if ([a.kind, b.kind].some((kind) => kind === 'dyn' || kind === 'null')) return true;
  if (isNumeric(a)) return isNumeric(b);
  return (
    a.name === b.name && (a.kind === 'type' || a.params.every((param, at) => comparable(param, b.params[at] ?? DYN)))
  );
}

function merged<T>(sets: readonly (ReadonlySet<T> | undefined)[]): Set<T> {
  return new Set(sets.flatMap((set) => [...(set ?? [])]));
}

/** The type of a value that has one of these types. */
export function union(given: readonly JsonType[]): JsonType {
  const types = [...new Set(given)].filter((type) => type !== NOTHING && type.kind !== 'null');
  const [first = given.find(({ kind }) => kind === 'null') ?? NOTHING] = types;
  if (types.length < 2 || (first.kind === 'type' && types.every(({ kind }) => kind === 'type'))) return first;
  if (types.some(({ name }) => name !== first.name)) return types.every(isNumeric) ? NUMBER : DYN;
  const joined: JsonType = {
    kind: first.kind,
    name: first.name,
    params: first.params.map((_, at) => union(types.map(({ params }) => params[at] ?? DYN))),
    from: types.find(({ from }) => from)?.from,
    values: types.every(({ values }) => values) ? merged(types.map(({ values }) => values)) : undefined,
    constants: merged(types.map(({ constants }) => constants)),
  };
  if (!types.some(({ field }) => field)) return joined;
  const field = (name: string): JsonType | undefined => {
    const found = types.flatMap((type) => fieldType(type, name) ?? []).filter((type) => type !== NOTHING);
    return found.length > 0 ? union(found) : undefined;
  };
  return { ...joined, field, fieldNames: [...new Set(types.flatMap(({ fieldNames = [] }) => fieldNames))] };
}

/** One member of an object or a map. */
export function fieldType(holder: JsonType, name: string): JsonType | undefined {
  return holder.field ? holder.field(name) : holder.params[1];
}

export function jsonTypeName(type: JsonType): string {
  if (type.from && type.field) return 'object';
  if (type.kind === 'null') return 'null';
  const name = type.name.replace(/^google\.protobuf\.(\w+)/, (_, word: string) => word.toLowerCase());
  return type.params.length === 0 ? name : `${name}(${type.params.map(jsonTypeName).join(', ')})`;
}
