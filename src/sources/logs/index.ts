export { readBaseline } from './baseline.js';
export { findLogs } from './files.js';
export { Replay, type ReplayOptions } from './replay.js';
export { RECORDING_FORMAT } from './watch.js';
