export { suiteSchema } from './policy-test/schema.js';
export { runSuites, runTests } from './run.js';
export type * from './types.js';
export { watch } from './watch.js';
