// What a maintainer needs to act on a stale overwrite.

import type { ReplayResult, ReplayViolation } from '../engine/history/index.js';
import { counted } from '../model/index.js';
import { valueText } from './lines.js';

const LONGEST_VALUE = 80;
const SHOWN_VALUES = 6;

/** Labelled sentences about the stale overwrites of one write. None for any other finding. */
export function staleDetails(findings: readonly ReplayViolation[]): [label: string, text: string][] {
  const all = findings.flatMap(({ stale }) => stale ?? []);
  if (!all[0]) return [];
  const { request, seenVersion, storedVersion, remedy } = all[0];
  const seen = findings.flatMap(({ field, stale }) =>
    stale?.unseen
      ? { field, value: undefined }
      : (stale?.undid.map(({ field, seen }) => ({ field, value: seen })) ?? []),
  );
  const stored = all.flatMap(({ undid }) => undid.map(({ field, stored }) => ({ field, value: stored })));
  const standing = all.some(({ inBaseline }) => inBaseline === false)
    ? 'no write in the baseline makes such a change'
    : all[0].inBaseline
      ? 'the baseline makes such a change too, so this is only a note'
      : 'there is no --baseline to compare with, so this is only a note';
  return [
    ['had seen', `resourceVersion ${seenVersion}: ${valuesText(seen)}`],
    ['undid', `resourceVersion ${storedVersion}: ${valuesText(stored)}`],
    [
      'request',
      `${request.method} ${request.path} (${request.contentType}) from ${request.client || 'a client with no User-Agent'}`,
    ],
    ['baseline', standing],
    ['help', remedy],
  ];
}

function valuesText(values: readonly { field: string; value: unknown }[]): string {
  return values
    .slice(0, SHOWN_VALUES)
    .map(({ field, value }, at) => `${nameAfter(values[at - 1]?.field, field)} ${valueText(value, LONGEST_VALUE)}`)
    .concat(values.length > SHOWN_VALUES ? `and ${values.length - SHOWN_VALUES} more` : [])
    .join(', ');
}

/** Leaves out the parent that a field shares with the one before it. */
function nameAfter(previous: string | undefined, field: string): string {
  const parent = field.slice(0, field.lastIndexOf('.') + 1);
  return parent !== 'status.' && previous?.startsWith(parent) ? field.slice(parent.length - 1) : field;
}

export function lagSummary({ lag, notes = [] }: ReplayResult): string | undefined {
  if (!lag) return undefined;
  const blind = `${counted(lag.blindWrites, 'write')} made while behind with no precondition`;
  return `lag: ${counted(lag.delayed, 'event')} delayed; ${blind}; ${counted(notes.length, 'note')}`;
}
