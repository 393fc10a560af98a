import { cached, fieldOf, isObject, type KubeObject, sameJson } from '../../../model/index.js';
import { clausesOf, FieldTree, readBelow, readFields } from '../../rule/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { NAMESPACES } from '../compile/context.js';
import type { ContextSelector } from '../types.js';

/** A context selector that can prune its objects to the fields that the policies read. */
export interface PrunedSelector extends ContextSelector {
  /** Equal for two selectors that keep the same fields. */
  fields: string;
  /** What to keep of an object. It shares what it can with `previous`, and is `previous` if nothing kept differs. */
  prune<T extends KubeObject>(object: T, previous: T | undefined): T;
}

/** Far enough to share `status.images` when only `status.conditions` changed. */
const SHARED_DEPTH = 2;

function pick(value: unknown, trees: readonly FieldTree[]): unknown {
  if (trees.some(({ whole }) => whole)) return value;
  if (Array.isArray(value)) {
    const items = readBelow(trees);
    return items.length > 0 ? value.map((item) => pick(item, items)) : [];
  }
  if (!isObject(value)) return value;
  const entries: [string, unknown][] = [];
  for (const key of Object.keys(value)) {
    const read = readBelow(trees, key);
    if (read.length > 0) entries.push([key, pick(value[key], read)]);
  }
  return Object.fromEntries(entries);
}

function share(value: unknown, previous: unknown, depth: number): unknown {
  if (sameJson(value, previous)) return previous;
  if (depth === 0 || !isObject(value) || !isObject(previous)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, share(field, fieldOf(previous, key), depth - 1)]),
  );
}

/** The fields that selecting and sorting read. A named object is kept whole, so a policy reload needs no relist. */
function baseFields({ name, labelSelector }: ContextSelector): FieldTree {
  const tree = new FieldTree();
  tree.whole = name !== undefined;
  for (const key of ['apiVersion', 'kind']) tree.field(key);
  for (const key of ['name', 'namespace']) tree.field('metadata').field(key);
  if (labelSelector !== undefined) tree.field('metadata').field('labels').whole = true;
  return tree;
}

/** What a policy reads of `context` or `objects`, so that a copy of 10,000 Nodes need hold no other fields. */
export function fieldsUnder(name: 'context' | 'objects', policy: CompiledPolicy): FieldTree {
  const tree = new FieldTree();
  const shared = readFields([policy.when], policy.variables, new Map([[name, [tree]]]));
  for (const rule of [...policy.rules, ...policy.overTime])
    readFields([...clausesOf(rule), rule.messageExpression], rule.variables, shared);
  return tree;
}

/** Gives a test for a change that the gates cannot see through `objects`, so that only the changed object's verdict can move. */
export function changesOnlyItself(gates: readonly CompiledPolicy[]): (old: KubeObject, object: KubeObject) => boolean {
  const labels = new FieldTree();
  labels.field('metadata').field('labels').whole = true;
  const trees = [labels, ...readBelow(gates.map((gate) => fieldsUnder('objects', gate)))];
  return (old, object) => sameJson(pick(old, trees), pick(object, trees));
}

/** What the policies need, once for each `key`. Pruned objects give the same verdicts as whole ones, except in `saw`. */
export function prunedSelectors(policies: readonly CompiledPolicy[]): PrunedSelector[] {
  const byKey = new Map<string, { selector: ContextSelector; trees: FieldTree[] }>();
  for (const policy of policies) {
    let context: FieldTree | undefined;
    for (const [name, selector] of Object.entries(policy.context)) {
      const entry = cached(byKey, selector.key, () => ({ selector, trees: [baseFields(selector)] }));
      if (selector.name !== undefined) continue;
      context ??= fieldsUnder('context', policy);
      if (name === NAMESPACES) context.field(name).items().field('metadata').field('labels').whole = true;
      entry.trees.push(...readBelow(readBelow([context], name)));
    }
  }
  return [...byKey.values()].map(({ selector, trees }) => ({
    ...selector,
    fields: [...new Set(trees.map((tree) => JSON.stringify(tree)))].sort().join(),
    prune: (object, previous) => share(pick(object, trees), previous, SHARED_DEPTH) as typeof object,
  }));
}
