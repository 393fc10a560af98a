export { runGate } from './run.js';
export { parseResourceArguments, type ResourceArgument, readManifestTargets } from './targets.js';
export { type GateResult, waitUntilReady } from './wait.js';
