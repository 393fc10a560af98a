export { type GateScope, judgeObjects } from './judge.js';
export { LiveGate } from './live.js';
export { parseResourceArguments, type ResourceArgument, readManifestTargets, resolveAmong } from './targets.js';
export { type GateResult, waitUntilReady } from './wait.js';
