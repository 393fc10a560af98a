// Search hints from CEL expressions: the fields that they read, and the constants that they compare each with.

import { EACH, type KeyPath, memoized } from '../../../model/index.js';
import {
  children,
  dottedName,
  type Expr,
  type ExprOf,
  macroOf,
  parse,
  presenceTestOf,
  toPlain,
  unescapeName,
} from '../../cel/index.js';
import { FUNCTION_SAMPLES } from './samples.js';

export interface Guide {
  /** CEL. One that does not parse gives no hints. */
  expression: string;
  /** Where each name that it reads is, such as `{self: ['spec', 'ports', EACH]}`. A name may have dots. */
  roots: Readonly<Record<string, KeyPath>>;
  /** Names that stand for other expressions, such as `variables.current`. */
  definitions?: Readonly<Record<string, string>> | undefined;
}

export interface Literals {
  /** A number is also a size to try, for a string, a list or a map. */
  constants: unknown[];
  patterns: string[];
}

export interface FieldHint extends Literals {
  path: KeyPath;
  /** Whether its whole value is compared with another. */
  compared?: boolean;
}

export interface Hints extends Literals {
  fields: FieldHint[];
}

/** What an expression's value comes from. */
interface Provenance {
  /** Fields that it is, so that more can be selected from it. */
  is: KeyPath[];
  /** Fields that it is computed from. */
  from: KeyPath[];
  constants: unknown[];
}

type Provenances = ReadonlyMap<string, Provenance>;

const NOTHING: Provenance = { is: [], from: [], constants: [] };
const TAKES_PATTERN = new Set(['matches', 'find', 'findAll']);
const KEEPS_VALUE = new Set(['orValue', 'value', 'or', 'dyn', 'of', 'slice', 'sort', 'distinct', 'reverse']);
const GIVES_ITEM = new Set(['first', 'last', 'min', 'max', 'sum']);
const ARITHMETIC = new Set(['+', '-', '*', '/', '%']);
/** Definitions that build on one another could otherwise double a provenance at each step. */
const MOST_KEPT = 64;

function merged(provenances: Provenance[]): Provenance {
  return {
    is: provenances.flatMap(({ is }) => is).slice(0, MOST_KEPT),
    from: provenances.flatMap(({ from }) => from).slice(0, MOST_KEPT),
    constants: [...new Set(provenances.flatMap(({ constants }) => constants))],
  };
}

function addTo<T>(list: T[], items: readonly T[]): void {
  for (const item of items) if (!list.includes(item)) list.push(item);
}

class HintCollector {
  private readonly defined = new Map<string, Provenance>();

  constructor(
    private readonly guide: Guide,
    private readonly hints: Hints,
    private readonly fields: Map<string, FieldHint>,
  ) {}

  source(text: string): Provenance {
    const parsed = parse(text);
    return parsed.ok ? this.read(parsed.ast, new Map()) : NOTHING;
  }

  private field(path: KeyPath): FieldHint {
    const key = JSON.stringify(path);
    const field = this.fields.get(key) ?? { path, constants: [], patterns: [], compared: false };
    this.fields.set(key, field);
    return field;
  }

  private below({ is, from, constants }: Provenance, key: string): Provenance {
    return { is: is.map((path) => this.field([...path, key]).path), from, constants };
  }

  /** Records the operands' constants as values to try for the operands' fields. */
  private meet(operands: Provenance[]): Provenance {
    const { is, from, constants } = merged(operands);
    for (const path of [...is, ...from]) addTo(this.field(path).constants, constants);
    return { is: [], from: [...is, ...from], constants };
  }

  private named(name: string): Provenance | undefined {
    const { roots, definitions = {} } = this.guide;
    if (Object.hasOwn(roots, name)) return { ...NOTHING, is: [this.field(roots[name] as KeyPath).path] };
    if (Object.hasOwn(definitions, name) && !this.defined.has(name)) {
      // A definition that names itself finds this first.
      this.defined.set(name, NOTHING);
      this.defined.set(name, this.source(definitions[name] as string));
    }
    return this.defined.get(name);
  }

