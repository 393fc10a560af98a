// What a rule reads besides the object, for callers whose input may lack it.
import { clausesOf, withVariables } from '../../rule/index.js';
import type { CompiledPolicy, CompiledRule, Expression } from '../compile/compiled.js';
import { NAMESPACES } from '../compile/context.js';
import type { ContextSelector } from '../types.js';

/** Tells whether some expressions read a name, such as `oldSelf` or `context.nodes`, or any part of it. */
export type Reads = (name: string) => boolean;

/** Variables are followed. */
export function readsOf(rule: CompiledRule, expressions: readonly (Expression | undefined)[]): Reads {
  const present = expressions.filter((expression) => expression !== undefined);
  const read = withVariables(rule, present).flatMap(({ references }) => references.map(({ names }) => names.join('.')));
  return (name) => read.some((one) => `${one}.`.startsWith(`${name}.`) || name.startsWith(`${one}.`));
}

/** What decides whether a rule passes. Its message and its exemptions do not. */
export function verdictReads(rule: CompiledRule): Reads {
  return readsOf(rule, [...rule.guards, rule.condition]);
}

/** The context that a policy's selectors and its rules on writes read, with their messages and exemptions. */
export function contextSelectorsOf(policy: CompiledPolicy): ContextSelector[] {
  const all = policy.rules.map((rule) => readsOf(rule, [...clausesOf(rule), rule.messageExpression]));
  return Object.entries(policy.context).flatMap(([name, selector]) =>
    name === NAMESPACES || all.some((reads) => reads(`context.${name}`)) ? selector : [],
  );
}

export function describeContext({ kind, namespace, name }: ContextSelector): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** Why a rule cannot be judged on files that do not show this context. */
export function needsContext(...selectors: ContextSelector[]): string {
  return `needs the context ${selectors.map(describeContext).join(' or ')}; give it with --context`;
}
