// The server visits a map's keys in a new order each time, so a list that is made from a map has no one value.
import { operandsOf, type Typed } from '../../cel/index.js';

const IGNORE_ORDER = /^(size|@in|sort|min|max|sets\.\w+)$/;

/** Whether the order of the items of one operand can change the result of `node`, given whether the result's own order `shows`. */
function passesOrder(node: Typed, operand: Typed, shows: boolean): boolean {
  if (node.kind === 'loop' && operand === node.range) {
    if (node.twoVariables || node.form === 'bind' || node.form === 'flatBind') return true;
    return node.form === 'list' || node.form === 'sortBy' ? shows : false;
  }
  if (node.kind !== 'call') return true;
  if (node.name === '_+_') return shows;
  return !IGNORE_ORDER.test(node.name) || (node.name === '@in' && operand === node.args[0]);
}

/** The loops that make a list, where the order of that list can change the result of the whole expression. */
export function loopsWhoseOrderShows(node: Typed, shows = true, found: Set<Typed> = new Set()): Set<Typed> {
  if (shows && node.kind === 'loop' && node.form === 'list') found.add(node);
  for (const operand of operandsOf(node)) loopsWhoseOrderShows(operand, passesOrder(node, operand, shows), found);
  return found;
}