  private read(node: Expr, scope: Provenances): Provenance {
    const name = dottedName(node);
    const known = name === undefined ? undefined : (scope.get(name) ?? this.named(name));
    if (known) return known;
    if (node.kind === 'call') return this.call(node, scope);
    const operands = children(node).map((child) => this.read(child, scope));
    const [first = NOTHING, ...others] = operands;
    switch (node.kind) {
      case 'literal': {
        const constants = [toPlain(node.value)];
        addTo(this.hints.constants, constants);
        return { ...NOTHING, constants };
      }
      case 'select': {
        const key = unescapeName(node.field) ?? node.field;
        return this.named(`${dottedName(node.operand)}.${key}`) ?? this.below(first, key);
      }
      case 'index': {
        const key = node.index.kind === 'literal' ? node.index.value : undefined;
        return this.below(first, typeof key === 'string' ? key : EACH);
      }
      case 'binary': {
        if (node.op === '&&' || node.op === '||') return NOTHING;
        const met = this.meet(operands);
        if (ARITHMETIC.has(node.op)) return { ...met, is: merged(operands).is };
        for (const path of merged(operands).is) this.field(path).compared = true;
        return NOTHING;
      }
      case 'conditional':
        return merged(others);
      default:
        return merged(operands);
    }
  }

  private call(node: ExprOf<'call'>, scope: Provenances): Provenance {
    const macro = macroOf(node, true);
    if (macro) {
      const range = this.read(macro.range, scope);
      const binds = macro.form === 'bind' || macro.form === 'flatBind';
      const inner = new Map(scope);
      for (const variable of macro.variables) inner.set(dottedName(variable) ?? '', NOTHING);
      inner.set(dottedName(macro.variables.at(-1) as Expr) ?? '', binds ? range : this.below(range, EACH));
      if (macro.filter) this.read(macro.filter, inner);
      const body = this.read(macro.body, inner);
      if (binds) return body;
      return node.name === 'filter' || node.name === 'sortBy'
        ? range
        : { ...body, is: [], from: [...body.is, ...body.from] };
    }
    const operands = children(node).map((child) => this.read(child, scope));
    if (presenceTestOf(node)) return NOTHING;
    if (GIVES_ITEM.has(node.name)) return this.below(merged(operands), EACH);
    if (TAKES_PATTERN.has(node.name)) {
      const [subject = NOTHING, pattern = NOTHING] = operands;
      const patterns = pattern.constants.filter((constant) => typeof constant === 'string');
      for (const literals of [this.hints, ...[...subject.is, ...subject.from].map((path) => this.field(path))]) {
        addTo(literals.patterns, patterns);
      }
      return this.meet([subject]);
    }
    const met = this.meet(operands);
    for (const path of met.from) addTo(this.field(path).constants, FUNCTION_SAMPLES.get(node.name) ?? []);
    return KEEPS_VALUE.has(node.name) ? merged(operands) : met;
  }
}

export function hintsFrom(guides: readonly Guide[]): Hints {
  const hints: Hints = { fields: [], constants: [], patterns: [] };
  const fields = new Map<string, FieldHint>();
  for (const guide of guides) new HintCollector(guide, hints, fields).source(guide.expression);
  hints.constants = hints.constants.filter((constant) => !hints.patterns.includes(constant as string));
  return { ...hints, fields: [...fields.values()] };
}

/** A rule whose `self` is at `path`. */
export function guideFor(expression: string, path: KeyPath): Guide {
  return { expression, roots: { self: path, oldSelf: path } };
}

/** The fields below `self` and `oldSelf` that a rule names. */
export const fieldsRead: (expression: string) => readonly FieldHint[] = memoized(
  (expression) => hintsFrom([guideFor(expression, [])]).fields,
);
