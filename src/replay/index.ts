export { findLogs, type ReplayOptions, replay } from './replay.js';
export { TimelineRecorder } from './timeline.js';
export type * from './types.js';
