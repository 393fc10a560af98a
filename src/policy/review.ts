import type { CompiledPolicy } from './compiled.js';
import { itemsAt } from './items.js';
import { byRule, judgeRule } from './judge.js';
import { coversKind, describeMiss } from './match.js';
import { Budget, type CostLimits, Run, type Subject } from './scope.js';
import type { Context, JudgeOptions, KubeObject, Match, Verdict, Write } from './types.js';
import { fieldOf, type GroupVersionKind, kindOf, sameJson, valueAt } from './values.js';

/** The API server's limits for one rule, and for all the rules on one object. */
const LIMITS: CostLimits = { expression: 1_000_000, total: 10_000_000 };
const NO_OBJECTS: readonly KubeObject[] = [];

export function defaultSubresource(policies: readonly CompiledPolicy[], kind: GroupVersionKind): string {
  const takesStatus = (match: Match): boolean => match.subresource === 'status' && coversKind(match, kind);
  return policies.some(({ matches }) => matches.some(takesStatus)) ? 'status' : '';
}

class WriteSubject implements Subject {
  readonly object: KubeObject;
  readonly oldObject: KubeObject | null;
  readonly objects: readonly KubeObject[] = NO_OBJECTS;
  readonly context: Context | undefined;
  readonly now: number;
  readonly budget: Budget = new Budget(LIMITS);
  readonly kind: GroupVersionKind;
  readonly subresource: string;
  private resource = '';
  private described: KubeObject | undefined = undefined;

  constructor(
    policies: readonly CompiledPolicy[],
    private readonly write: Write,
  ) {
    this.object = write.object;
    this.oldObject = write.oldObject ?? null;
    this.context = write.context;
    this.now = write.now;
    this.kind = write.kind ?? kindOf(write.object);
    this.subresource = write.subresource ?? (this.oldObject ? defaultSubresource(policies, this.kind) : '');
  }

  matches({ matches }: CompiledPolicy): boolean {
    for (const match of matches) {
      if (!coversKind(match, this.kind) || (this.oldObject && match.subresource !== this.subresource)) continue;
      if (match.resource !== '*') this.resource = match.resource;
      return true;
    }
    return false;
  }

  triggers({ triggers }: CompiledPolicy): boolean {
    const { object, oldObject } = this;
    if (!oldObject || triggers.length === 0) return true;
    return triggers.some((fields) => !sameJson(valueAt(object, fields), valueAt(oldObject, fields)));
  }

  // Only what is known offline too, so that a rule cannot tell the webhook from a test.
  request(): KubeObject {
    const { group, version, kind } = this.kind;
    this.described ??= {
      operation: this.oldObject ? 'UPDATE' : 'CREATE',
      kind: { group, version, kind },
      resource: { group, version, resource: this.resource },
      subResource: this.subresource,
      name: fieldOf(this.object.metadata, 'name') ?? '',
      namespace: fieldOf(this.object.metadata, 'namespace') ?? '',
      userInfo: { username: '', uid: '', groups: [], extra: {}, ...this.write.userInfo },
      dryRun: this.write.dryRun ?? false,
    };
    return this.described;
  }
}

export function review(policies: readonly CompiledPolicy[], write: Write, options?: JudgeOptions): Verdict {
  const subject = new WriteSubject(policies, write);
  const verdict: Verdict = { allowed: true, violations: [], exemptions: [], matched: [] };
  const runs: Run[] = [];
  for (const policy of policies) {
    if (!subject.matches(policy)) continue;
    verdict.matched.push(policy.name);
    if (subject.triggers(policy)) runs.push(new Run(policy, subject));
  }
  // Denying rules go first, so that a rule that only warns cannot use up the budget and cause a denial.
  for (const run of runs) judgeRules(run, subject, true, verdict, options);
  verdict.allowed = verdict.violations.length === 0;
  for (const run of runs) judgeRules(run, subject, false, verdict, options);
  if (verdict.violations.length > 1) verdict.violations.sort(byRule);
  if (verdict.exemptions.length > 1) verdict.exemptions.sort(byRule);
  return verdict;
}

function judgeRules(
  run: Run,
  subject: WriteSubject,
  denying: boolean,
  verdict: Verdict,
  options: JudgeOptions | undefined,
): void {
  for (const rule of run.policy.rules) {
    if ((rule.action === 'deny') !== denying || (rule.kinds && !rule.kinds.includes(subject.kind.kind))) continue;
    if (run.guard() === false) return;
    const items =
      run.items[rule.pathSlot] ?? itemsAt(rule.steps, subject.object, subject.oldObject ?? undefined, false);
    run.items[rule.pathSlot] = items;
    judgeRule(run, subject, rule, items, verdict, options);
  }
}

export function explainSkips(policies: readonly CompiledPolicy[], write: Write): string[] {
  const subject = new WriteSubject(policies, write);
  return policies.flatMap((policy) => {
    const { name, matches, triggers } = policy;
    if (!subject.matches(policy))
      return `${name} does not apply: ${describeMiss(matches, subject.kind, subject.subresource)}`;
    if (!subject.triggers(policy)) {
      return `${name} is skipped: the update changes none of its triggers (${triggers.map((fields) => fields.join('.')).join(', ')})`;
    }
    return new Run(policy, subject).guard() === false ? `${name} is skipped: its "when" is false` : [];
  });
}
