import type { FieldTree } from './fields.js';

/** Whether more is read of the value at a path than that it is there. */
export function readsValue(tree: FieldTree, [name, ...rest]: readonly string[]): boolean {
  if (tree.whole) return true;
  if (name === undefined) return tree.each !== undefined || tree.named.size > 0;
  return [tree.named.get(name), tree.each].some((child) => child !== undefined && readsValue(child, rest));
}
