// The one form of a rule. A CRD's rule, a policy's rule and a VAP's validation each compile to it.
import type { JsonObject, KeyPath } from '../../model/index.js';
import { children, type Expr, type Program } from '../cel/index.js';
import { memberSchema, type Schema } from '../schema/index.js';

/** One compiled expression of a rule. */
export interface RuleClause {
  program: Program<never>;
}

interface LoweredExemption<C> {
  when: C | undefined;
  /** `expires` is in milliseconds since the epoch. */
  info: { expires?: number | undefined };
}

export function hasExpired({ info: { expires } }: LoweredExemption<unknown>, now: number): boolean {
  return expires !== undefined && now > expires;
}

export interface LoweredRule<C extends RuleClause = RuleClause> {
  /** Where `self` is in an object, with `EACH` for any item. The rule does not run where this is absent. */
  keyPath: KeyPath;
  /** The schema of the root, and then of each step of `keyPath`. Empty if they are not known. */
  schemas: readonly Schema[];
  /**
   * Tested in order. If one is false the rule passes, and if one ends in an error it fails. The server tests all of a
   * VAP's, and there a false one outweighs an error.
   */
  guards: readonly C[];
  condition: C;
  /** One that holds lifts a failure. With no `when` it always holds. */
  exemptions: readonly LoweredExemption<C>[];
  /** Every `variables.NAME` in scope. Each reads only those before it. */
  definitions: readonly (C & { name: string })[];
  /** The value of `params`, if that is fixed when the rule is compiled. */
  params?: Readonly<JsonObject> | undefined;
  optionalOldSelf: boolean;
  /** A transition rule: it is skipped where there is no old value. */
  needsOld: boolean;
  /** It passes where the write leaves its value unchanged. */
  ratchet: boolean;
}

/** The server looks only for the name, so a loop variable called `oldSelf` also makes a transition rule. */
export function findOldSelf(node: Expr): Expr | undefined {
  const isOldSelf = node.kind === 'ident' && (node.name === 'oldSelf' || node.name === '.oldSelf');
  return isOldSelf ? node : children(node).map(findOldSelf).find(Boolean);
}

/** What the old value means to a CRD's rule, and by default to a policy's. */
export function transitionOf(
  usesOldSelf: boolean,
  optionalOldSelf = false,
): Pick<LoweredRule, 'optionalOldSelf' | 'needsOld' | 'ratchet'> {
  return { optionalOldSelf, needsOld: usesOldSelf && !optionalOldSelf, ratchet: !usesOldSelf };
}

export function lowerCrdRule<C extends RuleClause>(
  condition: C,
  { keyPath, schemas }: Pick<LoweredRule, 'keyPath' | 'schemas'>,
  optionalOldSelf?: boolean,
): LoweredRule<C> {
  const transition = transitionOf(findOldSelf(condition.program.ast) !== undefined, optionalOldSelf);
  return { keyPath, schemas, guards: [], condition, exemptions: [], definitions: [], ...transition };
}

/** A policy's rule or a VAP's, as it applies to the kind that has this schema. */
export function withSchema<R extends LoweredRule>(rule: R, root: Schema): R {
  const schemas = [root];
  for (const key of rule.keyPath) schemas.push(memberSchema(schemas.at(-1) ?? root, key));
  return { ...rule, schemas };
}

/** The expressions that decide a rule's verdict. */
export function clausesOf<C extends RuleClause>({ guards, condition, exemptions }: LoweredRule<C>): C[] {
  return [...guards, condition, ...exemptions.flatMap(({ when }) => when ?? [])];
}

/** The variables that the clauses read, directly or through others, in order of definition. */
export function variablesFor<V extends RuleClause & { name: string }>(
  { definitions }: { definitions: readonly V[] },
  clauses: readonly RuleClause[],
): V[] {
  const used = new Set(clauses.flatMap(({ program }) => [...program.uses]));
  const found: V[] = [];
  for (const variable of definitions.toReversed()) {
    // A VAP declares all its variables as one name.
    if (!used.has(`variables.${variable.name}`) && !used.has('variables')) continue;
    found.push(variable);
    for (const name of variable.program.uses) used.add(name);
  }
  return found.reverse();
}

/** The clauses, and then the variables that they read. */
export function withVariables<C extends RuleClause>(
  rule: LoweredRule<C>,
  clauses: readonly C[] = clausesOf(rule),
): C[] {
  return [...clauses, ...variablesFor(rule, clauses)];
}

/** Whether the clauses read the old object, themselves or through variables. By default, those of the verdict. */
export function readsOld(rule: LoweredRule, clauses?: readonly RuleClause[]): boolean {
  return withVariables(rule, clauses).some(({ program: { uses } }) => uses.has('oldSelf') || uses.has('oldObject'));
}

/** A representation of "the rule holds", such as an evaluator's result, CEL text or an SMT term. */
export interface GuardLogic<C, T> {
  /** An absent clause holds. */
  holds(clause: C | undefined): T;
  /** CEL's `guard ? body : true`. */
  guarded(guard: C, body: () => T): T;
}

/** Whether a guard is false, or else the condition holds. */
export function guardedCondition<C extends RuleClause, T>(
  rule: Pick<LoweredRule<C>, 'guards' | 'condition'>,
  logic: GuardLogic<C, T>,
  from = 0,
): T {
  if (from === rule.guards.length) return logic.holds(rule.condition);
  return logic.guarded(rule.guards[from] as C, () => guardedCondition(rule, logic, from + 1));
}

/** Whether a rule that runs lets the write pass: by its guarded condition, or by an exemption. `any` is CEL's `||`. */
export function verdictOf<C extends RuleClause, T>(
  rule: Pick<LoweredRule<C>, 'guards' | 'condition' | 'exemptions'>,
  logic: GuardLogic<C, T> & { any(alternatives: T[]): T },
): T {
  return logic.any([guardedCondition(rule, logic), ...rule.exemptions.map(({ when }) => logic.holds(when))]);
}
