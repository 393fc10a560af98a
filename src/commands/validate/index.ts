export { type ValidateOptions, validateFiles } from './run.js';
export { runValidate } from './summary.js';
export type * from './types.js';
