// Lists compared as sets.
import { saturate, scaled } from '../cost/sizes.js';
import { BOOL, listOf } from '../types.js';
import { itemsOf, sizeOf } from '../values/collections.js';
import { listContains } from '../values/compare.js';
import { Failure, isArray, type List, type Result } from '../values/model.js';
import { A, fn, type Overload } from './overload.js';

function holds(list: List, item: Result): boolean | Failure {
  return item instanceof Failure ? !isArray(list) && item : listContains(list, item);
}

function contains(list: List, part: List): boolean | Failure {
  for (const item of itemsOf(part)) {
    const found = holds(list, item);
    if (found !== true) return found;
  }
  return true;
}

function equivalent(a: List, b: List): Result {
  const covers = contains(a, b);
  return covers === true ? contains(b, a) : covers;
}

function pairwise(name: string, passes: number, run: (a: List, b: List) => Result): Overload {
  return fn(name, [listOf(A), listOf(A)], BOOL, run, {
    cost: (a, b) => 1 + sizeOf(a) * sizeOf(b) * passes,
    estimate: (a, b) => ({ cost: saturate(1n + scaled(saturate(a.max * b.max), passes)) }),
  });
}

export function sets(): Overload[] {
  return [
    pairwise('sets.contains', 1, contains),
    pairwise('sets.equivalent', 2, equivalent),
    pairwise('sets.intersects', 1, (a, b) => itemsOf(a).some((item) => holds(b, item) === true)),
  ];
}
