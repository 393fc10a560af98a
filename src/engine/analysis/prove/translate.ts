// A checked CEL tree as terms. It follows the planner in src/engine/cel/plan, which follows the API server.

import { stringifyJson } from '../../../model/index.js';
import {
  BOOL,
  BYTES,
  isAccess,
  isReal,
  nodesOf,
  numberOf,
  operandsOf,
  type Typed,
  type TypedOf,
  toPlain,
  typeName,
  unescapeName,
} from '../../cel/index.js';
import { hasKey } from './equality.js';
import { call } from './functions.js';
import { fieldValue } from './input.js';
import { countItems, everyItem, listItem, listSize, someItem } from './lists.js';
import { loopsWhoseOrderShows } from './map-order.js';
import type { SmtQuery } from './query.js';
import {
  and,
  eq,
  exactlyOr,
  FALSE,
  inRange,
  not,
  or,
  realTerm,
  type SmtTerm,
  stringTerm,
  TRUE,
  Unsupported,
} from './terms.js';
import { arbitraryBool, unknownCall } from './unknown.js';
import {
  branch,
  choose,
  ERROR,
  type Evaluated,
  fromJson,
  given,
  is,
  isBool,
  isScalar,
  type ListSegment,
  mapOfEntries,
  NONE,
  NULL,
  type PlainValue,
  type SmtList,
  type SmtScalar,
  type SmtValue,
  SORTS,
  scalar,
  single,
  some,
  withValue,
  withValues,
} from './values.js';

export interface SmtScope {
  query: SmtQuery;
  /** Throws `Unsupported` for a name that has no encoding. */
  variable(name: string): Evaluated;
  /** Whether a null is absent to `has` and `.?`, as in a policy. */
  nullIsAbsent?: boolean;
  /** Whether the data has values that can make the server panic. */
  mayPanic?: boolean;
}

type Locals = readonly Evaluated[];

/** These hand on one of their operands, which may have another type than the checker found. */
const PASS_ON = new Set(['_?_:_', '_[_]', 'orValue', 'value', 'min', 'max']);
const HASHING = /^(_[=!]=_|_\+_|@in|sets\.\w+|(last)?[iI]ndexOf)$/;

function givesBool(node: Typed): boolean {
  if (node.kind === 'select') return node.testOnly;
  return node.type === BOOL && (node.kind === 'loop' || (node.kind === 'call' && !PASS_ON.has(node.name)));
}

/** The same for trees that mean the same, given the same variables. */
function spell(node: Typed): string {
  const own = Object.entries(node).filter(
    ([key, value]) => key !== 'at' && typeof value !== 'object' && typeof value !== 'function',
  );
  const members =
    node.kind === 'list' ? node.items : node.kind === 'map' ? node.entries : node.kind === 'struct' ? node.fields : [];
  const marks = members.map((member) => [member.optional, 'name' in member && member.name]);
  const literal = node.kind === 'literal' && toPlain(node.value);
  return `${stringifyJson([own, typeName(node.type), marks, literal, String(literal)])}(${operandsOf(node).map(spell)})`;
}

/** The server drops the schema of a list, a map or an object that it takes out of an optional. */
export function withoutSchema(value: SmtValue): SmtValue {
  if (value.kind === 'choice')
    return choose(value.condition, withoutSchema(value.ifTrue), withoutSchema(value.ifFalse));
  return 'input' in value && value.input?.view === 'typed' ? value.input.as('untyped').nonNull().value : value;
}

class Translator {
  private readonly query: SmtQuery;

  /** Those of `ordered` that have turned out to be over a map. */
  private readonly random = new Set<Typed>();

  constructor(
    private readonly scope: SmtScope,
    private readonly ordered: ReadonlySet<Typed>,
  ) {
    this.query = scope.query;
  }

