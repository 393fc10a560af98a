// Keeps a rule from giving a verdict on input that lacks what the rule reads.
import { cached } from '../../../model/index.js';
import type { CheckResult } from '../../admission/index.js';
import {
  type CompiledPolicy,
  type CompiledRule,
  type ContextSelector,
  needsContext,
  readsOf,
  type SkippedRule,
  verdictReads,
} from '../../policy/index.js';
import type { Observation } from './types.js';

/** A name that rules may read, and why they cannot. */
type MissingInput = readonly [name: string, reason: string];

const NO_USER: MissingInput[] = [['request.userInfo', 'needs the user, which a watch does not name']];
const NO_GROUPS = ['groups', 'uid', 'extra'].map(
  (field): MissingInput => [
    `request.userInfo.${field}`,
    'needs more of the user than the name, which is all that the log has',
  ],
);
const NO_TIME: MissingInput = ['now', 'needs the time, which the input does not show'];

export function missingInputsOf({ source, userInfo, time }: Observation): MissingInput[] {
  // The server gives every user a group.
  const user = source !== 'audit' || !userInfo ? NO_USER : userInfo.groups ? [] : NO_GROUPS;
  return time === '' ? [...user, NO_TIME] : user;
}

export class UnjudgedRules {
  /** By `POLICY/RULE`. */
  readonly found: Map<string, SkippedRule> = new Map();
  private readonly answers = new Map<CompiledRule, Map<string, boolean>>();

  constructor(private readonly policies: readonly CompiledPolicy[]) {}

  note({ policy, id }: CompiledRule, reason: string): void {
    this.found.set(`${policy}/${id}`, { policy, rule: id, reason });
  }

  /** Whether a failure of this rule may be due to what the input lacks. If so, the rule is noted. */
  doubts(rule: CompiledRule, lacks: readonly MissingInput[]): boolean {
    const lack = lacks.find(([name]) => this.reads(rule, name, false) || this.reads(rule, name, true));
    if (lack) this.note(rule, lack[1]);
    return lack !== undefined;
  }

  /** Notes each of these rules that reads something in `lacks`, whether or not it failed. */
  noteReaders(rules: readonly CompiledRule[], lacks: readonly MissingInput[], kind?: unknown): void {
    for (const rule of lacks.length > 0 ? rules : []) {
      const lack = lacks.find(([name]) => this.reads(rule, name, false));
      if (lack && (!rule.kinds || !kind || rule.kinds.includes(kind as string))) this.note(rule, lack[1]);
    }
  }

  /**
   * The findings that stand. A rule may allow for absent context, so one that reads missing context counts unless it
   * ended in an error.
   */
  sift(
    verdict: CheckResult,
    write: Observation,
    isMissing: (selector: ContextSelector) => boolean,
  ): Pick<CheckResult, 'violations' | 'exemptions'> {
    const lacks = missingInputsOf(write);
    for (const policy of this.policies)
      if (verdict.matched.includes(policy.name)) this.noteReaders(policy.rules, lacks, write.object.kind);
    const stands = (finding: { policy: string; rule: string; error?: string }): boolean => {
      const policy = this.policies.find(({ name }) => name === finding.policy);
      const rule = policy?.rules.find(({ id }) => id === finding.rule);
      if (!policy || !rule) return true;
      return !this.doubts(rule, finding.error ? [...lacks, ...missingContext(policy, isMissing)] : lacks);
    };
    return { violations: verdict.violations.filter(stands), exemptions: verdict.exemptions.filter(stands) };
  }

  private reads(rule: CompiledRule, name: string, inExemptions: boolean): boolean {
    const answers = cached(this.answers, rule, () => new Map<string, boolean>());
    return cached(answers, inExemptions ? `${name} in exemptions` : name, () => {
      const exemptions = rule.exemptions.map(({ when }) => when);
      return (inExemptions ? readsOf(rule, exemptions) : verdictReads(rule))(name);
    });
  }
}

export function missingContext(
  { context }: CompiledPolicy,
  isMissing: (selector: ContextSelector) => boolean,
): MissingInput[] {
  return Object.entries(context).flatMap(([name, selector]): MissingInput[] =>
    isMissing(selector) ? [[`context.${name}`, needsContext(selector)]] : [],
  );
}
