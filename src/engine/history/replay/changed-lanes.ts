// The lanes that are known to matter only once a write is flagged: the fields that it changed, and its writer's view.

import {
  appendField,
  type FieldChange,
  fieldOf,
  groupBy,
  isObject,
  stringifyJson,
  truncate,
} from '../../../model/index.js';
import { keyText } from '../../policy/index.js';
import { LONGEST_LABEL, laneName, toneOf } from './lanes.js';
import type { LaneSpan, Timeline, TimelineLane } from './types.js';

/** One value that a step changed, as a lane shows it. A side that is absent was not set. */
export interface LaneChange {
  field: string;
  old: string | undefined;
  new: string | undefined;
}

const ITEM_KEYS = ['type', 'nodeName', 'name'];
/** Conditions have lanes of their own kind. */
const IN_CONDITIONS = /^status\.conditions(?:$|\[)/;

function labelOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  return truncate(typeof value === 'object' ? stringifyJson(value) : String(value), LONGEST_LABEL);
}

/** An object or a list that came or went whole gives a change for each value in it. */
export function laneChanges({ field, old, new: value }: FieldChange): LaneChange[] {
  if (IN_CONDITIONS.test(field)) return [];
  const whole = old === undefined ? value : value === undefined ? old : undefined;
  const inner = (name: string, part: unknown): LaneChange[] =>
    laneChanges({ field: name, [old === undefined ? 'new' : 'old']: part });
  if (isObject(whole)) return Object.entries(whole).flatMap(([name, part]) => inner(appendField(field, name), part));
  const items = Array.isArray(whole) ? whole : [];
  const key = ITEM_KEYS.find((name) => items.length > 0 && items.every((item) => fieldOf(item, name) !== undefined));
  if (key) return items.flatMap((item) => inner(`${field}[${key}=${keyText(fieldOf(item, key))}]`, item));
  // An item's key is in the name of each of its lanes.
  const [, itemKey, name] = /\[(\w+)=[^\]]*\]\.(\w+)$/.exec(field) ?? [];
  return itemKey && itemKey === name ? [] : [{ field, old: labelOf(old), new: labelOf(value) }];
}

/** A step with what it changed. */
export interface ChangingStep {
  step: Timeline['steps'][number];
  changes: LaneChange[];
  /** The object is deleted. */
  isGone: boolean;
}

/** A lane for each field that a flagged write changed, over the whole history. */
export function changedLanes(steps: readonly ChangingStep[], shown: ReadonlySet<string>): TimelineLane[] {
  const flagged = steps.filter(({ step }) => step.violations.length > 0 || step.notes);
  const wanted = new Set(flagged.flatMap(({ changes }) => changes.map(({ field }) => field)));
  const byField = groupBy(
    steps.flatMap(({ changes }, at) =>
      changes.flatMap((change) => (wanted.has(change.field) && !shown.has(change.field) ? { at, ...change } : [])),
    ),
    ({ field }) => field,
  );
  return Array.from(byField, ([field, changes]) => {
    const spans: LaneSpan[] = [];
    let [label, next] = [changes[0]?.old, 0];
    for (const [at, { isGone }] of steps.entries()) {
      if (changes[next]?.at === at) label = changes[next++]?.new;
      if (label === undefined || isGone) continue;
      const last = spans.at(-1);
      if (last?.to === at && last.label === label) last.to++;
      else spans.push({ from: at, to: at + 1, label, detail: '', tone: toneOf(label) });
    }
    return { group: 'field', name: laneName(field), field, spans };
  });
}

const isWithin = (field: string, outer: string): boolean => `${field}.`.startsWith(`${outer}.`);

/** What the writers of stale overwrites still took for the lane's value, from the version that they saw to their write. */
export function viewLane(lane: TimelineLane, steps: readonly ChangingStep[]): TimelineLane | undefined {
  const spans: LaneSpan[] = [];
  for (const [to, { step }] of steps.entries()) {
    const stale = [...step.violations, ...(step.notes ?? [])].find(({ stale }) =>
      stale?.undid.some(({ field }) => isWithin(field, lane.field)),
    )?.stale;
    if (!stale) continue;
    let seenAt = to - 1;
    while (seenAt > 0 && Number(steps[seenAt]?.step.write.resourceVersion) > Number(stale.seenVersion)) seenAt--;
    const { label = 'unset', tone = 'zero' } = lane.spans.find((span) => span.from <= seenAt && seenAt < span.to) ?? {};
    const from = Math.max(seenAt, spans.at(-1)?.to ?? 0);
    spans.push({ from, to, label, detail: `at resourceVersion ${stale.seenVersion}`, tone });
  }
  return spans.length > 0 ? { group: 'view', name: 'as the writer saw it', field: lane.field, spans } : undefined;
}
