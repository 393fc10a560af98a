import type { AnalyzedRule } from '../../crd/index.js';
import type { Diagnostic } from '../diagnostic.js';

/** A diagnostic about a CRD. Its `field` is made from its keys. */
export type Remark = Omit<Diagnostic, 'field'>;

/** The rules of the same version that are at a rule's node or above it, and so see its value too. */
export function rulesAround(rule: AnalyzedRule, all: readonly AnalyzedRule[]): AnalyzedRule[] {
  return all.filter(
    (other) =>
      other !== rule &&
      other.version === rule.version &&
      other.steps.length <= rule.steps.length &&
      other.schema === (rule.steps[other.steps.length]?.parent ?? rule.schema),
  );
}
