export { type ModelWrite, proveChange } from './change.js';
export { budgetDoubt } from './cost.js';
export type { ProofResult } from './decide.js';
export { type GuaranteeWrite, proveGuarantee } from './guarantee.js';
export type { GuaranteeQuestion } from './routes.js';
export { Solver } from './solver.js';
export { asStored } from './stored.js';
