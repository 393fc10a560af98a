// Counts the manifests of a run as they pass, and keeps none of them.
import { Ledger, type LedgerOptions, type Outcome } from '../../model/index.js';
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
  let skipped = 0;
  for await (const one of validateFiles(paths, { ...options, onFound: () => ledger.found() })) {
    if ('error' in one) {
      if (!one.isDocument) ledger.found();
      ledger.unjudged(options.describe(one.error));
      continue;
    }
    if ('skipped' in one) {
      const { skipped: reason, file, line, outOfScope } = one;
      const skip = skips.get(reason) ?? { reason, count: 0, file, line };
      skips.set(reason, skip);
      skip.count++;
      skipped++;
      if (outOfScope) ledger.outOfScope(outOfScope);
    } else {
      ledger.judged();
      if (!one.allowed) ledger.violations++;
      for (const note of one.notes ?? []) notes.add(note);
    }
    await options.onManifest(one);
  }
  const invalid = ledger.violations;
  return ledger.close(
    { valid: ledger.counts.judged - invalid, invalid, skipped, skips: [...skips.values()], notes: [...notes] },
    `nothing to validate: no manifest in ${paths.map(displayName).join(', ')} has a CRD or a policy that judges it`,
  );
}
