// Symbolic execution of a CRD rule: `self` and `oldSelf` are symbols, and a path condition decides each branch.

import { EACH } from '../../../model/index.js';
import {
  children,
  dottedName,
  type Expr,
  type ExprOf,
  type Macro,
  macroOf,
  presenceTestOf,
  unescapeName,
} from '../../cel/index.js';
import type { AnalyzedRule } from '../../crd/index.js';
import { mapValueSchema, pathOf } from '../../schema/index.js';
import { compare, isComparison } from './comparisons.js';
import { folded, isKnown } from './folding.js';
import type { PathCondition } from './path-condition.js';
import {
  type Absence,
  constant,
  type FieldTerm,
  hasAtMost,
  isAlwaysThere,
  list,
  type MissingField,
  memberTerm,
  optional,
  type Symbolic,
  type Term,
  zeroOf,
} from './terms.js';

export interface Assumptions {
  /**
   * Lists have at most one item, which is true of some real objects. Otherwise each loop sees an item of its own, so
   * that no real outcome is missed.
   */
  shortLists?: boolean;
  /** Values are within all their bounds. */
  valid?: boolean;
  /** The key of a field that is absent, whatever the path condition says. */
  without?: string;
  /** The rule runs with `optionalOldSelf` and there is no old value. */
  noOld?: boolean;
  /** A field that is read and absent gives the zero value of its type, as it would in Go. */
  zeroValues?: boolean;
  /** Called for each comparison of a field with a constant. */
  onCompare?(field: FieldTerm, value: unknown, node: Expr): void;
}

type Bindings = ReadonlyMap<string, Term>;
export type RuleOutcome = boolean | MissingField;

/** The symbols that a rule starts with, and the facts that hold because it runs at all. */
interface EntryState {
  self: FieldTerm;
  oldSelf: FieldTerm;
  reached: ReadonlySet<string>;
}

const entryStates = new WeakMap<AnalyzedRule, EntryState>();

function entryStateOf(rule: AnalyzedRule): EntryState {
  let state = entryStates.get(rule);
  if (state === undefined) {
    const path = pathOf(rule.steps);
    const reached = new Set<string>();
    const side = (name: string): FieldTerm => {
      let key = name;
      for (const step of path) {
        if (rule.program.uses.has(name) || name === 'self')
          reached.add(step === EACH ? `filled ${key}` : `${key}\0${step}`);
        key += `\0${step}`;
      }
      return { kind: 'field', key, path, schema: rule.schema };
    };
    state = { self: side('self'), oldSelf: side('oldSelf'), reached };
    entryStates.set(rule, state);
  }
  return state;
}

/** The rule's own field exists, or the rule would not run. */
export function assumeReached(pc: PathCondition, rule: AnalyzedRule): void {
  pc.given = entryStateOf(rule).reached;
}

class SymbolicExecutor {
  constructor(
    private readonly pc: PathCondition,
    private readonly assumed: Assumptions,
  ) {}

  truth(node: Expr, scope: Bindings): RuleOutcome {
    const term = this.term(node, scope);
    if (term.kind === 'missing') return term;
    return term.kind === 'constant' ? term.value === true : this.pc.equals(term.key, { values: [true, false] }, true);
  }

  private term(node: Expr, scope: Bindings): Term {
    if (node.kind === 'ident') return scope.get(node.name) ?? { kind: 'unknown', key: node.name };
    if (node.kind === 'literal') {
      const { value } = node;
      return typeof value === 'object' || typeof value === 'bigint' ? this.opaque(node) : constant(value);
    }
    if (node.kind === 'conditional') {
      const condition = this.truth(node.condition, scope);
      return typeof condition === 'boolean' ? this.term(condition ? node.ifTrue : node.ifFalse, scope) : condition;
    }
    const outcome = this.logic(node, scope);
    if (outcome !== undefined) return typeof outcome === 'boolean' ? constant(outcome) : outcome;
    const macro = node.kind === 'call' ? macroOf(node, true) : undefined;
    if (macro) return this.loop(node as ExprOf<'call'>, macro, scope);
    const operands: Symbolic[] = [];
    for (const child of children(node)) {
      // The alternative of an optional is looked at only when the optional is empty.
      const [first] = operands;
      if (node.kind === 'call' && first?.kind === 'optional' && first.inner && /^or(?:Value)?$/.test(node.name)) {
        return node.name === 'or' ? first : first.inner;
      }
      const operand = this.term(child, scope);
      if (operand.kind === 'missing') return operand;
      operands.push(operand);
    }
    return this.apply(node, operands);
  }

