import type { Bytes, Int, List, MapLike, Real, TypeValue, Uint, Value } from './values/model.js';
import type { Optional } from './values/optional.js';
import type { Duration, Timestamp } from './values/time.js';

export type TypeKind = 'scalar' | 'null' | 'dyn' | 'error' | 'list' | 'map' | 'object' | 'opaque' | 'type' | 'param';

/** A static type. `V` is how its values are held, which lets a library declare typed implementations. */
export interface Type<V = unknown> {
  readonly kind: TypeKind;
  /** The name that values of this type carry at run time. */
  readonly name: string;
  readonly params: readonly Type[];
  /** For an object type: the type of a field, by the name that a rule uses. */
  readonly field?: (name: string) => Type | undefined;
  /** A protobuf wrapper such as Int64Value, which may also be null. */
  readonly wrapper?: boolean;
  /** Never set: it only carries `V`. */
  readonly held?: V;
}

function simple<V>(kind: TypeKind, name: string): Type<V> {
  return { kind, name, params: [] };
}

export const BOOL: Type<boolean> = simple('scalar', 'bool');
export const INT: Type<Int> = simple('scalar', 'int');
export const UINT: Type<Uint> = simple('scalar', 'uint');
export const DOUBLE: Type<Real> = simple('scalar', 'double');
export const STRING: Type<string> = simple('scalar', 'string');
export const BYTES: Type<Bytes> = simple('scalar', 'bytes');
export const DURATION: Type<Duration> = simple('scalar', 'google.protobuf.Duration');
export const TIMESTAMP: Type<Timestamp> = simple('scalar', 'google.protobuf.Timestamp');
export const NULL: Type<null> = simple('null', 'null_type');
export const DYN: Type<Value> = simple('dyn', 'dyn');
/** The type of an expression that was already reported. It fits anywhere, so one mistake gives one error. */
export const ERROR: Type = simple('error', '!error!');

export function listOf(item: Type): Type<List> {
  return { kind: 'list', name: 'list', params: [item] };
}

export function mapOf(key: Type, value: Type): Type<MapLike> {
  return { kind: 'map', name: 'map', params: [key, value] };
}

export function optionalOf(inner: Type): Type<Optional> {
  return { kind: 'opaque', name: 'optional_type', params: [inner] };
}

export function typeOfType(inner?: Type): Type<TypeValue> {
  return { kind: 'type', name: 'type', params: inner ? [inner] : [] };
}

export function typeParam(name: string): Type<Value> {
  return simple('param', name);
}

export function opaqueType<V>(name: string): Type<V> {
  return simple('opaque', name);
}

export function objectType<V>(name: string, field?: (name: string) => Type | undefined): Type<V> {
  return { kind: 'object', name, params: [], field };
}

export function paramOf(type: Type, index: number): Type {
  return type.params[index] ?? DYN;
}

/** What an optional type holds, or undefined for any other type. */
export function optionalInner(type: Type): Type | undefined {
  return type.name === 'optional_type' ? paramOf(type, 0) : undefined;
}

export function sameType(a: Type, b: Type): boolean {
  return (
    a === b ||
    (a.kind === b.kind &&
      a.name === b.name &&
      a.params.length === b.params.length &&
      a.params.every((param, index) => sameType(param, paramOf(b, index))))
  );
}

/** A type as error messages spell it. */
export function typeName(type: Type): string {
  if (type === DURATION) return 'duration';
  if (type === TIMESTAMP) return 'timestamp';
  if (type === NULL) return 'null';
  if (type.wrapper) return `wrapper(${type.name})`;
  return type.params.length === 0 ? type.name : `${type.name}(${type.params.map(typeName).join(', ')})`;
}
