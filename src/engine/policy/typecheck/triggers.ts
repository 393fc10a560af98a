// Finds the rules that an update can break without changing any of the policy's triggers.

import { below, type Diagnostic, diagnosticAt, EACH, listed, pathText } from '../../../model/index.js';
import { print } from '../../cel/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { referencesIn } from '../compile/references.js';
import { type Facts, isSurely, PartialEvaluator } from './partial.js';
import { type FieldNames, fieldNamed, pathOf, readsOf, startsWith } from './reads.js';

const WRITABLE_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

function canChange([top, next]: FieldNames, { matches }: CompiledPolicy): boolean {
  if (top === undefined || top === 'status') return true;
  if (top === 'kind' || top === 'apiVersion' || matches.every(({ subresource }) => subresource === 'status'))
    return false;
  return top !== 'metadata' || next === undefined || WRITABLE_METADATA.includes(next);
}

/** With no trigger changed, a comparison of the new value of one with its old value is decided. */
function unchanged(rule: CompiledRule, isTrigger: (path: FieldNames) => boolean): Facts {
  return (node) => {
    if (node.kind !== 'binary' || !['==', '!=', '<', '<=', '>', '>='].includes(node.op)) return undefined;
    const [left, right] = [node.left, node.right].map((side) =>
      print(side).replace(/\bold(Self|Object)\b/g, (_, name: string) => name.toLowerCase()),
    );
    const same =
      left === right &&
      referencesIn(node).every(({ nodes }) => {
        const field = nodes.length > 0 && fieldNamed(nodes.at(-1) ?? node, rule);
        return field && isTrigger(field.path);
      });
    return same ? ['==', '<=', '>='].includes(node.op) : undefined;
  };
}

export function checkTriggers(policy: CompiledPolicy): Diagnostic[] {
  const { triggers } = policy;
  if (triggers.length === 0) return [];
  const isTrigger = (path: FieldNames): boolean => triggers.some((trigger) => startsWith(path, trigger));
  return policy.rules.flatMap((rule) => {
    // A ratcheted rule passes any write that leaves its own value alone.
    if (rule.ratchet && isTrigger(pathOf(rule))) return [];
    const missed = readsOf(policy, rule).filter(
      ({ path, whole }) =>
        canChange(path, policy) &&
        !isTrigger(path) &&
        (whole || !triggers.some((trigger) => startsWith(trigger, path))),
    );
    if (missed.length === 0 || isSurely(new PartialEvaluator(policy, rule, unchanged(rule, isTrigger)).passes(), true))
      return [];
    // A trigger stops at the first list.
    const fields = [
      ...new Set(missed.map(({ path }) => pathText(path.includes(EACH) ? path.slice(0, path.indexOf(EACH)) : path))),
    ];
    const message = `the rule ${rule.id} reads ${listed(fields.map((field) => field || 'the whole object'))}, which no trigger covers`;
    return {
      ...diagnosticAt('trigger-gap', below(policy.origin, 'triggers'), message, 'key'),
      notes: ['an update that changes no trigger is skipped, even if it breaks the rule'],
      help: [fields.includes('') ? 'remove triggers' : `add ${listed(fields)} to triggers`],
    };
  });
}
