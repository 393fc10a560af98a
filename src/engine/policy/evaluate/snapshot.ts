import { apiVersionOf, coversKind, type KubeObject, kindOf, objectName } from '../../../model/index.js';
import { builtInKind } from '../../schema/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { isForKind } from '../compile/match.js';
import type { GateVerdict, GateViolation, JudgeOptions, Snapshot } from '../types.js';
import type { Findings } from './findings.js';
import { Item, itemsAt } from './items.js';
import { byRule, judgeRule } from './judge.js';
import { Budget, type CostLimits, PolicyRun, type Subject } from './scope.js';
import { selects } from './selection.js';

/** Ten times a review's, and for each object: no request waits on a gate, and its rules may range over a cluster. */
const LIMITS: CostLimits = { expression: 10_000_000, total: 100_000_000 };

export function judgeSnapshot(
  gates: readonly CompiledPolicy[],
  snapshot: Snapshot,
  options?: JudgeOptions,
): GateVerdict {
  const verdict: GateVerdict = { ready: true, terminal: false, violations: [], exemptions: [], objects: 0 };
  const matched = new Set<KubeObject>();
  for (const gate of gates) {
    const objects = snapshot.objects.filter((object) => coversObject(gate, object, snapshot));
    for (const object of objects) matched.add(object);
    if (snapshot.among && objects.length === 0) continue;
    if (objects.length === 0) verdict.violations.push(emptyViolation(gate));
    else judgeGate(gate, { ...snapshot, objects }, verdict, options);
  }
  verdict.violations.sort(byRule);
  verdict.exemptions.sort(byRule);
  verdict.objects = matched.size;
  verdict.ready = gates.length > 0 && verdict.violations.every(({ action }) => action !== 'deny');
  verdict.terminal = verdict.violations.some(({ terminal }) => terminal);
  return verdict;
}

function coversObject(gate: CompiledPolicy, object: KubeObject, { context }: Snapshot): boolean {
  const kind = kindOf(object);
  return gate.matches.some((match) => coversKind(match, kind) && selects(match, gate, { kind, object, context }));
}

function builtInKindsWithoutStatus(objects: readonly KubeObject[]): string[] {
  const kinds = new Map(objects.map(kindOf).map((kind) => [`${apiVersionOf(kind)}/${kind.kind}`, kind]));
  return [...kinds].flatMap(([name, kind]) => (builtInKind(kind)?.hasStatus === false ? name : []));
}

/** A reason to wait that comes from no rule of a gate. */
export function gateViolation(policy: string, rule: string, message: string, object = ''): GateViolation {
  return { policy, rule, action: 'deny', field: '', message, reason: 'FieldValueRequired', object, terminal: false };
}

function emptyViolation({ name, matches }: CompiledPolicy): GateViolation {
  const message = `found no ${matches.map(({ kind }) => kind).join(' or ') || 'matching object'}; an empty set is never ready`;
  return gateViolation(name, 'not-empty', message);
}

function judgeGate(
  gate: CompiledPolicy,
  snapshot: Snapshot,
  verdict: GateVerdict,
  options: JudgeOptions | undefined,
): void {
  const { objects, among, kindsWithoutStatus = [], context, now } = snapshot;
  let whole = among ? undefined : objects;
  let withoutStatus: string[] | undefined;
  const subjectOf = (object: KubeObject | null, narrowed?: readonly KubeObject[]): Subject => ({
    object,
    oldObject: null,
    get objects() {
      whole ??= (among?.() ?? []).filter((other) => coversObject(gate, other, snapshot));
      return narrowed ?? whole;
    },
    context,
    now,
    budget: new Budget(LIMITS),
    request: () => null,
    kindsWithoutStatus: () => (withoutStatus ??= [...kindsWithoutStatus, ...builtInKindsWithoutStatus(objects)]),
  });
  const run = new PolicyRun(gate, subjectOf(null));
  if (run.guard() === false) return;

  const applyRule = (rule: CompiledRule, subject: Subject, items: Item[]): void => {
    const findings: Findings = { violations: [], exemptions: [] };
    judgeRule(run, subject, rule, items, findings, options);
    if (findings.violations.length + findings.exemptions.length === 0) return;
    const object = subject.object ? objectName(subject.object) : '';
    for (const use of findings.exemptions) verdict.exemptions.push({ ...use, object });
    for (const violation of findings.violations) {
      // A rule that cannot run, as on a field that is not set yet, may still come true.
      const terminal = rule.terminal && violation.action === 'deny' && violation.error === undefined;
      verdict.violations.push({ ...violation, object, terminal, ...(rule.inconclusive && { inconclusive: true }) });
    }
  };
  for (const rule of gate.rules) {
    if (among && rule.onSet) continue;
    const chosen = objects.filter(({ kind }) => isForKind(rule, kind as string));
    if (rule.onSet) applyRule(rule, subjectOf(null, chosen), [new Item(null, undefined)]);
    else for (const object of chosen) applyRule(rule, subjectOf(object), itemsAt(rule.steps, object, undefined, true));
  }
}
