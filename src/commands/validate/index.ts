export { type ValidateOptions, validateFiles } from './run.js';
export { Summary } from './summary.js';
export type * from './types.js';
