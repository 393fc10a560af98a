// Which expressions can read a Secret. What they give is never shown, be it a message, a value or an error.
import { type GroupVersionKind, isSecret, type KubeObject } from '../../../model/index.js';
import { FieldTree, readBelow, readFields } from '../../rule/index.js';
import type { Expression } from './compiled.js';

export const OF_THE_OBJECT: readonly string[] = ['self', 'oldSelf', 'object', 'oldObject'];

export function isSecretKind({ group, kind }: Pick<GroupVersionKind, 'group' | 'kind'>): boolean {
  return kind === 'Secret' && (group === '' || group === '*');
}

/** Whether it can read one of these entries: by name, by a key that it computes, or by using `context` whole. */
export function readsEntry(expression: Expression, entries: readonly string[]): boolean {
  if (entries.length === 0) return false;
  const context = new FieldTree();
  readFields([expression], [], new Map([['context', [context]]]));
  return entries.some((name) => readBelow([context], name).length > 0);
}

export function readsObject({ reads }: Expression): boolean {
  return OF_THE_OBJECT.some((name) => reads.has(name));
}

/** The object that is judged may be a Secret too. */
export function readsSecret(expression: Expression, object: KubeObject | null): boolean {
  return expression.readsSecret || (isSecret(object) && readsObject(expression));
}
