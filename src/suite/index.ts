export { runSuites } from './run.js';
export { suiteSchema } from './story/schema.js';
export type * from './types.js';
export { watch } from './watch.js';
