// Holds the output of `export vap` to the policies that it was made from.
import { type AdmissionOutcome, admit, type Pipeline } from '../../../engine/admission/index.js';
import type { Violation } from '../../../engine/policy/index.js';
import type { VapSet } from '../../../engine/vap/index.js';

/** What each side finds, if they differ on a write. Only the rules that were exported count. */
export function exportDifference(
  exported: VapSet,
  { crds }: Pipeline,
  sent: AdmissionOutcome['write'],
  { violations }: AdmissionOutcome['result'],
): { expected: string; actual: string; notes: string[] } | undefined {
  const { result } = admit({ crds, vaps: exported }, sent, { explainSkips: true });
  // Offline, a policy on `status` judges a create too. The server shows it none.
  const asked = exported.policies.filter(({ name }) => sent.oldObject || result.matched.includes(name));
  const ids = asked.flatMap(({ exportOf, validations }) => validations.map(({ id }) => `${exportOf}/${id}`));
  const idOf = ({ policy, rule, binding }: Violation): string =>
    `${binding ? exported.policies.find(({ name }) => name === policy)?.exportOf : policy}/${rule}`;
  const text = (found: Violation[]): string =>
    [...new Set(found.map((one) => `${one.action}: ${idOf(one)}`))].sort().join('\n') || 'allowed';
  const expected = text(violations.filter((one) => !one.binding && ids.includes(idOf(one))));
  const actual = result.unjudged ? 'no verdict' : text(result.violations);
  const notes = [
    ...result.violations.map(({ message }) => message),
    ...(result.skipped ?? []),
    ...(result.unjudged ?? []),
  ];
  return expected === actual ? undefined : { expected, actual, notes };
}
