// The admission pipeline. As in a cluster, a write goes through its CRD, and then through the
// ValidatingAdmissionPolicies and the policies.

import { type KubeObject, kindOf } from '../../model/index.js';
import type { Cause, CrdVerdict, RuleObserver } from '../crd/index.js';
import {
  type CompiledPolicy,
  type ContextSelector,
  type ExemptionUse,
  type JudgeOptions,
  NAMESPACES,
  needsContext,
  type PolicySet,
  type UnjudgedRule,
  type Violation,
  type Write,
} from '../policy/index.js';
import type { VapSet } from '../vap/index.js';
import { type CrdRegistry, hasStatusSubresource } from './served-kind.js';
import { withVaps } from './vap-stage.js';

export const ONLY_GATES = 'only gates were loaded, and `statusgate gate` runs those';

export interface Pipeline {
  crds?: CrdRegistry | undefined;
  vaps?: VapSet | undefined;
  policies?: PolicySet | undefined;
}

/** A write, with what only a ValidatingAdmissionPolicy reads. */
export interface AdmitRequest extends Write {
  /** For a delete, `object` is the stored object. No CRD or policy judges one. */
  operation?: 'DELETE' | undefined;
  /** The plural. Without it, or a CRD, it is made from the kind. */
  resource?: string | undefined;
  /** For a new object of a built-in kind, each form that it may have once the server has filled it in. */
  forms?: readonly KubeObject[] | undefined;
}

export interface AdmitOptions extends JudgeOptions {
  observeCrd?: RuleObserver | undefined;
  /** Fills `skipped` even when some policy matches. */
  explainSkips?: boolean;
  /** Lists in `unjudged` the ValidatingAdmissionPolicies that only warn or audit too. */
  everyAction?: boolean;
  /** The answer to each `authorizer` check. Without one, the RBAC objects in the input decide. */
  authorizer?: 'allow' | 'deny' | undefined;
  /** Whether no context was given. A named object is then absent, but a rule whose verdict depends on a list is not judged. */
  lacksLists?: boolean;
  /** Whether a write whose user has no name passes only if it would whoever made it. */
  forAnyUser?: boolean;
}

/** The verdict on one write, as `check --format json` prints it and the library returns it. */
export interface CheckResult {
  allowed: boolean;
  violations: Violation[];
  exemptions: ExemptionUse[];
  /** Why the CRD refused the write. The policies then never see it. */
  causes: Cause[];
  refusedBy?: 'crd' | 'policy';
  /** The policies that match the write. */
  matched: string[];
  /** The API server's own warnings, such as for fields that the CRD prunes. */
  warnings?: string[];
  /** Why policies passed the write over. */
  skipped?: string[];
  /** The rules and ValidatingAdmissionPolicies that might deny the write, but need more input. The write is then not `allowed`. */
  unjudged?: string[];
  /** Limits of the verdict, such as that a built-in kind was judged without its defaults. */
  notes?: string[];
  /** The bindings that let the write through because the input has no params for them. A cluster may have some. */
  paramsNotFound?: string[];
  /** What ValidatingAdmissionPolicies would add to the audit event, by `POLICY/KEY`. */
  auditAnnotations?: Record<string, string>;
}

export interface AdmissionOutcome {
  result: CheckResult;
  /** Absent if the kind has no CRD. */
  crd: CrdVerdict | undefined;
  /** The write as the policies see it: pruned and defaulted by the CRD. */
  write: Write;
}

export function admit(pipeline: Pipeline, sent: AdmitRequest, options: AdmitOptions = {}): AdmissionOutcome {
  const { crds, vaps } = pipeline;
  const outcome = sent.operation === 'DELETE' ? deletion(pipeline, sent) : admitWrite(pipeline, sent, options);
  if (!vaps?.policies.length || outcome.result.refusedBy === 'crd') return outcome;
  return { ...outcome, result: withVaps(outcome.result, vaps, crds, outcome.write, options) };
}

function deletion({ crds }: Pipeline, sent: AdmitRequest): AdmissionOutcome {
  const object = crds?.(sent.kind ?? kindOf(sent.object))?.read(sent.object) ?? sent.object;
  return { result: policyStage(undefined, sent, {}), crd: undefined, write: { ...sent, object, subresource: '' } };
}

function admitWrite({ crds, policies }: Pipeline, sent: Write, options: AdmitOptions): AdmissionOutcome {
  const definition = crds?.(sent.kind ?? kindOf(sent.object));
  if (!definition) return { result: policyStage(policies, sent, options), crd: undefined, write: sent };

  const hasStatus = hasStatusSubresource(definition, sent.object);
  const subresource =
    sent.subresource ?? (sent.oldObject && hasStatus !== false ? policies?.defaultSubresource(sent.object) : '');
  const crd = definition.verdictOn({ ...sent, subresource }, options.observeCrd);
  const { allowed, causes, object, warnings } = crd;
  const write = { ...sent, subresource, object, hasStatus };
  if (sent.oldObject) write.oldObject = definition.read(sent.oldObject);
  const result: CheckResult = allowed
    ? policyStage(policies, write, { ...options, routeCreates: true })
    : { allowed, violations: [], exemptions: [], causes, refusedBy: 'crd', matched: [] };
  result.warnings = warnings;
  return { result, crd, write };
}

function policyStage(set: PolicySet | undefined, sent: Write, options: AdmitOptions): CheckResult {
  if (!set) return { allowed: true, violations: [], exemptions: [], causes: [], matched: [] };
  const listsOf = ({ context }: CompiledPolicy): ContextSelector[] =>
    Object.entries(context).flatMap(([entry, one]) => (entry !== NAMESPACES && one.name === undefined ? one : []));
  const unknown = options.lacksLists && set.policies.flatMap(listsOf);
  const write: Write = unknown ? { ...sent, context: (one) => (unknown.includes(one) ? 'unlisted' : []) } : sent;
  const { allowed, violations, exemptions, unjudged, matched } = set.review(write, options);
  const refusal = violations.some(({ action }) => action === 'deny') ? ({ refusedBy: 'policy' } as const) : undefined;
  const result: CheckResult = { allowed, violations, exemptions, causes: [], ...refusal, matched };
  const leaveOpen = ({ policy, rule, action }: UnjudgedRule, needs: string): void => {
    const key = action === 'deny' ? 'unjudged' : 'notes';
    result[key] = [...(result[key] ?? []), `${policy}/${rule} was not judged: it ${needs}`];
    result.allowed &&= action !== 'deny';
  };
  for (const open of unknown ? unjudged : [])
    leaveOpen(open, needsContext(...set.policies.filter(({ name }) => name === open.policy).flatMap(listsOf)));
  if (options.forAnyUser && !write.userInfo?.username && !refusal) {
    const unknownInRequest = write.userInfo ? ['userInfo', 'username'] : ['userInfo'];
    const reported = new Set([...unjudged, ...violations].map(({ policy, rule }) => `${policy}/${rule}`));
    for (const open of set.review({ ...write, unknownInRequest }, options).unjudged)
      if (!reported.has(`${open.policy}/${open.rule}`)) leaveOpen(open, 'needs the user; give one with --user');
  }
  if (options.explainSkips || matched.length === 0)
    result.skipped = set.policies.length === 0 && set.gates.length > 0 ? [ONLY_GATES] : set.explainSkips(write);
  return result;
}
