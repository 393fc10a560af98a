// Finds the fields of `context` that a policy can read, so that a copy of 10,000 Nodes need hold no others.
// A value is followed through selections, loops and variables. Used in any other way, it is needed whole.
import { children, type Expr, type ExprOf, macroOf, presenceTestOf, unescapeName } from '../../cel/index.js';
import type { CompiledPolicy, CompiledVariable, Expression } from './compiled.js';

/** What is read of one value. With nothing set, only its presence and type are. */
export class FieldTree {
  whole = false;
  readonly named: Map<string, FieldTree> = new Map();
  /** What is read of every item of a list, or every value of a map. */
  each: FieldTree | undefined = undefined;

  field(name: string): FieldTree {
    const child = this.named.get(name) ?? new FieldTree();
    this.named.set(name, child);
    return child;
  }

  items(): FieldTree {
    this.each ??= new FieldTree();
    return this.each;
  }

  toJSON(): unknown {
    return this.whole || [[...this.named].sort(([a], [b]) => (a < b ? -1 : 1)), this.each];
  }
}

/** The parts of `context` that an expression's value may be. */
type Aliases = readonly FieldTree[];
type AliasBindings = ReadonlyMap<string, Aliases>;

const itemsOf = (aliases: Aliases): Aliases => aliases.map((tree) => tree.items());

/** Each choice between two fields can double their number, so past this many they are needed whole. */
const MOST_ALIASES = 64;

function union(...lists: Aliases[]): Aliases {
  const all = [...new Set(lists.flat())];
  if (all.length <= MOST_ALIASES) return all;
  for (const tree of all) tree.whole = true;
  return [];
}

function needWhole(nodes: readonly (Expr | undefined)[], bindings: AliasBindings): Aliases {
  for (const node of nodes) for (const tree of node ? follow(node, bindings) : []) tree.whole = true;
  return [];
}

function follow(node: Expr, bindings: AliasBindings): Aliases {
  switch (node.kind) {
    case 'ident':
      return bindings.get(node.name.replace(/^\./, '')) ?? [];
    case 'select': {
      const { operand, field } = node;
      const variable = operand.kind === 'ident' && bindings.get(`${operand.name.replace(/^\./, '')}.${field}`);
      const parents = follow(operand, bindings);
      const names = [field, unescapeName(field) ?? field];
      return union(variable || [], ...names.map((name) => parents.map((tree) => tree.field(name))));
    }
    case 'index': {
      const parents = follow(node.operand, bindings);
      const key = node.index.kind === 'literal' && node.index.value;
      needWhole([node.index], bindings);
      return typeof key === 'string' ? parents.map((tree) => tree.field(key)) : itemsOf(parents);
    }
    case 'conditional':
      needWhole([node.condition], bindings);
      return union(follow(node.ifTrue, bindings), follow(node.ifFalse, bindings));
    case 'call':
      return followCall(node, bindings);
    default:
      return needWhole(children(node), bindings);
  }
}

function followCall(call: ExprOf<'call'>, bindings: AliasBindings): Aliases {
  const macro = macroOf(call, true);
  if (macro) {
    const range = follow(macro.range, bindings);
    const binds = macro.form === 'bind' || macro.form === 'flatBind';
    // Of two variables the first is a key or an index. A name keeps its outer meaning too, which `.name` reaches.
    const { name } = macro.variables.at(-1) as ExprOf<'ident'>;
    const inner = new Map(bindings).set(name, union(bindings.get(name) ?? [], binds ? range : itemsOf(range)));
    if (binds) return follow(macro.body, inner);
    if (call.name !== 'filter' && call.name !== 'sortBy') return needWhole([macro.filter, macro.body], inner);
    needWhole([macro.filter ?? macro.body], inner);
    return range;
  }
  const operands = (): Aliases => union(...children(call).map((child) => follow(child, bindings)));
  if (['orValue', 'or', 'value', 'dyn'].includes(call.name)) return operands();
  if (call.name === 'size') itemsOf(operands());
  else if (call.name === 'hasValue' || presenceTestOf(call)) operands();
  else needWhole(children(call), bindings);
  return [];
}

/** Adds what the expressions read, themselves or through these variables, to the trees that `bindings` name. */
export function readFields(
  expressions: readonly (Expression | undefined)[],
  variables: readonly CompiledVariable[],
  outer: AliasBindings,
): AliasBindings {
  const bindings = new Map(outer);
  for (const { name, program } of variables) bindings.set(`variables.${name}`, follow(program.ast, bindings));
  for (const expression of expressions) needWhole([expression?.program.ast], bindings);
  return bindings;
}

/** What a policy reads of `context`. */
export function contextFields(policy: CompiledPolicy): FieldTree {
  const context = new FieldTree();
  const shared = readFields([policy.when], policy.variables, new Map([['context', [context]]]));
  for (const { variables, when, condition, messageExpression, exemptions } of [...policy.rules, ...policy.overTime])
    readFields([when, condition, messageExpression, ...exemptions.map(({ when }) => when)], variables, shared);
  return context;
}