  private opaque(node: Expr): Symbolic {
    return { kind: 'unknown', key: `at ${node.start}-${node.end}` };
  }

  /** An error on one side of `&&` or `||` does not count if the other side decides. */
  private logic(node: Expr, scope: Bindings): RuleOutcome | undefined {
    if (node.kind === 'binary' && (node.op === '&&' || node.op === '||')) {
      const deciding = node.op === '||';
      const left = this.truth(node.left, scope);
      const right = left === deciding ? left : this.truth(node.right, scope);
      return right === deciding || typeof left === 'boolean' ? right : left;
    }
    if (node.kind === 'unary' && node.op === '!') {
      const operand = this.truth(node.operand, scope);
      return typeof operand === 'boolean' ? !operand : operand;
    }
    const tested = node.kind === 'call' ? presenceTestOf(node) : undefined;
    if (tested?.kind !== 'select') return undefined;
    const holder = this.term(tested.operand, scope);
    if (holder.kind === 'missing') return holder;
    const inner = holder.kind === 'optional' ? holder.inner : holder;
    return inner !== undefined && this.has(inner, unescapeName(tested.field) ?? tested.field);
  }

  private has(holder: Symbolic, name: string): boolean {
    const key = `${holder.key}\0${name}`;
    if (key === this.assumed.without || holder.kind === 'list') return false;
    if (holder.kind === 'field' && holder.isZero) return false;
    return (holder.kind === 'field' && isAlwaysThere(holder, name)) || this.pc.holds(key);
  }

  private select(node: Expr, holder: Symbolic, name: string, lenient: boolean): Term {
    if (holder.kind === 'optional') return holder.inner ? this.select(node, holder.inner, name, true) : holder;
    const field = holder.kind === 'field' ? memberTerm(holder, name) : undefined;
    const value: Symbolic = field ?? { kind: 'unknown', key: `${holder.key}\0${name}` };
    if (!field || holder.kind !== 'field')
      return lenient ? optional(this.has(holder, name) ? value : undefined) : value;
    if (this.has(holder, name)) return lenient ? optional(value) : value;
    return lenient ? optional(undefined, { field, holder }) : this.missing(node, { field, holder });
  }

  private missing(node: Expr, absence: Absence): Term {
    return this.assumed.zeroValues ? zeroOf(absence.field) : { kind: 'missing', node, ...absence };
  }

  private apply(node: Expr, operands: Symbolic[]): Term {
    const [first, second] = operands;
    if (node.kind === 'list' && !node.items.some((item) => item.optional)) return list(operands);
    if (first === undefined) return node.kind === 'map' ? list([]) : this.opaque(node);
    if (node.kind === 'select') return this.select(node, first, unescapeName(node.field) ?? node.field, node.optional);
    if (node.kind === 'index' && second?.kind === 'constant' && typeof second.value === 'string') {
      return this.select(node, first, second.value, node.optional);
    }
    if (node.kind === 'index' && second && first.kind === 'field' && !node.optional) {
      if (this.assumed.shortLists && first.schema.items && second.kind === 'constant') {
        const index = Number(second.value);
        const field: FieldTerm = {
          kind: 'field',
          key: `${first.key}\0${index}`,
          path: [...first.path, index],
          schema: first.schema.items,
        };
        if (hasAtMost(this.pc, first, index)) return this.missing(node, { field, holder: first });
      }
      const item = this.pc.holds(`filled ${first.key}`) && this.itemOf(first, second.key);
      if (item) return item;
    }
    if (node.kind === 'unary' && first.kind === 'constant') return constant(-first.value);
    if (node.kind === 'binary' && second && isComparison(node.op)) {
      const isMap = second.kind === 'field' && second.schema.type === 'object';
      if (node.op === 'in' && isMap && first.kind === 'constant')
        return constant(this.has(second, String(first.value)));
      return constant(compare(node, first, second, this.pc, this.assumed));
    }
    const name = node.kind === 'call' ? node.name : 'op' in node ? node.op : `${node.kind} ${node.start}`;
    if (first.kind === 'optional') {
      if (name === 'hasValue') return constant(first.inner !== undefined);
      if (name === 'value' && first.inner) return first.inner;
      if (name === 'value' && first.lacks) return this.missing(node, first.lacks);
      if ((name === 'or' || name === 'orValue') && second) return second;
    }
    const known = operands.every(isKnown) ? folded(node, operands) : undefined;
    if (known) return known;
    const key = `${name}(${operands.map((operand) => operand.key)})`;
    return name === 'size' && first.kind === 'field'
      ? { kind: 'unknown', key, sizeOf: first }
      : { kind: 'unknown', key };
  }

