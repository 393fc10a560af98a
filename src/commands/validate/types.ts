import type { Cause } from '../../engine/crd/index.js';
import type { Position } from '../../model/index.js';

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
  causes: LocatedCause[];
  warnings?: LocatedCause[];
  /** Limits of the verdict, such as that a built-in kind was judged without its defaults. */
  notes?: string[];
}

export interface SkippedManifest extends ManifestPlace {
  skipped: string;
}

/** Input that should have had a verdict, and has none. It ends the run with status 2. */
export interface Unjudged {
  error: unknown;
}

export type ManifestOutcome = ManifestResult | SkippedManifest | Unjudged;

/** The manifests that were skipped for one reason, and the place of the first. */
export interface SkipCount {
  reason: string;
  count: number;
  file: string;
  line: number;
}
