export { analyzeCrd } from './accept/analyze.js';
export { RULE_COST_LIMIT, SCHEMA_COST_LIMIT } from './accept/cost.js';
export type * from './accept/kinds.js';
export { INT_OR_STRING } from './accept/structural.js';
export { CrdError, compileCrd } from './compile.js';
export {
  type CrdModel,
  type CrdVersion,
  crdKindOf,
  isCrd,
  isWholeCrd,
  readCrd,
  versionNames,
  withOnlyVersion,
} from './definition/model.js';
export { compilerFor, oldSelfOffset, type RunnableRule } from './expression/expressions.js';
export {
  badRequest,
  causeText,
  type FieldFault,
  faultAt,
  inEveryWording,
  invalid as invalidValue,
  required as requiredValue,
  unknownField,
  unsupported as unsupportedValue,
} from './faults.js';
export type * from './types.js';
export { checkMetadata, type NameCheck, type ObjectMeta, pathSegmentName } from './write/metadata.js';
export { fitsFormat, numericFormatOf, truncate as wholeBound } from './write/numbers.js';
export { checkSchema } from './write/openapi.js';
export { OBJECT_COST_BUDGET, rulesRunAt } from './write/rules.js';
