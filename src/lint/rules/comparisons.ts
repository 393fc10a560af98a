// Decides a comparison of two terms, consistently with the comparisons that the same world has already decided.
import type { BinaryOperator, ExprOf } from '../../cel/index.js';
import type { Assumptions } from './reading.js';
import { domainOf, type Value } from './terms.js';
import type { World } from './world.js';

const COMPARISONS = new Set<BinaryOperator>(['==', '!=', '<', '<=', '>', '>=', 'in']);

export function isComparison(op: BinaryOperator): boolean {
  return COMPARISONS.has(op);
}

/** A value that has lost a field somewhere inside is another value. */
function identity({ key }: Value, { without }: Assumptions): string {
  return without?.startsWith(`${key}\0`) ? `${key} changed` : key;
}

function equal(node: ExprOf<'binary'>, a: Value, b: Value, world: World, assumed: Assumptions): boolean {
  if (a.kind === 'constant' && b.kind === 'constant') return a.value === b.value;
  if (a.kind === 'constant') return equal(node, b, a, world, assumed);
  if (a.kind === 'optional' && b.kind === 'optional') {
    return a.inner && b.inner ? equal(node, a.inner, b.inner, world, assumed) : a.inner === b.inner;
  }
  if (b.kind === 'constant') {
    if (a.kind === 'list') return false;
    if (a.kind === 'field') assumed.onCompare?.(a, b.value, node);
    return world.equals(a.key, domainOf(a, assumed.valid === true) ?? {}, b.value);
  }
  const [x, y] = [identity(a, assumed), identity(b, assumed)].sort();
  return x === y || world.holds(`${x} == ${y}`);
}

function atMost(a: Value, b: Value, world: World, { valid = false }: Assumptions): boolean {
  if (a.key === b.key) return true;
  const [x, y] = [a, b].map((one) =>
    one.kind === 'constant' && typeof one.value === 'number' ? one.value : undefined,
  );
  if (x !== undefined && y !== undefined) return x <= y;
  const [other, limit] = y === undefined ? [b, x] : [a, y];
  const domain = domainOf(other, valid);
  if (limit === undefined || !domain?.range) return world.holds(`${a.key} <= ${b.key}`);
  return other === a ? world.atMost(a.key, domain, limit) : !world.atMost(b.key, domain, limit - 1);
}

export function compare(node: ExprOf<'binary'>, a: Value, b: Value, world: World, assumed: Assumptions): boolean {
  switch (node.op) {
    case '==':
    case '!=':
      return equal(node, a, b, world, assumed) === (node.op === '==');
    case '<=':
    case '>':
      return atMost(a, b, world, assumed) === (node.op === '<=');
    case '>=':
    case '<':
      return atMost(b, a, world, assumed) === (node.op === '>=');
    default: {
      if (b.kind === 'list') return b.items.some((item) => equal(node, a, item, world, assumed));
      const allowed = b.kind === 'field' && b.key.startsWith('self') ? b.schema.items?.enum : undefined;
      if (a.kind === 'constant' && allowed?.length && !allowed.includes(a.value)) return false;
      return world.holds(`${identity(a, assumed)} in ${identity(b, assumed)}`);
    }
  }
}
