import { KUBE_VERSIONS, memoized } from '../../model/index.js';
import { Checker } from './check/checker.js';
import { literalIssues } from './check/literals.js';
import { macroIssues } from './check/macros.js';
import { referencesIn } from './check/references.js';
import type { Typed } from './check/typed.js';
import { type EnvironmentOptions, environmentFor } from './environment.js';
import type { Meter, Variable } from './plan/frame.js';
import { Planner } from './plan/planner.js';
import { runner } from './plan/run.js';
import type { Expr } from './syntax/ast.js';
import { Malformed, type ParseFailure, refuse } from './syntax/issues.js';
import { parse } from './syntax/parser.js';
import { DYN, type Type } from './types.js';
import type { Result } from './values/model.js';

export interface ProgramOptions<S> extends EnvironmentOptions {
  /** A name may have dots in it, such as `params.root`. */
  variables: Readonly<Record<string, Variable<S>>>;
  /**
   * Lets a CRD's rule work on data with no schema: `self.a__dash__b` reads the key `a-b`, and to `has` and `.?`
   * a null is absent.
   */
  schemaless?: boolean;
}

/** An expression compiled to closures. `S` is what its variables are read from. */
export interface Program<S> {
  readonly source: string;
  readonly ast: Expr;
  readonly checked: Typed;
  readonly type: Type;
  /** The declared variables that it names. */
  readonly uses: ReadonlySet<string>;
  /** The type of a node of `ast`. The argument of `has` is a bool. */
  typeOf(node: Expr): Type;
  /** The node of `ast` that a node of `checked` was made from. */
  writtenAs(node: Typed): Expr;
  /** Adds what it costs to the meter, and gives COST_EXCEEDED if that passes the meter's limit. */
  run(scope: S, meter?: Meter): Result;
}

/** `instantiate` is a bad literal that shows only when constants are folded, such as `int('x')`. */
export type CompileFailure = ParseFailure & { stage: 'parse' | 'check' | 'instantiate' };

export function compile<S>(
  source: string,
  options: ProgramOptions<S>,
): { ok: true; program: Program<S> } | CompileFailure {
  const { variables, schemaless = false } = options;
  const environment = environmentFor(options);
  const parsed = parse(source);
  if (!parsed.ok) return { ...parsed, stage: 'parse' };
  const { ast } = parsed;
  const malformed = macroIssues(ast, environment.profile);
  if (malformed.length > 0) return { ...refuse(source, malformed), stage: 'parse' };

  const checker = new Checker({ environment, variables, schemaless });
  const checked = checker.whole(ast);
  const issues = checker.issues.length > 0 ? checker.issues : literalIssues(checked);
  if (issues.length > 0) return { ...refuse(source, issues), stage: 'check' };

  try {
    const run = runner<S>(new Planner(environment, variables, schemaless).plan(checked).run, checker.hasLoops);
    const types = checker.checked;
    const typeOf = (node: Expr): Type => types.get(node)?.type ?? DYN;
    let written: Map<Typed, Expr> | undefined;
    const writtenAs = (node: Typed): Expr => {
      written ??= new Map(Array.from(types, ([expr, typed]) => [typed, expr]));
      return written.get(node) ?? ast;
    };
    const { uses } = checker;
    return { ok: true, program: { source, ast, checked, type: checked.type, uses, typeOf, writtenAs, run } };
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return { ok: false, stage: 'instantiate', issues: [error], message: error.message };
  }
}

/**
 * The checked tree of an expression that need not compile, with each name that it reads declared as `dyn`. Undefined if
 * it does not parse.
 */
export const untypedTree: (source: string) => Typed | undefined = memoized((source) => {
  const environment = environmentFor({ kubeVersion: KUBE_VERSIONS.at(-1), admission: true });
  const parsed = parse(source);
  if (!parsed.ok) return undefined;
  const variables = Object.fromEntries(referencesIn(parsed.ast).map(({ names }) => [names[0], { type: DYN }]));
  return new Checker({ environment, variables, schemaless: true }).check(parsed.ast);
});
