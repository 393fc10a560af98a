export { Monitor } from './monitor.js';
export type { Due, MonitorOptions, SavedStretch, Stretch } from './types.js';
