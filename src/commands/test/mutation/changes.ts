// The small changes that are made to an expression. Each edits the text, so a diff keeps the author's layout.
import {
  type BinaryOperator,
  canonical,
  children,
  type Expr,
  type ExprOf,
  parse,
  print,
} from '../../../engine/cel/index.js';
import { changedPatterns } from './patterns.js';

export interface Mutation {
  /** The whole expression, changed. */
  text: string;
  offset: number;
  /** The part that changes, with enough around it to be recognized, in a form that layout does not affect. */
  from: string;
  to: string;
}

interface TextEdit {
  start: number;
  end: number;
  text: string;
  /** The part that names the change. */
  shown: { start: number; end: number };
}

const OPERATORS: Partial<Record<BinaryOperator, string>> = {
  '<': '<=',
  '<=': '<',
  '>': '>=',
  '>=': '>',
  '==': '!=',
  '!=': '==',
  '&&': '||',
  '||': '&&',
  '+': '-',
  '-': '+',
  '*': '/',
  '/': '*',
  '%': '/',
};
const QUANTIFIERS = new Map([
  ['all', 'exists'],
  ['exists', 'all'],
  ['exists_one', 'exists'],
  ['existsOne', 'exists'],
]);

function replace(node: Expr, text: string, shown: Expr = node): TextEdit {
  return { start: node.start, end: node.end, text, shown };
}

function isLogical(node: Expr): node is ExprOf<'binary'> {
  return node.kind === 'binary' && (node.op === '&&' || node.op === '||');
}

/** The clause of a chain such as `a && b && c` that stands at one end of it. */
function clauseAt(node: Expr, op: BinaryOperator, side: 'left' | 'right'): Expr {
  return node.kind === 'binary' && node.op === op ? clauseAt(node[side], op, side) : node;
}

function binaryEdits(node: ExprOf<'binary'>, source: string): TextEdit[] {
  const { op, at, left, right } = node;
  if (op === 'in') return [replace(node, `!(${source.slice(node.start, node.end)})`)];
  const swap = { start: at, end: at + op.length, text: OPERATORS[op] ?? op, shown: node };
  if (!isLogical(node)) return [swap];
  // A clause is dropped by putting in its place the value that leaves the others to decide.
  const clauses = [left, right].filter((side) => clauseAt(side, op, 'left') === side);
  return [swap, ...clauses.map((clause) => replace(clause, String(op === '&&')))];
}

/** A string is changed where it is compared, matched or measured against. A default, a key or a message is left alone. */
function changedStrings(text: string, node: Expr, around: Expr): string[] {
  const other = [`${text}x`];
  if (around.kind === 'binary') return ['==', '!=', 'in'].includes(around.op) ? other : [];
  if (around.kind !== 'call') return [];
  const { name, target, args } = around;
  if (['matches', 'find', 'findAll'].includes(name)) return args[target ? 0 : 1] === node ? changedPatterns(text) : [];
  if (name === 'duration') return [`${text}1s`];
  return ['startsWith', 'endsWith', 'contains'].includes(name) ? other : [];
}

/** `around` is the smallest expression that gives a constant its meaning. */
function editsOf(node: Expr, around: Expr, source: string): TextEdit[] {
  switch (node.kind) {
    case 'binary':
      return binaryEdits(node, source);
    case 'literal': {
      const written = source.slice(node.start, node.end);
      if (typeof node.value === 'string')
        return changedStrings(node.value, node, around).map((value) =>
          replace(node, print({ ...node, value }), around),
        );
      if (typeof node.value === 'boolean') return [replace(node, String(!node.value), around)];
      const [, digits, suffix] = /^(-?(?:\d+|0[xX][\da-fA-F]+))([uU]?)$/.exec(written) ?? [];
      if (digits === undefined) {
        const real = /^-?[\d.]/.test(written) ? Number(written) : Number.NaN;
        const steps = Number.isFinite(real) && Math.abs(real) < 1e15 ? [real + 1, real - 1] : [];
        return steps.map((value) => replace(node, Number.isInteger(value) ? `${value}.0` : String(value), around));
      }
      const value = digits.startsWith('-') ? -BigInt(digits.slice(1)) : BigInt(digits);
      return [value + 1n, value - 1n].map((next) => replace(node, `${next}${suffix}`, around));
    }
    case 'unary':
      return node.op === '!' ? [{ start: node.start, end: node.start + 1, text: '', shown: node }] : [];
    case 'conditional':
      return [replace(node.condition, 'true'), replace(node.condition, 'false')];
    case 'call': {
      const other = node.target && QUANTIFIERS.get(node.name);
      const start = source.lastIndexOf(node.name, node.at);
      return other ? [{ start, end: start + node.name.length, text: other, shown: node }] : [];
    }
    case 'list':
      return node.items.length < 2
        ? []
        : node.items.map((_, index) => replace(node, print({ ...node, items: node.items.toSpliced(index, 1) })));
    default:
      return [];
  }
}

function allEdits(node: Expr, around: Expr, source: string): TextEdit[] {
  // A list's only string is changed where the list is compared. From a longer list, each item is dropped.
  const [only, other] = node.kind === 'list' ? children(node) : [];
  const isOneString = !other && only?.kind === 'literal' && typeof only.value === 'string';
  const below = children(node).flatMap((child) => allEdits(child, isOneString ? around : node, source));
  return [...editsOf(node, around, source), ...below];
}

/** The distinct changes to an expression. A `condition` is also made always true and always false. */
export function changesTo(source: string, condition: boolean): Mutation[] {
  const parsed = parse(source);
  if (!parsed.ok) return [];
  const { ast } = parsed;
  const constants = condition ? [replace(ast, 'true'), replace(ast, 'false')] : [];
  const seen = new Set([print(ast)]);
  const edits = [...constants, ...allEdits(ast, ast, source)].sort((a, b) => a.start - b.start);
  return edits.flatMap(({ start, end, text: inserted, shown }) => {
    const spliced = (from: number, to: number): string => source.slice(from, start) + inserted + source.slice(end, to);
    const text = spliced(0, source.length);
    const meaning = canonical(text);
    if (seen.has(meaning)) return [];
    seen.add(meaning);
    return {
      text,
      offset: start,
      from: canonical(source.slice(shown.start, shown.end)),
      to: canonical(spliced(shown.start, shown.end)),
    };
  });
}
