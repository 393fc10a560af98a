import type { ManifestResult, SkipCount, SkippedManifest } from './types.js';

/** What a run keeps of its outcomes. It does not grow with their number. */
export class Summary {
  valid = 0;
  invalid = 0;
  skipped = 0;
  readonly skips: Map<string, SkipCount> = new Map();
  readonly notes: Set<string> = new Set();

  add(outcome: ManifestResult | SkippedManifest): void {
    if ('skipped' in outcome) {
      const { skipped: reason, file, line } = outcome;
      const skip = this.skips.get(reason) ?? { reason, count: 0, file, line };
      this.skips.set(reason, skip);
      skip.count++;
      this.skipped++;
      return;
    }
    this[outcome.allowed ? 'valid' : 'invalid']++;
    for (const note of outcome.notes ?? []) this.notes.add(note);
  }
}
