import { BOOL, INT, type Type } from '../types.js';
import { method, type Overload } from './overload.js';

/** The three methods that stand in for `<` and `>` on a Kubernetes type. */
export function comparisons<T extends { compare(other: T): number }>(type: Type<T>): Overload[] {
  const ordered: Type<{ compare(other: unknown): number }> = type;
  return [
    method('isGreaterThan', [ordered, ordered], BOOL, (a, b) => a.compare(b) > 0),
    method('isLessThan', [ordered, ordered], BOOL, (a, b) => a.compare(b) < 0),
    method('compareTo', [ordered, ordered], INT, (a, b) => a.compare(b)),
  ];
}
