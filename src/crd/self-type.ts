// Which schema gives `self` its type. It is the rule's own, except where the type is handed down from above.
import { escapeName, schemaType } from '../cel/index.js';
import { isResourceField } from './coerce.js';
import { asSchema, itemsOf, type Props, valuesOf } from './definition.js';
import { own } from './json.js';
import type { SchemaNode } from './node.js';

const STRING: Props = { type: 'string' };
const METADATA: Props = { type: 'object', properties: { name: STRING, generateName: STRING } };

function declaresResourceFields({ properties: { apiVersion, kind, metadata } = {} }: Props): boolean {
  const texts = [apiVersion, kind, metadata?.properties?.name, metadata?.properties?.generateName];
  return metadata?.type === 'object' && texts.every((schema) => schema?.type === 'string');
}

function visible(schema: Props | undefined, node: SchemaNode): Props | undefined {
  if (schema === undefined || (schema.type === 'object' && schema.additionalProperties === undefined)) return schema;
  return schemaType(asSchema(schema), node.resourceRoot) && schema;
}

/** The part of `outer`, the schema that types the node's parent, that CEL sees at the node. */
function handedDown(outer: Props, node: SchemaNode): Props | undefined {
  const { step, parent } = node;
  if (step === undefined || outer['x-kubernetes-int-or-string']) return undefined;
  if (step.kind === 'item') return outer.type === 'array' ? itemsOf(outer) : undefined;
  if (outer.type !== 'object') return undefined;
  if (step.kind === 'value') return valuesOf(outer);
  if (escapeName(step.name) === undefined) return undefined;
  // Unless a resource declares all of these itself, the server puts plain ones in their place, without their bounds.
  if (parent?.resourceRoot && isResourceField(step.name) && !declaresResourceFields(outer)) {
    return step.name === 'metadata' ? METADATA : STRING;
  }
  return visible(own(outer.properties, step.name), node);
}

/** On a write, types come down from the root. Where none arrives, the server silently skips the node's rules. */
export function typeOnWrite(node: SchemaNode): Props | undefined {
  const { parent, step } = node;
  if (parent === undefined) return visible(node.schema, node);
  const outer = typeOnWrite(parent);
  if (step?.kind === 'property' && escapeName(step.name) === undefined) {
    return outer || parent.parent === undefined ? visible(node.schema, node) : undefined;
  }
  return outer && handedDown(outer, node);
}

function isUnderRules({ parent }: SchemaNode): boolean {
  return parent !== undefined && (parent.hasRules || isUnderRules(parent));
}

const NO_TYPE =
  'internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations';
export const NO_DECLARED_TYPE = 'failed to convert to declType for CEL validation rules';

/** When the CRD is created, types come down only from the highest node that has rules. Text is the server's error. */
export function typeOnCreation(node: SchemaNode): Props | string {
  if (node.parent === undefined || !isUnderRules(node)) return visible(node.schema, node) ?? NO_TYPE;
  const outer = typeOnCreation(node.parent);
  if (typeof outer === 'string') return outer;
  const handed = handedDown(outer, node);
  return handed ?? (node.step?.kind === 'property' ? (visible(node.schema, node) ?? NO_TYPE) : NO_DECLARED_TYPE);
}
