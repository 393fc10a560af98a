export { TimelineRecorder } from '../../engine/history/replay/timeline.js';
export type * from '../../engine/history/replay/types.js';
export { findLogs } from './files.js';
export { Replay, type ReplayOptions, replay } from './replay.js';
