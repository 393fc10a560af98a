// Every check, and how they are run.

import type { KeyPath, SourceDocument } from '../../../model/index.js';
import type { LintCheck, Report, Reports } from '../check.js';
import type { LintDiagnostic } from '../diagnostic.js';
import { keysText } from '../wording.js';
import { argoChecks } from './argocd.js';
import { defaultChanged } from './compat/default-changed.js';
import { definitionChanges } from './compat/definition.js';
import { fieldChanges } from './compat/fields.js';
import { limitChanges } from './compat/limits.js';
import { notJudged } from './compat/not-judged.js';
import { ruleChanges } from './compat/rules.js';
import { subresourceChanged } from './compat/subresource-changed.js';
import { policyChecks } from './policy.js';
import { constant } from './rule/constant.js';
import { nearBudget } from './rule/near-budget.js';
import { noMessage } from './rule/no-message.js';
import { runtimeCost } from './rule/runtime-cost.js';
import { unguardedOptional } from './rule/unguarded-optional.js';
import { unsetBypass } from './rule/unset-bypass.js';
import { deadPrinterColumn } from './schema/dead-printer-column.js';
import { halfAnchoredPattern } from './schema/half-anchored-pattern.js';
import { numberOutOfRange } from './schema/out-of-range.js';
import { unknownKey } from './schema/unknown-key.js';
import { unsatisfiable } from './schema/unsatisfiable.js';
import { costChecks } from './server/cost.js';
import { definitionChecks } from './server/definition.js';
import { ruleChecks } from './server/rules.js';
import { vapChecks } from './vap.js';
import { fieldSkew } from './version/field-skew.js';
import { ruleSkew } from './version/rule-skew.js';

/** In the order of the reference page. */
const ALL: LintCheck[] = [
  ...definitionChecks,
  ...ruleChecks,
  ...costChecks,
  unknownKey,
  numberOutOfRange,
  unsatisfiable,
  halfAnchoredPattern,
  deadPrinterColumn,
  unsetBypass,
  unguardedOptional,
  constant,
  noMessage,
  nearBudget,
  runtimeCost,
  ruleSkew,
  fieldSkew,
  ...definitionChanges,
  subresourceChanged,
  ...fieldChanges,
  ...limitChanges,
  defaultChanged,
  ...ruleChanges,
  notJudged,
  ...policyChecks,
  ...vapChecks,
  ...argoChecks,
];

export const CHECKS: ReadonlyMap<string, LintCheck> = new Map(ALL.map((check) => [check.code, check]));

/** Asks each check through `run`, and makes a diagnostic of each report. */
export function runChecks(
  document: SourceDocument,
  run: (check: LintCheck) => Reports,
  fieldAt: (keys: KeyPath) => string = keysText,
): (LintDiagnostic & Pick<Report, 'probe' | 'judges'>)[] {
  return ALL.flatMap((check) =>
    [run(check) || []].flat().map(({ keys, span, source = document, field = fieldAt(keys), ...report }) => {
      return { code: check.code, severity: check.severity, at: { source, path: keys, span }, field, ...report };
    }),
  );
}
