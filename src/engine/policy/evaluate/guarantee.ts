// What a search for writes, such as one that breaks a guarantee, asks of the evaluator.
import type { KubeObject } from '../../../model/index.js';
import type { CompiledGuarantee, CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import type { Verdict, Write } from '../types.js';
import { Item } from './items.js';
import { review } from './review.js';
import { PolicyRun, Scope } from './scope.js';
import { WriteSubject } from './subject.js';

/** A guarantee that ends in an error does not hold. */
export function guaranteeHolds(policy: CompiledPolicy, { holds }: CompiledGuarantee, object: KubeObject): boolean {
  const subject = new WriteSubject([policy], { object, now: 0 });
  return (
    new Scope(new PolicyRun(policy, subject), subject, undefined, new Item(object, undefined)).test(holds) === true
  );
}

/** A guarantee may lean only on a rule that denies in every namespace. */
export function alwaysDenies(rule: CompiledRule): boolean {
  return [rule, ...rule.namespaceActions].every(({ action }) => action === 'deny');
}

/** The verdict on an object that the policy's selectors are taken to match. */
export function reviewSelected(policy: CompiledPolicy, write: Write): Verdict {
  const matches = policy.matches.map((match) => ({
    ...match,
    namespaceSelector: undefined,
    objectSelector: undefined,
  }));
  return review([{ ...policy, matches }], write, { routeCreates: true });
}

/** A guarantee is about the objects that the policy selects. */
export function allowsUpdate(policy: CompiledPolicy, write: Write): boolean {
  return reviewSelected({ ...policy, rules: policy.rules.filter(alwaysDenies) }, write).allowed;
}
