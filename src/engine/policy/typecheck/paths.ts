// Follows a rule's `path`, its `fieldPath` or a trigger down a type.

import {
  type Diagnostic,
  diagnosticAt,
  type Origin,
  type PathPattern,
  type PathStep,
  suggestOrList,
} from '../../../model/index.js';
import { DYN } from '../../cel/index.js';
import { fieldType, type JsonType } from './json-type.js';

/** The type one step down, or why there is none. */
function stepDown(type: JsonType, step: PathStep): JsonType | string {
  const { schema, from } = type;
  if (!schema || !from) return DYN;
  if (step.kind === 'field') {
    if (type.kind === 'list') return `"${step.name}" is looked up in a list; put [key] or [*] before it`;
    if (type.kind !== 'map') return `"${step.name}" is looked up in a value of type ${schema.type}`;
    const hint = (): string => suggestOrList(step.name, type.fieldNames ?? []);
    return fieldType(type, step.name) ?? `${from.owner} has no field "${step.name}" here${hint()}`;
  }
  if (step.kind === 'each' && type.kind === 'map') return type.params[1] ?? DYN;
  const [item] = type.params;
  if (type.kind !== 'list' || !item) return `${from.owner} has a value of type ${schema.type} here, not a list`;
  for (const { name } of step.kind === 'keyed' ? step.keys : []) {
    const key = stepDown(item, { kind: 'field', name, offset: 0 });
    if (typeof key === 'string') return key;
  }
  return item;
}

/** The type at the end of a path, or `dyn` once the mistake in it has been added. */
export function typeAt(root: JsonType, steps: PathPattern, origin: Origin, diagnostics: Diagnostic[]): JsonType {
  let type = root;
  for (const step of steps) {
    const next = stepDown(type, step);
    if (typeof next === 'string') {
      diagnostics.push(diagnosticAt(type.from?.source === 'builtin' ? 'field' : 'crd-path', origin, next, step.offset));
      return DYN;
    }
    type = next;
  }
  return type;
}
