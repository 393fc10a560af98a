import { diffJson, pairByIndex, stringifyJson } from '../../model/index.js';

/**
 * One line on each side for each field that differs; undefined if none does. List order counts, and absent, null and
 * empty all differ. With `partial`, only the fields of `expected` are compared, and a null there means absent.
 */
export function differences(
  expected: unknown,
  actual: unknown,
  partial = false,
): { expected: string; actual: string } | undefined {
  const append = (path: string, name: string): string => (path ? `${path}.${name}` : name);
  const changes = diffJson(expected, actual, { pairItems: pairByIndex, partial, append });
  const side = (name: 'old' | 'new'): string =>
    changes.map((one) => `${one.field}: ${one[name] === undefined ? 'nothing' : stringifyJson(one[name])}`).join('\n');
  return changes.length > 0 ? { expected: side('old'), actual: side('new') } : undefined;
}
