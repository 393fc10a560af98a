import type { Origin, PathStep } from '../../../model/index.js';
import type { Program, Reference } from '../../cel/index.js';
import type { LoweredRule } from '../../rule/index.js';
import type { Scope } from '../evaluate/scope.js';
import type { Definition } from '../format/definitions.js';
import type { Action, ContextSelector, ExemptionInfo, ExpressionInfo, Match, MatchSelector, Reason } from '../types.js';
import type { DefinitionOptions } from './compile.js';

export interface Expression {
  program: Program<Scope>;
  origin: Origin;
  /** What its own text reads. */
  references: readonly Reference[];
  /** The names that it reads, itself or through variables: `self`, `context`, `variables.current` and so on. */
  reads: ReadonlySet<string>;
  /** Whether it can read a Secret other than the object that is judged, itself or through variables. */
  readsSecret: boolean;
}

export interface CompiledVariable extends Expression {
  name: string;
}

export interface CompiledExemption {
  info: ExemptionInfo;
  when: Expression | undefined;
}

export interface CompiledRule extends LoweredRule<Expression> {
  policy: string;
  id: string;
  origin: Origin;
  action: Action;
  /** In place of `action`, in some namespaces. The last that applies wins. */
  namespaceActions: readonly { selector: MatchSelector; action: Action }[];
  /** As written; `''` is the root. */
  path: string;
  steps: readonly PathStep[];
  /** Equal for the rules of a policy that have the same path, which share one walk of the object. */
  pathSlot: number;
  kinds: readonly string[] | undefined;
  onSet: boolean;
  terminal: boolean;
  inconclusive: boolean;
  /** Its own, as written. `definitions` and `guards` have the policy's too. */
  variables: readonly CompiledVariable[];
  when: Expression | undefined;
  message: string | undefined;
  messageExpression: Expression | undefined;
  /** Where a messageExpression stands that was left out because it can read a Secret. */
  secretMessage: Origin | undefined;
  reason: Reason;
  fieldPath: readonly string[];
  /** As written: whether it is to run on stored objects. */
  scan: boolean | undefined;
  exemptions: readonly CompiledExemption[];
}

/** Durations are in milliseconds. */
export type Timing =
  | { kind: 'within'; within: number }
  | { kind: 'atMost'; times: number; per: number }
  | { kind: 'eventually'; grace: number };

export interface OverTimeRule extends CompiledRule {
  timing: Timing;
}

export interface CompiledGuarantee {
  id: string;
  holds: Expression;
  origin: Origin;
}

export interface CompiledPolicy {
  kind: 'StatusPolicy' | 'StatusGate';
  name: string;
  matches: readonly Match[];
  /** Each is a list of field names. With none, every write is judged. */
  triggers: readonly (readonly string[])[];
  context: Readonly<Record<string, ContextSelector>>;
  params: Readonly<Record<string, unknown>>;
  rules: readonly CompiledRule[];
  /** Rules on a history. No review runs them. */
  overTime: readonly OverTimeRule[];
  exemptions: readonly ExemptionInfo[];
  expressions: readonly ExpressionInfo[];
  origin: Origin;
  guarantees: readonly CompiledGuarantee[];
  variables: readonly CompiledVariable[];
  when: Expression | undefined;
  /** What it was compiled from. */
  definition: Definition;
  options: DefinitionOptions;
}
