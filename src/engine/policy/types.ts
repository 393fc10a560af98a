import type { Diagnostic, KubeObject, LabelSelector, Origin, Selector } from '../../model/index.js';
import type { CompiledPolicy } from './compile/compiled.js';

export type Action = 'deny' | 'warn' | 'audit';
export type Reason = 'FieldValueInvalid' | 'FieldValueForbidden' | 'FieldValueRequired' | 'FieldValueDuplicate';

export interface MatchSelector extends Selector {
  spec: LabelSelector;
}

export interface Match {
  /** `''` is the core group. `*` is a wildcard here and in `version`, `kind` and `resource`. */
  group: string;
  version: string;
  kind: string;
  resource: string;
  /** `status`, or `''` for the main resource. */
  subresource: string;
  /** Only in a registration: the match is for `/status` alone, as another takes the main resource. */
  statusOnly?: true;
  /** Absent if it selects everything. */
  namespaceSelector?: MatchSelector;
  objectSelector?: MatchSelector;
}

/** Other objects that a policy reads. With no `name`, it is a list. */
export interface ContextSelector {
  /** Equal for two selectors that select the same objects. */
  key: string;
  apiVersion: string;
  kind: string;
  /** The plural, for RBAC: as the policy gives it, or else made from `kind`. */
  resource: string;
  name?: string;
  namespace?: string;
  /** In the syntax of a list request. */
  labelSelector?: string;
  selects(object: KubeObject): boolean;
}

/** `unlisted` while the first list of the objects is awaited, and `undefined` if they cannot be known. */
export type ContextObjects = readonly KubeObject[] | 'unlisted' | undefined;

/**
 * Objects to fill `context` from; those that a selector does not select are passed over. A function is called only when
 * an expression reads `context`. If it gives `undefined`, even a list is absent. If it gives `unlisted`, a rule whose
 * result depends on those objects is not judged.
 * A frozen array is searched and sorted only once, so the objects in it must not change either.
 */
export type Context = readonly KubeObject[] | ((selector: ContextSelector) => ContextObjects);

/** What a user may change without editing a policy. */
export interface Settings {
  /** By `NAME` or `POLICY/NAME`. A string given for a param of another type is read as that type. */
  params?: Readonly<Record<string, unknown>>;
  /** Each `GROUP/KIND/RESOURCE[/SUBRESOURCE]`, for the policies that have no `match`. */
  match?: readonly string[];
  /** Each `ACTION`, `POLICY=ACTION`, `RULE=ACTION` or `POLICY/RULE=ACTION`. The more exact one wins. */
  actions?: readonly string[];
  kubeVersion?: string;
}

export interface ExemptionInfo {
  policy: string;
  id: string;
  rules: readonly string[];
  reason: string;
  /** Milliseconds since the epoch. */
  expires?: number;
  origin: Origin;
}

/** One CEL expression of a policy. With neither `rule` nor `exemption`, it is the policy's own guard or variable. */
export interface ExpressionInfo {
  role: 'rule' | 'when' | 'variable' | 'messageExpression';
  text: string;
  rule?: string;
  exemption?: string;
  /** The name of the variable that it defines. */
  variable?: string;
  origin: Origin;
}

/** A served version in which a policy cannot simply be run. */
export interface VersionGap {
  policy: string;
  kind: { group: string; version: string; kind: string };
  /** The rules that read what this version lacks. */
  rules: readonly string[];
  /** Whether a part that all the rules share does: a trigger, a variable or the `when`. */
  whole: boolean;
  /** Whether the policy names only other versions, to which a write to `/status` in this one cannot be converted. */
  unnamed: boolean;
  /** By subresource, the versions that fit and that a write can be converted to. */
  fitting: Record<'' | 'status', readonly string[]>;
  /** The subresources for which one of those is registered. */
  converted: readonly string[];
}

export interface Write {
  object: KubeObject;
  /** Absent or null for a create. */
  oldObject?: KubeObject | null;
  /** `''` is the main resource. If absent, an update goes to `status` where a policy matches that. */
  subresource?: string;
  /** Whether this version of the kind is known to have a status subresource, so that no other write changes its status. */
  hasStatus?: boolean;
  /** Taken from the object if absent. */
  kind?: { group: string; version: string; kind: string };
  /** The version that the client used, which `kind` may have been converted from. */
  sentIn?: string;
  /** Needs `kind`. */
  gaps?: readonly VersionGap[];
  userInfo?: Record<string, unknown>;
  /** The path of a field of `request`. A rule whose verdict depends on it is not judged. */
  unknownInRequest?: readonly string[];
  dryRun?: boolean;
  context?: Context;
  /** Milliseconds since the epoch. */
  now: number;
}

