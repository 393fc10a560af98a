// Symbolic execution of a rule: the new and old objects are symbols, and a path condition decides each branch.

import { cached, EACH, type KeyPath, own } from '../../../model/index.js';
import { type Expr, operandsOf, print, type Typed, type TypedOf, unescapeName } from '../../cel/index.js';
import { mapValueSchema } from '../../schema/index.js';
import { type LoweredRule, type RuleClause, verdictOf } from '../lowered.js';
import { COMPARISONS, compare } from './comparisons.js';
import { folded, isKnown } from './folding.js';
import { onSomePath, type PathCondition } from './path-condition.js';
import {
  type Absence,
  constant,
  type FieldTerm,
  hasAtMost,
  isAlwaysThere,
  isWithin,
  jsonTerm,
  keyAt,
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
  /** An entry of `context` that is absent. */
  withoutContext?: string;
  /** Fields that are the same in the old object as in the new. */
  unchanged?: readonly KeyPath[];
  /** The rule runs with `optionalOldSelf` and there is no old value. */
  noOld?: boolean;
  /** A field that is read and absent gives the zero value of its type, as it would in Go. */
  zeroValues?: boolean;
  /** Called for each comparison of a field with a constant. */
  onCompare?(field: FieldTerm, value: unknown, node: Expr): void;
}

/** The expression that is being executed, and its loop variables by slot. */
interface Bindings {
  clause: RuleClause;
  locals: readonly Symbolic[];
}

type ReadSite = Pick<MissingField, 'node' | 'within'>;
export type RuleOutcome = boolean | MissingField;

/** The symbols that a rule starts with, and the facts that hold because it runs at all. */
interface EntryState {
  self: FieldTerm;
  oldSelf: FieldTerm;
  reached: ReadonlySet<string>;
}

/** Each variable can double the key of the last, so a longer one is replaced by the variable's name. */
const LONGEST_KEY = 2000;
const BRANCHING = new Set(['!_', '_&&_', '_||_', '_?_:_']);

const entryStates = new WeakMap<LoweredRule, EntryState>();

const clauseIds = new WeakMap<RuleClause['program'], number>();
let clauseCount = 0;

/** Names a loop. Two expressions of one rule may each have a loop at the same offset. */
function loopId(node: Typed, { clause }: Bindings): string {
  return `${cached(clauseIds, clause.program, () => clauseCount++)}:${node.at}`;
}

function entryStateOf(rule: LoweredRule): EntryState {
  return cached(entryStates, rule, () => {
    const path = rule.keyPath;
    const reached = new Set<string>();
    const side = (name: string): FieldTerm => {
      let key = name;
      for (const step of path) {
        if (name === 'self' || rule.needsOld || rule.condition.program.uses.has(name))
          reached.add(step === EACH ? `filled ${key}` : `${key}\0${step}`);
        key += `\0${step}`;
      }
      return { kind: 'field', key, path, schema: rule.schemas.at(-1) ?? {} };
    };
    return { self: side('self'), oldSelf: side('oldSelf'), reached };
  });
}

/** The rule's own field exists, or the rule would not run. */
export function assumeReached(pc: PathCondition, rule: LoweredRule): void {
  pc.given = entryStateOf(rule).reached;
}

class SymbolicExecutor {
  private readonly variables = new Map<string, Term>();

  constructor(
    private readonly rule: LoweredRule,
    private readonly pc: PathCondition,
    private readonly assumed: Assumptions,
  ) {}

  verdict(): RuleOutcome {
    const { rule, assumed } = this;
    const { self, oldSelf } = entryStateOf(rule);
    if (isWithin(self.key, assumed.without) || (rule.needsOld && isWithin(oldSelf.key, assumed.without))) return true;
    const holds = (clause: RuleClause | undefined): RuleOutcome =>
      !clause || this.truth(clause.program.checked, { clause, locals: [] });
    // An exemption that expires will stop lifting anything.
    const exemptions = rule.exemptions.filter(({ info }) => info.expires === undefined);
    return verdictOf<RuleClause, RuleOutcome>(
      { guards: rule.guards, condition: rule.condition, exemptions },
      {
        holds,
        guarded(guard, body) {
          const outcome = holds(guard);
          return outcome === true ? body() : outcome === false || outcome;
        },
        any: (outcomes) => outcomes.includes(true) || (outcomes[0] ?? false),
      },
    );
  }

  private variable(name: string): Term {
    let term = this.variables.get(name) ?? this.input(name);
    if (term.kind !== 'missing' && term.key.length > LONGEST_KEY) term = { kind: 'unknown', key: name };
    this.variables.set(name, term);
    return term;
  }

