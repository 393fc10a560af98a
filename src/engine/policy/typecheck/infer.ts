// Type inference over an expression that is already compiled. A policy is compiled with its inputs as `dyn`, so that
// its meaning never depends on a schema; this pass finds what is wrong once those inputs have types.

import { type Diagnostic, diagnosticAt, listed, suggest } from '../../../model/index.js';
import {
  BOOL,
  DYN,
  INT,
  listOf,
  mapOf,
  optionalInner,
  optionalOf,
  type Type,
  type Typed,
  type TypedOf,
} from '../../cel/index.js';
import type { Expression } from '../compile/compiled.js';
import {
  comparable,
  fieldType,
  type JsonType,
  jsonTypeName,
  NOTHING,
  NUMBER,
  stringConstant,
  union,
} from './json-type.js';

/** By the name that an expression reads, such as `self` or `variables.current`. */
export type TypeBindings = ReadonlyMap<string, JsonType>;

const ARITHMETIC = new Set(['_+_', '_-_', '_*_', '_/_', '_%_']);
/** These give one of their operands, which need not be of one type. */
const CHOICES = new Set(['_?_:_', '_+_', 'or']);

const unwrapped = (type: JsonType): JsonType => optionalInner(type) ?? type;

/** Whether a value of type `given` may be taken as `wanted`. Adds to what each type parameter stands for. */
function accepts(wanted: Type, given: JsonType, bound: Map<Type, JsonType[]>): boolean {
  if (wanted.kind === 'param') return Boolean(bound.set(wanted, [...(bound.get(wanted) ?? []), given]));
  if (wanted.kind === 'dyn') return true;
  if (given.kind === 'dyn') return wanted.params.every((param) => accepts(param, given, bound));
  if (given.name === NUMBER.name) return wanted.name === 'int' || wanted.name === 'double';
  return (
    wanted.name === given.name && wanted.params.every((param, at) => accepts(param, given.params[at] ?? DYN, bound))
  );
}

function substitute(type: Type, bound: ReadonlyMap<Type, JsonType[]>): JsonType {
  if (type.kind === 'param') return union(bound.get(type) ?? []);
  return type.params.length === 0 ? type : { ...type, params: type.params.map((param) => substitute(param, bound)) };
}

export class TypeInference {
  readonly diagnostics: Diagnostic[] = [];
  private readonly locals: JsonType[] = [];

  constructor(
    private readonly expression: Expression,
    private readonly bindings: TypeBindings,
    /** In a message, a default such as `'unset'` may stand in for a value of any type. */
    private readonly isMessage: boolean,
  ) {}

  /** The type of the whole expression, which must be `wanted` if that is given. */
  infer(wanted?: Type): JsonType {
    const type = this.typeOf(this.expression.program.checked);
    if (wanted && !accepts(wanted, type, new Map()))
      this.report('type', `must give a ${wanted.name}, not ${jsonTypeName(type)}`, 0, [type]);
    return type;
  }

  /** What is at fault is `dyn` from here on, so that one mistake gives one finding. */
  private report(code: string, message: string, offset: number, types: readonly JsonType[], help?: string): JsonType {
    const sources = types.flatMap((type) => unwrapped(type).from?.source ?? []);
    const ofCrd = sources.some((source) => source !== 'builtin');
    const found = diagnosticAt(ofCrd ? `crd-${code}` : code, this.expression.origin, message, offset);
    this.diagnostics.push({ ...found, ...(help && { help: [help] }), args: { types } });
    return DYN;
  }

  private typeOf(node: Typed): JsonType {
    switch (node.kind) {
      case 'literal':
        return typeof node.value === 'string'
          ? stringConstant(node.value, { ...this.expression.origin, span: { start: node.at } })
          : node.type;
      case 'variable':
        return this.bindings.get(node.name) ?? node.type;
      case 'local':
        return this.locals[node.slot] ?? DYN;
      case 'select': {
        const type = this.select(this.typeOf(node.operand), node.field, node.optional, node.at);
        return node.testOnly ? BOOL : type;
      }
      case 'call':
        return this.call(node);
      case 'list':
        return listOf(union(node.items.map((item) => this.member(item))));
      case 'map':
        return this.map(node);
      case 'loop':
        return this.loop(node);
      case 'struct':
        for (const { value } of node.fields) this.typeOf(value);
        return node.type;
      case 'typeName':
        return node.type;
    }
  }

  private member({ value, optional }: { value: Typed; optional: boolean }): JsonType {
    const type = this.typeOf(value);
    return optional ? (optionalInner(type) ?? DYN) : type;
  }

  private map({ entries }: TypedOf<'map'>): JsonType {
    const values = entries.map((entry) => this.member(entry));
    const type = mapOf(union(entries.map(({ key }) => this.typeOf(key))), union(values));
    const named = new Map(entries.map(({ key }, at) => [key.kind === 'literal' && key.value, values[at]]));
    return entries.length === 0 ? type : { ...type, field: (name) => named.get(name) ?? type.params[1] };
  }

  private select(operand: JsonType, name: string, optional: boolean, at: number): JsonType {
    const holder = unwrapped(operand);
    let type: JsonType | undefined = DYN;
    if (holder.kind === 'map') type = fieldType(holder, name);
    else if (holder.kind !== 'dyn' && holder.kind !== 'null')
      this.report('type', `type '${jsonTypeName(holder)}' does not support field selection`, at, [holder]);
    type ??= this.missingField(holder, name, at);
    return optional || holder !== operand ? optionalOf(type) : type;
  }

