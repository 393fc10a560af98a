import type { JsonObject, KeyPath, KubeVersion } from '../../model/index.js';
import type { Program, Result } from '../cel/index.js';
import type { LoweredRule } from '../rule/index.js';
import type { CrdRule } from '../schema/index.js';
import type { CrdCauseKind } from './accept/kinds.js';
import type { CrdModel } from './definition/model.js';
import type { FieldFault } from './faults.js';

/** One entry of a refusal's `details.causes`, in the server's words. */
export interface Cause {
  reason: string;
  field: string;
  message: string;
}

export interface CrdWrite {
  object: unknown;
  /** The stored object. Without one the write is a create. */
  oldObject?: unknown;
  /** `status`, or `scale` with a `Scale` as the object. Empty or absent for the resource itself. */
  subresource?: string | undefined;
  /** Judges a create with its `status`, which a server would drop: so a stored object is judged whole. */
  keepStatus?: boolean | undefined;
}

export interface Admission {
  allowed: boolean;
  /** Never empty for a refusal. */
  causes: Cause[];
  /** What the server would store, or for a refusal what it judged. It shares nothing with the caller's objects. */
  object: JsonObject;
  /** The server's warnings: unknown fields that it pruned, and failures that ratcheting forgave. */
  warnings: string[];
  /** The `message` of the server's Status; empty when the write is allowed. */
  message: string;
}

/** An admission, with the facts that the server gives only as text. */
export interface CrdVerdict extends Admission {
  /** The unknown fields that were dropped. */
  pruned: FieldFault[];
  /** Each of `causes`, with the keys of its place in the object. */
  faults: FieldFault[];
  /** If other causes kept the rules from running, the one of `causes` that says so. */
  rulesNotChecked?: Cause | undefined;
}

export interface RuleEvaluation {
  rule: CrdRule;
  outcome: 'passed' | 'failed' | 'errored';
  /** Whether ratcheting forgave a failure. */
  ratcheted: boolean;
  /** Plain JSON, pruned and defaulted. */
  self: unknown;
  /** Undefined where the value has no old value. */
  oldSelf: unknown;
  /** The value's place in the object, such as `spec.ports[2].name`; empty at the root. */
  field: string;
  keys: KeyPath;
}

export type RuleObserver = (evaluation: RuleEvaluation) => void;

export interface CrdOptions {
  kubeVersion?: KubeVersion | undefined;
  /**
   * How much of the CRD to check. `all`, the default, throws a `CrdError` for any CRD that the server would refuse.
   * `reached` compiles a rule or a pattern only when a value reaches it, and checks neither defaults nor cost.
   */
  verify?: 'all' | 'reached' | undefined;
}

/** A CRD that is ready to judge writes. */
export interface Crd {
  readonly model: CrdModel;
  readonly group: string;
  readonly kind: string;
  /** The server's verdict on one write. Throws for a write that the server has no URL for. */
  admit(write: CrdWrite, observe?: RuleObserver): Admission;
  /** Like `admit`, with more of the verdict as data. */
  verdictOn(write: CrdWrite, observe?: RuleObserver): CrdVerdict;
  /** A stored object as a client would read it back: pruned and defaulted. */
  read(stored: unknown): JsonObject;
  /** Every rule of every version, in document order. */
  rules(): readonly CrdRule[];
  /** This CRD with the text of one of its `rules()` replaced, sharing all else. Undefined if the text does not compile. */
  withRule(rule: CrdRule, text: string): Crd | undefined;
}

/** One reason why the server would refuse to create a CRD. */
export interface CrdCause extends FieldFault {
  /** A stable name for the kind of mistake, such as `rule-syntax`. */
  kind: CrdCauseKind;
}

/** What a rule's program is run with. */
export interface RuleScope {
  self: Result;
  oldSelf: Result;
}

export interface CostedExpression {
  program: Program<RuleScope>;
  /** The estimated cost of one evaluation. */
  cost: bigint;
}

/** A rule that compiles. */
export interface AnalyzedRule extends CrdRule, CostedExpression, LoweredRule {
  /** How many values the rule can run on in one object. */
  cardinality: bigint;
  /** `cost` times `cardinality`, which is what the server holds against the budget. */
  totalCost: bigint;
  messageExpression?: CostedExpression;
}

export interface CrdAnalysis {
  model: CrdModel;
  /** Empty when the server would accept the CRD. */
  causes: CrdCause[];
  /** Where all versions share one schema, the server reads it once, and so only the first version's rules are here. */
  rules: AnalyzedRule[];
  /** Keys that a CRD does not have. The server drops them with a warning, unless the client asks it to be strict. */
  unknownFields: KeyPath[];
}
