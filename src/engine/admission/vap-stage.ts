// Shows a write to the ValidatingAdmissionPolicies as the API server would, and words their verdict as a policy's.

import {
  formatTime,
  generatedName,
  isBuiltIn,
  isObject,
  type KubeObject,
  kindOf,
  oneLine,
  stringAt,
} from '../../model/index.js';
import type { Cause } from '../crd/index.js';
import type { Action, Violation } from '../policy/index.js';
import {
  coversResource,
  isNamespace,
  ObjectStore,
  reviewVaps,
  type StatedCluster,
  type VapEvaluation,
  type VapFailure,
  type VapRequest,
  type VapSet,
  withNamespaceDefaults,
} from '../vap/index.js';
import type { AdmitOptions, AdmitRequest, CheckResult, Pipeline } from './admit.js';
import { reviewForms } from './built-in/review.js';
import { type CrdRegistry, isNamespaced, servedKind } from './served-kind.js';

/** The server makes it at random. A fixed choice keeps verdicts repeatable. */
const UID = '00000000-0000-0000-0000-000000000000';

function requestOf(write: AdmitRequest, crds: CrdRegistry | undefined): VapRequest {
  const { object, oldObject, operation, now } = write;
  const gvk = write.kind ?? kindOf(object);
  const stated = stringAt(object, 'metadata', 'namespace') || stringAt(oldObject, 'metadata', 'namespace');
  const kind = servedKind(gvk, crds?.(gvk), { plural: write.resource, namespaced: Boolean(stated) });
  const name =
    stringAt(object, 'metadata', 'name') || generatedName(stringAt(object, 'metadata', 'generateName') ?? '');
  const namespace = kind.namespaced ? stated || 'default' : '';
  const creationTimestamp = formatTime(now - (now % 1000));
  // The metadata that every object has by the time that admission sees it.
  const stored = (side: KubeObject): KubeObject => {
    const { namespace: _stated, ...given } = isObject(side.metadata) ? side.metadata : {};
    const metadata = { uid: UID, ...given, name, ...(namespace && { namespace }) };
    const whole = {
      ...side,
      metadata: { ...metadata, creationTimestamp: given.creationTimestamp ?? creationTimestamp },
    };
    return isNamespace(kind) ? withNamespaceDefaults(whole) : whole;
  };
  return {
    kind,
    subresource: write.subresource ?? '',
    object: operation === 'DELETE' ? null : stored(object),
    oldObject: operation === 'DELETE' ? stored(object) : oldObject ? stored(oldObject) : null,
    name,
    namespace: isNamespace(kind) ? name : namespace,
    userInfo: write.userInfo,
    dryRun: write.dryRun ?? false,
  };
}

function clusterOf(
  vaps: VapSet,
  { context }: AdmitRequest,
  crds: CrdRegistry | undefined,
  { authorizer }: AdmitOptions,
): StatedCluster {
  // A suite's one CRD is given for every kind.
  const crdOf: CrdRegistry = (kind) =>
    [crds?.(kind)].find((crd) => crd?.kind === kind.kind && crd.group === kind.group);
  return {
    objects: Array.isArray(context) && context.length > 0 ? new ObjectStore(context, vaps.objects) : vaps.objects,
    isNamespaced: (kind) => isNamespaced(kind, crdOf(kind)),
    read: (object) => crdOf(kindOf(object))?.read(object) ?? object,
    authorizer,
  };
}

function violationsOf(failure: VapFailure, explain: boolean | undefined): Violation[] {
  const { vap, binding, rule, actions, message, reason, errored, values } = failure;
  return actions.map((action) => ({
    policy: vap.name,
    rule,
    action: action.toLowerCase() as Action,
    field: '',
    message: oneLine(message),
    reason: reason === 'Forbidden' ? 'FieldValueForbidden' : 'FieldValueInvalid',
    binding: binding.name,
    ...(errored && { error: message }),
    ...(explain && { saw: values() }),
  }));
}

