// Refuses a StatusPolicy or a StatusPolicyOverride that would not load.

import {
  type Action,
  type ClusterInputs,
  ClusterStore,
  compilePolicies,
  groupPolicies,
  isOwnKind,
  type PolicySet,
  typecheckPolicy,
  type Verdict,
  type Violation,
  type Write,
} from '../../../../engine/policy/index.js';
import { type Diagnostic, formatDiagnostic, kindOf, oneLine, problemOf, sameJson } from '../../../../model/index.js';
import { documentOf } from './document.js';

function judgeDefinition({ object, oldObject }: Write, { settings, files: inputs, objects }: ClusterInputs): Verdict {
  const verdict: Verdict = { allowed: true, violations: [], exemptions: [], unjudged: [], matched: [] };
  // An object that is broken can still be labelled, or lose a finalizer.
  if (oldObject && sameJson(object.spec, oldObject.spec)) return verdict;
  const current = documentOf(object, object.spec);
  const edited = { current, lastGood: objects.find((other) => other.current.file === current.file)?.lastGood };
  const all = [...objects.filter((other) => other.current.file !== current.file), edited];
  all.sort((a, b) => (String(a.current.file) < String(b.current.file) ? -1 : 1));
  const files = Object.assign(compilePolicies(inputs.documents, inputs.settings), { inputs });
  const group = groupPolicies(files, all).find((one) => one.objects.includes(edited));
  const { policy, rejections } = (group && new ClusterStore(settings).resolve(group)) ?? {};
  const rejection = rejections?.get(edited);
  const violation = (diagnostic: Diagnostic, action: Action): Violation => {
    const { field, message } =
      diagnostic.at?.source === current
        ? problemOf(diagnostic)
        : { field: 'spec', message: formatDiagnostic(diagnostic) };
    return {
      policy: 'statusgate',
      rule: 'valid-policy',
      action,
      field,
      message: oneLine(message),
      reason: 'FieldValueInvalid',
    };
  };
  // An override may be applied before its policy.
  verdict.allowed = !rejection || rejection.reason === 'PolicyNotFound';
  const warnings = policy ? typecheckPolicy(policy, { models: [] }).filter(({ at }) => at?.source === current) : [];
  verdict.violations = (rejection?.diagnostics ?? warnings).map((one) =>
    violation(one, verdict.allowed ? 'warn' : 'deny'),
  );
  return verdict;
}

/** Makes the set judge statusgate's own objects too. `loaded` is asked at each such review. */
export function withDefinitionReview<T extends PolicySet>(set: T, loaded: () => ClusterInputs): T {
  const { review } = set;
  set.review = (write, options) => {
    const kind = write.kind ?? kindOf(write.object);
    return kind.group === 'statusgate.dev' && isOwnKind(kind)
      ? judgeDefinition(write, loaded())
      : review(write, options);
  };
  return set;
}
