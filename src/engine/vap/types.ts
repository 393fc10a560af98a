import type { GroupKind, GroupVersionKind, KubeObject, Origin, Selector } from '../../model/index.js';
import type { Program } from '../cel/index.js';
import type { LoweredRule } from '../rule/index.js';
import type { VapActivation } from './evaluate/activation.js';
import type { ObjectStore } from './evaluate/objects.js';
import type { ParamRef, ValidationAction, VapResourceRule } from './format/schema.js';

export interface VapExpression {
  role: 'validation' | 'messageExpression' | 'matchCondition' | 'variable' | 'auditAnnotation';
  /** The name or key of its entry. For a validation and its message, the validation's id. */
  name: string;
  program: Program<VapActivation>;
  origin: Origin;
}

export interface VapValidation extends LoweredRule<VapExpression> {
  /** Its index, or in an exported policy the id of the rule that it was made from. */
  id: string;
  message: string;
  messageExpression: VapExpression | undefined;
  reason: string;
}

export interface MatchResources {
  /** With none, every resource matches. */
  rules: readonly VapResourceRule[];
  excluded: readonly VapResourceRule[];
  /** Whether a rule for another version of the resource matches too. */
  equivalent: boolean;
  namespaceSelector: Selector;
  objectSelector: Selector;
}

export interface VapBinding {
  name: string;
  policyName: string;
  actions: readonly ValidationAction[];
  paramRef: (Omit<ParamRef, 'selector'> & { selector: Selector }) | undefined;
  match: MatchResources;
  origin: Origin;
}

/** A compiled ValidatingAdmissionPolicy. Its validations share its match conditions and its variables. */
export interface Vap extends Pick<VapValidation, 'guards' | 'definitions'> {
  name: string;
  /** The StatusPolicy that `export vap` made it from. */
  exportOf: string | undefined;
  /** Whether its failurePolicy is `Fail`. */
  failsClosed: boolean;
  paramKind: GroupVersionKind | undefined;
  match: MatchResources;
  validations: readonly VapValidation[];
  auditAnnotations: readonly VapExpression[];
  origin: Origin;
}

/** What the API server knows of a kind. */
export interface ServedKind extends GroupVersionKind {
  plural: string;
  namespaced: boolean;
  /** The versions that a request may be converted to. Undefined if they are not known. */
  versions: readonly string[] | undefined;
  /** Undefined where only a cluster can convert. */
  convert(object: KubeObject, version: string): KubeObject | undefined;
}

export interface VapRequest {
  kind: ServedKind;
  subresource: string;
  /** Null for a delete. */
  object: KubeObject | null;
  /** Null for a create. */
  oldObject: KubeObject | null;
  name: string;
  /** Empty for a cluster-scoped object. A Namespace is in itself. */
  namespace: string;
  /** Undefined if the user is not known. */
  userInfo: KubeObject | undefined;
  dryRun: boolean;
}

/** The cluster around a request, as far as the input states it. */
export interface StatedCluster {
  /** Params, Namespaces and RBAC objects. */
  objects: ObjectStore;
  /** Undefined if the kind's scope is not known. */
  isNamespaced(kind: GroupKind): boolean | undefined;
  /** A stored object with its CRD's defaults. */
  read(object: KubeObject): KubeObject;
  /** The answer to every authorization check. Without one, the RBAC objects decide. */
  authorizer: 'allow' | 'deny' | undefined;
}

/** One validation's outcome under one binding and one param. `guarded` means that a match condition was false. */
export interface VapEvaluation {
  vap: Vap;
  validation: VapValidation;
  outcome: 'pass' | 'fail' | 'error' | 'guarded';
  values(): Record<string, unknown>;
}

/** A false validation or an error, before the failurePolicy and the binding's actions apply. */
export interface VapDecision {
  /** A validation's id, or the part that failed: `matchConditions`, `paramRef`, `cost` or `auditAnnotations`. */
  rule: string;
  /** In the server's words. */
  message: string;
  /** A `StatusReason`. */
  reason?: string;
  errored: boolean;
  /** An error in an audit annotation denies, whatever the binding's actions. */
  alwaysDenies?: boolean;
  values?(): Record<string, unknown>;
}

export interface VapFailure extends Required<Omit<VapDecision, 'alwaysDenies'>> {
  vap: Vap;
  binding: VapBinding;
  actions: readonly ValidationAction[];
}

export interface VapVerdict {
  /** In the server's order within a policy. The server reports the first that denies. */
  failures: VapFailure[];
  /** The policies that match the request under some binding. */
  matched: string[];
  /** What could not be judged without more input, and whether it might have denied the request. */
  unjudged: { message: string; mayDeny: boolean }[];
  /** Errors that `failurePolicy: Ignore` let pass. */
  ignored: string[];
  /** For each policy that ran no validation, why. */
  skipped: string[];
  /** The bindings that found no params, and allow that. */
  paramsNotFound: string[];
  /** By `POLICY/KEY`. */
  auditAnnotations: Map<string, Set<string>>;
}
