// What the server does to an object as it decodes it: pruning, dropping nulls and defaulting. All work in place.

import { isObject, type JsonObject, type KeyPath, own, setOwn } from '../../../model/index.js';
import { isResourceField, type SchemaNode } from '../../schema/index.js';
import { childPath, type FieldFault, unknownField } from '../faults.js';

/** Removes the fields that the schema does not name, and adds them to `pruned`. `keys` is a stack that leads to `value`. */
export function prune(
  value: unknown,
  node: SchemaNode | undefined,
  pruned: FieldFault[],
  keep = false,
  keys: (string | number)[] = [],
): void {
  const preserve = keep || node?.preservesUnknown === true;
  if (preserve && node === undefined) return;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      if (typeof value[index] !== 'object') continue;
      keys.push(index);
      // A list passes its x-kubernetes-preserve-unknown-fields on to its items; an object does not to its fields.
      prune(value[index], node?.items, pruned, preserve, keys);
      keys.pop();
    }
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      if (node?.resourceRoot && isResourceField(key)) continue;
      const child = node?.member(key);
      if (child !== undefined || node?.isMap) {
        if (typeof value[key] !== 'object') continue;
        keys.push(key);
        prune(value[key], child, pruned, false, keys);
        keys.pop();
      } else if (!preserve) {
        pruned.push(unknownField([...keys, key]));
        delete value[key];
      }
    }
  }
}

/** Removes each null field that is not nullable and has no default to replace it. */
export function dropNulls(value: unknown, node: SchemaNode | undefined): void {
  if (node === undefined) return;
  if (Array.isArray(value)) {
    for (const item of value) dropNulls(item, node.items);
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      const member = value[key];
      if (typeof member !== 'object') continue;
      const child = node.member(key);
      if (member !== null) dropNulls(member, child);
      else if (child && !child.nullable && child.schema.default === undefined) delete value[key];
    }
  }
}

function defaulted(value: unknown, node: SchemaNode | undefined): unknown {
  if (node === undefined) return value;
  const result = value === null && !node.nullable ? node.defaultValue() : value;
  applyDefaults(result, node);
  return result;
}

export function applyDefaults(value: unknown, node: SchemaNode): void {
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = defaulted(value[index], node.items);
  } else if (isObject(value)) {
    for (const name of node.defaulted) {
      if (own(value, name) === undefined) setOwn(value, name, node.property(name)?.defaultValue());
    }
    for (const key of Object.keys(value)) {
      const member = value[key];
      if (member === null) setOwn(value, key, defaulted(member, node.member(key)));
      else if (typeof member === 'object') defaulted(member, node.member(key));
    }
  }
}

/** Calls `visit` for each object and list whose node `leads` to what is sought, parents first, with its path as a cause gives it. */
export function eachContainer(
  value: unknown,
  node: SchemaNode | undefined,
  path: string,
  leads: (node: SchemaNode) => boolean,
  visit: (value: JsonObject | unknown[], node: SchemaNode, path: string, keys: KeyPath) => void,
  keys: (string | number)[] = [],
): void {
  if (node === undefined || typeof value !== 'object' || value === null || !leads(node)) return;
  visit(value as JsonObject, node, path, keys);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      keys.push(index);
      eachContainer(value[index], node.items, `${path}[${index}]`, leads, visit, keys);
      keys.pop();
    }
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      if (typeof value[key] !== 'object') continue;
      const property = node.property(key);
      const below = property ? childPath(path, key) : `${path}[${key}]`;
      keys.push(key);
      eachContainer(value[key], property ?? node.values, below, leads, visit, keys);
      keys.pop();
    }
  }
}
