import type { CompiledPolicy, CompiledRule, Expression } from '../../engine/policy/index.js';
import { type Diagnostic, DiagnosticError, diagnosticAt, stringAt, suggestOrList } from '../../model/index.js';

/** A policy's annotation that lists the ids to leave out, and not to refuse, where a target cannot express them. */
const OPTIONAL = 'statusgate.dev/optional-in-export';

type PolicyPart = Pick<CompiledRule, 'policy' | 'id' | 'origin'>;
type RefusedPart = PolicyPart & { why: string; advice: string };

/** The parts of policies that a target cannot express. */
class Inexpressible extends DiagnosticError {
  constructor(
    target: string,
    readonly parts: readonly RefusedPart[],
  ) {
    const refusal = ({ policy, id, origin, why, advice }: RefusedPart): Diagnostic =>
      diagnosticAt('export', origin, `${target} cannot express ${policy}/${id}: ${why}; ${advice}`);
    super(parts.map(refusal));
  }
}

/** Whether `name` is the part's `ID` or `POLICY/ID`. */
export function isNamed({ policy, id }: PolicyPart, name: string): boolean {
  return name === id || name === `${policy}/${id}`;
}

function isOptional(policies: readonly CompiledPolicy[], { policy, id }: PolicyPart): boolean {
  const document = policies.find(({ name }) => name === policy)?.origin.source.value;
  return (
    stringAt(document, 'metadata', 'annotations', OPTIONAL)
      ?.split(/[\s,]+/)
      .includes(id) ?? false
  );
}

/**
 * Runs an export, and again without the optional parts that it refuses. Its `notes` say which those were, and why.
 * A part that the user has named in `wanted` is not optional.
 */
export function omittingOptional<T extends { notes: string[] }>(
  policies: readonly CompiledPolicy[],
  omit: readonly string[],
  run: (omit: readonly string[]) => T,
  wanted: readonly string[] = [],
): T {
  try {
    return run(omit);
  } catch (error) {
    const refused = error instanceof Inexpressible ? error.parts : [];
    const parts = refused.filter((part) => isOptional(policies, part) && !wanted.some((name) => isNamed(part, name)));
    if (parts.length === 0) throw error;
    const omitted = [...omit, ...parts.map(({ policy, id }) => `${policy}/${id}`)];
    const rest = omittingOptional(policies, omitted, run, wanted);
    const leftOut = parts.map(({ policy, id, why }) => `${policy}/${id} is left out: ${why}`);
    return { ...rest, notes: [...leftOut, ...rest.notes] };
  }
}

/** Collects what a target cannot express, and leaves out what the user has named. */
export class Omissions {
  private readonly refused = new Map<string, RefusedPart>();

  constructor(
    private readonly policies: readonly CompiledPolicy[],
    private readonly names: readonly string[],
    private readonly target: string,
  ) {
    const parts = policies.flatMap(({ rules, overTime, exemptions }) => [...rules, ...overTime, ...exemptions]);
    const ids = parts.map(({ id }) => id);
    const unknown = names.find((name) => !parts.some((part) => isNamed(part, name)));
    if (unknown !== undefined)
      throw new Error(`--omit ${unknown}: no rule or exemption has this id${suggestOrList(unknown, ids)}`);
  }

  /** The policies without the rules and exemptions that were named. */
  remaining(): CompiledPolicy[] {
    const keeps = (part: PolicyPart): boolean => !this.names.some((name) => isNamed(part, name));
    return this.policies.map((policy) => ({
      ...policy,
      overTime: policy.overTime.filter(keeps),
      rules: policy.rules
        .filter(keeps)
        .map((rule) => ({ ...rule, exemptions: rule.exemptions.filter(({ info }) => keeps(info)) })),
    }));
  }

  refuse({ policy, id, origin }: PolicyPart, why: string, advice: string = `leave it out with --omit ${id}`): void {
    if (!this.refused.has(`${policy}/${id}`)) this.refused.set(`${policy}/${id}`, { policy, id, origin, why, advice });
  }

  refuseOverTime(rules: readonly PolicyPart[]): void {
    for (const rule of rules) this.refuse(rule, 'it is an overTime rule, which judges a history and not one write');
  }

  /** Refuses the rule, or those of its exemptions, that need what `lacks` gives a reason for, or need a clock. */
  screen(
    rule: CompiledRule,
    lacks: (expression: Expression) => string | undefined,
    exemptionAdvice?: (id: string) => string,
  ): boolean {
    const whyNot = (...expressions: (Expression | undefined)[]): string | undefined =>
      expressions.map((expression) => expression && lacks(expression)).find(Boolean);
    const byNamespace =
      rule.namespaceActions.length > 0 ? 'an override gives it another action in some namespaces' : undefined;
    const reasons = [
      { part: rule, why: byNamespace ?? whyNot(...rule.guards, rule.condition) },
      ...rule.exemptions.map(({ info, when }) => ({
        part: info,
        why: info.expires === undefined ? whyNot(when) : 'it expires, and there is no clock',
      })),
    ];
    for (const { part, why } of reasons)
      if (why) this.refuse(part, why, part === rule ? undefined : exemptionAdvice?.(part.id));
    return reasons.every(({ why }) => !why);
  }

  throwIfRefused(): void {
    if (this.refused.size > 0) throw new Inexpressible(this.target, [...this.refused.values()]);
  }
}
