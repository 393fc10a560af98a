// Turning a policy's expressions into CEL for a place that has fewer names than a policy does.

import {
  DUPLICATES,
  type Expr,
  type ExprOf,
  escapeName,
  parse,
  presenceTestOf,
  print,
  typeName,
  unescapeName,
} from '../../engine/cel/index.js';
import type { CompiledPolicy, CompiledRule, CompiledVariable, Expression } from '../../engine/policy/index.js';
import { verdictOf } from '../../engine/rule/index.js';
import { DiagnosticError, diagnosticAt, oneLine } from '../../model/index.js';

export interface Inlining {
  policy: CompiledPolicy;
  /** These are written out in place of each use. Others stay `variables.NAME`. */
  variables: readonly CompiledVariable[];
  /** CEL to put in place of names such as `context`. */
  names: Readonly<Record<string, string>>;
  /** Whether the target has no schema, so that values are dyn and field names are not escaped. */
  untyped: boolean;
}

/** The longest expression that the API server parses, in code points. */
const MAX_LENGTH = 100_000;
const TOO_LONG = `with its variables written out at each use, this passes the API server's limit of ${MAX_LENGTH} characters; use them fewer times, or leave out the rules that read it with --omit`;

/** `all.duplicates()` in the functions that the API server has. */
const SLOW_DUPLICATES = 'all.filter(one, all.indexOf(one) != all.lastIndexOf(one))';

/** In a policy a null is absent to `.?`; the server needs telling. */
const NULL_TO_NONE = '.optFlatMap(value, dyn(value) == null ? optional.none() : optional.of(dyn(value)))';

/** A JSON value as a CEL literal. Kubernetes wants the members of a list or map to be of one type. */
export function literal(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return value.toExponential();
  if (typeof value !== 'object' || value === null) return String(value);
  const members = Object.values(value);
  const alike = members.every((member) => typeof member === 'string') || members.every(Number.isSafeInteger);
  const member = (item: unknown): string => (alike ? literal(item) : `dyn(${literal(item)})`);
  if (Array.isArray(value)) return `[${value.map(member).join(', ')}]`;
  return `{${Object.entries(value).map(([key, item]) => `${literal(key)}: ${member(item)}`)}}`;
}

/** `.?name`, or `[?'name']` for a name that a select cannot spell. */
export function optionalField(name: string): string {
  return escapeName(name) === name ? `.?${name}` : `[?${literal(name)}]`;
}

/** The same CEL on one line, with only the parentheses that it needs. */
export function tidy(text: string): string {
  const parsed = parse(text);
  if (!parsed.ok)
    throw new Error(`the exported expression is more than the API server can parse: ${parsed.issues[0]?.message}`);
  return print(parsed.ast);
}

/** CEL that is true where the rule holds, is not reached because of a `when`, or is exempt. */
export function conditionOf(rule: CompiledRule, text: (expression: Expression) => string): string {
  return verdictOf<Expression, string>(rule, {
    holds: (clause) => (clause ? text(clause) : 'true'),
    guarded: (guard, body) => `(${text(guard)} ? ${body()} : true)`,
    any: (alternatives) => alternatives.join(' || '),
  });
}

export function plainMessage({ message, condition }: CompiledRule): string {
  return oneLine(message ?? `failed rule: ${condition.program.source}`);
}

/** The expression, or one part of it, in parentheses, with its params and the given variables and names written out. */
export function inline(
  { program, references, origin }: Expression,
  inlining: Inlining,
  part: Expr = program.ast,
): string {
  const { policy, variables, names, untyped } = inlining;
  const constant = (value: unknown): string => (untyped ? `dyn(${literal(value)})` : `(${literal(value)})`);
  // To `has` and `.?`, a param that is null is absent.
  const present = Object.fromEntries(Object.entries(policy.params).filter(([, value]) => value !== null));
  const texts = new Map<Expr, string>();
  let length = 0;
  for (const {
    names: [root = '', first = ''],
    nodes: [rootNode, firstNode],
  } of references) {
    const variable = root === 'variables' && variables.find(({ name }) => name === first);
    const text = root === 'params' ? constant(present) : Object.hasOwn(names, root) && `(${names[root]})`;
    if (text && rootNode) texts.set(rootNode, text);
    if (firstNode?.kind !== 'select' || firstNode.optional) continue;
    if (variable) {
      const written = inline(variable, inlining);
      length += [...written].length;
      if (length > MAX_LENGTH) throw new DiagnosticError([diagnosticAt('export', origin, TOO_LONG)]);
      texts.set(firstNode, written);
    }
    if (root === 'params') texts.set(firstNode, constant(policy.params[first]));
  }

  // A name prints as it is, so one can stand for any finished text.
  const finished = (node: Expr, name: string): Expr => ({ ...node, kind: 'ident', name });
  const text = (node: Expr): string => `(${print(rewrite(node))})`;
  const rewrite = (node: Expr): Expr => {
    const mayHoldNull = untyped && isAccess(node) && typeName(program.typeOf(node)) === 'optional_type(dyn)';
    return mayHoldNull ? finished(node, `(${print(rewriteChain(node))})${NULL_TO_NONE}`) : rewriteChain(node);
  };
  const rewriteChain = (node: Expr): Expr => {
    const replacement = texts.get(node);
    if (replacement !== undefined) return finished(node, replacement);
    if (node.kind === 'call' && node.name === DUPLICATES.name && node.target)
      return finished(node, `[${text(node.target)}].map(all, ${SLOW_DUPLICATES})[0]`);
    const tested = node.kind === 'call' ? presenceTestOf(node) : undefined;
    const select = tested ?? node;
    if (select.kind === 'select') {
      const key = unescapeName(select.field) ?? select.field;
      const operand = (): string => `(${print(rewriteChain(select.operand))})`;
      if (tested && texts.has(tested)) return finished(node, `(${literal(key)} in ${operand()})`);
      if (tested && untyped) return finished(node, `(dyn${operand()}${optionalField(key)}.orValue(null) != null)`);
      if (!tested && untyped && key !== select.field)
        return finished(node, `${operand()}[${select.optional ? '?' : ''}${literal(key)}]`);
    }
    if (node.kind === 'literal') return node;
    return mapFields(node, (child) =>
      (isAccess(node) && child === node.operand ? rewriteChain : rewrite)(child),
    ) as Expr;
  };
  return text(part);
}

function isAccess(node: Expr): node is ExprOf<'select' | 'index'> {
  return node.kind === 'select' || node.kind === 'index';
}

/** A copy of a node, or of a list or entry in one, with each node directly below it rewritten. */
function mapFields(holder: object, rewrite: (node: Expr) => Expr): object {
  const visit = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    return 'kind' in value ? rewrite(value as Expr) : mapFields(value, rewrite);
  };
  if (Array.isArray(holder)) return holder.map(visit);
  return Object.fromEntries(Object.entries(holder).map(([key, value]) => [key, visit(value)]));
}