  private itemOf({ key, path, schema }: FieldTerm, which: string): FieldTerm | undefined {
    const members = schema.items ?? mapValueSchema(schema);
    const own = `${key}\0${this.assumed.shortLists ? EACH : which}`;
    return members && { kind: 'field', key: own, path: [...path, EACH], schema: members };
  }

  /** The items that stand for all of a range. */
  private itemsIn(range: Symbolic, node: Expr, keysOnly: boolean): Symbolic[] {
    if (range.kind === 'list') return range.items;
    if (range.kind === 'optional') return range.inner ? [range.inner] : [];
    if (!this.pc.holds(`filled ${range.key}`)) return [];
    const isKeys = keysOnly && range.kind === 'field' && range.schema.type === 'object';
    const item = range.kind === 'field' && !isKeys ? this.itemOf(range, `item ${node.at}`) : undefined;
    return [item ?? { kind: 'unknown', key: `item ${node.at} of ${range.key}` }];
  }

  private loop(node: ExprOf<'call'>, { form, range, variables, filter, body }: Macro, scope: Bindings): Term {
    const source = this.term(range, scope);
    if (source.kind === 'missing') return source;
    const results: Term[] = [];
    for (const item of this.itemsIn(source, node, variables.length === 1)) {
      const inner = new Map(scope);
      for (const variable of variables) {
        inner.set(dottedName(variable) ?? '', variable === variables.at(-1) ? item : this.opaque(variable));
      }
      const kept = filter ? this.truth(filter, inner) : true;
      if (kept === false) continue;
      const isTest = form === 'all' || form === 'exists' || form === 'existsOne';
      const result = kept !== true ? kept : isTest ? this.truth(body, inner) : this.term(body, inner);
      if ((form === 'all' || form === 'exists') && result === (form === 'exists')) return constant(result);
      results.push(typeof result === 'boolean' ? constant(result) : result);
    }
    const values = results.filter((result) => result.kind !== 'missing');
    if (values.length < results.length) return results.find((result) => result.kind === 'missing') as MissingField;
    if (form === 'all' || form === 'exists') return constant(form === 'all');
    if (form === 'bind') return optional(values[0]);
    if (form === 'flatBind') return values[0] ?? optional(undefined);
    const whole = this.assumed.shortLists || source.kind === 'list';
    if (whole && form === 'list') return list(values);
    if (whole && form === 'existsOne') return constant(values.filter(({ key }) => key === 'true').length === 1);
    return { kind: 'unknown', key: `loop ${node.at} over ${source.key} in ${[...scope.values()].map(keyOf)}` };
  }
}

function keyOf(term: Term): string {
  return term.kind === 'missing' ? '' : term.key;
}

/** What a rule gives on one path. Errors other than a missing field are not modelled. */
export function executeRule(rule: AnalyzedRule, pc: PathCondition, assumed: Assumptions): RuleOutcome {
  const { self, oldSelf: old } = entryStateOf(rule);
  const hasOld = (): boolean => !assumed.noOld && pc.holds(`paired ${old.key}`);
  const scope = new Map<string, Term>([
    ['self', self],
    [
      'oldSelf',
      rule.entry.optionalOldSelf ? optional(hasOld() ? old : undefined, { field: old, holder: undefined }) : old,
    ],
  ]);
  return new SymbolicExecutor(pc, assumed).truth(rule.program.ast, scope);
}
