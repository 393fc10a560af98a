// Finds the rules that end in an error, and so count as violated, when one of the policy's context entries is absent.

import type { Diagnostic } from '../../../model/index.js';
import { type Expr, nodesOf } from '../../cel/index.js';
import { alwaysPasses, executeRule, type MissingField, onSomePath, withVariables } from '../../rule/index.js';
import type { CompiledPolicy, CompiledRule, Expression } from '../compile/compiled.js';
import { readsOf } from '../evaluate/inputs.js';

/** `context.?entry` is the usual spelling, and cannot fail unless `value()` is called on it. */
function mayFailOn({ references, program }: Expression, entry: string): boolean {
  return references.some(
    ({ names: [root, name], nodes: [, read] }) =>
      root === 'context' &&
      name === entry &&
      ((read && 'optional' in read && !read.optional) ||
        nodesOf(program.checked).some((node) => node.kind === 'call' && node.name === 'value')),
  );
}

/** Variables that do not depend on the entry are left undefined, so that their branches add no paths to search. */
function narrowedTo(entry: string, rule: CompiledRule): CompiledRule {
  const definitions = rule.definitions.filter((variable) => readsOf(rule, [variable])(`context.${entry}`));
  return { ...rule, definitions };
}

/** Whether the rule is sure to pass every write while this context entry is absent. */
export function passesWithout(rule: CompiledRule, entry: string): boolean {
  return alwaysPasses(narrowedTo(entry, rule), { withoutContext: entry });
}

/** A read that ends the rule in an error while the entry is absent. */
function failingRead(rule: CompiledRule, entry: string): MissingField | undefined {
  if (!withVariables(rule, [...rule.guards, rule.condition]).some((one) => mayFailOn(one, entry))) return undefined;
  const narrowed = narrowedTo(entry, rule);
  let found: MissingField | undefined;
  onSomePath((pc) => {
    const outcome = executeRule(narrowed, pc, { withoutContext: entry });
    if (typeof outcome !== 'boolean' && outcome.holder?.key === 'context') found = outcome;
    return found !== undefined;
  });
  return found;
}

export function checkContext(policy: CompiledPolicy): Diagnostic[] {
  return Object.entries(policy.context).flatMap(([entry, selector]) => {
    const reported = new Set<Expr>();
    return policy.rules.flatMap((rule): Diagnostic[] => {
      const read = failingRead(rule, entry);
      if (!read || reported.has(read.node)) return [];
      const { node } = read;
      reported.add(node);
      const isList = selector.name === undefined;
      const effect = { deny: 'denies', warn: 'warns of', audit: 'records' }[rule.action];
      return [
        {
          code: 'context-absent',
          message: `when context.${entry} is absent, the rule ${rule.id} ends in an error and ${effect} every write that reaches this`,
          at: { ...(read.within as Expression).origin, span: { start: node.start, end: node.end } },
          notes: [
            isList
              ? `it is absent when ${selector.resource} cannot be listed`
              : `it is absent when that ${selector.kind} does not exist or cannot be read`,
          ],
          help: [`test has(context.${entry}) first, or read context.?${entry}${isList ? '.orValue([])' : ''}`],
        },
      ];
    });
  });
}
