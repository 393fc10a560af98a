export { LiveHistory } from './live.js';
export { runWatch } from './run.js';
export type { HistorySink, HistorySource, RecordedEvent } from './types.js';
