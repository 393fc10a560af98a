// Objects marked x-kubernetes-embedded-resource, which carry their own apiVersion, kind and metadata.
import { type JsonObject, type KeyPath, nameChecks, pathText, profileOf } from '../../../model/index.js';
import type { SchemaNode } from '../../schema/index.js';
import { decode } from '../definition/decode.js';
import { at, childPath, type FieldFault, invalid, required, unknownField } from '../faults.js';
import { eachContainer } from './coerce.js';
import { checkMetadata, OBJECT_META, pathSegmentName } from './metadata.js';

/** `visit` reports faults by their paths within one resource. */
function eachResource(
  value: unknown,
  node: SchemaNode,
  path: string,
  visit: (resource: JsonObject, faults: FieldFault[], path: string, keys: KeyPath) => void,
): FieldFault[] {
  const all: FieldFault[] = [];
  const leads = (below: SchemaNode): boolean => below.leadsToEmbedded;
  eachContainer(value, node, path, leads, (container, { embedded }, where, keys) => {
    const faults: FieldFault[] = [];
    if (embedded && !Array.isArray(container)) visit(container, faults, where, keys);
    for (const fault of faults) all.push(at(childPath(where, fault.field), fault, [...keys, ...fault.keys]));
  });
  return all;
}

/** Cuts each embedded `metadata` down to an ObjectMeta. Whatever does not fit is removed, and is a fault. */
export function coerceEmbedded(value: unknown, node: SchemaNode, pruned: FieldFault[], path = ''): FieldFault[] {
  return eachResource(value, node, path, (resource, faults, where, keys) => {
    for (const key of ['apiVersion', 'kind']) {
      if (resource[key] === undefined || typeof resource[key] === 'string') continue;
      faults.push(at(key, invalid(resource[key], 'must be a string')));
      delete resource[key];
    }
    if (resource.metadata === undefined) return;
    const { value: meta, mismatches, unknownFields } = decode(resource.metadata, OBJECT_META);
    if (mismatches[0]) faults.push(at('metadata', invalid(resource.metadata, mismatches[0].message)));
    for (const below of unknownFields) {
      pruned.push(
        unknownField([...keys, 'metadata', ...below], childPath(where, `metadata.${pathText(below, 'value')}`)),
      );
    }
    resource.metadata = meta;
  });
}

function typeFieldProblem(key: 'apiVersion' | 'kind', text: unknown): string | undefined {
  if (typeof text !== 'string') return 'must be a string';
  if (text === '') return 'must not be empty';
  if (key === 'apiVersion') return text.split('/').length > 2 ? `unexpected GroupVersion string: ${text}` : undefined;
  return mixedCaseProblem(text);
}

/** What is wrong with the name of a kind. */
export function mixedCaseProblem(kind: string): string | undefined {
  const problems = nameChecks.dns1035Label(kind.toLowerCase());
  return problems.length > 0 ? `may have mixed case, but should otherwise match: ${problems.join(',')}` : undefined;
}

export function checkEmbedded(value: unknown, node: SchemaNode, path = ''): FieldFault[] {
  return eachResource(value, node, path, (resource, faults) => {
    for (const key of ['apiVersion', 'kind'] as const) {
      const text = resource[key];
      const problem = typeFieldProblem(key, text);
      if (problem) faults.push(at(key, text === undefined ? required() : invalid(text, problem)));
    }
    if (resource.metadata === undefined) return;
    const { value: meta, mismatches } = decode(resource.metadata, OBJECT_META);
    if (mismatches[0]) faults.push(at('metadata', invalid(resource.metadata, mismatches[0].message)));
    else
      faults.push(...checkMetadata({ name: 'unnamed', ...meta }, pathSegmentName, profileOf(node.origin.kubeVersion)));
  });
}
