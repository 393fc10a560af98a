export { chargeWork, InlineBudget, loadRe2, resetAfterTermination } from '../cel/index.js';
export type * from './compile/compiled.js';
export { NAMESPACES } from './compile/context.js';
export { guardedStatus, isApproval, mainMayWriteStatus } from './compile/guarded-status.js';
export { isForKind } from './compile/match.js';
export { overruledIn } from './compile/overruled.js';
export { isOwnKind, OWN_KINDS } from './compile/own-kinds.js';
export {
  denyingRules,
  isOverride,
  type PolicyEntry,
  type PolicyGroup,
  policyName,
  type Rejection,
  type Resolution,
} from './compile/resolve.js';
export { isSecretKind, readsObject } from './compile/secrets.js';
export { compilePolicies, matchWarnings, requireMatches, setOf } from './compile/set.js';
export {
  type GoodFiles,
  PolicyStore,
  type ServedPolicies,
  type SetAside,
  type SourceReading,
  type StoreInputs,
  type StoreUpdate,
} from './compile/store.js';
export { changesOnlyItself, prunedSelectors } from './evaluate/context-pruning.js';
export { moreLikeIt } from './evaluate/findings.js';
export { allowsUpdate, alwaysDenies, guaranteeHolds, reviewSelected } from './evaluate/guarantee.js';
export {
  contextSelectorsOf,
  describeContext,
  needsContext,
  type Reads,
  readsOf,
  verdictReads,
} from './evaluate/inputs.js';
export { itemsAt } from './evaluate/items.js';
export { describeViolation } from './evaluate/judge.js';
export { describeContextNearMiss, describeNearMiss } from './evaluate/near-miss.js';
export { type ItemResult, judgeMoment, type MomentResult } from './evaluate/over-time.js';
export { keyText } from './evaluate/pairing.js';
export { reviewUnread } from './evaluate/review.js';
export { withoutUnreadSecrets } from './evaluate/secret-pruning.js';
export { gateViolation } from './evaluate/snapshot.js';
export { type SkippedRule, type StoredJudge, storedJudge } from './evaluate/stored.js';
export { isPolicyDocument, type PolicyDocument } from './format/definitions.js';
export { ACTIONS, API_VERSION, described, gateSchema, listOf, overrideSchema, policySchema } from './format/schema.js';
export type { SettingPlace } from './format/settings.js';
export { settingsInForce } from './format/settings.js';
export { sameExactly, triggerCondition } from './registration/conditions.js';
export {
  ADDED_WEBHOOK,
  namedRegistrations,
  type Registration,
  registrations,
  sparingOwnWorkload,
} from './registration/entries.js';
export { resourceRules } from './registration/rules.js';
export { withFittingVersions } from './registration/versions.js';
export { passesWithout } from './typecheck/context-absent.js';
export { typecheck, typecheckPolicy } from './typecheck/index.js';
export { type JsonType, typeOfSchema } from './typecheck/json-type.js';
export type { KnownSchemas } from './typecheck/kinds.js';
export { REPLICAS, rulesReading } from './typecheck/scale.js';
export { versionGaps } from './typecheck/version-gaps.js';
export { type VersionFit, versionFits } from './typecheck/versions.js';
export type * from './types.js';
