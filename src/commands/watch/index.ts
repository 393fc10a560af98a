export { EnvtestServers } from './envtest/servers.js';
export { runShim } from './envtest/shim.js';
export { isNeverLate, type LagRule } from './lag/kinds.js';
export { laggedCluster } from './lag/lagged-cluster.js';
export { LagTotals } from './lag/totals.js';
export { LiveHistory } from './live.js';
export { runWatch } from './run.js';
export type { HistorySink, HistorySource } from './types.js';
