import type {
  RefusedWrite,
  ReplayExemption,
  ReplayResult,
  ReplayStep,
  ReplayViolation,
  WriteInfo,
} from '../engine/history/index.js';
import type { CompiledPolicy } from '../engine/policy/index.js';
import type { Vap } from '../engine/vap/index.js';
import { counted, type FieldChange, formatDuration, groupBy } from '../model/index.js';
import { countLines } from './causes.js';
import { type JunitCase, renderJunit } from './junit.js';
import {
  bold,
  dim,
  findingLine,
  green,
  type Line,
  red,
  renderLines,
  tableLines,
  valueText,
  violationLine,
  yellow,
} from './lines.js';
import { lagSummary, staleDetails } from './stale.js';

export function gapNote({ since }: ReplayViolation): string {
  return since
    ? 'the history has a gap in this stretch, in which the rule may have held'
    : 'the input lacks the version that this write replaced, so another write may be to blame';
}

const SHOWN_CHANGES = 12;
const SHOWN_PENDING = 20;
const LONGEST_VALUE = 120;

export function writerOf({ user, manager }: Pick<WriteInfo, 'user' | 'manager'>): string {
  return user && manager ? `${user} (${manager})` : user || manager || 'an unknown writer';
}

export function placeOf({ file, line, server, resourceVersion }: WriteInfo): string {
  return `${file}:${line}${server ? `, server ${server}` : ''}${resourceVersion && `, resourceVersion ${resourceVersion}`}`;
}

export function changeText(value: unknown): string {
  return valueText(value, LONGEST_VALUE);
}

/** What a write changed, with what the violations name first. */
export function changesOf(violations: readonly ReplayViolation[]): FieldChange[] {
  const isBlamed = (change: FieldChange): boolean =>
    violations.some(({ field }) => field && change.field.startsWith(field));
  return (violations[0]?.changes ?? []).toSorted((a, b) => Number(isBlamed(b)) - Number(isBlamed(a)));
}

function changeLines(violations: readonly ReplayViolation[]): string[] {
  const changes = changesOf(violations);
  const lines = changes
    .slice(0, SHOWN_CHANGES)
    .map((change) => `${change.field}: ${changeText(change.old)} → ${changeText(change.new)}`);
  if (changes.length > SHOWN_CHANGES)
    lines.push(`and ${changes.length - SHOWN_CHANGES} more, which --format json lists`);
  return lines;
}

/** Who made a write, or began the interval of an `overTime` rule. */
export function blameOf({
  write,
  violations,
  exemptions,
}: Pick<ReplayStep, 'write' | 'violations' | 'exemptions'>): string {
  const since = (violations[0] ?? exemptions[0])?.since;
  if (!since) return `by ${writerOf(write)}`;
  const lasted = formatDuration(Date.parse(write.time) - Date.parse(since));
  return `for ${lasted}, since ${since}${write.user || write.manager ? `, after a write by ${writerOf(write)}` : ''}`;
}

/** One moment and what was found in it; nothing for one with no finding. Exemptions are only counted. */
export function stepLines(step: ReplayStep): Line[] {
  const { write, violations, notes = [] } = step;
  const findings = [...violations, ...notes];
  if (findings.length === 0) return [];
  const details = [
    dim(placeOf(write)),
    ...violations.map((violation) => violationLine(violation, violation.action)),
    ...notes.map((note) => violationLine(note, 'note')),
    ...staleDetails(findings).map(([label, text]) => ['  ', dim(`${label}:`), ' ', text]),
    ...(violations[0]?.afterGap ? [`note: ${gapNote(violations[0])}`] : []),
    ...changeLines(findings).map((line, index) => [dim(index === 0 ? 'changed:' : '        '), ' ', line]),
  ];
  const heading = [write.time, write.object, blameOf({ ...step, exemptions: [] })].filter(Boolean).join('  ');
  return [bold(heading), ...details.map((line) => ['  ', line]), ''];
}

export function verdictOf(result: ReplayResult): string {
  const { writes, judged, violations, exemptions, objects, pending, gaps, incomplete, refused } = result;
  if (refused && objects.length + violations.length === 0)
    return `${counted(refused.length, 'refused write')}; no stored write was judged`;
  const isPartial = incomplete.length > 0;
  const none = isPartial ? 'no verdict: part of the input was not judged; no violation found' : 'no violations';
  const found = violations.length > 0 ? counted(violations.length, 'violation') : none;
  const exempted = exemptions.length > 0 ? ` and ${counted(exemptions.length, 'exempted failure')}` : '';
  const first = writes - judged - gaps.length;
  return [
    refused && counted(refused.length, 'refused write'),
    `${found}${exempted} in ${counted(writes, 'write')} to ${counted(objects.length, 'object')}`,
    first > 0 && `${first} had no earlier state to compare with`,
    gaps.length > 0 && `${gaps.length} followed a gap in the history`,
    pending.length > 0 && `${pending.length} pending`,
    isPartial && violations.length > 0 && 'part of the input was not judged',
  ]
    .filter(Boolean)
    .join('; ');
}

function refusalLines(write: RefusedWrite): Line[] {
  const { time, object, verb, subresource, code, refusedBy, message } = write;
  return [
    bold([time, object, `by ${writerOf(write)}`].filter(Boolean).join('  ')),
    ['  ', dim(placeOf(write))],
    [
      '  ',
      findingLine(
        red('refused'),
        [subresource ? `${verb} /${subresource}` : verb],
        message || `HTTP ${code}`,
        refusedBy,
      ),
    ],
    '',
  ];
}

