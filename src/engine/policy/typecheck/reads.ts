// The fields of the new object that a rule reads.

import { EACH } from '../../../model/index.js';
import { type Expr, unescapeName } from '../../cel/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { FieldTree, readFields } from '../compile/context-fields.js';
import { referencesIn } from '../compile/references.js';

/** Field names, with `EACH` for the items of a list or the values of a map. */
export type FieldNames = readonly string[];

export function startsWith(path: FieldNames, prefix: FieldNames): boolean {
  return prefix.length <= path.length && prefix.every((name, at) => name === path[at]);
}

export function pathOf({ steps }: CompiledRule): FieldNames {
  return steps.map((step) => (step.kind === 'field' ? step.name : EACH));
}

function leaves(tree: FieldTree, path: FieldNames): { path: FieldNames; whole: boolean }[] {
  const below = [...tree.named].filter(([name]) => (unescapeName(name) ?? name) === name);
  if (tree.each) below.push([EACH, tree.each]);
  if (tree.whole || below.length === 0) return [{ path, whole: tree.whole }];
  return below.flatMap(([name, child]) => leaves(child, [...path, name]));
}

/** What decides the rule's verdict, its own path included. Of a field that is not `whole`, only its presence does. */
export function readsOf(policy: CompiledPolicy, rule: CompiledRule): { path: FieldNames; whole: boolean }[] {
  const object = new FieldTree();
  const self = pathOf(rule).reduce((tree, name) => (name === EACH ? tree.items() : tree.field(name)), object);
  const conditions = [policy.when, rule.when, rule.condition];
  const variables = [...policy.variables, ...rule.variables].filter(({ name }) =>
    conditions.some((expression) => expression?.reads.has(`variables.${name}`)),
  );
  readFields(
    conditions,
    variables,
    new Map([
      ['object', [object]],
      ['self', [self]],
    ]),
  );
  return leaves(object, []).filter(({ path, whole }) => whole || path.length > 0);
}

/** The field of the new or the old object that a node names, if it is a plain chain such as `self.?a.b`. */
export function fieldNamed(node: Expr, rule: CompiledRule): { path: FieldNames; old: boolean } | undefined {
  const [reference] = referencesIn(node);
  if (reference?.nodes.at(-1) !== node) return undefined;
  const [root = '', ...names] = reference.names;
  if (root === 'self' || root === 'oldSelf') return { path: [...pathOf(rule), ...names], old: root === 'oldSelf' };
  return root === 'object' || root === 'oldObject' ? { path: names, old: root === 'oldObject' } : undefined;
}
