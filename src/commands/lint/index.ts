export type { LintCheck } from './check.js';
export { CHECKS } from './checks/index.js';
export { runLint } from './command.js';
export { type LintConfig, NO_CONFIG, readConfig, unknownCheck } from './config.js';
export { lintCrd } from './crd.js';
export { type Finding, findingOf, type LintDiagnostic, type Witness } from './diagnostic.js';
export type { ProofRecord } from './proofs.js';
export { type LintResult, lintDocuments, type RuleCost } from './run.js';
