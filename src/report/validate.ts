// What `validate` prints of each manifest, and of the run.

import type { LocatedCause, ManifestResult, SkippedManifest, ValidationSummary } from '../commands/validate/index.js';
import { counted, type LocatedDiagnostic, objectName, type Severity } from '../model/index.js';
import type { SarifRule } from './diagnostics-ci.js';
import type { JunitCase } from './junit.js';
import { bold, dim, green, type Line, red, yellow } from './lines.js';

const CODES = { error: 'manifest/invalid', warning: 'manifest/warning' } as const;

export const MANIFEST_RULES: SarifRule[] = [
  { code: CODES.error, severity: 'error', summary: 'The API server would refuse to create the object' },
  { code: CODES.warning, severity: 'warning', summary: 'The API server would warn of the object' },
];

function subjectOf({ kind, namespace, name }: ManifestResult | SkippedManifest): string {
  return objectName({ kind, metadata: { namespace, name } });
}

/** The server calls the root `<nil>`, and the message of an unknown field names it already. */
function causeText({ reason, field, message }: LocatedCause): string {
  return field === '' || field === '<nil>' || reason === 'BadRequest' ? message : `${field}: ${message}`;
}

function findingsOf({ causes, warnings = [] }: ManifestResult): [Severity, LocatedCause][] {
  return [
    ...causes.map((cause): [Severity, LocatedCause] => ['error', cause]),
    ...warnings.map((cause): [Severity, LocatedCause] => ['warning', cause]),
  ];
}

export function manifestLines(result: ManifestResult): Line[] {
  return findingsOf(result).map(([severity, cause]) => [
    `${result.file}:${cause.line}:${cause.column}: `,
    (severity === 'error' ? red : yellow)(severity),
    ': ',
    bold(subjectOf(result)),
    `: ${causeText(cause)}`,
  ]);
}

export function manifestDiagnostics(result: ManifestResult): LocatedDiagnostic[] {
  return findingsOf(result).map(([severity, cause]) => ({
    code: CODES[severity],
    severity,
    message: `${subjectOf(result)}: ${causeText(cause)}`,
    field: cause.field,
    at: { source: { value: undefined, file: result.file, locate: () => cause }, path: [] },
  }));
}

export function manifestCase(outcome: ManifestResult | SkippedManifest): JunitCase {
  const { file, line } = outcome;
  const name = `${subjectOf(outcome) || 'document'} at line ${line}`;
  if ('skipped' in outcome) return { name, file, line, outcome: { kind: 'skipped', message: outcome.skipped } };
  const text = (causes: LocatedCause[] = []): string[] =>
    causes.map((cause) => `${file}:${cause.line}: ${causeText(cause)}`);
  const [first] = outcome.causes;
  const detail = text(outcome.causes).join('\n');
  return {
    name,
    file,
    line,
    outcome: first && { kind: 'failure', message: causeText(first), type: first.reason, detail },
    output: [...text(outcome.warnings), ...(outcome.notes ?? [])].join('\n'),
  };
}

export function manifestSummaryLines(summary: ValidationSummary): Line[] {
  const { valid, schemaOnly, invalid, skipped, skips, notes } = summary;
  const counts = `${valid} valid, ${invalid} invalid, ${skipped} skipped`;
  return [
    ...skips.map(({ reason, count, file, line }) => [
      `skipped ${count}: ${reason} `,
      dim(`(${count > 1 ? 'first at ' : ''}${file}:${line})`),
    ]),
    ...(schemaOnly > 0 ? [`note: only the schema was checked for ${counted(schemaOnly, 'built-in object')}`] : []),
    ...notes.map((note) => `note: ${note}`),
    invalid > 0 ? red(counts) : valid > 0 ? green(counts) : counts,
  ];
}