  visit(node: Typed, locals: Locals): Evaluated {
    const { query } = this;
    query.step();
    const { ok, value } = this.exactlyOrUnknown(node, locals);
    return {
      ok: query.share(ok, 'Bool'),
      value: isScalar(value) ? { ...value, term: query.share(value.term, SORTS[value.kind]) } : value,
    };
  }

  /** The nearest test around something with no encoding becomes an unknown function of the variables that it reads. */
  private exactlyOrUnknown(node: Typed, locals: Locals): Evaluated {
    try {
      return this.exactly(node, locals);
    } catch (error) {
      if (!(error instanceof Unsupported) || !givesBool(node) || this.mayPanic(node)) throw error;
    }
    const isRandom = (one: Typed): boolean =>
      this.random.has(one) || (one.kind === 'loop' && this.ordered.has(one) && one.range.type.kind === 'map');
    if (nodesOf(node).some(isRandom)) return arbitraryBool(this.query);
    const asFunction = (): Evaluated => {
      const read = nodesOf(node).filter(
        (one) => one.kind === 'variable' || (one.kind === 'local' && one.slot < locals.length),
      );
      const operands = read
        .map((one) => this.exactly(one, locals))
        .flatMap(({ ok, value }): SmtValue[] => [{ kind: 'bool', term: ok }, value]);
      return unknownCall(this.query, spell(node), operands, BOOL);
    };
    return exactlyOr(asFunction, () => arbitraryBool(this.query));
  }

  private mayPanic(node: Typed): boolean {
    const nodes = nodesOf(node);
    if (!this.scope.mayPanic && !nodes.some(({ type }) => type === BYTES)) return false;
    const hashes = ({ name, args: [first] }: TypedOf<'call'>): boolean =>
      HASHING.test(name) && (first?.type.kind !== 'scalar' || first.type === BYTES);
    return nodes.some(
      (one) =>
        one.kind === 'map' || (one.kind === 'loop' && one.form === 'entries') || (one.kind === 'call' && hashes(one)),
    );
  }

  private exactly(node: Typed, locals: Locals): Evaluated {
    switch (node.kind) {
      case 'literal':
        if (isReal(node.value)) return scalar('double', realTerm(Number(numberOf(node.value))));
        if (typeof node.value === 'object' && node.value !== null) throw new Unsupported();
        return given(fromJson(node.value));
      case 'typeName':
        return scalar('type', stringTerm(node.name));
      case 'variable':
        return this.scope.variable(node.name);
      case 'local':
        return locals[node.slot] as Evaluated;
      case 'select':
        return this.access(node, locals);
      case 'call':
        return isAccess(node) ? this.access(node, locals) : this.call(node, locals);
      case 'loop':
        return withValue(this.visit(node.range, locals), (range) => this.loop(node, range, locals));
      case 'list':
        return this.list(node, locals);
      case 'map':
        return this.map(node, locals);
      default:
        throw new Unsupported();
    }
  }

  private list({ items }: TypedOf<'list'>, locals: Locals): Evaluated {
    const results = items.map(({ value }) => this.visit(value, locals));
    const segments = results.map(({ value }, index) => {
      if (!items[index]?.optional) return single(given(value));
      if (value.kind !== 'optional') throw new Unsupported();
      return single(given(value.value), value.has);
    });
    return given({ kind: 'list', segments }, and(...results.map(({ ok }) => ok)));
  }

  private map({ entries }: TypedOf<'map'>, locals: Locals): Evaluated {
    const results = entries.map(({ key, value, optional }) => {
      if (optional || key.kind !== 'literal' || typeof key.value !== 'string') throw new Unsupported();
      return { key: key.value, ...this.visit(value, locals) };
    });
    return given(
      mapOfEntries(new Map(results.map(({ key, value }) => [key, value]))),
      and(...results.map(({ ok }) => ok)),
    );
  }

