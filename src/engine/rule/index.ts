export { bypassHoles } from './bypass.js';
export { FieldTree, fieldNamesIn, fieldsOf, readFields, startsWith } from './fields.js';
export {
  clausesOf,
  type LoweredRule,
  lowerCrdRule,
  NO_PLACE,
  type RuleClause,
  variablesFor,
  verdictOf,
  withSchema,
} from './lowered.js';
export { alwaysPasses, assumeReached, executeRule } from './symbolic/execute.js';
export { fingerprintOf } from './symbolic/fingerprint.js';
export { onSomePath, type PathCondition } from './symbolic/path-condition.js';
export { type FieldTerm, isAlwaysThere, isLacking, type MissingField } from './symbolic/terms.js';
export { readsValue } from './values.js';
