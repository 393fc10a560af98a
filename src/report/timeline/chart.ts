// One object's lanes on an axis, with its findings marked.

import type { LaneSpan, PendingInterval, Timeline, TimelineLane } from '../../engine/history/index.js';
import { counted, groupBy } from '../../model/index.js';
import { type Axis, writeAxis } from './axis.js';
import { type HtmlPart, html, type Markup } from './markup.js';

/** A step with a violation, a note or an exemption. Its number, counted across the page, links its marks to its text. */
export interface FlaggedStep {
  step: Timeline['steps'][number];
  at: number;
  number: number;
  tone: 'violation' | 'note' | 'exempted';
}

interface Box extends Pick<LaneSpan, 'label' | 'detail'> {
  left: number;
  right: number;
  tone: string;
  /** How many spans it stands for. */
  count: number;
}

/** Neighbouring spans that are each narrower than this share of the track are drawn as one. */
const NARROWEST = 0.002;
const HUES = 3;
/** A close-up shows this many steps before a finding, and after it. */
const [BEFORE, AFTER] = [4, 2];

const place = (left: number, right = left): string => `--at:${left.toFixed(5)};--span:${(right - left).toFixed(5)}`;

function row(classes: string, name: string, title: string, content: HtmlPart): Markup {
  return html`<div class="lane ${classes}"><div class="name" title="${title}">${name}</div><div class="track">${content}</div></div>\n`;
}

function box({ left, right, tone, label, detail, count }: Box): Markup {
  if (count > 1)
    return html`<div class="span busy ${tone}" style="${place(left, right)}" title="${counted(count, 'change')}"></div>`;
  return html`<div class="span ${tone}" style="${place(left, right)}" title="${label} ${detail}"><b>${label}</b>${detail && html`<span>${detail}</span>`}</div>`;
}

/** A value has one hue in every lane, so one that spreads can be followed. */
const hueOf = (label: string): number => Buffer.from(label).reduce((sum, byte) => sum + byte, 0) % HUES;

function boxesOf({ spans }: TimelineLane, axis: Axis): Box[] {
  const boxes: Box[] = [];
  let afterNarrow = false;
  for (const { from, to, label, detail, tone } of spans) {
    const [left, right] = [axis.ofStep(from), axis.ofStep(to)];
    if (right === 0 || left === 1) continue;
    const last = boxes.at(-1);
    const isNarrow = right - left < NARROWEST;
    if (last && isNarrow && afterNarrow && left - last.right < NARROWEST && (last.tone === 'bad') === (tone === 'bad'))
      Object.assign(last, { right, count: last.count + 1 });
    else boxes.push({ left, right, label, detail, tone: tone === 'plain' ? `plain-${hueOf(label)}` : tone, count: 1 });
    afterNarrow = isNarrow;
  }
  return boxes;
}

function mark({ step, at, number, tone }: FlaggedStep, axis: Axis): Markup {
  const rules = [...step.violations, ...(step.notes ?? []), ...step.exemptions].map(({ rule }) => rule);
  const title = `${tone}: ${[...new Set(rules)].join(', ')}`;
  return html`<a class="mark ${tone}" style="${place(axis.ofStep(at))}" href="#finding-${number}" data-number="${number}" title="${title}" aria-label="${title}"></a>`;
}

/** A lane for each `overTime` rule and item. A band is pale until the rule comes due. */
function bands(findings: readonly FlaggedStep[], pending: readonly PendingInterval[], axis: Axis): Markup[] {
  const at = (time: string | undefined): number => (time ? (axis.ofTime?.(Date.parse(time)) ?? 1) : 1);
  const due = findings.flatMap(({ step }) => step.violations.filter(({ since }) => since));
  const intervals = [...due, ...pending.map((open) => ({ ...open, time: undefined, endedAt: undefined }))];
  return [...groupBy(intervals, ({ policy, rule, field }) => `${policy}/${rule} ${field}`)].map(([title, group]) => {
    const drawn = group.map(({ since, time, endedAt }) => [
      html`<div class="band pending" style="${place(at(since), at(time))}" title="failing since ${since}"></div>`,
      time && html`<div class="band violation" style="${place(at(time), at(endedAt))}" title="due at ${time}"></div>`,
    ]);
    const item = /=([^\]]*)\][^\]]*$/.exec(title)?.[1];
    return row('stretch', [item, group[0]?.rule].join(' ').trim(), title, drawn);
  });
}

/** For each field of a finding: its own lane, or else the first one inside it, or else none. */
function lanesOf(lanes: readonly TimelineLane[], { step }: FlaggedStep): Set<TimelineLane | undefined> {
  return new Set(
    [...step.violations, ...(step.notes ?? []), ...step.exemptions].map(
      ({ field }) =>
        lanes.find((lane) => `${field}.`.startsWith(`${lane.field}.`)) ??
        lanes.find((lane) => field !== 'status' && lane.field.startsWith(`${field}.`)),
    ),
  );
}

export function chart(
  { steps, lanes }: Timeline,
  axis: Axis,
  findings: readonly FlaggedStep[],
  pending: readonly PendingInterval[] = [],
): Markup {
  const marked = groupBy(
    findings.flatMap((finding) => [...lanesOf(lanes, finding)].map((lane) => ({ lane, finding }))),
    ({ lane }) => lane?.field ?? '',
  );
  const marksOn = (field: string): Markup[] => marked.get(field)?.map(({ finding }) => mark(finding, axis)) ?? [];
  const rows = lanes.map((lane) =>
    row(lane.group, lane.name, lane.field, [
      boxesOf(lane, axis).map(box),
      lane.group !== 'view' && marksOn(lane.field),
    ]),
  );
  const ticks = axis.ticks.map(({ at, label }) => html`<div class="tick" style="${place(at)}">${label}</div>`);
  const gaps = steps.map(({ gap }, index) => {
    const at = gap ? axis.ofStep(index) : 0;
    return at > 0 && at < 1 && html`<div class="gap" style="${place(at)}" title="writes may be missing">gap</div>`;
  });
  return html`<div class="timeline" tabindex="0"><div class="lanes">
${row('axis', axis.name, '', [ticks, gaps])}${rows}${marked.has('') && row('other', 'other fields', '', marksOn(''))}${axis.ofTime && bands(findings, pending, axis)}</div></div>`;
}

/** The writes around a finding, a column each, in the lanes that change there. */
export function closeUp(timeline: Timeline, finding: FlaggedStep): Markup {
  const first = Math.max(0, finding.at - BEFORE);
  const end = Math.min(timeline.steps.length, finding.at + AFTER + 1);
  const marked = lanesOf(timeline.lanes, finding);
  const isInside = (step: number): boolean => first < step && step < end;
  const lanes = timeline.lanes.filter(
    (lane) => marked.has(lane) || lane.spans.some(({ from, to }) => isInside(from) || isInside(to)),
  );
  return chart({ ...timeline, lanes }, writeAxis(timeline, first, end), [finding]);
}
