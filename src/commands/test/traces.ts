// Picks, from all that a failed write evaluated, the rules that explain the failure.
import type { RuleEvaluation } from '../../engine/crd/index.js';
import { outcomeOf, readsOldSelf, type TestObserver } from './subject.js';
import type { EvaluationTrace } from './types.js';

const MOST_SHOWN = 8;

function hasMessage({ rule: { entry } }: RuleEvaluation, error: string): boolean {
  const message = (entry.message ?? `failed rule: ${entry.rule}`).trim();
  return error.includes(message) || message.includes(error);
}

/**
 * Repeats a write, and gives the values read by the policy rules and exemptions with these qualified ids, and by the CRD
 * rules that failed or whose message is among `errors`.
 */
export function tracesOf(
  repeat: (observer: TestObserver) => unknown,
  ids: readonly string[],
  errors: readonly string[],
): EvaluationTrace[] {
  const found: EvaluationTrace[] = [];
  repeat((evaluation) => {
    const { field } = evaluation;
    const outcome = outcomeOf(evaluation);
    if ('policy' in evaluation) {
      const { policy, rule, exemption, vap, values } = evaluation;
      if (
        vap &&
        (outcome === 'fail' ||
          outcome === 'error' ||
          ids.some((id) => [`${policy}/${rule}`, `${policy}/*`].includes(id)))
      )
        found.push({ rule: `${policy}/${rule}`, field, outcome, values: values() });
      else if (ids.includes(`${policy}/${rule}`) || ids.includes(`${policy}/${exemption}`))
        found.push({ rule: exemption ?? rule, field, outcome, values: values() });
    } else if (outcome === 'fail' || outcome === 'error' || errors.some((error) => hasMessage(evaluation, error))) {
      const { self, oldSelf = null } = evaluation;
      const rule = evaluation.rule.entry.rule.trim();
      found.push({ rule, field, outcome, values: readsOldSelf(rule) ? { self, oldSelf } : { self } });
    }
  });
  // In a long list, the items that failed matter most.
  const rank = ({ outcome }: EvaluationTrace): number => Number(outcome === 'pass' || outcome === 'guarded');
  return found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_SHOWN);
}
