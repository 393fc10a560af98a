// Judges an object as it is stored, with no write: no trigger, subresource or ratchet passes it over.
import type { KubeObject } from '../../../model/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import type { Context, JudgeOptions, Verdict } from '../types.js';
import { type Reads, readsOf, verdictReads } from './inputs.js';
import { review } from './review.js';

export interface SkippedRule {
  policy: string;
  rule: string;
  /** Such as `needs the old object`. */
  reason: string;
}

export interface StoredJudge {
  /** The rules that a stored object cannot answer. */
  readonly skipped: readonly SkippedRule[];
  /** The policies that have a rule left, with only those rules. */
  readonly policies: readonly CompiledPolicy[];
  judgeStored(object: KubeObject, given: { context?: Context; now: number }, options?: JudgeOptions): Verdict;
}

const OF_A_WRITE: [reason: string, names: string[]][] = [
  ['needs the old object', ['oldSelf', 'oldObject']],
  ['needs the user', ['request.userInfo']],
  ['needs the request', ['request.operation', 'request.subResource', 'request.dryRun']],
];

function whyNotStored(reads: Reads): string | undefined {
  return OF_A_WRITE.find(([, names]) => names.some(reads))?.[0];
}

/** A rule that reads the old object may be about new objects alone, so it runs only if its author says that it may. */
function whySkipped(rule: CompiledRule): string | undefined {
  if (rule.scan === false) return 'has scan: false';
  return rule.scan && !rule.needsOld ? undefined : whyNotStored(verdictReads(rule));
}

/** An exemption that depends on the write lifts nothing, since the write is not known. */
function withoutWriteExemptions(rule: CompiledRule): CompiledRule {
  return { ...rule, exemptions: rule.exemptions.filter(({ when }) => !whyNotStored(readsOf(rule, [when]))) };
}

export function storedJudge(all: readonly CompiledPolicy[]): StoredJudge {
  const skipped: SkippedRule[] = [];
  const policies = all.flatMap((policy) => {
    const rules = policy.rules.flatMap((rule) => {
      const reason = whySkipped(rule);
      if (reason) skipped.push({ policy: policy.name, rule: rule.id, reason });
      return reason ? [] : withoutWriteExemptions(rule);
    });
    return rules.length > 0 ? { ...policy, rules } : [];
  });
  return {
    skipped,
    policies,
    judgeStored: (object, given, options) => review(policies, { ...given, object }, options),
  };
}