function refusalTable(refused: readonly RefusedWrite[]): Line[] {
  const rows = refused.flatMap((write) =>
    (write.rules.length > 0 ? write.rules : [write.refusedBy]).map((by) => [by, writerOf(write)]),
  );
  const counts = Array.from(groupBy(rows, String).values(), (same) => [...(same[0] as string[]), String(same.length)]);
  return tableLines(['REFUSED BY', 'WRITER', 'WRITES'], counts.sort());
}

export function summaryLines(result: ReplayResult): Line[] {
  const { summary, pending, violations, incomplete, refused = [] } = result;
  const rows = summary.map((row) => [
    `${row.policy}/${row.rule}`,
    String(row.violations),
    String(row.exempted),
    writerOf(row),
  ]);
  const waiting = pending
    .slice(0, SHOWN_PENDING)
    .map(({ object, field, since, policy, rule }) =>
      findingLine(yellow('pending'), [object, field], `failing since ${since}`, `${policy}/${rule}`),
    );
  if (pending.length > SHOWN_PENDING)
    waiting.push(`and ${pending.length - SHOWN_PENDING} more, which --format json lists`);
  const colour = violations.length + refused.length > 0 ? red : incomplete.length > 0 ? yellow : green;
  return [
    ...refused.flatMap(refusalLines),
    ...countLines(result),
    ...(waiting.length > 0 ? [...waiting, ''] : []),
    ...refusalTable(refused),
    ...tableLines(['RULE', 'VIOLATIONS', 'EXEMPTED', 'WRITER'], rows),
    ...[lagSummary(result) ?? []].flat(),
    colour(verdictOf(result)),
  ];
}

/** One test for each policy, rule and object. It is skipped if exemptions lifted all of its failures. */
export function renderReplayJunit(
  result: ReplayResult,
  policies: readonly CompiledPolicy[],
  vaps: readonly Vap[] = [],
): string {
  const keyOf = (one: Pick<ReplayExemption, 'policy' | 'rule' | 'object'>): string =>
    `${one.policy}/${one.rule} ${one.object}`;
  const violations = groupBy(result.violations, keyOf);
  const exemptions = groupBy(result.exemptions, keyOf);
  const pending = groupBy(result.pending, keyOf);
  const detailOf = (violation: ReplayViolation): string =>
    renderLines([
      `${violation.time} ${blameOf({ write: violation, violations: [violation], exemptions: [] })} (${placeOf(violation)})`.trim(),
      `${violation.field && `${violation.field}: `}${violation.message}`,
      ...staleDetails([violation]).map(([label, text]) => `  ${label}: ${text}`),
      ...changeLines([violation]).map((line) => `  ${line}`),
    ]);
  const outcomeOf = (key: string): JunitCase['outcome'] => {
    const failures = violations.get(key) ?? [];
    const [first] = failures;
    const detail = failures.map(detailOf).join('\n\n');
    if (first) return { kind: 'failure', type: first.action, message: first.message, detail };
    const reasons = new Set(exemptions.get(key)?.map(({ exemption, reason }) => `exempted by ${exemption}: ${reason}`));
    const open = pending.get(key)?.[0];
    if (open) reasons.add(`pending since ${open.since}`);
    return reasons.size > 0 ? { kind: 'skipped', message: [...reasons].join('; ') } : undefined;
  };
  const isJudged = (name: string, id: string, object: string): boolean =>
    violations.has(`${name}/${id} ${object}`) ||
    !result.unjudged.some(({ policy, rule }) => policy === name && rule === id);
  const judges = [
    ...policies.map(({ name, rules, overTime }) => ({ name, ids: [...rules, ...overTime].map(({ id }) => id) })),
    ...vaps.map(({ name, validations }) => {
      const failed = result.violations.flatMap(({ policy, rule }) => (policy === name ? rule : []));
      return { name, ids: [...new Set([...validations.map(({ id }) => id), ...failed])] };
    }),
  ];
  const suites = judges.map(({ name, ids }): [string, JunitCase[]] => [
    name,
    result.objects
      .filter((entry) => entry.policies.includes(name))
      .flatMap(({ object }) =>
        ids
          .filter((id) => isJudged(name, id, object))
          .map((id) => ({ name: `${id} ${object}`, outcome: outcomeOf(`${name}/${id} ${object}`) })),
      ),
  ]);
  if (result.lag) {
    const noted = groupBy(result.notes ?? [], keyOf);
    const cases = result.objects.map(({ object }) => {
      const key = keyOf({ policy: 'lag', rule: 'stale-overwrite', object });
      const message = noted
        .get(key)
        ?.map((note) => `note: ${note.field} ${note.message}`)
        .join('; ');
      const outcome: JunitCase['outcome'] = outcomeOf(key) ?? (message ? { kind: 'skipped', message } : undefined);
      return { name: `stale-overwrite ${object}`, outcome };
    });
    suites.push(['lag', cases]);
  }
  const errorOf = (kind: 'error' | 'failure', name: string, message: string): JunitCase => ({
    name,
    outcome: { kind, type: 'input', message },
  });
  const input = [
    ...result.incomplete.map((message) => errorOf('error', 'every write is judged', message)),
    ...(result.refused ?? []).map(({ time, object, message }) =>
      errorOf('failure', `refused ${time} ${object}`, message),
    ),
  ];
  return renderJunit('statusgate replay', input.length > 0 ? [...suites, ['input', input]] : suites);
}
