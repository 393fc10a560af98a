export type { RecordedEvent } from './live.js';
export { runWatch } from './run.js';
