export * from './generate/index.js';
export * from './prove/index.js';
export { assumeReached, executeRule } from './symbolic/execute.js';
export { fingerprintOf } from './symbolic/fingerprint.js';
export { onSomePath, type PathCondition } from './symbolic/path-condition.js';
export { type FieldTerm, isAlwaysThere, isLacking, keyAt, type MissingField } from './symbolic/terms.js';
