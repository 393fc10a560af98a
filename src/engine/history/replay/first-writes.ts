// What can be judged of a write whose old object is not known.
import { type CompiledPolicy, type CompiledRule, type PolicySet, setOf } from '../../policy/index.js';
import { clausesOf, type LoweredRule, type RuleClause, readsOld } from '../../rule/index.js';

/** Whether the old object can decide a rule's verdict, through a guard or an exemption too. */
export function needsOldObject(rule: LoweredRule, message?: RuleClause): boolean {
  return readsOld(rule, [...clausesOf(rule), ...(message ? [message] : [])]);
}

function withoutOldMessage(rule: CompiledRule): CompiledRule {
  const { messageExpression } = rule;
  return messageExpression && readsOld(rule, [messageExpression]) ? { ...rule, messageExpression: undefined } : rule;
}

/** Only the old object tells whether a write changed a trigger. */
function oldFreeRules({ triggers, rules }: CompiledPolicy, withRatcheted: boolean): CompiledRule[] {
  return (triggers.length > 0 ? [] : rules)
    .filter((rule) => !needsOldObject(rule) && (withRatcheted || !rule.ratchet))
    .map((rule) => ({ ...withoutOldMessage(rule), ratchet: false }));
}

/** The rules that need no old object. Give `set` the object as its own old object, so that it sees an update. */
export class OldFreeRules {
  readonly set: PolicySet;
  private readonly whole: ReadonlySet<string>;
  private readonly ratcheted: ReadonlySet<string>;

  /** A ratcheted rule that fails shows that some write stored a bad value, but not that this one did. */
  constructor({ policies }: PolicySet, { withRatcheted }: { withRatcheted: boolean }) {
    this.ratcheted = new Set(
      policies.flatMap(({ rules }) => rules.flatMap(({ ratchet, policy, id }) => (ratchet ? `${policy}/${id}` : []))),
    );
    const reduced = policies.map((policy) => ({ ...policy, rules: oldFreeRules(policy, withRatcheted) }));
    this.set = setOf(reduced);
    this.whole = new Set(
      reduced.flatMap(({ name, rules }, at) =>
        rules.length > 0 && rules.length === policies[at]?.rules.length ? name : [],
      ),
    );
  }

  isRatcheted({ policy, rule }: { policy: string; rule: string }): boolean {
    return this.ratcheted.has(`${policy}/${rule}`);
  }

  /** Whether `set` has every rule of this policy. */
  hasAllOf(policy: string): boolean {
    return this.whole.has(policy);
  }
}
