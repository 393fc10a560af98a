export { findLogs } from './files.js';
export { Replay, type ReplayOptions, replay } from './replay.js';
