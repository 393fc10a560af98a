// Gives each node a type, and each call its overloads.
import type { Environment } from '../environment.js';
import { MESSAGES } from '../library/messages.js';
import type { Overload } from '../library/overload.js';
import { dottedName, type Expr, type ExprOf } from '../syntax/ast.js';
import { unescapeName } from '../syntax/escape.js';
import type { Issue, TypeIssue } from '../syntax/issues.js';
import { RESERVED_WORDS } from '../syntax/words.js';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DYN,
  ERROR,
  INT,
  listOf,
  mapOf,
  NULL,
  optionalInner,
  optionalOf,
  paramOf,
  STRING,
  sameType,
  type Type,
  typeOfType,
  UINT,
} from '../types.js';
import { TypeValue, typeNameOf } from '../values/model.js';
import { typeError } from './errors.js';
import { checkLoop } from './loops.js';
import { macroOf, presenceTestOf } from './macros.js';
import type { Typed } from './typed.js';
import { moreGeneral, Unifier } from './unify.js';

const LITERAL_TYPES = new Map<string, Type>(
  [BOOL, INT, UINT, DOUBLE, STRING, BYTES, NULL].map((type) => [type.name, type]),
);

export interface Declarations {
  readonly environment: Environment;
  readonly variables: Readonly<Record<string, { readonly type: Type }>>;
  readonly schemaless: boolean;
}

/** Operators go by these names in error messages. */
function operatorName(op: string): string {
  return op === 'in' ? '@in' : `_${op}_`;
}

export class Checker {
  readonly issues: Issue[] = [];
  readonly uses: Set<string> = new Set();
  readonly checked: Map<Expr, Typed> = new Map();
  readonly unifier: Unifier = new Unifier();
  /** The loop variables in scope. A variable's index here is its slot. */
  readonly locals: { name: string; type: Type }[] = [];
  hasLoops = false;

  constructor(private readonly declared: Declarations) {}

  /** Checks a whole expression, and settles what inference left open. */
  whole(root: Expr): Typed {
    const typed = this.check(root);
    for (const node of this.checked.values()) node.type = this.unifier.resolve(node.type, true);
    return typed;
  }

  check(node: Expr): Typed {
    const typed = this.build(node);
    this.checked.set(node, typed);
    return typed;
  }

  report(issue: TypeIssue, at: number): Type {
    this.issues.push(typeError(issue, at));
    return ERROR;
  }

  expectBool(operand: Typed): boolean {
    const fits = this.unifier.fit([operand.type], [BOOL]);
    if (!fits) this.report({ code: 'wrong-type', args: { expected: BOOL, found: operand.type } }, operand.at);
    return fits;
  }

  /** The overloads of a function that fit these types, and the type that they return. */
  resolve(name: string, types: readonly Type[], member: boolean, at: number): { type: Type; overloads: Overload[] } {
    const candidates = this.declared.environment.functions.get(name);
    if (!candidates) return { type: this.report({ code: 'undeclared', args: { name } }, at), overloads: [] };
    const overloads: Overload[] = [];
    let type: Type | undefined;
    for (const overload of candidates) {
      if (overload.member !== member) continue;
      const [result = DYN, ...wanted] = overload.generic
        ? this.unifier.instantiate(overload.signature)
        : overload.signature;
      if (!this.unifier.fit(types, wanted)) continue;
      overloads.push(overload);
      const returned = this.unifier.resolve(result);
      type = !type || sameType(type, returned) ? returned : DYN;
    }
    if (type) return { type, overloads };
    const args = { name, types: types.map((given) => this.unifier.resolve(given, true)), member };
    return { type: this.report({ code: 'no-overload', args }, at), overloads };
  }

  private undeclared(name: string, at: number): Typed {
    return { kind: 'literal', value: null, type: this.report({ code: 'undeclared', args: { name } }, at), at };
  }

  private build(node: Expr): Typed {
    const { at } = node;
    switch (node.kind) {
      case 'literal':
        return { kind: 'literal', value: node.value, type: LITERAL_TYPES.get(typeNameOf(node.value)) ?? DYN, at };
      case 'ident':
        return this.lookUp(node.name, at) ?? this.undeclared(node.name, at);
      case 'select':
        return this.dotted(node) ?? this.select(node, false, at);
      case 'index':
        return this.apply(node.optional ? '_[?_]' : '_[_]', [node.operand, node.index], at);
      case 'unary':
        return this.apply(`${node.op}_`, [node.operand], at);
      case 'binary':
        return this.apply(operatorName(node.op), [node.left, node.right], at);
      case 'conditional':
        return this.apply('_?_:_', [node.condition, node.ifTrue, node.ifFalse], at);
      case 'call':
        return this.call(node);
      case 'list':
        return this.list(node);
      case 'map':
        return this.map(node);
      case 'struct':
        return this.struct(node);
    }
  }

  private lookUp(written: string, at: number): Typed | undefined {
    const name = written.startsWith('.') ? written.slice(1) : written;
    const slot = this.locals.findLastIndex((local) => local.name === name);
    if (slot >= 0) return { kind: 'local', slot, type: this.locals[slot]?.type ?? DYN, at };
    const { variables, environment } = this.declared;
    if (Object.hasOwn(variables, name)) {
      this.uses.add(name);
      return { kind: 'variable', name, type: variables[name]?.type ?? DYN, at };
    }
    const named = environment.types.get(name);
    return named && { kind: 'typeName', name, value: new TypeValue(name), type: typeOfType(named), at };
  }

