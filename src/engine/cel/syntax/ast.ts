import type { Value } from '../values/model.js';

/** Offsets into the source, in UTF-16 units. Parentheses around a node are outside its span. */
export interface Span {
  start: number;
  end: number;
  /** Where an error about this node points: its operator, or the bracket that opens its arguments. */
  at: number;
}

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | '+' | '-' | '*' | '/' | '%';

/** An expression as written. Macros such as `has` and `all` are calls here. */
export type Expr = Span &
  (
    | { kind: 'literal'; value: Value }
    | { kind: 'ident'; name: string }
    | { kind: 'select'; operand: Expr; field: string; optional: boolean }
    | { kind: 'index'; operand: Expr; index: Expr; optional: boolean }
    | { kind: 'call'; name: string; target?: Expr; args: Expr[] }
    | { kind: 'unary'; op: '!' | '-'; operand: Expr }
    | { kind: 'binary'; op: BinaryOperator; left: Expr; right: Expr }
    | { kind: 'conditional'; condition: Expr; ifTrue: Expr; ifFalse: Expr }
    | { kind: 'list'; items: { value: Expr; optional: boolean }[] }
    | { kind: 'map'; entries: { key: Expr; value: Expr; optional: boolean }[] }
    | { kind: 'struct'; name: string; fields: { name: string; at: number; value: Expr; optional: boolean }[] }
  );

export type ExprOf<K extends Expr['kind']> = Extract<Expr, { kind: K }>;

/** How tightly each binary operator binds. */
export const PRECEDENCE: Readonly<Record<BinaryOperator, number>> = {
  '||': 1,
  '&&': 2,
  '==': 3,
  '!=': 3,
  '<': 3,
  '<=': 3,
  '>': 3,
  '>=': 3,
  in: 3,
  '+': 4,
  '-': 4,
  '*': 5,
  '/': 5,
  '%': 5,
};

/** A node's operands, in source order. */
export function children(node: Expr): Expr[] {
  switch (node.kind) {
    case 'literal':
    case 'ident':
      return [];
    case 'select':
    case 'unary':
      return [node.operand];
    case 'index':
      return [node.operand, node.index];
    case 'call':
      return node.target ? [node.target, ...node.args] : node.args;
    case 'binary':
      return [node.left, node.right];
    case 'conditional':
      return [node.condition, node.ifTrue, node.ifFalse];
    case 'list':
      return node.items.map(({ value }) => value);
    case 'map':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'struct':
      return node.fields.map(({ value }) => value);
  }
}

/** `a.b.c` as one name, or undefined if the node is anything but names and dots. */
export function dottedName(node: Expr): string | undefined {
  if (node.kind === 'ident') return node.name;
  if (node.kind !== 'select' || node.optional) return undefined;
  const prefix = dottedName(node.operand);
  return prefix === undefined ? undefined : `${prefix}.${node.field}`;
}