  private call(node: TypedOf<'call'>, locals: Locals): Evaluated {
    const { name, args } = node;
    const operand = (index: number) => (): Evaluated => this.visit(args[index] as Typed, locals);
    if (name === '_&&_' || name === '_||_') {
      const [a, b] = [operand(0)(), operand(1)()];
      const decisive = name === '_||_';
      const decides = or(is(a, decisive), is(b, decisive));
      return scalar('bool', decisive ? decides : not(decides), or(decides, and(isBool(a), isBool(b))));
    }
    if (name === '_?_:_')
      return withValue(operand(0)(), (test) =>
        test.kind === 'bool' ? branch(test.term, operand(1), operand(2)) : ERROR,
      );
    if (name === 'or' || name === 'orValue') {
      return withValue(operand(0)(), (first) =>
        first.kind === 'optional'
          ? branch(first.has, () => given(name === 'or' ? first : first.value), operand(1))
          : given(first),
      );
    }
    // The server does not evaluate the left side of `in []`.
    if (name === '@in' && args[1]?.kind === 'list' && args[1].items.length === 0) throw new Unsupported();
    return withValues(
      args.map((arg) => this.visit(arg, locals)),
      (operands) => {
        if (operands.some((one) => isScalar(one) && one.typeName === 'bytes') && name === '@in')
          throw new Unsupported();
        return call(this.query, node, operands);
      },
    );
  }

  /** `forPresence` asks only whether the member is null or an error, which leaves the rest of its schema out. */
  private lookUp(owner: PlainValue, key: PlainValue, forPresence: boolean): { found: SmtTerm; member(): Evaluated } {
    const { query } = this;
    if (owner.kind === 'list' && key.kind === 'int')
      return { found: inRange(key.term, listSize(query, owner)), member: () => listItem(query, owner, key.term) };
    if (key.kind !== 'string') throw new Unsupported();
    if (owner.kind === 'map') return { found: hasKey(query, owner, key.term), member: () => owner.get(key.term) };
    if (owner.kind === 'null' || isScalar(owner)) return { found: FALSE, member: () => ERROR };
    if (owner.kind !== 'object' || key.literal === undefined) throw new Unsupported();
    const typed = owner.input.view === 'typed';
    const name = typed ? unescapeName(key.literal) : key.literal;
    if (name === undefined) throw new Unsupported();
    const field = owner.input.field(name);
    const { present, input } = field;
    if (input?.schema.nullable) input.read();
    const isNull = input?.isNull ?? FALSE;
    const member = (): Evaluated => {
      if (forPresence && !input?.mayFail) return given(typed ? PRESENT : choose(isNull, NULL, PRESENT));
      return typed && input ? input.nonNull() : fieldValue(field);
    };
    // A typed object hides a null field.
    return { found: and(present, typed ? not(isNull) : TRUE), member };
  }

  private access(last: Typed, locals: Locals): Evaluated {
    const steps: { key(): Evaluated; optional: boolean }[] = [];
    let start = last;
    do {
      const node = start as TypedOf<'select' | 'call'>;
      if (node.kind === 'select') steps.unshift({ key: () => given(fromJson(node.field)), optional: node.optional });
      else steps.unshift({ key: () => this.visit(node.args[1] as Typed, locals), optional: node.name === '_[?_]' });
      start = node.kind === 'select' ? node.operand : (node.args[0] as Typed);
    } while (isAccess(start) && !(start.kind === 'select' && start.testOnly));

    const testOnly = last.kind === 'select' && last.testOnly;
    const absent = testOnly ? scalar('bool', FALSE) : NONE;
    const follow = (value: SmtValue, index: number, wasOptional: boolean): Evaluated => {
      const step = steps[index];
      if (!step) return testOnly ? scalar('bool', TRUE) : wasOptional ? some(value) : given(value);
      const optional = wasOptional || step.optional;
      const tested = testOnly && index === steps.length - 1;
      const missing = optional || tested ? absent : ERROR;
      return withValues([given(value), step.key()], ([owner, key]) => {
        const { found, member } = this.lookUp(owner as PlainValue, key as PlainValue, tested);
        const hidesNull = this.scope.nullIsAbsent && (optional || tested);
        const next = (): Evaluated =>
          withValue(member(), (one) => (one.kind === 'null' && hidesNull ? absent : follow(one, index + 1, optional)));
        return branch(found, next, () => missing);
      });
    };
    return withValue(this.visit(start, locals), (value) =>
      value.kind === 'optional'
        ? branch(
            value.has,
            () => follow(withoutSchema(value.value), 0, true),
            () => absent,
          )
        : follow(value, 0, false),
    );
  }

