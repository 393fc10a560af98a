export { runScan } from './scan.js';
export type { ScanSummary, ScanViolation } from './types.js';
