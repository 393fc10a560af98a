export {
  ANY_JSON,
  asResource,
  isOpen,
  isResourceField,
  itemSchema,
  LONGEST_NAME,
  mapValueSchema,
  mayLack,
  memberSchema,
  PROSE,
  propertySchema,
  RESOURCE_FIELDS,
  TEXT,
  TEXTS,
} from './access.js';
export {
  type BuiltInKind,
  type BuiltInSchema,
  type BuiltInTable,
  builtInKind,
  builtInKinds,
  isStableVersion,
  type NameRule,
  schemaRelease,
  type TableField,
} from './built-in.js';
export { convertedType, MAX_REQUEST_BYTES, maxCardinality, type SchemaType, schemaType } from './cel-types.js';
export { nodeValue, schemaValue } from './cel-values.js';
export { goNativeType } from './go-types.js';
export { type CrdRule, SchemaNode, type SchemaOrigin } from './node.js';
export { schemasOfKinds } from './openapi.js';
export type { ResourceModel } from './resource.js';
export type { Schema, ValidationRule } from './schema.js';