  private missingField(holder: JsonType, name: string, at: number): JsonType {
    const message = `${holder.from?.owner} has no field "${name}" here${suggest(name, holder.fieldNames ?? [])}`;
    return this.report('field', message, at, [holder]);
  }

  private call(node: TypedOf<'call'>): JsonType {
    const { name, at } = node;
    const args = node.args.map((arg) => this.typeOf(arg));
    const [first = DYN, second = DYN] = args;
    const [left, right] = node.args.map((arg) => (arg.kind === 'literal' ? arg.value : undefined));
    if (name === 'dyn') return DYN;
    if (name === '_[_]' || name === '_[?_]') {
      const holder = unwrapped(first);
      if (holder.field && typeof right === 'string') return this.select(first, right, name === '_[?_]', at);
      if (holder.kind === 'map') this.checkEnum(second, holder.params[0]);
    }
    if (name === '@in') {
      if (second.field && typeof left === 'string' && !second.field(left)) this.missingField(second, left, at);
      this.checkEnum(first, second.params[0]);
    }
    if (name === '_==_' || name === '_!=_') this.checkEnum(first, second);

    const results = node.overloads.flatMap(({ signature: [result = DYN, ...wanted] }) => {
      const bound = new Map<Type, JsonType[]>();
      if (!wanted.every((type, index) => accepts(type, args[index] ?? DYN, bound))) return [];
      const agree = (types: JsonType[]): boolean => types.every((type) => comparable(type, types[0] ?? DYN));
      const free = CHOICES.has(name) || (name === 'orValue' && this.isMessage);
      return free || [...bound.values()].every(agree) ? [substitute(result, bound)] : [];
    });
    const isMixed = ARITHMETIC.has(name) && args.some((type) => type.name === NUMBER.name);
    if (results.length > 0 && !isMixed)
      return args.some(({ kind }) => kind === 'dyn') && results.length > 1 ? DYN : union(results);
    const names = args.map(jsonTypeName);
    const target = node.member ? `${names.shift()}.` : '';
    const message = `found no matching overload for '${name}' applied to '${target}(${names.join(', ')})'`;
    return this.report('type', message, at, args, helpFor(args));
  }

  /** Reports each string on one side that the enum on the other side lacks. */
  private checkEnum(a: JsonType, b: JsonType = DYN): void {
    if (a.params.length > 0 && a.name === b.name) this.checkEnum(a.params.at(-1) ?? DYN, b.params.at(-1));
    for (const [{ values, from }, other] of [[a, b] as const, [b, a] as const]) {
      if (!values || !from || other.from) continue;
      const known = [...values].filter((value) => typeof value === 'string');
      for (const { value, at } of other.constants ?? []) {
        const hint = values.has(value) || value === '' ? undefined : suggest(value, known);
        // Context belongs to another project, whose enums grow from release to release.
        if (hint === undefined || (hint === '' && from.source === 'context')) continue;
        const notes = [
          `it is one of ${listed(
            known.map((word) => `"${word}"`),
            'or',
          )}`,
        ];
        this.diagnostics.push({ code: 'enum-value', message: `${from.path} is never "${value}"${hint}`, at, notes });
      }
    }
  }

  private loop({ form, range, slot, twoVariables, filter, body, at }: TypedOf<'loop'>): JsonType {
    const source = this.typeOf(range);
    const binds = form === 'bind' || form === 'flatBind';
    if (source.kind !== 'dyn' && !(binds ? optionalInner(source) : source.kind === 'list' || source.kind === 'map')) {
      const wanted = binds ? 'an optional' : 'a list or a map';
      this.report('type', `this loop needs ${wanted}, not ${jsonTypeName(source)}`, at, [source]);
    }
    const [first = DYN, second = DYN] =
      source.kind === 'list' && twoVariables ? [INT, ...source.params] : source.params;
    this.locals.splice(slot, Number.POSITIVE_INFINITY, first, second);
    if (filter) this.condition(filter);
    if (form === 'all' || form === 'exists' || form === 'existsOne') return this.condition(body);
    const result = this.typeOf(body);
    if (form === 'list') return listOf(result);
    if (form === 'map') return mapOf(first, result);
    return form === 'bind' ? optionalOf(result) : result === NOTHING ? DYN : result;
  }

  private condition(node: Typed): JsonType {
    const type = this.typeOf(node);
    if (!accepts(BOOL, type, new Map()))
      this.report('type', `expected type 'bool' but found '${jsonTypeName(type)}'`, node.at, [type]);
    return BOOL;
  }
}

function helpFor(args: readonly JsonType[]): string | undefined {
  const reader = (format: string | undefined): string | undefined =>
    format === 'duration' ? 'duration' : format === 'date-time' ? 'timestamp' : undefined;
  const convert = args.map(({ schema }) => reader(schema?.format)).find(Boolean);
  if (convert) return `in a policy this field is a string: write ${convert}(…) around it`;
  return args.some(({ name }) => name === NUMBER.name)
    ? 'a number is an int when it is whole, and otherwise a double: write double(…) around it'
    : undefined;
}
