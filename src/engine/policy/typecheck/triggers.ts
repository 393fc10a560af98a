// Finds the rules that an update can break without changing any of the policy's triggers.

import { below, type Diagnostic, diagnosticAt, EACH, type KeyPath, listed, pathText } from '../../../model/index.js';
import { alwaysPasses, fieldsOf, startsWith } from '../../rule/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';

const WRITABLE_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

function canChange([top, next]: KeyPath, { matches }: CompiledPolicy): boolean {
  if (top === undefined || top === 'status') return true;
  if (top === 'kind' || top === 'apiVersion' || matches.every(({ subresource }) => subresource === 'status'))
    return false;
  return top !== 'metadata' || next === undefined || WRITABLE_METADATA.includes(String(next));
}

export function checkTriggers(policy: CompiledPolicy): Diagnostic[] {
  const { triggers } = policy;
  if (triggers.length === 0) return [];
  const isTrigger = (path: KeyPath): boolean => triggers.some((trigger) => startsWith(path, trigger));
  return policy.rules.flatMap((rule) => {
    // A ratcheted rule passes any write that leaves its own value alone.
    if (rule.ratchet && isTrigger(rule.keyPath)) return [];
    const missed = fieldsOf(rule).filter(
      ({ path, whole }) =>
        canChange(path, policy) &&
        !isTrigger(path) &&
        (whole || !triggers.some((trigger) => startsWith(trigger, path))),
    );
    if (missed.length === 0 || alwaysPasses(rule, { unchanged: triggers })) return [];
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
