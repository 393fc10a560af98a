// Reads JSON into a fixed shape as Go reads it into a struct: unknown keys, nulls and empty values are left out.

import {
  cloneJson,
  isInteger,
  isObject,
  type JsonObject,
  type KeyPath,
  MAX_COPY_DEPTH,
  setOwn,
} from '../../../model/index.js';
import { Timestamp } from '../../cel/index.js';
import { badRequest, type FieldFault } from '../faults.js';

/** `T` is the value that decoding gives. */
export interface GoType<T = unknown> {
  kind: 'string' | 'boolean' | 'integer' | 'number' | 'time' | 'any' | 'list' | 'map' | 'struct' | 'choice';
  /** The Go type, which the server's error names. */
  name: string;
  /** Keeps an empty value, which then differs from none. */
  pointer?: boolean;
  /** Is there, empty, even when the input lacks it. */
  always?: boolean;
  element?: GoType;
  fields?: Map<string, GoType>;
  /** Those of `fields` that are `always`. */
  present?: [string, GoType][] | undefined;
  choose?: (value: unknown) => GoType;
  /** Never set: it only carries `T`. */
  held?: T;
}

export type ValueOf<G> = G extends GoType<infer T> ? T : never;

/** Only the fields that are `always` are sure to be there. */
type StructOf<F> = { [K in keyof F]?: ValueOf<F[K]> } & {
  [K in keyof F as F[K] extends { always: true } ? K : never]: ValueOf<F[K]>;
};

export const string: GoType<string> = { kind: 'string', name: 'string' };
export const boolean: GoType<boolean> = { kind: 'boolean', name: 'bool' };
export const integer: GoType<number> = { kind: 'integer', name: 'int64' };
export const number: GoType<number> = { kind: 'number', name: 'float64' };
export const time: GoType<string> = { kind: 'time', name: 'string' };
export const anything: GoType = { kind: 'any', name: 'JSON', pointer: true };

export const pointer = <T>(shape: GoType<T>): GoType<T> => ({ ...shape, pointer: true });
export const always = <T>(shape: GoType<T>): GoType<T> & { always: true } => ({
  ...shape,
  pointer: true,
  always: true,
});
export const list = <T>(element: GoType<T>): GoType<T[]> => ({ kind: 'list', name: `[]${element.name}`, element });
export const map = <T>(element: GoType<T>): GoType<Record<string, T>> => ({
  kind: 'map',
  name: `map[string]${element.name}`,
  element,
});
export const choice = (choose: (value: unknown) => GoType): GoType => ({
  kind: 'choice',
  name: '',
  choose,
  pointer: true,
});

export function struct<F extends Record<string, GoType>>(name: string, fields: F): GoType<StructOf<F>> {
  const entries = Object.entries(fields);
  const present = entries.filter(([, field]) => field.always);
  return {
    kind: 'struct',
    name: `v1.${name}`,
    fields: new Map(entries),
    present: present.length > 0 ? present : undefined,
    pointer: true,
  };
}

export interface Decoded<T> {
  /** Without the values that did not fit. */
  value: T;
  /** Each `message` is Go's, and each `detail` the same for a reader who does not know the server's types. */
  mismatches: FieldFault[];
  unknownFields: KeyPath[];
}

const EXPECTED: Record<GoType['kind'], string> = {
  string: 'a string',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  time: 'a time such as 2006-01-02T15:04:05Z',
  any: 'JSON',
  list: 'a list',
  map: 'a map',
  struct: 'a map',
  choice: 'a schema',
};

function jsonKind(value: unknown): string {
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'number';
  return Array.isArray(value) ? 'array' : typeof value;
}

function isEmpty(value: unknown, shape: GoType): boolean {
  if (shape.kind === 'list') return (value as unknown[]).length === 0;
  if (shape.kind !== 'map') return !value;
  for (const _ in value as JsonObject) return false;
  return true;
}

/** Keeps whole seconds, in UTC. */
function canonicalTime(text: string): string | undefined {
  if (!Timestamp.parse(text)) return undefined;
  return new Date(text.replace(/[.,]\d+/, '')).toJSON()?.replace('.000Z', 'Z');
}

class Decoder {
  readonly mismatches: FieldFault[] = [];
  readonly unknownFields: KeyPath[] = [];
  private readonly keys: (string | number)[] = [];
  /** For each of `keys`, the struct that it is a field of. */
  private readonly owners: (GoType | undefined)[] = [];

