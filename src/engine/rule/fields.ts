// Finds the fields that expressions read. A value is followed through selections, loops and variables. Used in any
// other way, it is needed whole.
import { cached, EACH, type KeyPath } from '../../model/index.js';
import { keepsItems, nodesOf, operandsOf, type Typed, type TypedOf, unescapeName } from '../cel/index.js';
import { type LoweredRule, type RuleClause, variablesFor } from './lowered.js';

/** What is read of one value. With nothing set, only its presence and type are. */
export class FieldTree {
  whole = false;
  readonly named: Map<string, FieldTree> = new Map();
  /** What is read of every item of a list, or every value of a map. */
  each: FieldTree | undefined = undefined;

  field(name: string): FieldTree {
    return cached(this.named, name, () => new FieldTree());
  }

  items(): FieldTree {
    this.each ??= new FieldTree();
    return this.each;
  }

  at(path: KeyPath): FieldTree {
    return path.reduce<FieldTree>((tree, key) => (key === EACH ? tree.items() : tree.field(String(key))), this);
  }

  toJSON(): unknown {
    return this.whole || [[...this.named].sort(([a], [b]) => (a < b ? -1 : 1)), this.each];
  }
}

/** What the trees read of the field `key`, or with no key, of a list's items. */
export function readBelow(trees: readonly FieldTree[], key?: string): FieldTree[] {
  const found: FieldTree[] = [];
  for (const tree of trees) {
    const named = key === undefined ? undefined : tree.named.get(key);
    if (tree.whole) return [tree];
    if (named) found.push(named);
    if (tree.each) found.push(tree.each);
  }
  return found;
}

/** Whether more is read of the value at a path than that it is there. */
export function readsValue(trees: readonly FieldTree[], path: readonly string[]): boolean {
  return path.reduce(readBelow, trees).some(({ whole, each, named }) => whole || each || named.size > 0);
}

/** The fields that an expression's value may be. */
type Aliases = readonly FieldTree[];
/** By a variable's name, or by a loop variable's slot. */
type AliasBindings = ReadonlyMap<string | number, Aliases>;

const itemsOf = (aliases: Aliases): Aliases => aliases.map((tree) => tree.items());

/** Each choice between two fields can double their number, so past this many they are needed whole. */
const MOST_ALIASES = 64;

function union(...lists: Aliases[]): Aliases {
  const all = [...new Set(lists.flat())];
  if (all.length <= MOST_ALIASES) return all;
  for (const tree of all) tree.whole = true;
  return [];
}

function needWhole(nodes: readonly (Typed | undefined)[], bindings: AliasBindings): Aliases {
  for (const node of nodes) for (const tree of node ? follow(node, bindings) : []) tree.whole = true;
  return [];
}

function follow(node: Typed, bindings: AliasBindings): Aliases {
  switch (node.kind) {
    case 'variable':
      return bindings.get(node.name) ?? [];
    case 'local':
      return bindings.get(node.slot) ?? [];
    case 'select': {
      const { operand, field } = node;
      const variable = operand.kind === 'variable' && bindings.get(`${operand.name}.${field}`);
      const parents = follow(operand, bindings);
      const names = [field, unescapeName(field) ?? field];
      const fields = union(variable || [], ...names.map((name) => parents.map((tree) => tree.field(name))));
      return node.testOnly ? [] : fields;
    }
    case 'loop':
      return followLoop(node, bindings);
    case 'call':
      return followCall(node, bindings);
    default:
      return needWhole(operandsOf(node), bindings);
  }
}

function followLoop(loop: TypedOf<'loop'>, outer: AliasBindings): Aliases {
  const { form, range, slot, twoVariables, filter, body } = loop;
  const source = follow(range, outer);
  const binds = form === 'bind' || form === 'flatBind';
  // Of two variables the first is a key or an index.
  const item = twoVariables ? slot + 1 : slot;
  const inner = new Map(outer).set(item, binds ? source : itemsOf(source));
  if (binds) return follow(body, inner);
  needWhole([filter, form === 'list' && keepsItems(loop) ? undefined : body], inner);
  return keepsItems(loop) ? source : [];
}

function followCall({ name, args }: TypedOf<'call'>, bindings: AliasBindings): Aliases {
  const all = (nodes: readonly Typed[]): Aliases => union(...nodes.map((node) => follow(node, bindings)));
  if (name === '_?_:_') return union(needWhole(args.slice(0, 1), bindings), all(args.slice(1)));
  if (name === '_[_]' || name === '_[?_]') {
    const [parents, index] = [all(args.slice(0, 1)), args[1]];
    const key = index?.kind === 'literal' && index.value;
    needWhole([index], bindings);
    return typeof key === 'string' ? parents.map((tree) => tree.field(key)) : itemsOf(parents);
  }
  if (['orValue', 'or', 'value', 'dyn'].includes(name)) return all(args);
  if (name === 'size') itemsOf(all(args));
  else if (name === 'hasValue') all(args);
  else needWhole(args, bindings);
  return [];
}

/** Adds what the clauses read, themselves or through these variables, to the trees that `outer` names. */
export function readFields(
  clauses: readonly (RuleClause | undefined)[],
  variables: LoweredRule['definitions'],
  outer: AliasBindings,
): AliasBindings {
  const bindings = new Map(outer);
  for (const { name, program } of variables) bindings.set(`variables.${name}`, follow(program.checked, bindings));
  for (const clause of clauses) needWhole([clause?.program.checked], bindings);
  return bindings;
}

/** Of a field that is not read `whole`, only its presence matters. */
interface FieldRead {
  path: KeyPath;
  whole: boolean;
}

function leaves(tree: FieldTree, path: KeyPath): FieldRead[] {
  const below = [...tree.named].filter(([name]) => (unescapeName(name) ?? name) === name);
  if (tree.each) below.push([EACH, tree.each]);
  if (tree.whole || below.length === 0) return [{ path, whole: tree.whole }];
  return below.flatMap(([name, child]) => leaves(child, [...path, name]));
}

/** The fields of the new object, and of the old one if asked, that a rule's path, guards and condition read. */
export function fieldsOf(rule: LoweredRule, withOld = false): FieldRead[] {
  const object = new FieldTree();
  const self = object.at(rule.keyPath);
  const roots = new Map(Object.entries({ object: [object], self: [self] }));
  if (withOld) roots.set('oldObject', [object]).set('oldSelf', [self]);
  const clauses = [...rule.guards, rule.condition];
  readFields(clauses, variablesFor(rule, clauses), roots);
  return leaves(object, []).filter(({ path, whole }) => whole || path.length > 0);
}

export function startsWith(path: KeyPath, prefix: KeyPath): boolean {
  return prefix.length <= path.length && prefix.every((key, at) => key === path[at]);
}

const namesByTree = new WeakMap<Typed, ReadonlySet<string>>();

/** Every name that could be a field's, as in `self.name`, `self['name']` or `'name' in self`. */
export function fieldNamesIn({ program: { checked } }: RuleClause): ReadonlySet<string> {
  const nameOf = (node: Typed): string | never[] => {
    if (node.kind === 'select') return unescapeName(node.field) ?? node.field;
    return node.kind === 'literal' && typeof node.value === 'string' ? node.value : [];
  };
  return cached(namesByTree, checked, () => new Set(nodesOf(checked).flatMap(nameOf)));
}
