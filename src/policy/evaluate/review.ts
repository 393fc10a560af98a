import { announce, Failure } from '../../cel/index.js';
import { type KubeObject, oneLine } from '../../model/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { describeMiss } from '../compile/match.js';
import type { Attempt, JudgeOptions, Verdict, Violation, Write } from '../types.js';
import type { Findings } from './findings.js';
import { itemsAt } from './items.js';
import { byRule, judgeRule } from './judge.js';
import { PolicyRun } from './scope.js';
import { WriteSubject } from './subject.js';

const STEPS_PER_ITEM = 8;

/** The `error` of a violation whose rule was stopped, or never started. */
export const OUT_OF_TIME = 'ran out of time';

interface Task {
  run: PolicyRun;
  rule: CompiledRule;
}

/** Denying rules go first, so that a rule that only warns cannot use up the budget, or the time, and cause a denial. */
function tasksOf(policies: readonly CompiledPolicy[], subject: WriteSubject): Task[] {
  const denying: Task[] = [];
  const others: Task[] = [];
  for (const policy of policies) {
    const run = new PolicyRun(policy, subject);
    for (const rule of policy.rules) {
      if (rule.kinds && !rule.kinds.includes(subject.kind.kind)) continue;
      (run.actionOf(rule, subject.object) === 'deny' ? denying : others).push({ run, rule });
    }
  }
  return others.length === 0 ? denying : denying.concat(others);
}

function judgeTask({ run, rule }: Task, findings: Findings, options?: JudgeOptions): void {
  if (run.guard() === false) return;
  const { subject } = run;
  const items =
    run.items[rule.pathSlot] ??
    itemsAt(rule.steps, subject.object as KubeObject, subject.oldObject ?? undefined, false);
  run.items[rule.pathSlot] = items;
  announce(items.length * STEPS_PER_ITEM);
  judgeRule(run, subject, rule, items, findings, options);
}

function outOfTime({ run, rule }: Task): Violation {
  const { policy, id, path, message, condition } = rule;
  return {
    policy,
    rule: id,
    action: run.actionOf(rule, run.subject.object),
    field: path,
    message: oneLine(`${OUT_OF_TIME} evaluating rule: ${message ?? condition.program.source}`),
    reason: 'FieldValueInvalid',
    error: OUT_OF_TIME,
  };
}

/** A rule that was stopped counts as violated, unless its guards or exemptions would lift any failure of it. */
function recordTimeout(task: Task, findings: Findings, attempt: Attempt): void {
  const { run, rule } = task;
  const program = { ...rule.condition.program, run: () => new Failure(OUT_OF_TIME) };
  const failing = { ...rule, condition: { ...rule.condition, program } };
  const ifFailed: Findings = { violations: [], exemptions: [] };
  const known = attempt(() => judgeTask({ run, rule: failing }, ifFailed));
  if (!known || ifFailed.violations.length > 0) findings.violations.push(outOfTime(task));
  else findings.exemptions = findings.exemptions.concat(ifFailed.exemptions);
}

function withoutTimeLimit(work: () => void): boolean {
  work();
  return true;
}

function verdictOf({ violations, exemptions }: Findings, matching: readonly CompiledPolicy[]): Verdict {
  if (violations.length > 1) violations.sort(byRule);
  if (exemptions.length > 1) exemptions.sort(byRule);
  const allowed = violations.every(({ action }) => action !== 'deny');
  return { allowed, violations, exemptions, matched: matching.map(({ name }) => name) };
}

export function review(policies: readonly CompiledPolicy[], write: Write, options?: JudgeOptions): Verdict {
  const subject = new WriteSubject(policies, write, options?.routeCreates);
  const matching = policies.filter((policy) => subject.matches(policy));
  const triggered = matching.filter((policy) => subject.triggers(policy));
  const tasks = tasksOf(triggered, subject);
  const findings: Findings = { violations: [], exemptions: [] };
  const attempt = options?.attempt ?? withoutTimeLimit;
  let next = 0;
  const judgeRest = (): void => {
    for (; next < tasks.length; next++) judgeTask(tasks[next] as Task, findings, options);
  };
  while (next < tasks.length && !attempt(judgeRest)) {
    const stopped = tasks[next++];
    if (stopped) recordTimeout(stopped, findings, attempt);
  }
  for (const violation of subject.assumed.length > 0 ? findings.violations : []) {
    if (subject.assumed.includes(violation.policy))
      violation.message += '; its Namespace is not known, so the namespaceSelector is taken to match';
  }
  return verdictOf(findings, matching);
}

/** For a write whose objects there was no time to read: each rule of each policy that matches it is out of time. */
export function reviewUnread(policies: readonly CompiledPolicy[], write: Write): Verdict {
  const subject = new WriteSubject(policies, write);
  const matching = policies.filter((policy) => subject.matches(policy, true));
  return verdictOf({ violations: tasksOf(matching, subject).map(outOfTime), exemptions: [] }, matching);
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