  /** A declared name with dots in it, or a misspelling of one. */
  private dotted(node: ExprOf<'select'>): Typed | undefined {
    const name = dottedName(node);
    const found = name === undefined ? undefined : this.lookUp(name, node.at);
    if (found || name === undefined || node.operand.kind !== 'ident') return found;
    const prefix = node.operand.name;
    const { variables } = this.declared;
    if (Object.hasOwn(variables, prefix) || this.locals.some((local) => local.name === prefix)) return undefined;
    const isNamespace = Object.keys(variables).some((known) => known.startsWith(`${prefix}.`));
    return isNamespace ? this.undeclared(name, node.start) : undefined;
  }

  private select(node: ExprOf<'select'>, testOnly: boolean, at: number): Typed {
    const operand = this.check(node.operand);
    const whole = this.unifier.resolve(operand.type);
    const inner = optionalInner(whole);
    const held = this.fieldType(inner ?? whole, node.field, at);
    const type = testOnly ? BOOL : inner || node.optional ? optionalOf(held) : held;
    const field = this.declared.schemaless ? (unescapeName(node.field) ?? node.field) : node.field;
    return { kind: 'select', operand, field, optional: node.optional, testOnly, type, at };
  }

  private fieldType(owner: Type, name: string, at: number): Type {
    if (owner.kind === 'map') return paramOf(owner, 1);
    const args = { name, holder: owner };
    if (owner.field) {
      const reachable = this.declared.environment.profile.reservedFieldNames || !RESERVED_WORDS.has(name);
      return (reachable ? owner.field(name) : undefined) ?? this.report({ code: 'undefined-field', args }, at);
    }
    if (owner.kind === 'object') return this.report({ code: 'no-fields', args }, at);
    if (owner.kind === 'param') this.unifier.fit([DYN], [owner]);
    else if (owner.kind !== 'dyn' && owner.kind !== 'error') this.report({ code: 'no-fields', args }, at);
    return DYN;
  }

  private apply(name: string, operands: readonly Expr[], at: number, target?: Expr): Typed {
    const args = operands.map((operand) => this.check(operand));
    if (target) args.unshift(this.check(target));
    const member = target !== undefined;
    if ((name === '_&&_' || name === '_||_') && args.map((arg) => this.expectBool(arg)).includes(false)) {
      return { kind: 'literal', value: null, type: ERROR, at };
    }
    const { type, overloads } = this.resolve(
      name,
      args.map((arg) => arg.type),
      member,
      at,
    );
    return { kind: 'call', name, args, member, overloads, type, at };
  }

  private call(node: ExprOf<'call'>): Typed {
    const { environment } = this.declared;
    const tested = presenceTestOf(node);
    if (tested?.kind === 'select') {
      const test = this.select(tested, true, node.at);
      this.checked.set(tested, test);
      return test;
    }
    const macro = macroOf(node, environment.profile);
    if (macro) return checkLoop(this, macro, node.at);
    // `sets.contains(…)` is one function's name, not a method of `sets`.
    const prefix = node.target && dottedName(node.target);
    const global = (prefix ? `${prefix}.${node.name}` : node.name).replace(/^\./, '');
    if (node.target && !(prefix && environment.functions.has(global)))
      return this.apply(node.name, node.args, node.at, node.target);
    return this.apply(global, node.args, node.at);
  }

  /** The type that a member adds to its list, map or message: for `?x`, what `x` holds. */
  private memberType({ type, at }: Typed, optional: boolean): Type {
    const inner = optional ? optionalInner(type) : type;
    if (!inner && type.kind !== 'dyn')
      this.report({ code: 'wrong-type', args: { expected: optionalOf(type), found: type } }, at);
    return inner ?? type;
  }

  private join(types: readonly Type[]): Type {
    if (types.length === 0) return this.unifier.fresh();
    // Mixed members pass here, and are refused later unless they are arguments to `format`.
    return types.reduce((joined, type) => (this.unifier.fit([joined], [type]) ? moreGeneral(joined, type) : DYN));
  }

  private list(node: ExprOf<'list'>): Typed {
    const items = node.items.map(({ value, optional }) => ({ value: this.check(value), optional }));
    const item = this.join(items.map(({ value, optional }) => this.memberType(value, optional)));
    return { kind: 'list', items, type: listOf(item), at: node.at };
  }

  private map(node: ExprOf<'map'>): Typed {
    const entries = node.entries.map(({ key, value, optional }) => ({
      key: this.check(key),
      value: this.check(value),
      optional,
    }));
    const keyType = this.join(entries.map(({ key }) => key.type));
    const valueType = this.join(entries.map(({ value, optional }) => this.memberType(value, optional)));
    return { kind: 'map', entries, type: mapOf(keyType, valueType), at: node.at };
  }

  private struct(node: ExprOf<'struct'>): Typed {
    const message = MESSAGES.get(node.name.replace(/^\./, ''));
    if (!message) return this.undeclared(node.name, node.at);
    const fields = node.fields.map(({ name, at, optional, value: written }) => {
      const value = this.check(written);
      const wanted =
        message.fields.get(name) ?? this.report({ code: 'undefined-field', args: { name, holder: message.type } }, at);
      const given = this.memberType(value, optional);
      if (!this.unifier.fit([wanted], [given]))
        this.report({ code: 'wrong-type', args: { expected: wanted, found: given, field: name } }, at);
      return { name, value, optional };
    });
    return { kind: 'struct', fields, build: message.build, type: message.type, at: node.at };
  }
}