  private input(name: string): Term {
    const { rule, assumed } = this;
    const { self, oldSelf } = entryStateOf(rule);
    if (name === 'self') return self;
    if (name === 'oldSelf') {
      const old = { ...oldSelf, key: this.keyOf(oldSelf.key) };
      if (!rule.optionalOldSelf) return old;
      const hasOld = !assumed.noOld && !isWithin(old.key, assumed.without) && this.pc.holds(`paired ${old.key}`);
      return optional(hasOld ? old : undefined, { field: old, holder: undefined });
    }
    if (name === 'object' || name === 'oldObject')
      return { kind: 'field', key: name === 'object' ? 'self' : 'oldSelf', path: [], schema: rule.schemas[0] ?? {} };
    if (name === 'context' && assumed.withoutContext !== undefined) {
      const schema = { type: 'object', properties: { [assumed.withoutContext]: {} } };
      return { kind: 'field', key: name, path: [name], schema };
    }
    if (name === 'params') return jsonTerm(rule.params, name);
    const clause = rule.definitions.find((one) => `variables.${one.name}` === name);
    return clause ? this.term(clause.program.checked, { clause, locals: [] }) : { kind: 'unknown', key: name };
  }

  /** An unchanged old field has the new one's key. The objects that hold it are taken to be present in both or neither. */
  private keyOf(key: string, presence = false): string {
    const isSame = this.assumed.unchanged
      ?.map((path) => keyAt('oldSelf', path))
      .some((same) => isWithin(key, same) || (presence && isWithin(same, key)));
    return isSame ? `self${key.slice('oldSelf'.length)}` : key;
  }

  private truth(node: Typed, scope: Bindings): RuleOutcome {
    const term = this.term(node, scope);
    if (term.kind === 'missing') return term;
    return term.kind === 'constant' ? term.value === true : this.pc.equals(term.key, { values: [true, false] }, true);
  }

  private term(node: Typed, scope: Bindings): Term {
    if (node.kind === 'variable') return this.variable(node.name);
    if (node.kind === 'local') return scope.locals[node.slot] as Symbolic;
    if (node.kind === 'loop') return this.loop(node, scope);
    if (node.kind === 'literal' && typeof node.value !== 'object' && typeof node.value !== 'bigint')
      return constant(node.value);
    // A VAP's variables are the fields of one name.
    if (node.kind === 'select' && node.operand.kind === 'variable' && node.operand.name === 'variables')
      return node.testOnly ? constant(true) : this.variable(`variables.${node.field}`);
    const outcome = this.logic(node, scope);
    if (outcome !== undefined) return typeof outcome === 'boolean' ? constant(outcome) : outcome;
    const name = node.kind === 'call' ? node.name : undefined;
    const operands: Symbolic[] = [];
    for (const child of operandsOf(node)) {
      // The alternative of an optional is looked at only when the optional is empty.
      const [first] = operands;
      if (first?.kind === 'optional' && first.inner && (name === 'or' || name === 'orValue'))
        return name === 'or' ? first : first.inner;
      const operand = this.term(child, scope);
      if (operand.kind === 'missing') return operand;
      operands.push(operand);
    }
    const written = scope.clause.program.writtenAs(node);
    // `sets.contains(…)` is written like a method, but has no target among its operands.
    if (node.kind === 'call' && !node.member && written.kind === 'call' && written.target)
      return { kind: 'unknown', key: `${name}(${operands.map(({ key }) => key)})` };
    return this.apply(written, operands, scope.clause);
  }

  /** `has`, and the operators that branch. An error on one side of `&&` or `||` does not count if the other decides. */
  private logic(node: Typed, scope: Bindings): Term | boolean | undefined {
    if (node.kind === 'select' && node.testOnly) {
      const holder = this.term(node.operand, scope);
      if (holder.kind === 'missing') return holder;
      const inner = holder.kind === 'optional' ? holder.inner : holder;
      return inner !== undefined && this.has(inner, unescapeName(node.field) ?? node.field);
    }
    if (node.kind !== 'call' || !BRANCHING.has(node.name)) return undefined;
    const [first, second, third] = node.args as [Typed, Typed, Typed];
    const left = this.truth(first, scope);
    if (node.name === '!_') return typeof left === 'boolean' ? !left : left;
    if (node.name === '_?_:_') return typeof left === 'boolean' ? this.term(left ? second : third, scope) : left;
    const deciding = node.name === '_||_';
    const right = left === deciding ? left : this.truth(second, scope);
    return right === deciding || typeof left === 'boolean' ? right : left;
  }

  private has(holder: Symbolic, name: string): boolean {
    if (holder.kind === 'unknown' && holder.json) return (own(holder.json, name) ?? null) !== null;
    if (holder.key === 'context' && name === this.assumed.withoutContext) return false;
    const key = `${holder.key}\0${name}`;
    if (key === this.assumed.without || holder.kind === 'list') return false;
    if (holder.kind === 'field' && holder.isZero) return false;
    return (holder.kind === 'field' && isAlwaysThere(holder, name)) || this.pc.holds(this.keyOf(key, true));
  }

