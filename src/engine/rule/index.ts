export { bypassHoles } from './bypass.js';
export { FieldTree, fieldNamesIn, fieldsOf, readBelow, readFields, readsValue, startsWith } from './fields.js';
export {
  clausesOf,
  findOldSelf,
  type GuardLogic,
  guardedCondition,
  hasExpired,
  type LoweredRule,
  lowerCrdRule,
  type RuleClause,
  readsOld,
  transitionOf,
  variablesFor,
  verdictOf,
  withSchema,
  withVariables,
} from './lowered.js';
export { SECRET_ERROR, shownValue, usableMessage } from './shown.js';
export { alwaysPasses, assumeReached, executeRule } from './symbolic/execute.js';
export { fingerprintOf } from './symbolic/fingerprint.js';
export { onSomePath, type PathCondition } from './symbolic/path-condition.js';
export { type FieldTerm, isAlwaysThere, isLacking, type MissingField } from './symbolic/terms.js';
