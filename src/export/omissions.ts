import {
  type CompiledPolicy,
  type CompiledRule,
  type Expression,
  type Origin,
  PolicyError,
  type Problem,
  problemAt,
  suggestOrList,
} from '../policy/index.js';

/** Collects what a target cannot express, and leaves out what the user has named. */
export class Omissions {
  private readonly refused = new Map<string, Problem>();

  /** Each name is a rule's or an exemption's `ID` or `POLICY/ID`. */
  constructor(
    private readonly policies: readonly CompiledPolicy[],
    private readonly names: readonly string[],
    private readonly target: string,
  ) {
    const parts = policies.flatMap(({ rules, exemptions }) => [...rules, ...exemptions]);
    for (const name of names) {
      if (parts.some(({ policy, id }) => name === id || name === `${policy}/${id}`)) continue;
      throw new Error(
        `--omit ${name}: no rule or exemption has this id${suggestOrList(
          name,
          parts.map(({ id }) => id),
        )}`,
      );
    }
  }

  private keeps({ policy, id }: { policy: string; id: string }): boolean {
    return !this.names.includes(id) && !this.names.includes(`${policy}/${id}`);
  }

  /** The policies without the rules and exemptions that were named. */
  remaining(): CompiledPolicy[] {
    return this.policies.map((policy) => ({
      ...policy,
      rules: policy.rules
        .filter((rule) => this.keeps(rule))
        .map((rule) => ({ ...rule, exemptions: rule.exemptions.filter(({ info }) => this.keeps(info)) })),
    }));
  }

  refuse({ policy, id, origin }: { policy: string; id: string; origin: Origin }, why: string): void {
    const message = `${this.target} cannot express ${policy}/${id}: ${why}; leave it out with --omit ${id}`;
    if (!this.refused.has(`${policy}/${id}`)) this.refused.set(`${policy}/${id}`, problemAt('export', origin, message));
  }

  /** Refuses the rule, or those of its exemptions, that need what `lacks` gives a reason for, or need a clock. */
  screen(policy: CompiledPolicy, rule: CompiledRule, lacks: (expression: Expression) => string | undefined): boolean {
    const whyNot = (...expressions: (Expression | undefined)[]): string | undefined =>
      expressions.map((expression) => expression && lacks(expression)).find(Boolean);
    const reasons = [
      { part: rule, why: whyNot(policy.when, rule.when, rule.condition) },
      ...rule.exemptions.map(({ info, when }) => ({
        part: info,
        why: info.expires === undefined ? whyNot(when) : 'it expires, and there is no clock',
      })),
    ];
    for (const { part, why } of reasons) if (why) this.refuse(part, why);
    return reasons.every(({ why }) => !why);
  }

  throwIfRefused(): void {
    if (this.refused.size > 0) throw new PolicyError([...this.refused.values()]);
  }
}