  value(value: unknown, shape: GoType): unknown {
    switch (shape.kind) {
      case 'string':
        return typeof value === 'string' ? value : this.mismatch(value, shape);
      case 'boolean':
        return typeof value === 'boolean' ? value : this.mismatch(value, shape);
      case 'integer':
        return jsonKind(value) === 'number' && isInteger(cloneJson(value))
          ? Number(value)
          : this.mismatch(value, shape);
      case 'number':
        return jsonKind(value) === 'number' ? Number(value) : this.mismatch(value, shape);
      case 'time':
        return (typeof value === 'string' && canonicalTime(value)) || this.mismatch(value, shape);
      case 'any':
        return cloneJson(value);
      case 'choice':
        return this.value(value, shape.choose?.(value) ?? anything);
      case 'list':
        if (!Array.isArray(value)) return this.mismatch(value, shape);
        return value.map((item, index) => this.element(index, item, shape.element ?? anything));
      case 'map':
        return isObject(value) ? this.map(value, shape.element ?? anything) : this.mismatch(value, shape);
      case 'struct':
        return isObject(value) ? this.struct(value, shape) : this.mismatch(value, shape);
    }
  }

  private below(key: string | number, value: unknown, shape: GoType, owner?: GoType): unknown {
    if (this.keys.length > MAX_COPY_DEPTH) throw new RangeError(`the CRD is nested more than ${MAX_COPY_DEPTH} deep`);
    this.keys.push(key);
    this.owners.push(owner);
    const result = this.value(value, shape);
    this.keys.pop();
    this.owners.pop();
    return result;
  }

  private zero(shape: GoType): unknown {
    if (shape.kind === 'struct') return this.struct({}, shape);
    return shape.kind === 'string' ? '' : null;
  }

  private element(key: string | number, value: unknown, shape: GoType): unknown {
    return (value === null || value === undefined ? undefined : this.below(key, value, shape)) ?? this.zero(shape);
  }

  private map(value: JsonObject, element: GoType): JsonObject {
    const result: JsonObject = {};
    for (const key of Object.keys(value)) {
      if (value[key] !== undefined) setOwn(result, key, this.element(key, value[key], element));
    }
    return result;
  }

  private struct(value: JsonObject, shape: GoType): JsonObject {
    const result: JsonObject = {};
    if (shape.present) for (const [key, field] of shape.present) result[key] = this.zero(field);
    for (const key in value) {
      const member = value[key];
      const field = shape.fields?.get(key);
      if (field === undefined) {
        if (member !== undefined) this.unknownFields.push([...this.keys, key]);
      } else if (field === string && typeof member === 'string') {
        if (member !== '') result[key] = member;
      } else if (member !== null && member !== undefined) {
        const decoded = this.below(key, member, field, shape);
        if (decoded !== undefined && (field.pointer || !isEmpty(decoded, field))) result[key] = decoded;
      }
    }
    return result;
  }

  private mismatch(value: unknown, shape: GoType): undefined {
    const kind = jsonKind(value);
    const found = shape.kind === 'integer' && kind === 'number' ? `number ${value}` : kind;
    const owner = this.owners.findLast(Boolean)?.name.replace('v1.', '');
    const fields = this.keys.filter((_, index) => this.owners[index]).join('.');
    const target = owner ? `struct field ${owner}.${fields}` : 'value';
    const message =
      shape.kind === 'time' && kind === 'string'
        ? `parsing time "${value}" as "2006-01-02T15:04:05Z07:00": cannot parse "${value}" as "2006"`
        : `json: cannot unmarshal ${found} into Go ${target} of type ${shape.name}`;
    const shown = typeof value === 'object' ? `a ${kind === 'array' ? 'list' : 'map'}` : `the ${kind} ${value}`;
    this.mismatches.push(badRequest(message, [...this.keys], `must be ${EXPECTED[shape.kind]}, not ${shown}`));
    return undefined;
  }
}

/** Copies `value` into the struct `shape`. */
export function decode<T>(value: unknown, shape: GoType<T>): Decoded<T> {
  const decoder = new Decoder();
  const decoded = decoder.value(value ?? {}, shape) ?? decoder.value({}, shape);
  return { value: decoded as T, mismatches: decoder.mismatches, unknownFields: decoder.unknownFields };
}
