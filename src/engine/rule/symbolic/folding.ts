// Constant folding, as of `self.?name.orValue('').size()` where there is no name.
import { cached } from '../../../model/index.js';
import { CelError, type Expr, evaluate, print } from '../../cel/index.js';
import { constant, type Symbolic } from './terms.js';

const resultsByNode = new WeakMap<Expr, Map<string, unknown>>();

export function isKnown(value: Symbolic): boolean {
  return value.kind === 'constant' || (value.kind === 'list' && value.items.every(isKnown));
}

export function folded(node: Expr, operands: readonly Symbolic[]): Symbolic | undefined {
  // The key of a known value is its source.
  const [first, ...rest] = operands.map(({ key }): Expr => ({ start: 0, end: 0, at: 0, kind: 'ident', name: key }));
  let source: string;
  if (first && node.kind === 'call') {
    source = print(node.target ? { ...node, target: first, args: rest } : { ...node, args: [first, ...rest] });
  } else if (first && rest[0] && node.kind === 'binary') source = print({ ...node, left: first, right: rest[0] });
  else return undefined;
  const results = cached(resultsByNode, node, () => new Map());
  const value = cached(results, source, () => {
    try {
      return evaluate(source);
    } catch (error) {
      if (error instanceof CelError) return undefined;
      throw error;
    }
  });
  // Other results, such as a time, come back as text too, and would then be compared as text.
  const isText =
    typeof value === 'string' && (node.kind === 'binary' || /^(?:lowerAscii|upperAscii|trim)$/.test(node.name));
  return isText || typeof value === 'boolean' || Number.isInteger(value)
    ? constant(value as string | number | boolean)
    : undefined;
}