/** A ValidatingAdmissionPolicy's violation in the server's words: a cause of its refusal, or else its warning. */
export function vapCause({ policy, binding, action, reason, message, error = message }: Violation): Cause {
  const source = `ValidatingAdmissionPolicy '${policy}' with binding '${binding}'`;
  const lead = action === 'deny' ? `${source} denied request` : `Validation failed for ${source}`;
  return { reason, field: '', message: `${lead}: ${error}` };
}

export function describeParamsNotFound(binding: string): string {
  return `the binding ${binding} let writes through unjudged, as the input has no params for it`;
}

/** The verdict of the policies, with that of the ValidatingAdmissionPolicies added. */
export function withVaps(
  result: CheckResult,
  vaps: VapSet,
  crds: CrdRegistry | undefined,
  write: AdmitRequest,
  options: AdmitOptions,
): CheckResult {
  const { observe, explain, explainSkips, everyAction } = options;
  const request = requestOf(write, crds);
  const observer = ({ vap, validation, outcome, values }: VapEvaluation): void =>
    observe?.({ policy: vap.name, rule: validation.id, field: '', outcome, values, vap: true });
  const cluster = clusterOf(vaps, write, crds, options);
  const forms = write.forms?.map((object) => requestOf({ ...write, object }, crds));
  const verdict = forms ? reviewForms(vaps, forms, cluster) : reviewVaps(vaps, request, cluster, observe && observer);
  const violations = [...verdict.failures.flatMap((failure) => violationsOf(failure, explain)), ...result.violations];
  const unjudged = new Set([
    ...verdict.unjudged.flatMap(({ message, mayDeny }) => (mayDeny || everyAction ? message : [])),
    ...(result.unjudged ?? []),
  ]);
  const notes = new Set([
    ...verdict.unjudged.flatMap(({ message, mayDeny }) => (mayDeny ? [] : message)),
    ...verdict.ignored,
    ...(result.notes ?? []),
  ]);
  const { kind } = request;
  if (verdict.matched.length > 0 && !forms && !crds?.(kind)) {
    const what = isBuiltIn(kind)
      ? 'is a built-in kind'
      : `has no CRD here, and is taken to be the ${kind.namespaced ? 'namespaced' : 'cluster-scoped'} resource ${kind.plural}`;
    notes.add(`${kind.kind} ${what}: it is judged as written, without the defaults and the validation of the server`);
  }

  const denied = violations.some(({ action }) => action === 'deny');
  const matched = [...verdict.matched, ...result.matched];
  const { skipped = [], ...rest } = result;
  const annotations = Array.from(verdict.auditAnnotations, ([key, values]) => [key, [...values].join(', ')]);
  return {
    ...rest,
    allowed: !denied && unjudged.size === 0,
    violations,
    matched,
    ...(denied && { refusedBy: 'policy' }),
    ...((explainSkips || matched.length === 0) && { skipped: [...verdict.skipped, ...skipped] }),
    ...(unjudged.size > 0 && { unjudged: [...unjudged] }),
    ...(notes.size > 0 && { notes: [...notes] }),
    ...(verdict.paramsNotFound.length > 0 && { paramsNotFound: verdict.paramsNotFound }),
    ...(annotations.length > 0 && { auditAnnotations: Object.fromEntries(annotations) }),
  };
}

/** Whether some bound policy has a rule for this object's resource: for this subresource, or else for any. */
export function vapsCover(
  { crds, vaps }: Pipeline,
  object: KubeObject,
  subresource?: string,
  resource?: string,
): boolean {
  const kind = kindOf(object);
  const { plural } = servedKind(kind, crds?.(kind), { plural: resource, namespaced: false });
  return (vaps?.bound ?? []).some(({ match }) =>
    match.rules.some((rule) => coversResource(rule, kind.group, plural, subresource)),
  );
}
