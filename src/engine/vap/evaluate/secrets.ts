// What an admission policy reads of a Secret's values is never shown, be it a message, a value or an error.
import { isSecret, SECRET_PATHS } from '../../../model/index.js';
import { FieldTree, readFields, readsValue, startsWith, variablesFor } from '../../rule/index.js';
import type { VapExpression } from '../types.js';
import type { VapInput } from './activation.js';

const ROOTS = ['object', 'oldObject', 'params'] as const;

function secretRoots(input: VapInput): string[] {
  return ROOTS.filter((root) => isSecret(input[root]));
}

/** Whether its result can depend on the values of a Secret, itself or through a variable. */
export function readsSecret(expression: VapExpression, input: VapInput): boolean {
  const roots = secretRoots(input);
  if (roots.length === 0) return false;
  const secret = new FieldTree();
  readFields([expression], variablesFor(input.vap, [expression]), new Map(roots.map((root) => [root, [secret]])));
  return SECRET_PATHS.some((path) => readsValue([secret], path));
}

/** Whether what these names lead to may hold a value of a Secret. */
export function holdsSecret([root = '', ...fields]: readonly string[], input: VapInput): boolean {
  const variable = root === 'variables' && input.vap.definitions.find(({ name }) => name === fields[0]);
  if (variable) return readsSecret(variable, input);
  return (
    secretRoots(input).includes(root) &&
    SECRET_PATHS.some((path) => startsWith(path, fields) || startsWith(fields, path))
  );
}
