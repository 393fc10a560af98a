// The wording of every type error. It is the server's, so that a search for one finds the same advice.
import { type Type, typeName } from '../types.js';

export function undeclared(name: string): string {
  return `undeclared reference to '${name}' (in container '')`;
}

export function undefinedField(name: string): string {
  return `undefined field '${name}'`;
}

export function fieldOfLibraryType(type: Type): string {
  return `unexpected failed resolution of '${type.name}'`;
}

export function noFields(type: Type): string {
  return `type '${typeName(type)}' does not support field selection`;
}

export function wrongType(expected: Type, found: Type): string {
  return `expected type '${typeName(expected)}' but found '${typeName(found)}'`;
}

export function wrongFieldType(name: string, expected: Type, found: Type): string {
  return `expected type of field '${name}' is '${typeName(expected)}' but provided type is '${typeName(found)}'`;
}

export function noOverload(name: string, types: readonly Type[], member: boolean): string {
  const names = types.map(typeName);
  const target = member ? `${names.shift()}.` : '';
  return `found no matching overload for '${name}' applied to '${target}(${names.join(', ')})'`;
}

export function notARange(type: Type): string {
  return `expression of type '${typeName(type)}' cannot be range of a comprehension (must be list, map, or dynamic)`;
}
