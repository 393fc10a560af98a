import type { Cause } from '../../engine/crd/index.js';
import type { OutOfScopeReason, Position } from '../../model/index.js';

export interface LocatedCause extends Cause, Position {}

interface ManifestPlace {
  file: string;
  line: number;
  /** Empty if the document is not a Kubernetes object. */
  kind: string;
  name: string;
  namespace?: string;
}

/** The verdict on one manifest, as `validate --format json` prints it. */
export interface ManifestResult extends ManifestPlace {
  allowed: boolean;
  /** `schema` is for a built-in kind, of which the server checks more than its schema says. */
  checked: 'all' | 'schema';
  causes: LocatedCause[];
  warnings?: LocatedCause[];
  /** Limits of the verdict, such as that a binding found no params. */
  notes?: string[];
}

export interface SkippedManifest extends ManifestPlace {
  skipped: string;
  /** Without it, the skip is a gap, and the run is incomplete. */
  outOfScope?: OutOfScopeReason;
  lacksSchema?: true;
}

/** Input that should have had a verdict, and has none. The run is then incomplete. */
export interface Unjudged {
  error: unknown;
  /** Whether it is a document that was read. If not, it is a file or part of one. */
  isDocument?: true;
  /** A cause that many documents may have. It is reported once, for the first. */
  sharedCause?: string;
}

export type ManifestOutcome = ManifestResult | SkippedManifest | Unjudged;

/** The manifests that were skipped for one reason, and the place of the first. */
export interface SkipCount {
  reason: string;
  count: number;
  file: string;
  line: number;
}

/** What a run keeps of its manifests. It does not grow with their number. */
export interface ValidationSummary {
  valid: number;
  /** How many of the valid ones were checked only against a schema. */
  schemaOnly: number;
  invalid: number;
  skipped: number;
  skips: SkipCount[];
  notes: string[];
}
