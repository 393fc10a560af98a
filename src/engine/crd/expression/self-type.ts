// Which schema gives `self` its type. It is the rule's own, except where the type is handed down from above.

import { own } from '../../../model/index.js';
import { escapeName } from '../../cel/index.js';
import {
  asResource,
  itemSchema,
  mapValueSchema,
  type Schema,
  type SchemaNode,
  schemaType,
} from '../../schema/index.js';

function visible(schema: Schema | undefined, node: SchemaNode): Schema | undefined {
  if (schema === undefined || (schema.type === 'object' && schema.additionalProperties === undefined)) return schema;
  return schemaType(schema, node.resourceRoot) && schema;
}

/** The part of `outer`, the schema that types the node's parent, that CEL sees at the node. */
function handedDown(outer: Schema, node: SchemaNode): Schema | undefined {
  const { step, parent } = node;
  if (step === undefined || outer['x-kubernetes-int-or-string']) return undefined;
  if (step.kind === 'item') return outer.type === 'array' ? itemSchema(outer) : undefined;
  if (outer.type !== 'object') return undefined;
  if (step.kind === 'value') return mapValueSchema(outer);
  // With both properties and additionalProperties, the type is a map, which has no fields.
  if (escapeName(step.name) === undefined || mapValueSchema(outer)) return undefined;
  return visible(own((parent?.resourceRoot ? asResource(outer) : outer).properties, step.name), node);
}

/** On a write, types come down from the root. Undefined where none arrives. */
export function typeOnWrite(node: SchemaNode): Schema | undefined {
  const { parent, step } = node;
  if (parent === undefined) return visible(node.schema, node);
  const outer = typeOnWrite(parent);
  if (step?.kind === 'property' && escapeName(step.name) === undefined) {
    return outer || parent.parent === undefined ? visible(node.schema, node) : undefined;
  }
  return outer && handedDown(outer, node);
}

/** The server skips the rules at and below a property that gets no type. At any other node that gets none, they fail. */
export function failsForWantOfType(node: SchemaNode): boolean {
  let holder = node;
  while (holder.parent && holder.step?.kind !== 'property') holder = holder.parent;
  return typeOnWrite(node) === undefined && (holder.parent === undefined || typeOnWrite(holder) !== undefined);
}

function isUnderRules({ parent }: SchemaNode): boolean {
  return parent !== undefined && (parent.hasRules || isUnderRules(parent));
}

const NO_TYPE =
  'internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations';
export const NO_DECLARED_TYPE = 'failed to convert to declType for CEL validation rules';

/** When the CRD is created, types come down only from the highest node that has rules. Text is the server's error. */
export function typeOnCreation(node: SchemaNode): Schema | string {
  if (node.parent === undefined || !isUnderRules(node)) return visible(node.schema, node) ?? NO_TYPE;
  const outer = typeOnCreation(node.parent);
  if (typeof outer === 'string') return outer;
  const handed = handedDown(outer, node);
  return handed ?? (node.step?.kind === 'property' ? (visible(node.schema, node) ?? NO_TYPE) : NO_DECLARED_TYPE);
}
