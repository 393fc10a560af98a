// Partial evaluation: what a rule gives when a few facts about a write are fixed, and the rest is unknown.
import { children, type Expr, Failure, isList, macroOf, Optional, type Result, sizeOf } from '../../cel/index.js';
import type { CompiledPolicy, CompiledRule, Expression } from '../compile/compiled.js';

/** A sure value; or the place of a read that may fail; or undefined where nothing is known. */
export type PartialResult = { value: Result } | { failsAt: Expr; within: Expression } | undefined;

/** Gives the value of a node if the fixed facts decide it. `bound` are the loop variables in scope. */
export type Facts = (node: Expr, evaluator: PartialEvaluator, bound: readonly string[]) => Result | undefined;

export function isSurely(result: PartialResult, value: boolean): boolean {
  return result !== undefined && 'value' in result && result.value === value;
}

export function failureIn(...results: PartialResult[]): Extract<PartialResult, { failsAt: Expr }> | undefined {
  return results.find((result) => result !== undefined && 'failsAt' in result);
}

export class PartialEvaluator {
  /** By full name, such as `variables.current`. */
  readonly variables: Map<string, PartialResult> = new Map();

  constructor(
    private readonly policy: CompiledPolicy,
    private readonly rule: CompiledRule,
    private readonly facts: Facts,
  ) {
    const read = [policy.when, rule.when, rule.condition, ...rule.exemptions.map(({ when }) => when)];
    for (const variable of [...policy.variables, ...rule.variables]) {
      const name = `variables.${variable.name}`;
      if (read.some((expression) => expression?.reads.has(name))) this.variables.set(name, this.evaluate(variable));
    }
  }

  /** Whether the rule lets the write pass, with its guards and exemptions. */
  passes(): PartialResult {
    const { policy, rule } = this;
    const guards = [this.evaluate(policy.when), this.evaluate(rule.when)];
    const [first, second] = guards;
    const condition = this.evaluate(rule.condition);
    const exempt = rule.exemptions.some(({ info, when }) => !info.expires && isSurely(this.evaluate(when), true));
    if (exempt || isSurely(first, false) || (isSurely(second, false) && !failureIn(first))) return { value: true };
    return failureIn(...guards, condition) ?? (isSurely(condition, true) ? condition : undefined);
  }

  private evaluate(expression: Expression | undefined): PartialResult {
    return expression ? this.visit(expression.program.ast, expression, []) : { value: true };
  }

  private visit(node: Expr, within: Expression, bound: readonly string[]): PartialResult {
    const visit = (child: Expr): PartialResult => this.visit(child, within, bound);
    if (node.kind === 'literal') return { value: node.value };
    if (node.kind === 'select' && node.operand.kind === 'ident' && node.operand.name === 'variables')
      return this.variables.get(`variables.${node.field}`);
    if (node.kind === 'binary' && (node.op === '&&' || node.op === '||')) {
      const sides = [visit(node.left), visit(node.right)];
      const deciding = node.op === '||';
      if (sides.some((side) => isSurely(side, deciding))) return { value: deciding };
      return sides.every((side) => isSurely(side, !deciding)) ? sides[0] : failureIn(...sides);
    }
    if (node.kind === 'unary' && node.op === '!') {
      const operand = visit(node.operand);
      return operand && 'value' in operand ? { value: !operand.value } : operand;
    }
    if (node.kind === 'conditional') {
      const condition = visit(node.condition);
      if (condition && 'value' in condition) return visit(condition.value ? node.ifTrue : node.ifFalse);
      return failureIn(condition, visit(node.ifTrue), visit(node.ifFalse));
    }
    const value = this.facts(node, this, bound);
    if (value !== undefined && !(value instanceof Failure)) return { value };
    const inner = this.operands(node, within, bound);
    return inner ?? (value && { failsAt: node, within });
  }

  private operands(node: Expr, within: Expression, bound: readonly string[]): PartialResult {
    const macro = node.kind === 'call' ? macroOf(node, true) : undefined;
    if (!macro) return failureIn(...children(node).map((child) => this.visit(child, within, bound)));
    const range = this.visit(macro.range, within, bound);
    if (range && 'value' in range && isEmpty(range.value)) {
      const { form } = macro;
      if (form === 'all' || form === 'exists' || form === 'existsOne') return { value: form === 'all' };
      return form === 'bind' || form === 'flatBind' || form === 'list' ? range : undefined;
    }
    const inner = [...bound, ...macro.variables.flatMap((name) => (name.kind === 'ident' ? name.name : []))];
    const filter = macro.filter && this.visit(macro.filter, within, inner);
    return failureIn(range, filter, isSurely(filter, false) ? undefined : this.visit(macro.body, within, inner));
  }
}

function isEmpty(value: Result): boolean {
  return value === Optional.none || (!(value instanceof Failure) && isList(value) && sizeOf(value) === 0);
}