  private select(site: ReadSite, holder: Symbolic, name: string, lenient: boolean): Term {
    if (holder.kind === 'optional') return holder.inner ? this.select(site, holder.inner, name, true) : holder;
    const key = this.keyOf(`${holder.key}\0${name}`);
    const field = holder.kind === 'field' ? memberTerm(holder, name, key) : undefined;
    const value = field ?? jsonTerm(holder.kind === 'unknown' && holder.json ? own(holder.json, name) : undefined, key);
    if (!field || holder.kind !== 'field')
      return lenient ? optional(this.has(holder, name) ? value : undefined) : value;
    if (this.has(holder, name)) return lenient ? optional(value) : value;
    return lenient ? optional(undefined, { field, holder }) : this.missing(site, { field, holder });
  }

  private missing(site: ReadSite, absence: Absence): Term {
    return this.assumed.zeroValues ? zeroOf(absence.field) : { kind: 'missing', ...site, ...absence };
  }

  private apply(node: Expr, operands: Symbolic[], within: RuleClause): Term {
    const site = { node, within };
    const [first, second] = operands;
    if (node.kind === 'list' && !node.items.some((item) => item.optional)) return list(operands);
    if (first === undefined) return node.kind === 'map' ? list([]) : { kind: 'unknown', key: print(node) };
    if (node.kind === 'select') return this.select(site, first, unescapeName(node.field) ?? node.field, node.optional);
    if (node.kind === 'index' && second?.kind === 'constant' && typeof second.value === 'string') {
      return this.select(site, first, second.value, node.optional);
    }
    if (node.kind === 'index' && first.kind === 'list' && second?.kind === 'constant') {
      const item = first.items[Number(second.value)];
      if (node.optional) return optional(item);
      if (item) return item;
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
        if (hasAtMost(this.pc, first, index)) return this.missing(site, { field, holder: first });
      }
      const item = this.pc.holds(`filled ${first.key}`) && this.itemOf(first, second.key);
      if (item) return item;
    }
    if (node.kind === 'unary' && first.kind === 'constant') return constant(-first.value);
    if (node.kind === 'binary' && second && COMPARISONS.has(node.op)) {
      const isMap = second.kind === 'field' && second.schema.type === 'object';
      if (node.op === 'in' && isMap && first.kind === 'constant')
        return constant(this.has(second, String(first.value)));
      return constant(compare(node, first, second, this.pc, this.assumed));
    }
    const name =
      node.kind === 'call'
        ? node.name
        : 'op' in node
          ? node.op
          : node.kind === 'index'
            ? `index ${node.optional}`
            : `${node.kind} ${node.start}`;
    if (first.kind === 'optional') {
      if (name === 'hasValue') return constant(first.inner !== undefined);
      if (name === 'value' && first.inner) return first.inner;
      if (name === 'value' && first.lacks) return this.missing(site, first.lacks);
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
  private itemsIn(range: Symbolic, loop: string, keysOnly: boolean): Symbolic[] {
    if (range.kind === 'list') return range.items;
    if (range.kind === 'optional') return range.inner ? [range.inner] : [];
    if (!this.pc.holds(`filled ${range.key}`)) return [];
    const isKeys = keysOnly && range.kind === 'field' && range.schema.type === 'object';
    const item = range.kind === 'field' && !isKeys ? this.itemOf(range, `item ${loop}`) : undefined;
    return [item ?? { kind: 'unknown', key: `item ${loop} of ${range.key}` }];
  }

  private loop(node: TypedOf<'loop'>, scope: Bindings): Term {
    const { form, range, twoVariables, filter, body } = node;
    const source = this.term(range, scope);
    if (source.kind === 'missing') return source;
    const results: Term[] = [];
    const id = loopId(node, scope);
    for (const item of this.itemsIn(source, id, !twoVariables)) {
      const index: Symbolic[] = twoVariables ? [{ kind: 'unknown', key: `key ${id} of ${item.key}` }] : [];
      const inner = { clause: scope.clause, locals: [...scope.locals, ...index, item] };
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
    // Two loops with the same text may differ, as the server walks a map in any order. They count as equal only where
    // a policy's old and new values are compared.
    const written = this.assumed.unchanged && scope.clause.program.writtenAs(node);
    const text = written?.kind === 'call' ? `${written.name}(${written.args.map(print)})` : `loop ${id}`;
    const around = [entryStateOf(this.rule).self, ...scope.locals].map(({ key }) => key);
    return { kind: 'unknown', key: `${text} over ${source.key} in ${around}` };
  }
}

/** What a rule gives on one path. Errors other than a missing field are not modelled, and nor is ratcheting. */
export function executeRule(rule: LoweredRule, pc: PathCondition, assumed: Assumptions): RuleOutcome {
  return new SymbolicExecutor(rule, pc, assumed).verdict();
}

/** False also if there are too many paths to tell. */
export function alwaysPasses(rule: LoweredRule, assumed: Assumptions): boolean {
  return onSomePath((pc) => executeRule(rule, pc, assumed) !== true) === false;
}
