import { COST_EXCEEDED, Failure, Meter, type Result, Timestamp, type Value } from '../../cel/index.js';
import { type KubeObject, kindOf } from '../../model/index.js';
import type { CompiledPolicy, CompiledRule, CompiledVariable, Expression } from '../compile/compiled.js';
import { resolveContext } from '../compile/context.js';
import { readsSecret } from '../compile/secrets.js';
import type { Action, Context } from '../types.js';
import type { Item } from './items.js';
import { selectsNamespace } from './selection.js';

export interface CostLimits {
  expression: number;
  total: number;
}

/** Characters of findings that are listed in full: some 20,000 ordinary ones. */
const MAX_FINDINGS_SIZE = 4_000_000;

/** An error can quote a value, as in `no such key: VALUE`. */
const SECRET_ERROR = new Failure('an error (not shown, as it may quote a Secret)');

/** The cost and output that remain for one write, or for one object of a snapshot. */
export class Budget {
  /** Characters left for findings. Once they are used up, a rule's further findings are only counted. */
  outputLeft: number = MAX_FINDINGS_SIZE;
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
}

/** The evaluation of one policy on one subject. It caches the policy's context, guard, variables and items. */
export class PolicyRun {
  readonly scope: Scope;
  readonly items: (readonly Item[] | undefined)[] = [];
  private resolved: KubeObject | undefined = undefined;
  private guarded: Result | undefined = undefined;

  constructor(
    readonly policy: CompiledPolicy,
    readonly subject: Subject,
  ) {
    this.scope = new Scope(this, subject);
  }

  context(): Value {
    this.resolved ??= resolveContext(this.policy.context, this.subject.context);
    return this.resolved as Value;
  }

  now(): Value {
    return Timestamp.fromMillis(this.subject.now);
  }

  /** An action for some namespaces applies only to an object that is known to be in one of them. */
  actionOf({ action, namespaceActions }: CompiledRule, object: KubeObject | null): Action {
    if (namespaceActions.length === 0 || !object) return action;
    const subject = { kind: kindOf(object), object, context: this.subject.context };
    return (
      namespaceActions.findLast(({ selector }) => selectsNamespace(selector, this.policy, subject) === true)?.action ??
      action
    );
  }

  guard(): boolean | Failure {
    this.guarded ??= this.scope.test(this.policy.when);
    return this.guarded as boolean | Failure;
  }
}

/** A CEL activation: for a rule on one item or, with neither given, for the policy's own expressions. */
export class Scope {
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
    return value;
  }

  /** A variable's value, if it has been evaluated. */
  computed(slot: number): Result | undefined {
    return this.values?.[slot];
  }

  evaluate(expression: Expression): Result {
    const { budget, object } = this.subject;
    const result = budget.evaluate(expression, this);
    if (!(result instanceof Failure) || result === COST_EXCEEDED || budget.exhausted) return result;
    return readsSecret(expression, object) ? SECRET_ERROR : result;
  }

  /** An absent condition is true. */
  test(condition: Expression | undefined): boolean | Failure {
    const result = condition ? this.evaluate(condition) : true;
    return typeof result === 'boolean' || result instanceof Failure ? result : new Failure('the result is not a bool');
  }
}
