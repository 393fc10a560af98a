// An expression that is over the limit however tight the schema is, because a part of it has no known size.
import { children, type Expr, nodesOf, print, typeName } from '../../../engine/cel/index.js';
import type { CostedExpression } from '../../../engine/crd/index.js';

const ADVICE = new Map([
  ['string', "build the text with format, as in '%d'.format([n])"],
  ['orValue', 'test for the field with has() and read it directly'],
  ['value', 'test for the field with has() and read it directly'],
  ['join', 'join a list that the schema bounds, or use format'],
  ['type', 'compare the type with a constant, as in type(a) == string'],
  ['quantity', 'compare quantities with compareTo'],
]);

function firstUnsized(node: Expr, { program }: CostedExpression): Extract<Expr, { kind: 'call' }> | undefined {
  const walk = (one: Expr): Expr[] => [one, ...children(one).flatMap(walk)];
  return walk(node)
    .filter((one) => one.kind === 'call')
    .find((call) => ADVICE.has(call.name) && !/^(?:int|uint|double|bool)$/.test(typeName(program.typeOf(call))));
}

function terms(node: Expr): Expr[] {
  return node.kind === 'binary' && node.op === '+' ? [...terms(node.left), ...terms(node.right)] : [node];
}

/** `'got ' + string(n)` as `'got %d'.format([n])`. */
function asFormat({ program }: CostedExpression): string | undefined {
  const parts = terms(program.ast);
  if (parts.length < 2 || typeName(program.type) !== 'string') return undefined;
  const values: Expr[] = [];
  const template = parts.map((part) => {
    if (part.kind === 'literal') return String(part.value).replaceAll('%', '%%');
    const value = (part.kind === 'call' && part.name === 'string' && !part.target && part.args[0]) || part;
    values.push(value);
    return /^u?int$/.test(typeName(program.typeOf(value))) ? '%d' : '%s';
  });
  const text = print({ ...program.ast, kind: 'literal', value: template.join('') });
  return `${text}.format([${values.map(print).join(', ')}])`;
}

export function blameUnsized(expression: CostedExpression): { span?: Expr; notes: string[]; help: string[] } {
  const call = firstUnsized(expression.program.ast, expression);
  const rewritten = asFormat(expression);
  const general = nodesOf(expression.program.checked).some((node) => node.kind === 'select' && node.optional)
    ? 'an optional has no known size, so test for the field with has() and read it directly'
    : 'simplify it, or split it into several rules';
  const advice = ADVICE.get(call?.name ?? '') ?? general;
  const help = [rewritten ? `write it as: ${rewritten}` : advice];
  if (!call) return { notes: ['no maxItems, maxProperties or maxLength would make it fit'], help };
  return {
    span: call,
    notes: [`the server knows no size for \`${print(call)}\`, so no bound in the schema helps`],
    help,
  };
}
