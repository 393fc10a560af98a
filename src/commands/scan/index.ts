export { Scan } from './scan.js';
export type { ScanSummary, ScanViolation } from './types.js';
