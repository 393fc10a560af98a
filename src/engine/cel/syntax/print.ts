import { memoized } from '../../../model/index.js';
import { goQuote } from '../go/strconv.js';
import { Bytes, floatOf, isReal, Uint, type Value } from '../values/model.js';
import { type Expr, PRECEDENCE } from './ast.js';
import { parse } from './parser.js';

const UNARY = 6;
const MEMBER = 7;

function literal(value: Value): string {
  if (typeof value === 'string') {
    return `'${goQuote(value)
      .slice(1, -1)
      .replace(/\\.|'/g, (piece) => (piece === '\\"' ? '"' : piece === "'" ? "\\'" : piece))}'`;
  }
  if (value instanceof Bytes) return `b'${value.value.toString('hex').replace(/../g, '\\x$&')}'`;
  if (value instanceof Uint) return `${value.value}u`;
  if (!isReal(value)) return String(value);
  const text = Object.is(floatOf(value), -0) ? '-0' : String(floatOf(value));
  return /[.e]/.test(text) ? text : `${text}.0`;
}

function binding(node: Expr): number {
  if (node.kind === 'conditional') return 0;
  if (node.kind === 'binary') return PRECEDENCE[node.op];
  const numeric = node.kind === 'literal' && /^[-\d]/.test(literal(node.value));
  return node.kind === 'unary' || numeric ? UNARY : MEMBER;
}

function operand(node: Expr, least: number): string {
  return binding(node) < least ? `(${print(node)})` : print(node);
}

function mark(optional: boolean): string {
  return optional ? '?' : '';
}

/** Source text on one line that parses back to the same meaning. */
export function print(node: Expr): string {
  switch (node.kind) {
    case 'literal':
      return literal(node.value);
    case 'ident':
      return node.name;
    case 'select':
      return `${operand(node.operand, MEMBER)}.${mark(node.optional)}${node.field}`;
    case 'index':
      return `${operand(node.operand, MEMBER)}[${mark(node.optional)}${print(node.index)}]`;
    case 'call':
      return `${node.target ? `${operand(node.target, MEMBER)}.` : ''}${node.name}(${node.args.map(print).join(', ')})`;
    case 'unary':
      return node.op + operand(node.operand, MEMBER);
    case 'binary': {
      const own = PRECEDENCE[node.op];
      const associative = node.op === '&&' || node.op === '||';
      return `${operand(node.left, own)} ${node.op} ${operand(node.right, associative ? own : own + 1)}`;
    }
    case 'conditional':
      return `${operand(node.condition, 1)} ? ${operand(node.ifTrue, 1)} : ${print(node.ifFalse)}`;
    case 'list':
      return `[${node.items.map((item) => mark(item.optional) + print(item.value)).join(', ')}]`;
    case 'map':
      return `{${node.entries.map((entry) => `${mark(entry.optional)}${print(entry.key)}: ${print(entry.value)}`).join(', ')}}`;
    case 'struct':
      return `${node.name}{${node.fields.map((field) => `${mark(field.optional)}${field.name}: ${print(field.value)}`).join(', ')}}`;
  }
}

/** Source text with its spacing, quotes and comments made uniform. Text that does not parse is left as it is. */
export const canonical: (source: string) => string = memoized((source) => {
  const parsed = parse(source);
  return parsed.ok ? print(parsed.ast) : source;
});
