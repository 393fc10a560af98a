import { children, type Expr } from '../syntax/ast.js';
import { unescapeName } from '../syntax/escape.js';
import { macroOf } from './macros.js';

/** A name that an expression reads from outside, with the fields that it selects: `self.?a['b']` is self, a, b. */
export interface Reference {
  names: string[];
  /** For each name, the node that ends with it. */
  nodes: Expr[];
}

function chainOf(node: Expr): Reference | undefined {
  if (node.kind === 'ident') return { names: [node.name], nodes: [node] };
  if (node.kind !== 'select' && node.kind !== 'index') return undefined;
  const name =
    node.kind === 'select'
      ? (unescapeName(node.field) ?? node.field)
      : node.index.kind === 'literal' && node.index.value;
  const chain = typeof name === 'string' ? chainOf(node.operand) : undefined;
  chain?.names.push(name as string);
  chain?.nodes.push(node);
  return chain;
}

/** In source order. The variables of loops are left out. */
export function referencesIn(node: Expr, bound: readonly string[] = []): Reference[] {
  const chain = chainOf(node);
  if (chain) return bound.includes(chain.names[0] as string) ? [] : [chain];
  const macro = node.kind === 'call' ? macroOf(node, true) : undefined;
  const inner = [...bound, ...(macro?.variables ?? []).flatMap((name) => (name.kind === 'ident' ? name.name : []))];
  return children(node).flatMap((child) => referencesIn(child, child === macro?.range ? bound : inner));
}
