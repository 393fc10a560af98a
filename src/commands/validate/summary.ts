// Counts the manifests of a run as they pass, and keeps none of them.
import { cached, Ledger, type LedgerOptions, type Outcome } from '../../model/index.js';
import { displayName } from '../../sources/files/index.js';
import { type ValidateOptions, validateFiles } from './run.js';
import type { ManifestResult, SkipCount, SkippedManifest, ValidationSummary } from './types.js';

export interface ValidateRunOptions extends ValidateOptions, LedgerOptions {
  /** The next manifest is not read until this settles. */
  onManifest(manifest: ManifestResult | SkippedManifest): Promise<unknown>;
  /** Words an error for the user. */
  describe(error: unknown): string;
}

export async function runValidate(
  paths: readonly string[],
  options: ValidateRunOptions,
): Promise<Outcome<ValidationSummary>> {
  const ledger = new Ledger(options);
  const skips = new Map<string, SkipCount>();
  const notes = new Set<string>();
  const firstWith = new Map<string, string>();
  let [skipped, schemaOnly] = [0, 0];
  for await (const one of validateFiles(paths, { ...options, onFound: () => ledger.found() })) {
    if ('error' in one) {
      if (!one.isDocument) ledger.found();
      const describe = (): string => options.describe(one.error);
      ledger.unjudged(one.sharedCause ? cached(firstWith, one.sharedCause, describe) : describe());
      continue;
    }
    if ('skipped' in one) {
      const { skipped: reason, file, line, outOfScope } = one;
      cached(skips, reason, () => ({ reason, count: 0, file, line })).count++;
      skipped++;
      if (outOfScope) ledger.outOfScope(outOfScope);
    } else {
      ledger.judged();
      if (!one.allowed) ledger.violations++;
      else if (one.checked === 'schema') schemaOnly++;
      for (const note of one.notes ?? []) notes.add(note);
    }
    await options.onManifest(one);
  }
  const invalid = ledger.violations;
  return ledger.close(
    {
      valid: ledger.counts.judged - invalid,
      schemaOnly,
      invalid,
      skipped,
      skips: [...skips.values()],
      notes: [...notes],
    },
    `nothing to validate: no manifest in ${paths.map(displayName).join(', ')} got a verdict`,
  );
}
