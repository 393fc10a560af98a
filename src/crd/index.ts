export { analyzeCrd } from './accept/analyze.js';
export { RULE_COST_LIMIT, SCHEMA_COST_LIMIT } from './accept/cost.js';
export { CRD_CAUSE_KINDS, type CrdCauseKind } from './accept/kinds.js';
export { CrdError, compileCrd, listRules } from './compile.js';
export { decodeDefinition } from './definition.js';
export { type FieldPath, parseFieldPath } from './field-path.js';
export { canonicalJson, cloneJson, sameJson } from './json.js';
export type * from './types.js';
