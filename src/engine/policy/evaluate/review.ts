import { chargeWork, Failure } from '../../cel/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { describeMiss, isForKind } from '../compile/match.js';
import type {
  Action,
  Attempt,
  JudgeOptions,
  UnjudgedCause,
  UnjudgedRule,
  Verdict,
  Violation,
  Write,
} from '../types.js';
import type { Findings } from './findings.js';
import { byRule, judgeRule } from './judge.js';
import { PolicyRun } from './scope.js';
import { WriteSubject } from './subject.js';
import { gapOf, inVersion, remedyFor } from './versions.js';

const STEPS_PER_ITEM = 8;

const OUT_OF_TIME = new Failure('ran out of time');

interface Task {
  run: PolicyRun;
  rule: CompiledRule;
  action: Action;
  /** Set if the rule gave no result for some item. */
  unjudged: UnjudgedCause | undefined;
  /** Set if the rule does not fit the write's version. */
  remedy: string | undefined;
}

const denies = ({ action }: { action: Action }): boolean => action === 'deny';

/** Denying rules go first, so that a rule that only warns cannot use up the budget, or the time, and cause a denial. */
function tasksOf(policies: readonly CompiledPolicy[], subject: WriteSubject, write: Write): Task[] {
  const denying: Task[] = [];
  const others: Task[] = [];
  for (const policy of policies) {
    const run = new PolicyRun(policy, subject);
    const gap = gapOf(policy, write);
    for (const rule of policy.rules) {
      if (!isForKind(rule, subject.kind.kind)) continue;
      const action = run.actionOf(rule, subject.object);
      const remedy = gap?.rules.includes(rule.id) ? remedyFor(gap, write) : undefined;
      (action === 'deny' ? denying : others).push({ run, rule, action, unjudged: undefined, remedy });
    }
  }
  return others.length === 0 ? denying : denying.concat(others);
}

function judgeTask(task: Task, findings: Findings, options?: JudgeOptions): void {
  const { run, rule } = task;
  if (run.guard() === false) return;
  if (task.remedy) {
    task.unjudged = 'version';
    return;
  }
  const items = run.itemsOf(rule);
  chargeWork(items.length * STEPS_PER_ITEM);
  if (!judgeRule(run, run.subject, rule, items, findings, options)) task.unjudged = 'context';
}

/** A rule that was stopped is not judged, unless its guards or exemptions would lift any failure of it. */
function recordTimeout(task: Task, findings: Findings, attempt: Attempt): void {
  const { rule } = task;
  const program = { ...rule.condition.program, run: () => OUT_OF_TIME };
  const failing: Task = { ...task, rule: { ...rule, condition: { ...rule.condition, program } } };
  const ifFailed: Findings = { violations: [], exemptions: [] };
  const known = attempt(() => judgeTask(failing, ifFailed), denies(task));
  if (!known || failing.unjudged || ifFailed.violations.length > 0) task.unjudged = 'time';
  else findings.exemptions = findings.exemptions.concat(ifFailed.exemptions);
}

function isOf({ rule }: Task, violation: Violation): boolean {
  return violation.policy === rule.policy && violation.rule === rule.id;
}

/** Until Namespaces are listed, a failure is no violation if they decide whether its policy applies, or its action. */
function withdrawUnselected(tasks: readonly Task[], subject: WriteSubject, findings: Findings): void {
  for (const task of tasks) {
    const { run, rule } = task;
    const open =
      (subject.assumed.includes(rule.policy) && run.awaitsNamespaces()) ||
      run.actionsOf(rule, subject.object).length > 1;
    if (!open || !findings.violations.some((violation) => isOf(task, violation))) continue;
    findings.violations = findings.violations.filter((violation) => !isOf(task, violation));
    task.unjudged = 'context';
  }
}

function withoutTimeLimit(work: () => void): boolean {
  work();
  return true;
}

function conclude(tasks: readonly Task[], findings: Findings, matching: readonly CompiledPolicy[]): Verdict {
  const { violations, exemptions } = findings;
  const unjudged: UnjudgedRule[] = [];
  for (const task of tasks) {
    const { rule, action, unjudged: cause, remedy } = task;
    // A rule that one item breaks is broken, whatever the other items would have given.
    if (cause && !violations.some((violation) => isOf(task, violation)))
      unjudged.push({ policy: rule.policy, rule: rule.id, action, cause, ...(cause === 'version' && { remedy }) });
  }
  if (violations.length > 1) violations.sort(byRule);
  if (exemptions.length > 1) exemptions.sort(byRule);
  if (unjudged.length > 1) unjudged.sort(byRule);
  const allowed = !violations.some(denies) && !unjudged.some(denies);
  return { allowed, violations, exemptions, unjudged, matched: matching.map(({ name }) => name) };
}

export function review(policies: readonly CompiledPolicy[], write: Write, options?: JudgeOptions): Verdict {
  const subject = new WriteSubject(policies, write, options?.routeCreates);
  const matching = inVersion(policies, write).filter((policy) => subject.matches(policy));
  const triggered = matching.filter((policy) => subject.triggers(policy));
  const tasks = tasksOf(triggered, subject, write);
  const findings: Findings = { violations: [], exemptions: [] };
  const attempt = options?.attempt ?? withoutTimeLimit;
  let next = 0;
  for (const denying of [true, false]) {
    const isLeft = (): boolean => next < tasks.length && denies(tasks[next] as Task) === denying;
    const judgeRest = (): void => {
      for (; isLeft(); next++) judgeTask(tasks[next] as Task, findings, options);
    };
    while (isLeft() && !attempt(judgeRest, denying)) {
      if (isLeft()) recordTimeout(tasks[next++] as Task, findings, attempt);
    }
  }
  if (findings.violations.length > 0) withdrawUnselected(tasks, subject, findings);
  for (const violation of subject.assumed.length > 0 ? findings.violations : []) {
    if (subject.assumed.includes(violation.policy))
      violation.message += '; its Namespace is not known, so the namespaceSelector is taken to match';
  }
  return conclude(tasks, findings, matching);
}

/** For a write whose objects there was no time to read: no rule of a policy that may match it is judged. */
export function reviewUnread(policies: readonly CompiledPolicy[], write: Write): Verdict {
  const subject = new WriteSubject(policies, write);
  const matching = inVersion(policies, write).filter((policy) => subject.matches(policy, true));
  const tasks = tasksOf(matching, subject, write).map((task): Task => ({ ...task, unjudged: 'overload' }));
  return conclude(tasks, { violations: [], exemptions: [] }, matching);
}

export function explainSkips(policies: readonly CompiledPolicy[], write: Write): string[] {
  const subject = new WriteSubject(policies, write);
  return policies.flatMap((policy) => {
    const { name, matches, triggers } = policy;
    if (!subject.matches(policy))
      return `${name} does not apply: ${describeMiss(matches, subject.kind, subject.subresource, subject.routed)}`;
    if (!subject.triggers(policy)) {
      return `${name} is skipped: the update changes none of its triggers (${triggers.map((fields) => fields.join('.')).join(', ')})`;
    }
    return new PolicyRun(policy, subject).guard() === false ? `${name} is skipped: its "when" is false` : [];
  });
}
