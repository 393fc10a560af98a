// The replay page: one file, with no script and nothing to fetch.

import type { PendingInterval, ReplayResult, SummaryRow, Timeline } from '../../engine/history/index.js';
import { counted, groupBy } from '../../model/index.js';
import { exemptionSource } from '../lines.js';
import { blameOf, changesOf, changeText, gapNote, placeOf, verdictOf, writerOf } from '../replay.js';
import { lagSummary, staleDetails } from '../stale.js';
import { timeAxis, writeAxis } from './axis.js';
import { chart, closeUp, type FlaggedStep } from './chart.js';
import { type HtmlPart, html, Markup } from './markup.js';
import { TIMELINE_STYLE } from './style.js';

/** A history of no more steps than this can be read with no close-up. */
const SHORT_HISTORY = 12;
const MOST_CLOSE_UPS = 200;
const LEGEND = {
  'plain-0': 'a value',
  moving: 'under way or unknown',
  bad: 'reports a fault',
  busy: 'many changes',
  pending: 'failing, not yet due',
  violation: 'violation',
  note: 'note',
  exempted: 'exempted',
};

export function renderTimelinePage(result: ReplayResult, timelines: readonly Timeline[]): string {
  const isFlagged = ({ steps }: Timeline): boolean => steps.some(({ violations }) => violations.length > 0);
  const pending = groupBy(result.pending, ({ object }) => object);
  const flagged: FlaggedStep[] = [];
  const sections = timelines
    .toSorted((a, b) => Number(isFlagged(b)) - Number(isFlagged(a)) || a.object.localeCompare(b.object, 'en'))
    .map((timeline, index) => {
      const first = flagged.length;
      for (const [at, step] of timeline.steps.entries()) {
        const tone =
          step.violations.length > 0 ? 'violation' : step.notes ? 'note' : step.exemptions.length > 0 && 'exempted';
        if (tone) flagged.push({ step, at, number: flagged.length + 1, tone });
      }
      const end = result.until ? Date.parse(result.until) : timeline.end;
      const findings = flagged.slice(first);
      const open = findings.length > 0 || timelines.length <= 3;
      return section({ ...timeline, end }, `object-${index}`, findings, pending.get(timeline.object) ?? [], open);
    });
  const outcome = result.violations.length > 0 ? 'failed' : result.incomplete.length > 0 ? 'partial' : 'passed';
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>statusgate replay: ${counted(result.violations.length, 'violation')}</title>
<style>${new Markup(TIMELINE_STYLE)}</style>
</head>
<body>
<h1>statusgate replay</h1>
<p class="verdict ${outcome}">${verdictOf(result)}</p>
${result.lag && html`<p class="soft">${lagSummary(result)}</p>`}
${result.warnings.map((warning) => html`<p class="soft">Warning: ${warning}</p>`)}
${result.summary.length > 0 && overview(result.summary, flagged)}
<p class="legend">${Object.entries(LEGEND).map(([tone, text]) => html`<span><i class="${tone}"></i>${text}</span>`)}</p>
${sections}
</body>
</html>
`.text;
}

/** Counts by rule and writer, with a link to each finding. */
function overview(rows: readonly SummaryRow[], flagged: readonly FlaggedStep[]): Markup {
  const keyOf = ({ policy, rule, user, manager }: Omit<SummaryRow, 'violations' | 'exempted'>): string =>
    JSON.stringify([policy, rule, user, manager]);
  const byRow = groupBy(
    flagged.flatMap((finding) => {
      const keys = new Set([...finding.step.violations, ...finding.step.exemptions].map(keyOf));
      return [...keys].map((key) => ({ key, ...finding }));
    }),
    ({ key }) => key,
  );
  const link = ({ step: { write }, number, tone }: FlaggedStep): Markup =>
    html`<a class="number ${tone}" href="#finding-${number}" title="${write.object} ${write.time}">${number}</a> `;
  return html`<div class="card"><table class="summary">
<tr><th>Rule</th><th>Writer</th><th>Violations</th><th>Exempted</th><th>Go to</th></tr>
${rows.map(
  (row) =>
    html`<tr><td><code>${row.policy}/${row.rule}</code></td><td>${writerOf(row)}</td><td>${row.violations}</td><td>${row.exempted}</td><td><div class="links">${byRow.get(keyOf(row))?.map(link)}</div></td></tr>\n`,
)}</table></div>`;
}

function section(
  timeline: Timeline,
  id: string,
  findings: readonly FlaggedStep[],
  pending: readonly PendingInterval[],
  open: boolean,
): Markup {
  const { object, steps } = timeline;
  const violations = findings.flatMap(({ step }) => step.violations);
  const notes = findings.flatMap(({ step }) => step.notes ?? []);
  const server = steps[0]?.write.server;
  const facts = [
    server && `server ${server}`,
    `${counted(violations.length, 'violation')} found`,
    notes.length > 0 && counted(notes.length, 'note'),
    pending.length > 0 && `${pending.length} pending`,
  ];
  const starts = [...violations, ...pending].flatMap(({ since }) => (since ? Date.parse(since) : []));
  const axis = timeAxis(timeline, starts) ?? writeAxis(timeline);
  const wantsCloseUp = ({ step, number }: FlaggedStep): boolean =>
    step.type === 'state' && steps.length > SHORT_HISTORY && number <= MOST_CLOSE_UPS;
  return html`<details class="card" id="${id}"${open && html` open`}>
<summary><h2>${object}</h2><span class="soft">${facts.filter(Boolean).join(' · ')}</span></summary>
${chart(timeline, axis, findings, pending)}
${findings.map((finding) => describe(finding, id, wantsCloseUp(finding) && closeUp(timeline, finding)))}</details>
`;
}

function describe({ step, number, tone }: FlaggedStep, objectId: string, near: HtmlPart): Markup {
  const { write, violations, exemptions, notes = [] } = step;
  const details = staleDetails([...violations, ...notes]).map(
    ([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`,
  );
  const line = (label: string, field: string, text: string, source: string): Markup =>
    html`<p><span class="action">${label}</span> <code>${field}</code> ${text} <span class="soft">(${source})</span></p>`;
  const changes = changesOf([...violations, ...notes]).map(
    (change) =>
      html`<tr><td><code>${change.field}</code></td><td><code>${changeText(change.old)}</code></td><td><code>${changeText(change.new)}</code></td></tr>`,
  );
  return html`<article class="finding ${tone}" id="finding-${number}">
<p><a class="number" href="#${objectId}" title="Show on the timeline">${number}</a> <b>${write.time}</b> ${blameOf(step)}</p>
<p class="soft">${placeOf(write)}${violations[0]?.afterGap && `; ${gapNote(violations[0])}`}</p>
${violations.map(({ action, field, message, policy, rule }) => line(action, field, message, `${policy}/${rule}`))}
${notes.map(({ field, message, policy, rule }) => line('note', field, message, `${policy}/${rule}`))}
${details.length > 0 && html`<dl>${details}</dl>`}
${exemptions.map((use) => line('exempted', use.field, use.reason, exemptionSource(use)))}
${near}
${changes.length > 0 && html`<table><tr><th>Changed field</th><th>Before</th><th>After</th></tr>${changes}</table>`}
</article>
`;
}
