// One run of `lint`, from the paths that the user names to the outcome.
import { Ledger, type Outcome } from '../../model/index.js';
import { type Document, displayName } from '../../sources/files/index.js';
import type { LintConfig } from './config.js';
import { readGo } from './go/markers.js';
import { pointAtMarkers } from './go/relocate.js';
import { type Base, type LintOptions, type LintResult, lintDocuments } from './run.js';
import { readBase, readSources } from './sources.js';
import { notingUnread } from './unread.js';

export interface LintRunOptions extends Omit<LintOptions, 'base'> {
  config: LintConfig;
  /** A git ref, a file or a folder. */
  base?: string | undefined;
  /** Folders of Go sources, whose kubebuilder markers the findings then point at. */
  go?: string[] | undefined;
  /** Whether a warning fails the run. */
  strict?: boolean | undefined;
  allowEmpty?: boolean | undefined;
  onWarning(message: string): void;
}

/** Throws if a file cannot be read, or if there is nothing to lint. */
export function runLint(paths: readonly string[], options: LintRunOptions): Outcome<LintResult> {
  const { base: ref, config, strict, allowEmpty, onWarning: warn } = options;
  const go = options.go && readGo(options.go);
  const ledger = new Ledger(options);
  const base =
    ref === undefined
      ? undefined
      : (current: readonly Document[]): Base => readBase(ref, paths, current, config.exclude, ledger);
  const documents = notingUnread(readSources(paths, config.exclude, ledger, allowEmpty), ledger);
  const result = lintDocuments(documents, { ...options, base }, ledger);
  const { linted, diagnostics } = result;
  if (linted.length === 0 && diagnostics.length === 0 && !allowEmpty)
    throw ledger.closeEmpty(
      result,
      `nothing to lint: no CRD, policy, Job or Argo CD manifest in ${paths.map(displayName).join(', ')}`,
    );
  if (result.lacksSolver) warn('nothing is proved, as the optional package z3-solver is not installed or did not load');
  ledger.violations = diagnostics.filter(({ severity }) => strict || severity === 'error').length;
  return ledger.close(go ? { ...result, diagnostics: pointAtMarkers(diagnostics, go) } : result);
}
