import type { GenericSchema } from 'valibot';
import {
  checkShape,
  type Diagnostic,
  fieldOf,
  generatedName,
  isObject,
  kindOf,
  type SourceDocument,
  stringAt,
} from '../../../model/index.js';
import { BINDING_KIND, VAP_KIND } from './schema.js';

/** Whether it is meant as a ValidatingAdmissionPolicy or a binding. A misspelt version or kind still counts. */
export function isVapDocument(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { group, kind } = kindOf(value);
  if (kind === VAP_KIND || kind === BINDING_KIND) return group === '' || /^admission|k8s\.io$/.test(group);
  return group === 'admissionregistration.k8s.io' && /^validat\w*admission/i.test(kind);
}

export function isBindingDocument({ value }: SourceDocument): boolean {
  return /binding/i.test(String(fieldOf(value, 'kind')));
}

/** To the API server a null is an absent field, and charts render many. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field)]])),
  );
}

/** The server makes a name from `generateName` before it checks anything. */
function named(value: unknown): unknown {
  const prefix = stringAt(value, 'metadata', 'generateName');
  if (!prefix || !isObject(value) || stringAt(value, 'metadata', 'name')) return value;
  return { ...value, metadata: { ...(value.metadata as object), name: generatedName(prefix) } };
}

/** Undefined once `problems` says why the server would refuse the document's shape. */
export function readShape<T>(
  schema: GenericSchema<unknown, T>,
  source: SourceDocument,
  problems: Diagnostic[],
): T | undefined {
  const value = named(withoutNulls(source.value));
  // kubectl lets repeated keys pass.
  const shape = checkShape(schema, { ...source, value, syntaxWarnings: [] });
  for (const problem of shape.problems ?? [])
    problems.push({ ...problem, at: problem.at && { ...problem.at, source } });
  // valibot's copy would drop a label named "constructor".
  return shape.problems ? undefined : (value as T);
}
