// Finds the rules that end in an error, and so count as violated, when one of the policy's context entries is absent.

import type { Diagnostic } from '../../../model/index.js';
import {
  compile,
  DUPLICATES,
  DYN,
  type Expr,
  Meter,
  PER_CALL_LIMIT,
  print,
  type Value,
  type Variable,
} from '../../cel/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { referencesIn } from '../compile/references.js';
import { type Facts, failureIn, isSurely, PartialEvaluator } from './partial.js';

const WRITE_NAMES = ['self', 'oldSelf', 'object', 'oldObject', 'request', 'now'];

/** Runs each part of an expression that depends on the absent entry and on nothing unknown. */
function without(entry: string, { params }: CompiledPolicy): Facts {
  return (node, { variables }, bound) => {
    if (isMembershipTest(node, entry)) return false;
    const known: Record<string, Variable<null>> = {};
    const declare = (name: string, value: unknown): void => {
      known[name] = { type: DYN, read: () => value as Value };
    };
    for (const { names } of referencesIn(node)) {
      const [root = '', key] = names;
      const variable = variables.get(`variables.${key}`);
      if (bound.includes(root) || WRITE_NAMES.includes(root)) return undefined;
      if (root === 'context' && key === entry) declare(root, {});
      else if (root === 'variables' && variable && 'value' in variable) declare(`variables.${key}`, variable.value);
      else if (root === 'context' || root === 'variables') return undefined;
    }
    if (Object.keys(known).length === 0) return undefined;
    declare('params', params);
    const result = compile(print(node), { variables: known, schemaless: true, functions: [DUPLICATES] });
    return result.ok ? result.program.run(null, new Meter(PER_CALL_LIMIT)) : undefined;
  };
}

/** `'entry' in context`. */
function isMembershipTest(node: Expr, entry: string): boolean {
  if (node.kind !== 'binary' || node.op !== 'in') return false;
  const { left, right } = node;
  return left.kind === 'literal' && left.value === entry && right.kind === 'ident' && right.name === 'context';
}

/** Whether the rule is sure to pass every write while this context entry is absent. */
export function passesWithout(policy: CompiledPolicy, rule: CompiledRule, entry: string): boolean {
  return isSurely(new PartialEvaluator(policy, rule, without(entry, policy)).passes(), true);
}

export function checkContext(policy: CompiledPolicy): Diagnostic[] {
  const expressions = [
    policy.when,
    ...policy.variables,
    ...policy.rules.flatMap(({ variables, when, condition }) => [...variables, when, condition]),
  ];
  // `context.?entry` is the usual spelling, and is enough.
  const plainlyRead = new Set(
    expressions.flatMap((expression) =>
      (expression?.references ?? []).flatMap(({ names: [root, entry], nodes: [, read] }) =>
        root === 'context' &&
        entry &&
        read &&
        'optional' in read &&
        (!read.optional || /\bvalue\b/.test(expression?.program.source ?? ''))
          ? entry
          : [],
      ),
    ),
  );
  return [...plainlyRead].flatMap((entry) => {
    const need = policy.context[entry];
    const reported = new Set<Expr>();
    return policy.rules.flatMap((rule): Diagnostic[] => {
      if (![policy.when, rule.when, rule.condition].some((expression) => expression?.reads.has('context'))) return [];
      const failure = failureIn(new PartialEvaluator(policy, rule, without(entry, policy)).passes());
      if (!failure || !need || reported.has(failure.failsAt)) return [];
      const { failsAt, within } = failure;
      reported.add(failsAt);
      const isList = need.name === undefined;
      const effect = { deny: 'denies', warn: 'warns of', audit: 'records' }[rule.action];
      return [
        {
          code: 'context-absent',
          message: `when context.${entry} is absent, the rule ${rule.id} ends in an error and ${effect} every write that reaches this`,
          at: { ...within.origin, span: { start: failsAt.start, end: failsAt.end } },
          notes: [
            isList
              ? `it is absent when ${need.resource} cannot be listed`
              : `it is absent when that ${need.kind} does not exist or cannot be read`,
          ],
          help: [`test has(context.${entry}) first, or read context.?${entry}${isList ? '.orValue([])' : ''}`],
        },
      ];
    });
  });
}
