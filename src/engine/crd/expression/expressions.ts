// Compiles a rule or a messageExpression against the type of `self`.

import { cached, type KubeVersion } from '../../../model/index.js';
import { compile, estimateCost, optionalOf, type Program, parse, typeName } from '../../cel/index.js';
import { findOldSelf, type LoweredRule, lowerCrdRule } from '../../rule/index.js';
import { type CrdRule, type Schema, type SchemaNode, type SchemaType, schemaType } from '../../schema/index.js';
import type { Fault } from '../faults.js';
import type { RuleScope } from '../types.js';
import { shapeId } from './shape-id.js';

/** The `detail` is in the server's words. */
export interface RuleFailure extends Pick<Fault, 'detail' | 'summary' | 'offset' | 'issues'> {
  stage: 'parse' | 'check' | 'result' | 'instantiate';
}

type Compiled = { usesOldSelf: boolean; program: Program<RuleScope>; cost(): bigint; failure?: undefined };
type NotCompiled = { usesOldSelf: boolean; program?: undefined; failure: RuleFailure };
type RuleExpression = Compiled | NotCompiled;

/** `declared` is the CRD's own rule, which has another `entry` if the text was replaced. */
type CompiledAt = CrdRule & { declared: CrdRule; compiler: RuleCompiler };
export type RunnableRule = CompiledAt & Compiled & LoweredRule<Compiled>;
export type PreparedRule = RunnableRule | (CompiledAt & NotCompiled);

const WORDING = {
  rule: {
    type: 'bool',
    compile: 'compilation failed',
    instantiate: 'program instantiation failed',
    result: 'cel expression must evaluate to a bool',
  },
  messageExpression: {
    type: 'string',
    compile: 'messageExpression compilation failed',
    instantiate: 'messageExpression instantiation failed',
    result: 'messageExpression must evaluate to a string',
  },
};

type Role = keyof typeof WORDING;

/** Where an expression first names `oldSelf`. Undefined if it does not, or does not parse. */
export function oldSelfOffset(source: string): number | undefined {
  const parsed = parse(source);
  return parsed.ok ? findOldSelf(parsed.ast)?.start : undefined;
}

/** The expressions that have been compiled for one type of `self`. */
export class RuleCompiler {
  private readonly compiled = new Map<string, RuleExpression>();

  constructor(
    readonly self: SchemaType,
    private readonly kubeVersion: KubeVersion | undefined,
  ) {}

  /** The lowered form, which is what is run, costed and analyzed. */
  rule(declared: CrdRule, entry = declared.entry): PreparedRule {
    const expression = this.expression(entry.rule, 'rule', entry.optionalOldSelf);
    const rule = { ...declared, entry, declared, compiler: this };
    if (expression.failure) return { ...rule, ...expression };
    return { ...rule, ...expression, ...lowerCrdRule(expression, rule, entry.optionalOldSelf) };
  }

  expression(source: string, role: Role, optionalOldSelf: boolean | undefined): RuleExpression {
    const key = `${role} ${optionalOldSelf === true} ${source}`;
    return cached(this.compiled, key, () => this.compile(source, role, optionalOldSelf));
  }

  private compile(source: string, role: Role, optionalOldSelf: boolean | undefined): RuleExpression {
    const { self, kubeVersion } = this;
    const words = WORDING[role];
    const variables = {
      self: { type: self.type, read: (scope: RuleScope) => scope.self },
      oldSelf: { type: optionalOldSelf ? optionalOf(self.type) : self.type, read: (scope: RuleScope) => scope.oldSelf },
    };
    const outcome = compile<RuleScope>(source, { variables, kubeVersion });
    if (!outcome.ok) {
      const { stage, message, issues } = outcome;
      const summary = stage === 'instantiate' ? words.instantiate : words.compile;
      const failure = { stage, detail: `${summary}: ${message}`, summary, offset: issues[0]?.offset };
      if (stage === 'instantiate') return { usesOldSelf: oldSelfOffset(source) !== undefined, failure };
      return { usesOldSelf: false, failure: { ...failure, issues } };
    }
    const { program } = outcome;
    if (typeName(program.type) !== words.type) {
      return { usesOldSelf: false, failure: { stage: 'result', detail: words.result, summary: words.result } };
    }
    let estimate: bigint | undefined;
    const cost = (): bigint => {
      estimate ??= estimateCost(program, self);
      return estimate;
    };
    return { usesOldSelf: findOldSelf(program.ast) !== undefined, program, cost };
  }
}

/** Real CRDs repeat the same rules on the same shapes many times, within one CRD and among its variants. */
const compilers = new Map<string, RuleCompiler | undefined>();
const MOST_COMPILERS = 5000;

/** The compiler for a node's rules, where `schema` types `self`. Undefined if CEL has no type for that. */
export function compilerFor(
  { resourceRoot, origin }: SchemaNode,
  schema: Schema | undefined,
): RuleCompiler | undefined {
  const { kubeVersion } = origin;
  if (schema === undefined) return undefined;
  if (compilers.size >= MOST_COMPILERS) compilers.clear();
  return cached(compilers, `${shapeId(schema)} ${resourceRoot} ${kubeVersion}`, () => {
    const self = schemaType(schema, resourceRoot, kubeVersion);
    return self && new RuleCompiler(self, kubeVersion);
  });
}