export interface Snapshot {
  objects: readonly KubeObject[];
  /** Gives the whole set, if `objects` is only a part. Then just the rules on each object run, and they see the whole. */
  among?(): readonly KubeObject[];
  /** The custom kinds whose schema has no status, each as `API-VERSION/KIND`. */
  kindsWithoutStatus?: readonly string[];
  context?: Context;
  /** Milliseconds since the epoch. */
  now: number;
}

export interface Violation {
  policy: string;
  rule: string;
  action: Action;
  /** Such as `status.nodeStatuses[nodeName=master-1].currentRevision`; `''` is the whole object. */
  field: string;
  /** One line. It tells of an evaluation error and of a lapsed exemption too. */
  message: string;
  reason: Reason;
  /** Set if `policy` is a ValidatingAdmissionPolicy: the binding whose action this is. */
  binding?: string;
  /** Why the rule could not be evaluated. */
  error?: string;
  /** The expired exemptions that would otherwise apply. */
  lapsed?: string[];
  /** With `explain`: the values that the rule read, by name. */
  saw?: Record<string, unknown>;
  /** How many more like it were found past the cap on the verdict's size. `message` says so too. */
  omitted?: number;
}

export interface ExemptionUse {
  policy: string;
  exemption: string;
  rule: string;
  field: string;
  reason: string;
  /** As in a violation. */
  omitted?: number;
}

/** The rule was stopped, the write was never read, context is `unlisted`, or the rule does not fit the write's version. */
export type UnjudgedCause = 'time' | 'overload' | 'context' | 'version';

/** A rule that applies, or may, and gave no result. Another try may give one. */
export interface UnjudgedRule {
  policy: string;
  rule: string;
  /** The strictest that it may have. */
  action: Action;
  cause: UnjudgedCause;
  /** For the cause `version`, where another try cannot help: what is wrong, and what to do. */
  remedy?: string;
}

export interface Verdict {
  /** False when a rule that denies is broken, or was not judged. */
  allowed: boolean;
  /** Sorted by policy and rule, then in the order of the items. */
  violations: Violation[];
  exemptions: ExemptionUse[];
  /** Sorted by policy and rule. None of them is among the violations. */
  unjudged: UnjudgedRule[];
  /** The policies that match the write, even if their triggers or guard then passed it over. */
  matched: string[];
}

export interface GateViolation extends Violation {
  /** `Kind/namespace/name` or `Kind/name`; `''` for a rule on the whole set. */
  object: string;
  terminal: boolean;
  /** It holds the gate, but does not show that the object is not ready. */
  inconclusive?: true;
}

export interface GateVerdict {
  /** False when a violation's action is `deny`. A gate that matches no object gives one, with the rule `not-empty`. */
  ready: boolean;
  terminal: boolean;
  violations: GateViolation[];
  exemptions: (ExemptionUse & { object: string })[];
  /** How many of the objects some gate matches. */
  objects: number;
}

/** One rule, or one exemption for a failed rule, on one item. */
export interface Evaluation {
  policy: string;
  rule: string;
  exemption?: string;
  /** Whether `policy` is a ValidatingAdmissionPolicy, and `rule` one of its validations. */
  vap?: boolean;
  field: string;
  /** An exemption that holds is `pass`. `guarded` means that the rule's `when` was false. */
  outcome: 'pass' | 'fail' | 'error' | 'guarded' | 'ratcheted' | 'lapsed';
  /** The values that it read, by name. Call it before the observer returns. */
  values(): Record<string, unknown>;
}

/**
 * Runs some work, and tells whether it ended. It may stop the work at any point, or not start it.
 * `denies` is false for work on rules that only warn or audit.
 */
export type Attempt = (work: () => void, denies: boolean) => boolean;

export interface JudgeOptions {
  /** Bounds a review's time. A rule that it stops is not judged, and the rules after it are attempted anew. */
  attempt?: Attempt;
  /** Adds `saw` to each violation. */
  explain?: boolean;
  /** As in a cluster, shows a create to a policy on `/status` only if it stores guarded status. By default, all judge it. */
  routeCreates?: boolean;
  observe?(evaluation: Evaluation): void;
}

export interface PolicySet {
  /** The StatusPolicy documents. */
  readonly policies: readonly CompiledPolicy[];
  /** The StatusGate documents. */
  readonly gates: readonly CompiledPolicy[];
  /** The context selectors of all of them, once for each `key`. */
  readonly contextSelectors: readonly ContextSelector[];
  readonly warnings: readonly Diagnostic[];
  review(write: Write, options?: JudgeOptions): Verdict;
  judgeSnapshot(snapshot: Snapshot, options?: JudgeOptions): GateVerdict;
  /** Where an update of this object goes when the caller names no subresource. */
  defaultSubresource(object: KubeObject): string;
  /** One sentence for each policy that passes this write over, saying why. */
  explainSkips(write: Write): string[];
  /** A new set with one of `expressions` replaced. Throws a DiagnosticError if the new text does not compile. */
  withExpression(expression: ExpressionInfo, text: string): PolicySet;
}
