// Lint's diagnostics, and `Finding`, their public form.
import type { Cause } from '../../engine/crd/index.js';
import {
  type JsonObject,
  type KeyPath,
  type LocatedDiagnostic,
  rangeOf,
  type Severity,
  type SourceDocument,
  valueAt,
} from '../../model/index.js';

/** A write that shows a finding: for a change, one that the base CRD accepts and the new one refuses. */
export interface Witness {
  /** Absent for a create. */
  old?: JsonObject;
  new: JsonObject;
  subresource?: 'status';
  /** For a guarantee that turns on who writes. */
  userInfo?: JsonObject;
  /** Why the new CRD refuses it. */
  causes: Cause[];
  /** Whether an object that is already stored like `new` can still be updated in other fields. */
  ratcheted: boolean;
}

export interface LintDiagnostic extends LocatedDiagnostic {
  /** In a CRD: the field of its objects that this is about, such as `spec.ports[*].name`. */
  path?: string;
  /** In a CRD: the versions that it is about. */
  versions?: string[];
  /** The rule that it is about, where `at` does not lead to one. */
  rule?: string;
  /** Its remedy would break a CRD that is in use, so it is shown only of a change. */
  needsBase?: boolean;
  witness?: Witness;
  /** What the witness shows, if not that a change refuses it. */
  witnessShows?: string;
  /** For a change: what it was and is, where `identity` does not say it all. */
  change?: unknown;
  /** What `lint.accept` knows a change by. */
  id?: string;
  /** It is neither shown to hold nor shown to break, so the run is incomplete. */
  isUnknown?: boolean;
}

export interface Finding {
  check: string;
  /** For a `compat/` finding. */
  id?: string;
  severity: Severity;
  file?: string;
  line?: number;
  column?: number;
  field: string;
  path?: string;
  versions?: string[];
  /** The headline, then a line for each `note:` and each `help:`. */
  message: string;
  witness?: Witness;
}

export function nameOf({ value }: SourceDocument): string {
  return String(valueAt(value, ['metadata', 'name']));
}

/** The keys of the entry of x-kubernetes-validations that a diagnostic is in. */
export function ruleKeysOf({ at: { path } }: LintDiagnostic): KeyPath | undefined {
  const index = path.lastIndexOf('x-kubernetes-validations');
  return index >= 0 && typeof path[index + 1] === 'number' ? path.slice(0, index + 2) : undefined;
}

export function findingOf(diagnostic: LintDiagnostic): Finding {
  const { code, id, severity, message, at, field, path, versions, notes = [], help = [], witness } = diagnostic;
  return {
    check: code,
    ...(id && { id }),
    severity,
    ...(at.source.locate && { file: at.source.file, ...rangeOf(diagnostic).start }),
    field,
    ...(path !== undefined && { path }),
    ...(versions && { versions }),
    message: [message, ...notes.map((note) => `note: ${note}`), ...help.map((text) => `help: ${text}`)].join('\n'),
    ...(witness && { witness }),
  };
}
