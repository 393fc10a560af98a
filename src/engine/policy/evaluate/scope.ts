import { type KubeObject, kindOf } from '../../../model/index.js';
import { COST_EXCEEDED, Failure, Meter, type Result, Timestamp, type Value } from '../../cel/index.js';
import { type GuardLogic, SECRET_ERROR } from '../../rule/index.js';
import type { CompiledPolicy, CompiledRule, CompiledVariable, Expression } from '../compile/compiled.js';
import { NAMESPACES, objectsFor, type ResolvedContext, resolveContext } from '../compile/context.js';
import { readsSecret } from '../compile/secrets.js';
import type { Action, Context } from '../types.js';
import { type Item, itemsAt } from './items.js';
import { selectsNamespace } from './selection.js';

export interface CostLimits {
  expression: number;
  total: number;
}

/** Characters of findings that are listed in full: some 20,000 ordinary ones. */
const MAX_FINDINGS_SIZE = 4_000_000;

/**
 * The result of an expression that depends on context whose first list is not in, or on a user who is not known. It is
 * an error to CEL, so `false &&` and `true ||` absorb it, and any other result holds whatever that input turns out to be.
 */
export const UNLISTED: Failure = new Failure('the context has not been listed yet');
const STRICTEST_FIRST: readonly Action[] = ['deny', 'warn', 'audit'];

/** The cost and output that remain for one write, or for one object of a snapshot. */
export class Budget {
  /** Characters left for findings. Once they are used up, a rule's further findings are only counted. */
  outputLeft: number = MAX_FINDINGS_SIZE;
  /** Set once unlisted context was read. With that context, some of the cost since then might not have been spent. */
  inexact = false;
  private left: number;
  /** For work that the cost model hardly charges, such as comparing two whole objects once for each item. */
  private steps: number;

  constructor(private readonly limits: CostLimits) {
    this.left = limits.total;
    this.steps = limits.total;
  }

  get exhausted(): boolean {
    return this.left < 0;
  }

  evaluate({ program }: Expression, scope: Scope): Result {
    if (this.left < 0) return this.overrun();
    const meter = new Meter(this.limits.expression, this.steps);
    const result = program.run(scope, meter);
    this.steps = meter.steps;
    this.left = this.steps < 0 ? -1 : this.left - meter.cost;
    return this.left < 0 ? this.overrun() : result;
  }

  private overrun(): Failure {
    return new Failure(`the rules together passed the cost budget of ${this.limits.total}`);
  }
}

/** The input that all rules share for one write or snapshot. */
export interface Subject {
  object: KubeObject | null;
  oldObject: KubeObject | null;
  objects: readonly KubeObject[];
  context: Context | undefined;
  now: number;
  budget: Budget;
  request(): KubeObject | null;
  unknownInRequest?: readonly string[] | undefined;
  kindsWithoutStatus?(): readonly string[];
}

/** The evaluation of one policy on one subject. It caches the policy's context, guard, variables and items. */
export class PolicyRun {
  readonly scope: Scope;
  private readonly items: (readonly Item[] | undefined)[] = [];
  private resolved: ResolvedContext | undefined = undefined;
  /** The innermost expression that is being evaluated, and whether it has read anything that is `UNLISTED`. */
  private expression: Expression | undefined = undefined;
  private readUnlisted = false;
  private guarded: Result | undefined = undefined;

  constructor(
    readonly policy: CompiledPolicy,
    readonly subject: Subject,
  ) {
    this.scope = new Scope(this, subject);
  }

  /** Rules that have the same path share one walk of the object. */
  itemsOf({ pathSlot, steps }: CompiledRule): readonly Item[] {
    const { object, oldObject } = this.subject;
    this.items[pathSlot] ??= itemsAt(steps, object as KubeObject, oldObject ?? undefined, false);
    return this.items[pathSlot];
  }

  context(): Result {
    this.resolved ??= resolveContext(this.policy.context, this.subject.context);
    const { value, unlisted } = this.resolved;
    if (unlisted.length === 0) return value as Value;
    return unlisted.some((name) => this.reads(['context', name])) ? this.noteUnlisted() : (value as Value);
  }

  request(): Result {
    const { unknownInRequest: unknown } = this.subject;
    return unknown && this.reads(['request', ...unknown]) ? this.noteUnlisted() : (this.subject.request() as Value);
  }

  /** Whether the expression being evaluated reads this field, a part of it, or something that holds it. */
  private reads(path: readonly string[]): boolean | undefined {
    return this.expression?.references.some(({ names }) => path.every((key, at) => key === (names[at] ?? key)));
  }

