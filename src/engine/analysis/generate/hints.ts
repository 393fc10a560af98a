// Search hints from CEL expressions: the fields that they read, and the constants that they compare each with.

import { cached, EACH, type KeyPath, memoized, own, stringifyJson } from '../../../model/index.js';
import { keepsItems, operandsOf, type Typed, type TypedOf, toPlain, untypedTree } from '../../cel/index.js';
import type { LoweredRule } from '../../rule/index.js';
import { FUNCTION_SAMPLES } from './samples.js';

/** With the variables and the params of a policy or a VAP, if the expression may read those. */
export interface Guide extends Partial<Pick<LoweredRule, 'definitions' | 'params'>> {
  /** CEL. One that does not parse gives no hints. */
  expression: string;
  /** Where each name that it reads is, such as `{self: ['spec', 'ports', EACH]}`. A name may have dots. */
  roots: Readonly<Record<string, KeyPath>>;
}

export interface Literals {
  /** A number is also a size to try, for a string, a list or a map. */
  constants: unknown[];
  patterns: string[];
}

export interface FieldHint extends Literals {
  path: KeyPath;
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

const NOTHING: Provenance = { is: [], from: [], constants: [] };
const TAKES_PATTERN = new Set(['matches', 'find', 'findAll']);
const KEEPS_VALUE = new Set(['orValue', 'value', 'or', 'dyn', 'optional.of', 'slice', 'sort', 'distinct', 'reverse']);
const GIVES_ITEM = new Set(['first', 'last', 'min', 'max', 'sum']);
const ARITHMETIC = new Set(['_+_', '_-_', '_*_', '_/_', '_%_']);
const COMPARISONS = new Set(['_==_', '_!=_', '_<_', '_<=_', '_>_', '_>=_', '@in']);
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

/** Such as `variables.current`, for a variable and the fields that are selected from it. */
function nameOf(node: Typed): string {
  return node.kind === 'select' ? `${nameOf(node.operand)}.${node.field}` : node.kind === 'variable' ? node.name : '';
}

class HintCollector {
  private readonly defined = new Map<string, Provenance>();

  constructor(
    private readonly guide: Guide,
    private readonly hints: Hints,
    private readonly fields: Map<string, FieldHint>,
  ) {}

  source(text: string): Provenance {
    const tree = untypedTree(text);
    return tree ? this.read(tree, []) : NOTHING;
  }

  private field(path: KeyPath): FieldHint {
    return cached(this.fields, JSON.stringify(path), () => ({ path, constants: [], patterns: [] }));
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
    const { roots, definitions, params } = this.guide;
    if (Object.hasOwn(roots, name)) return { ...NOTHING, is: [this.field(roots[name] as KeyPath).path] };
    const param = name.startsWith('params.') ? own(params, name.slice('params.'.length)) : undefined;
    const variable = definitions?.find((one) => `variables.${one.name}` === name);
    if ((variable || param !== undefined) && !this.defined.has(name)) {
      // A definition that names itself finds this first.
      this.defined.set(name, NOTHING);
      this.defined.set(name, this.source(variable?.program.source ?? stringifyJson(param)));
    }
    return this.defined.get(name);
  }

  /** `locals` are the loop variables, by slot. */
  private read(node: Typed, locals: readonly Provenance[]): Provenance {
    if (node.kind === 'local') return locals[node.slot] ?? NOTHING;
    if (node.kind === 'loop') return this.loop(node, locals);
    const known = this.named(nameOf(node));
    const operands = known ? [known] : operandsOf(node).map((operand) => this.read(operand, locals));
    if (node.kind === 'call') return this.call(node, operands);
    if (node.kind === 'select') {
      const field = known ?? this.below(merged(operands), node.field);
      return node.testOnly ? NOTHING : field;
    }
    if (node.kind !== 'literal') return merged(operands);
    const constants = [toPlain(node.value)];
    addTo(this.hints.constants, constants);
    return { ...NOTHING, constants };
  }

  private loop(node: TypedOf<'loop'>, outer: readonly Provenance[]): Provenance {
    const range = this.read(node.range, outer);
    const binds = node.form === 'bind' || node.form === 'flatBind';
    const locals = [...outer, ...(node.twoVariables ? [NOTHING] : []), binds ? range : this.below(range, EACH)];
    if (node.filter) this.read(node.filter, locals);
    const body = this.read(node.body, locals);
    if (binds) return body;
    return keepsItems(node) ? range : { ...body, is: [], from: [...body.is, ...body.from] };
  }

  private call({ name, args: [, index] }: TypedOf<'call'>, operands: Provenance[]): Provenance {
    const [first = NOTHING, second = NOTHING] = operands;
    if (name === '_&&_' || name === '_||_') return NOTHING;
    if (name === '_?_:_') return merged(operands.slice(1));
    if (name === '!_' || name === '-_') return first;
    if (name === '_[_]' || name === '_[?_]')
      return this.below(first, index?.kind === 'literal' && typeof index.value === 'string' ? index.value : EACH);
    if (GIVES_ITEM.has(name)) return this.below(merged(operands), EACH);
    if (TAKES_PATTERN.has(name)) {
      const patterns = second.constants.filter((constant) => typeof constant === 'string');
      for (const literals of [this.hints, ...[...first.is, ...first.from].map((path) => this.field(path))]) {
        addTo(literals.patterns, patterns);
      }
      return this.meet([first]);
    }
    const met = this.meet(operands);
    if (ARITHMETIC.has(name)) return { ...met, is: merged(operands).is };
    if (COMPARISONS.has(name)) return NOTHING;
    for (const path of met.from) addTo(this.field(path).constants, FUNCTION_SAMPLES.get(name) ?? []);
    return KEEPS_VALUE.has(name) ? merged(operands) : met;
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
