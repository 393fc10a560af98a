export { readBaseline } from './baseline.js';
export { findLogs } from './files.js';
export type { RecordedMatch } from './recorded-kinds.js';
export { Replay, type ReplayOptions } from './replay.js';
export { RECORDING_FORMAT } from './watch.js';