  noteUnlisted(): Failure {
    this.readUnlisted = true;
    this.subject.budget.inexact = true;
    return UNLISTED;
  }

  /** Of two errors CEL keeps one, so any error counts as `UNLISTED` once that has been read. */
  evaluate(expression: Expression, scope: Scope): Result {
    const { expression: outer, readUnlisted: outerRead } = this;
    const { budget } = scope.subject;
    this.expression = expression;
    this.readUnlisted = false;
    const result = budget.evaluate(expression, scope);
    const open = this.readUnlisted || (budget.inexact && budget.exhausted);
    this.expression = outer;
    this.readUnlisted = outerRead;
    return open && result instanceof Failure ? UNLISTED : result;
  }

  /** Whether the policy selects by the labels of Namespaces, and their first list is not in. */
  awaitsNamespaces(): boolean {
    const selector = this.policy.context[NAMESPACES];
    return selector !== undefined && objectsFor(selector, this.subject.context) === 'unlisted';
  }

  now(): Value {
    return Timestamp.fromMillis(this.subject.now);
  }

  /** The strictest of `actionsOf`. */
  actionOf(rule: CompiledRule, object: KubeObject | null): Action {
    return rule.namespaceActions.length === 0 ? rule.action : (this.actionsOf(rule, object)[0] as Action);
  }

  /**
   * An action for some namespaces applies only to an object that is known to be in one of them. Until Namespaces are
   * listed the rule may have any of several actions, and the strictest comes first.
   */
  actionsOf({ action, namespaceActions }: CompiledRule, object: KubeObject | null): Action[] {
    if (namespaceActions.length === 0 || !object) return [action];
    const subject = { kind: kindOf(object), object, context: this.subject.context };
    let possible = [action];
    for (const other of namespaceActions) {
      const selected = selectsNamespace(other.selector, this.policy, subject);
      if (selected === true) possible = [other.action];
      else if (selected === 'unknown' && this.awaitsNamespaces()) possible.push(other.action);
    }
    return STRICTEST_FIRST.filter((one) => possible.includes(one));
  }

  guard(): boolean | Failure {
    this.guarded ??= this.scope.test(this.policy.when);
    return this.guarded as boolean | Failure;
  }
}

/** `guarded` means that a `when` was false. */
export type RuleResult = boolean | Failure | 'guarded';

/** A CEL activation: for a rule on one item or, with neither given, for the policy's own expressions. */
export class Scope implements GuardLogic<Expression, RuleResult> {
  private values: (Result | undefined)[] | undefined = undefined;

  constructor(
    readonly run: PolicyRun,
    readonly subject: Subject,
    readonly rule?: CompiledRule,
    readonly item?: Item,
  ) {}

  variable(slot: number): Result {
    const { variables } = this.rule ?? this.run.policy;
    this.values ??= new Array(variables.length);
    let value = this.values[slot];
    if (value === undefined) {
      value = this.evaluate(variables[slot] as CompiledVariable);
      this.values[slot] = value;
    }
    return value === UNLISTED ? this.run.noteUnlisted() : value;
  }

  /** A variable's value, if it has been evaluated. */
  computed(slot: number): Result | undefined {
    return this.values?.[slot];
  }

  evaluate(expression: Expression): Result {
    const { budget, object } = this.subject;
    const result = this.run.evaluate(expression, this);
    if (!(result instanceof Failure) || result === UNLISTED || result === COST_EXCEEDED || budget.exhausted)
      return result;
    return readsSecret(expression, object) ? SECRET_ERROR : result;
  }

  /** An absent condition is true. */
  test(condition: Expression | undefined): boolean | Failure {
    const result = condition ? this.evaluate(condition) : true;
    return typeof result === 'boolean' || result instanceof Failure ? result : new Failure('the result is not a bool');
  }

  holds(condition: Expression | undefined): RuleResult {
    return this.item?.problem === undefined ? this.test(condition) : new Failure(this.item.problem);
  }

  /** The policy's own guard is evaluated once for all its rules. */
  guarded(guard: Expression, body: () => RuleResult): RuleResult {
    const applies = guard === this.run.policy.when ? this.run.guard() : this.test(guard);
    if (applies !== true && applies !== UNLISTED) return applies || 'guarded';
    const result = body();
    // A rule that passes does so whatever its guard turns out to be.
    return applies === true || result === true || result === 'guarded' ? result : UNLISTED;
  }
}