  private loop(node: TypedOf<'loop'>, range: PlainValue, outer: Locals): Evaluated {
    const { query } = this;
    const { form, filter, body } = node;
    const run = (part: Typed, ...variables: Evaluated[]): Evaluated =>
      this.visit(part, [...outer.slice(0, node.slot), ...variables]);
    if (form === 'bind' || form === 'flatBind') {
      if (range.kind !== 'optional') return ERROR;
      const result = (): Evaluated => run(body, given(range.value));
      return branch(range.has, form === 'bind' ? () => withValue(result(), some) : result, () => NONE);
    }
    if (range.kind !== 'list' && range.kind !== 'map') throw new Unsupported();
    if (range.kind === 'map' && this.ordered.has(node)) {
      this.random.add(node);
      throw new Unsupported();
    }
    // The list of what `part` gives on each pass.
    const results = (part: Typed): SmtList => {
      const { segments } = range.kind === 'map' ? range.keys : range;
      const positional = node.twoVariables && range.kind === 'list';
      if (positional && (segments.length > 1 || segments[0]?.keeps)) throw new Unsupported();
      const pass = (index: SmtTerm, item: Evaluated): Evaluated => {
        if (!node.twoVariables) return run(part, item);
        return range.kind === 'map'
          ? run(part, item, range.get((item.value as SmtScalar).term))
          : run(part, scalar('int', index), item);
      };
      return {
        kind: 'list',
        segments: segments.map((segment) => ({ ...segment, at: (index) => pass(index, segment.at(index)) })),
      };
    };
    const bodies = results(body);
    if (form === 'all' || form === 'exists') {
      const decisive = form === 'exists';
      const decides = someItem(query, bodies, (one) => is(one, decisive));
      return scalar('bool', decisive ? decides : not(decides), or(decides, everyItem(query, bodies, isBool)));
    }
    if (form === 'existsOne')
      return scalar(
        'bool',
        eq(
          countItems(query, bodies, (one) => is(one, true)),
          '1',
        ),
        everyItem(query, bodies, isBool),
      );
    if (form !== 'list') throw new Unsupported();
    const tests = filter && results(filter);
    const segments = bodies.segments.map((segment, at): ListSegment => {
      const test = tests?.segments[at];
      return test
        ? { ...segment, keeps: (index) => and(segment.keeps?.(index) ?? TRUE, is(test.at(index), true)) }
        : segment;
    });
    const ok = and(
      tests ? everyItem(query, tests, isBool) : TRUE,
      everyItem(query, { kind: 'list', segments }, (one) => one.ok),
    );
    return given(
      {
        kind: 'list',
        segments: segments.map((segment) => ({ ...segment, at: (index) => given(segment.at(index).value) })),
      },
      ok,
    );
  }
}

const PRESENT: SmtValue = { kind: 'bool', term: TRUE };

/** Throws `Unsupported` unless the expression has an encoding or is a test. */
export function translate(checked: Typed, scope: SmtScope): Evaluated {
  return new Translator(scope, loopsWhoseOrderShows(checked)).visit(checked, []);
}

/** An expression whose result matters only if it is a bool. */
export function translateTest(checked: Typed, scope: SmtScope): Evaluated {
  return exactlyOr(
    () => translate(checked, scope),
    () => arbitraryBool(scope.query),
  );
}
