// Decides a comparison of two terms, consistently with those already in the path condition.
import type { BinaryOperator, ExprOf } from '../../cel/index.js';
import type { Assumptions } from './execute.js';
import type { PathCondition } from './path-condition.js';
import { domainOf, type Symbolic } from './terms.js';

export const COMPARISONS = new Set<BinaryOperator>(['==', '!=', '<', '<=', '>', '>=', 'in']);

/** A value that has lost a field somewhere inside is another value. */
function identity({ key }: Symbolic, { without }: Assumptions): string {
  return without?.startsWith(`${key}\0`) ? `${key} changed` : key;
}

function equal(node: ExprOf<'binary'>, a: Symbolic, b: Symbolic, pc: PathCondition, assumed: Assumptions): boolean {
  if (a.kind === 'constant' && b.kind === 'constant') return a.value === b.value;
  if (a.kind === 'constant') return equal(node, b, a, pc, assumed);
  if (a.kind === 'optional' && b.kind === 'optional') {
    return a.inner && b.inner ? equal(node, a.inner, b.inner, pc, assumed) : a.inner === b.inner;
  }
  if (b.kind === 'constant') {
    if (a.kind === 'list') return false;
    if (a.kind === 'field') assumed.onCompare?.(a, b.value, node);
    return pc.equals(a.key, domainOf(a, assumed.valid === true) ?? {}, b.value);
  }
  const [x, y] = [identity(a, assumed), identity(b, assumed)].sort();
  return x === y || pc.holds(`${x} == ${y}`);
}

function atMost(a: Symbolic, b: Symbolic, pc: PathCondition, { valid = false }: Assumptions): boolean {
  if (a.key === b.key) return true;
  const [x, y] = [a, b].map((one) =>
    one.kind === 'constant' && typeof one.value === 'number' ? one.value : undefined,
  );
  if (x !== undefined && y !== undefined) return x <= y;
  const [other, limit] = y === undefined ? [b, x] : [a, y];
  const domain = domainOf(other, valid);
  if (limit === undefined || !domain?.range) return pc.holds(`${a.key} <= ${b.key}`);
  return other === a ? pc.atMost(a.key, domain, limit) : !pc.atMost(b.key, domain, limit - 1);
}

export function compare(
  node: ExprOf<'binary'>,
  a: Symbolic,
  b: Symbolic,
  pc: PathCondition,
  assumed: Assumptions,
): boolean {
  switch (node.op) {
    case '==':
    case '!=':
      return equal(node, a, b, pc, assumed) === (node.op === '==');
    case '<=':
    case '>':
      return atMost(a, b, pc, assumed) === (node.op === '<=');
    case '>=':
    case '<':
      return atMost(b, a, pc, assumed) === (node.op === '>=');
    default: {
      if (b.kind === 'list') return b.items.some((item) => equal(node, a, item, pc, assumed));
      const allowed = b.kind === 'field' && b.key.startsWith('self') ? b.schema.items?.enum : undefined;
      if (a.kind === 'constant' && allowed?.length && !allowed.includes(a.value)) return false;
      return pc.holds(`${identity(a, assumed)} in ${identity(b, assumed)}`);
    }
  }
}
