// What lint tried to prove, and how far it got.
import type { ProofResult } from '../../engine/analysis/index.js';
import { rangeOf } from '../../model/index.js';
import type { LintDiagnostic } from './diagnostic.js';

export type ProofRecord = {
  check: string;
  file: string;
  line: number;
  /** The field of a change, or `POLICY/ID` for a guarantee. */
  path: string;
  /** The CRD and the version that it is about. */
  crd?: string;
  version?: string;
  /** What a proof takes for granted. */
  assumes?: string;
} & ProofResult;

/** What a part of lint that uses the solver gives. */
export interface Proven {
  diagnostics: LintDiagnostic[];
  proofs: ProofRecord[];
}

const ASSUMPTION = 'integers are sent as integers, not as 1.0';

export function proofRecord(
  about: Pick<LintDiagnostic, 'code' | 'at' | 'path'>,
  subject: { crd?: string; version?: string },
  result: ProofResult,
): ProofRecord {
  const { file, start } = rangeOf(about);
  const record = { check: about.code, file, line: start.line, path: about.path ?? '', ...subject, ...result };
  return result.result === 'proved' ? { ...record, assumes: ASSUMPTION } : record;
}

export function joined(parts: readonly Proven[]): Proven {
  return {
    diagnostics: parts.flatMap(({ diagnostics }) => diagnostics),
    proofs: parts.flatMap(({ proofs }) => proofs),
  };
}
