// One small object can break a rule on very many items, so the size of the findings is capped. The verdict is exact.

import type { ExemptionUse, Violation } from '../types.js';
import type { Budget } from './scope.js';

export interface Findings {
  violations: Violation[];
  exemptions: ExemptionUse[];
}

/** Lists one rule's findings while the budget has room for them, and counts the rest. */
export class RuleFindings {
  /** The last finding listed of each kind: a false result, an error, or the use of one exemption. */
  private readonly last = new Map<unknown, Violation | ExemptionUse>();

  constructor(
    readonly lists: Findings,
    private readonly budget: Budget,
  ) {}

  /** Appends the counts to the messages, so that every report shows them. */
  finish(): void {
    for (const finding of this.last.values()) {
      if (!finding.omitted) continue;
      if ('message' in finding) finding.message += moreLikeIt(finding.omitted);
      else finding.reason += moreLikeIt(finding.omitted);
    }
  }

  /** `kind` tells which findings are alike, and so may be counted together. */
  add<T extends Violation | ExemptionUse>(list: T[], kind: unknown, describe: () => T): void {
    const last = this.last.get(kind);
    if (last && this.budget.outputLeft <= 0) {
      last.omitted = (last.omitted ?? 0) + 1;
      return;
    }
    const finding = describe();
    this.budget.outputLeft -= jsonSize(finding, this.budget.outputLeft);
    this.last.set(kind, finding);
    list.push(finding);
  }
}

export function moreLikeIt(count: number): string {
  return `, and ${count} more like it`;
}

/** Roughly the length of a value's JSON. Counting stops past `limit`. */
function jsonSize(root: unknown, limit: number): number {
  let size = 0;
  for (const pending = [root]; pending.length > 0 && size <= limit; ) {
    const value = pending.pop();
    size += typeof value === 'string' ? value.length + 4 : 4;
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, child] of Object.entries(value)) {
      size += key.length;
      pending.push(child);
    }
  }
  return size;
}
