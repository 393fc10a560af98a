// Where steps and times fall on a track, from 0 at its left to 1 at its right.

import type { Timeline } from '../../engine/history/index.js';
import { formatTime } from '../../model/index.js';

export interface Axis {
  name: string;
  /** The index after the last step is where the history ends. */
  ofStep(index: number): number;
  /** Absent where the axis counts writes. */
  ofTime?(millis: number): number;
  ticks: { at: number; label: string }[];
}

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TICK_MS = [100, 500, 1000, 2000, 5000, 10_000, 30_000].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
);
const MOST_TICKS = 8;
/** The share of the track that is left after the last step, so that the last state can be read. */
const TAIL = 0.08;

const clamp = (at: number): number => Math.min(1, Math.max(0, at));

/** A column for each step from `first` until before `end`. */
export function writeAxis({ steps }: Timeline, first = 0, end = steps.length): Axis {
  const ofStep = (index: number): number => clamp((index - first) / (end - first));
  const every = Math.ceil((end - first) / MOST_TICKS);
  const ticks = steps.slice(first, end).flatMap(({ write }, offset) => {
    const label = /T([\d:]+)/.exec(write.time)?.[1] ?? write.resourceVersion;
    return offset % every === 0 ? { at: ofStep(first + offset), label } : [];
  });
  return { name: 'write by write', ofStep, ticks };
}

/** Undefined if the input has no clock. `intervals` are the times at which rules began to fail. */
export function timeAxis({ steps, end }: Timeline, intervals: readonly number[]): Axis | undefined {
  // Steps are in the order of storage, which the clocks of several servers need not keep.
  let latest = 0;
  const times = steps.map(({ millis }) => {
    latest = Math.max(latest, millis);
    return latest;
  });
  const [first = 0, second = first] = times;
  if (first === 0 || end <= first) return undefined;
  // The first state may be years old. It gets at most half of the track.
  const action = intervals.reduce((a, b) => Math.min(a, b), second);
  const start = action < end ? Math.max(first, 2 * action - end) : first;
  const length = (end - start) / (1 - TAIL);
  const ofTime = (millis: number): number => clamp((millis - start) / length);
  const tick = TICK_MS.find((ms) => length / ms <= MOST_TICKS) ?? Math.ceil(length / MOST_TICKS / DAY) * DAY;
  const [from, to] = tick >= DAY ? [0, 10] : [11, tick >= MINUTE ? 16 : tick >= 1000 ? 19 : 21];
  const ticks: Axis['ticks'] = [];
  for (let time = Math.ceil(start / tick) * tick; time <= end; time += tick)
    ticks.push({ at: ofTime(time), label: new Date(time).toISOString().slice(from, to) });
  const ofStep = (index: number): number => ofTime(times[index] ?? Infinity);
  return { name: `UTC, from ${formatTime(start).slice(0, 10)}`, ofStep, ofTime, ticks };
}
