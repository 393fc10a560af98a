export { type Attempt, attemptOn, judgeObjects } from './judge.js';
export type { Scope } from './scope.js';
export { type GateResult, type WaitOptions, waitUntilReady } from './wait.js';
