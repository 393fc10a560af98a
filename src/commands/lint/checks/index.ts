// Every check, and how they are run.
import type { KeyPath, SourceDocument } from '../../../model/index.js';
import type { LintCheck, Report, Reports } from '../check.js';
import type { LintDiagnostic } from '../diagnostic.js';
import { keysText } from '../wording.js';
import { crdForcedReplace } from './argocd/crd-forced-replace.js';
import { crdNeedsServerSideApply } from './argocd/crd-needs-server-side-apply.js';
import { forcedJobReruns } from './argocd/forced-job-reruns.js';
import { gateJobNotHook } from './argocd/gate-job-not-hook.js';
import { jobReplaceNeedsForce } from './argocd/job-replace-needs-force.js';
import { optionMisplaced } from './argocd/option-misplaced.js';
import { boundNarrowed } from './compat/bound-narrowed.js';
import { crdRemoved } from './compat/crd-removed.js';
import { defaultChanged } from './compat/default-changed.js';
import { enumNarrowed } from './compat/enum-narrowed.js';
import { fieldRemoved } from './compat/field-removed.js';
import { formatNarrowed } from './compat/format-narrowed.js';
import { immutabilityRemoved } from './compat/immutability-removed.js';
import { listTypeChanged } from './compat/list-type-changed.js';
import { namesChanged } from './compat/names-changed.js';
import { notJudged } from './compat/not-judged.js';
import { requiredAdded } from './compat/required-added.js';
import { ruleAdded } from './compat/rule-added.js';
import { ruleChanged } from './compat/rule-changed.js';
import { selectableFieldRemoved } from './compat/selectable-field-removed.js';
import { storageDropsData } from './compat/storage-drops-data.js';
import { subresourceChanged } from './compat/subresource-changed.js';
import { typeChanged } from './compat/type-changed.js';
import { versionRemoved } from './compat/version-removed.js';
import { contextAbsent } from './policy/context-absent.js';
import { crdMismatch } from './policy/crd-mismatch.js';
import { guaranteeBroken } from './policy/guarantee-broken.js';
import { guaranteeUnproved } from './policy/guarantee-unproved.js';
import { policyInvalid } from './policy/invalid.js';
import { riskyMatch } from './policy/risky-match.js';
import { scaleBypass } from './policy/scale-bypass.js';
import { secretInMessage } from './policy/secret-in-message.js';
import { triggerGap } from './policy/trigger-gap.js';
import { typeError } from './policy/type-error.js';
import { unknownEnumValue } from './policy/unknown-enum-value.js';
import { unknownKind } from './policy/unknown-kind.js';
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
import { vapNeverApplies } from './vap/never-applies.js';
import { vapNullNamespace } from './vap/null-namespace.js';
import { vapRefused } from './vap/refused.js';
import { vapTypeError } from './vap/type-error.js';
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
  crdRemoved,
  namesChanged,
  versionRemoved,
  subresourceChanged,
  selectableFieldRemoved,
  storageDropsData,
  fieldRemoved,
  typeChanged,
  requiredAdded,
  enumNarrowed,
  boundNarrowed,
  formatNarrowed,
  listTypeChanged,
  defaultChanged,
  ruleAdded,
  ruleChanged,
  immutabilityRemoved,
  notJudged,
  policyInvalid,
  crdMismatch,
  typeError,
  unknownKind,
  unknownEnumValue,
  triggerGap,
  scaleBypass,
  contextAbsent,
  secretInMessage,
  riskyMatch,
  vapRefused,
  vapTypeError,
  vapNeverApplies,
  vapNullNamespace,
  guaranteeBroken,
  guaranteeUnproved,
  jobReplaceNeedsForce,
  forcedJobReruns,
  optionMisplaced,
  gateJobNotHook,
  crdNeedsServerSideApply,
  crdForcedReplace,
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
