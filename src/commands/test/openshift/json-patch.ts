// JSON Patch (RFC 6902) that copies only the path it changes: a CRD is large, and a suite patches it many times.
import { fieldOf, isObject, sameJson } from '../../../model/index.js';

type PatchOp = 'add' | 'remove' | 'replace';

function keysOf(pointer: unknown): string[] {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) throw new Error(`"${pointer}" is not a JSON pointer`);
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function child(parent: unknown, key: string): unknown {
  return Array.isArray(parent) ? (/^\d+$/.test(key) ? parent[Number(key)] : undefined) : fieldOf(parent, key);
}

function read(document: unknown, pointer: unknown): unknown {
  const value = keysOf(pointer).reduce(child, document);
  if (value === undefined) throw new Error(`there is nothing at ${pointer}`);
  return value;
}

function edit(document: unknown, pointer: unknown, op: PatchOp, value?: unknown): unknown {
  if (op !== 'add') read(document, pointer);
  const change = (node: unknown, [key, ...rest]: string[]): unknown => {
    if (key === undefined) return value;
    const own = rest.length > 0 ? 'replace' : op;
    const added = own === 'remove' ? [] : [change(child(node, key), rest)];
    if (isObject(node)) {
      const { [key]: _removed, ...others } = node;
      return own === 'remove' ? others : { ...node, [key]: added[0] };
    }
    const index =
      Array.isArray(node) && /^(\d+|-)$/.test(key) ? Number(key.replace('-', `${node.length}`)) : Number.NaN;
    if (!Array.isArray(node) || !(index <= node.length)) throw new Error(`there is no place for ${pointer}`);
    return node.toSpliced(index, own === 'add' ? 0 : 1, ...added);
  };
  return change(document, keysOf(pointer));
}

function applyOne(document: unknown, operation: unknown): unknown {
  const [op, path, from, value = null] = ['op', 'path', 'from', 'value'].map((key) => fieldOf(operation, key));
  if (op === 'add' || op === 'remove' || op === 'replace') return edit(document, path, op, value);
  if (op === 'copy') return edit(document, path, 'add', read(document, from));
  if (op === 'move') return edit(edit(document, from, 'remove'), path, 'add', read(document, from));
  if (op !== 'test') throw new Error(`"${op}" is not a JSON Patch operation`);
  if (!sameJson(read(document, path), value)) throw new Error(`the test of ${path} fails`);
  return document;
}

export function applyJsonPatch(document: unknown, operations: readonly unknown[]): unknown {
  return operations.reduce(applyOne, document);
}
