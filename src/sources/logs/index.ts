export { findLogs } from './files.js';
export { Replay, type ReplayOptions } from './replay.js';
