// Judges one step, and sorts what it finds into the sets that an expectation names.
import { type AdmitOptions, admit, vapsCover } from '../../../engine/admission/index.js';
import { causeText } from '../../../engine/crd/index.js';
import {
  type Context,
  describeViolation,
  type ExemptionUse,
  type PolicySet,
  type Violation,
} from '../../../engine/policy/index.js';
import type { VapSet } from '../../../engine/vap/index.js';
import { coversKind, type KubeObject, kindOf, objectName, qualifiedKind } from '../../../model/index.js';
import type { TestObserver, TestSubject } from '../subject.js';
import type { EvaluationTrace, TestFailure } from '../types.js';
import { exportDifference } from './exported.js';
import type { StepInput } from './state.js';

/** The sets that hold ids, each as `policy/id`. */
export const ID_SETS = [
  'denied',
  'notReady',
  'terminal',
  'warned',
  'audited',
  'errored',
  'exempted',
  'overTime',
] as const;
export type IdSet = (typeof ID_SETS)[number];

export interface StepOutcome {
  ids: Record<IdSet, string[]>;
  invalid: string[];
  /** For each of `invalid` that is a rule's error and not its verdict, the words that tell of the error. */
  ruleErrors: Map<string, string>;
  pruned: string[];
  messages: string[];
  auditAnnotations?: Record<string, string> | undefined;
  notes: string[];
  /** Why the step fails whatever it expects. */
  failure?: Omit<TestFailure, 'line'> | undefined;
  /** Why no policy matches, where one was meant to. */
  unmatched: string[];
  /** Why policies passed the write over, and whether all of them did. */
  skips(): { reasons: string[]; all: boolean };
  /** What the `overTime` rules that came due had read, and a line on each that is false but not yet due. */
  dueTraces: EvaluationTrace[];
  open: string[];
  /** Whether the write was allowed. */
  stored?: boolean;
  /** The stored object afterwards. Absent after a delete, or a create that was refused. */
  object?: KubeObject;
}

export function emptyOutcome(): StepOutcome {
  const ids = Object.fromEntries(ID_SETS.map((set) => [set, [] as string[]])) as StepOutcome['ids'];
  const skips: StepOutcome['skips'] = () => ({ reasons: [], all: false });
  return {
    ids,
    invalid: [],
    ruleErrors: new Map(),
    pruned: [],
    messages: [],
    notes: [],
    unmatched: [],
    dueTraces: [],
    open: [],
    skips,
  };
}

export function contextOf({ policies, gates }: PolicySet, { context = [], unknownContext = [] }: StepInput): Context {
  if (unknownContext.length === 0) return context;
  const unknown = [...policies, ...gates].flatMap((policy) => unknownContext.map((name) => policy.context[name]?.key));
  return ({ key }) => (unknown.includes(key) ? undefined : context);
}

function record(
  { ids, messages }: StepOutcome,
  verdict: { violations: (Violation & { object?: string; terminal?: boolean })[]; exemptions: ExemptionUse[] },
  denying: IdSet,
  vaps?: VapSet,
): void {
  const add = (set: IdSet, id: string): unknown => ids[set].includes(id) || ids[set].push(id);
  for (const violation of verdict.violations) {
    const { rule, action, error, terminal, object, binding } = violation;
    const vap = binding ? vaps?.policies.find(({ name }) => name === violation.policy) : undefined;
    const policy = vap?.exportOf ?? violation.policy;
    const byAction = { deny: denying, warn: 'warned', audit: 'audited' } as const;
    add(error !== undefined ? 'errored' : terminal ? 'terminal' : byAction[action], `${policy}/${rule}`);
    messages.push(`${object ? `${object}: ` : ''}${describeViolation(violation)}`);
  }
  for (const { policy, exemption } of verdict.exemptions) add('exempted', `${policy}/${exemption}`);
}

function judgeSnapshot(set: PolicySet, input: StepInput, observe: TestObserver | undefined): StepOutcome {
  const { objects = [], now } = input;
  const context = contextOf(set, input);
  const outcome = emptyOutcome();
  record(outcome, set.judgeSnapshot({ objects, context, now }, { observe }), 'notReady');
  const matches = set.gates.flatMap((gate) => gate.matches);
  for (const object of objects) {
    if (matches.some((match) => coversKind(match, kindOf(object)))) continue;
    const kinds = matches.map(qualifiedKind).join(', ');
    outcome.unmatched.push(
      `${objectName(object)} (${object.apiVersion}) is not among the kinds that the gates match: ${kinds}`,
    );
  }
  return outcome;
}

export function judgeStep(subject: TestSubject, input: StepInput, observe?: TestObserver): StepOutcome {
  const { policies, crd, vaps, exported, pipeline } = subject;
  const { object, operation, authorizer } = input;
  const userInfo = { username: '', ...input.userInfo };
  if (!object) return judgeSnapshot(policies as PolicySet, input, observe);
  const write = { ...input, object, userInfo, context: policies && contextOf(policies, input) };
  const options: AdmitOptions = { observe, observeCrd: observe, authorizer };
  const { result, crd: verdict, write: seen } = admit(pipeline, write, options);
  const outcome = emptyOutcome();
  outcome.stored = result.allowed;
  if (operation === 'DELETE') outcome.object = result.allowed ? undefined : seen.object;
  else outcome.object = result.allowed ? seen.object : (seen.oldObject ?? undefined);
  outcome.pruned = verdict?.pruned.map(({ field }) => field) ?? [];
  for (const [index, cause] of result.causes.entries()) {
    const text = cause.field ? causeText(cause) : cause.message;
    const { code, summary = '' } = verdict?.faults[index] ?? {};
    if (cause !== verdict?.rulesNotChecked) outcome.invalid.push(text);
    if (code === 'rule-error') outcome.ruleErrors.set(text, summary);
  }
  if (!policies || result.refusedBy === 'crd') return outcome;

  record(outcome, result, 'denied', vaps);
  outcome.notes = result.notes ?? [];
  outcome.auditAnnotations = result.auditAnnotations;
  const difference = exported && !operation && exportDifference(exported, pipeline, write, result);
  if (difference)
    outcome.failure = { summary: 'the exported ValidatingAdmissionPolicy differs from its policy', ...difference };
  if (result.unjudged) outcome.failure = { summary: 'there is no verdict', notes: result.unjudged };
  outcome.skips = () => {
    const reasons = admit(pipeline, write, { authorizer, explainSkips: true }).result.skipped ?? [];
    const asked = (operation ? 0 : policies.policies.length) + (vaps?.policies.length ?? 0);
    return { reasons, all: reasons.length >= asked };
  };
  if (result.matched.length > 0 || operation || vapsCover(pipeline, object)) return outcome;
  // A write to a subresource that no policy matches still tests the CRD.
  const forCrd =
    crd && policies.policies.some(({ matches }) => matches.some((match) => coversKind(match, kindOf(object))));
  if (!forCrd) outcome.unmatched = outcome.skips().reasons;
  return outcome;
}
