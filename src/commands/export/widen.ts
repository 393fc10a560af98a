// An exemption for a target that cannot see all that it reads. Each test that the target cannot make is taken to go
// the writer's way, so the result holds for every write that the policy exempts, and for as few others as it can.
import { type Expr, print } from '../../engine/cel/index.js';
import type { CompiledRule, Expression } from '../../engine/policy/index.js';
import { type Inlining, inline } from './inline.js';

export interface Widened {
  /** CEL tests that all hold wherever the exemption does. With none, any write may be exempt. */
  tests: string[];
  /** The tests that were left out, as the policy has them. */
  unchecked: string[];
}

export function allOf(tests: readonly string[]): string {
  return `(${tests.join(' && ') || 'true'})`;
}

/** `unseen` are the names that the target lacks, such as `context`. */
export function widen(
  when: Expression | undefined,
  rule: CompiledRule,
  unseen: readonly string[],
  inlining: Inlining,
): Widened {
  if (!when) return { tests: [], unchecked: [] };
  const variables = rule.definitions.filter(
    (variable) => inlining.variables.includes(variable) || unseen.some((name) => variable.reads.has(name)),
  );
  // The walk below follows each use of a variable, so an expression that is too long written out is refused first.
  inline(when, { ...inlining, variables });
  const unchecked = new Set<string>();

  const variableOf = ([root, name]: readonly string[]): Expression | undefined =>
    root === 'variables' ? variables.find((variable) => variable.name === name) : undefined;
  const isSeen = (node: Expr, { references }: Expression): boolean =>
    references
      .filter(({ nodes: [root] }) => root && root.start >= node.start && root.end <= node.end)
      .every(({ names }) => !unseen.some((name) => name === names[0] || variableOf(names)?.reads.has(name)));

  /** Tests that all hold wherever the node gives `outcome`. */
  const needs = (node: Expr, outcome: boolean, within: Expression): string[] => {
    if (node.kind === 'literal' && node.value === outcome) return [];
    if (node.kind === 'unary' && node.op === '!') return needs(node.operand, !outcome, within);
    if (node.kind === 'binary' && node.op === (outcome ? '&&' : '||'))
      return [...needs(node.left, outcome, within), ...needs(node.right, outcome, within)];
    const variable = variableOf(within.references.find(({ nodes }) => nodes[1] === node)?.names ?? []);
    if (variable && node.kind === 'select' && !node.optional) return needs(variable.program.ast, outcome, variable);
    if (isSeen(node, within)) return [`${outcome ? '' : '!'}${inline(within, inlining, node)}`];

    const either = (...branches: Expr[]): string[] => {
      const sides = branches.map((branch) => needs(branch, outcome, within));
      return sides.some((side) => side.length === 0) ? [] : [`(${sides.map(allOf).join(' || ')})`];
    };
    if (node.kind === 'binary' && (node.op === '&&' || node.op === '||')) return either(node.left, node.right);
    if (node.kind !== 'conditional') {
      unchecked.add(print(node));
      return [];
    }
    if (!isSeen(node.condition, within)) {
      unchecked.add(print(node.condition));
      return either(node.ifTrue, node.ifFalse);
    }
    const [ifTrue = [], ifFalse = []] = [node.ifTrue, node.ifFalse].map((branch) => needs(branch, outcome, within));
    if (ifTrue.length + ifFalse.length === 0) return [];
    return [`(${inline(within, inlining, node.condition)} ? ${allOf(ifTrue)} : ${allOf(ifFalse)})`];
  };
  return { tests: needs(when.program.ast, true, when), unchecked: [...unchecked] };
}
