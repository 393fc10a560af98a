// Refuses a policy or an override that would not load: an object, or a file in the chart's ConfigMap.
import {
  type Action,
  chargeWork,
  isOwnKind,
  matchWarnings,
  overruledIn,
  type PolicySet,
  PolicyStore,
  type StoreInputs,
  typecheckPolicy,
  type Verdict,
  type Violation,
  type Write,
} from '../../../../engine/policy/index.js';
import {
  formatDiagnostic,
  type GroupKind,
  kindOf,
  oneLine,
  problemOf,
  sameJson,
  valueAt,
} from '../../../../model/index.js';
import { documentOf } from './document.js';
import { reviewFiles, type SchemasOf } from './files-review.js';

const RULE = { policy: 'statusgate', rule: 'valid-policy' };
/** The label of a ConfigMap whose entries are policy files. */
const FILES_LABEL = 'statusgate.dev/policy-files';

function violation(action: Action, field: string, message: string): Violation {
  return { ...RULE, action, field, message: oneLine(message), reason: 'FieldValueInvalid' };
}

function objectViolations({ object, oldObject }: Write, { settings, entries }: StoreInputs): Violation[] {
  // An object that is broken can still be labelled, or lose a finalizer.
  if (oldObject && sameJson(object.spec, oldObject.spec)) return [];
  const current = documentOf(object, object.spec);
  const edited = { current, lastGood: entries.find((other) => other.current.file === current.file)?.lastGood };
  const objects = entries.filter((other) => other.current.inCluster && other.current.file !== current.file);
  const store = new PolicyStore(settings);
  store.objects = [
    ...entries.filter((other) => !other.current.inCluster),
    ...[...objects, edited].sort((a, b) => (String(a.current.file) < String(b.current.file) ? -1 : 1)),
  ];
  const group = store.groups().find((one) => one.entries.includes(edited));
  const resolution = group && store.resolver.resolve(group);
  const { policy, rejections } = resolution ?? {};
  const rejection = rejections?.get(edited);
  // A policy and its overrides may be applied in any order.
  const waits = !rejection || ['PolicyNotFound', 'NoMatch', 'OverrideBroken'].includes(rejection.reason);
  const warnings = policy ? [...matchWarnings(policy), ...typecheckPolicy(policy, { models: [] })] : [];
  if (resolution) warnings.push(...overruledIn(resolution, current).diagnostics);
  return (rejection?.diagnostics ?? warnings.filter(({ at }) => at?.source === current)).map((diagnostic) => {
    const { field, message } =
      diagnostic.at?.source === current
        ? problemOf(diagnostic)
        : { field: 'spec', message: formatDiagnostic(diagnostic) };
    return violation(waits ? 'warn' : 'deny', field, message);
  });
}

/** Whether a write to this kind may have to be judged against every policy. */
export function mayHoldPolicies(kind: GroupKind): boolean {
  return kind.group === '' ? kind.kind === 'ConfigMap' : kind.group === 'statusgate.dev' && isOwnKind(kind);
}

/** Makes the set judge policies too. `loaded` is asked at each such review. */
export function withDefinitionReview<T extends PolicySet>(set: T, loaded: () => StoreInputs, schemasOf?: SchemasOf): T {
  const { review } = set;
  set.review = (write, options): Verdict => {
    const kind = write.kind ?? kindOf(write.object);
    if (!mayHoldPolicies(kind)) return review(write, options);
    const isObject = kind.group !== '' && loaded().hasObjects;
    const verdict: Verdict = isObject
      ? { allowed: true, violations: [], exemptions: [], unjudged: [], matched: [] }
      : review(write, options);
    let found = isObject ? objectViolations(write, loaded()) : [];
    if (kind.group === '' && valueAt(write.object, ['metadata', 'labels', FILES_LABEL]) !== undefined) {
      const compileFiles = (): void => {
        // No budget can stop a compiler, so it is left to a worker.
        chargeWork(Number.POSITIVE_INFINITY);
        const problems = reviewFiles(write.object.data, loaded(), schemasOf);
        found = problems.map(({ action, message }) => violation(action, 'data', message));
      };
      if (!options?.attempt) compileFiles();
      // An overloaded webhook must not hold up the upgrade that would relieve it.
      else if (!options.attempt(compileFiles, true)) verdict.unjudged.push({ ...RULE, action: 'warn', cause: 'time' });
    }
    const allowed = verdict.allowed && found.every(({ action }) => action !== 'deny');
    return { ...verdict, allowed, violations: [...verdict.violations, ...found] };
  };
  return set;
}
