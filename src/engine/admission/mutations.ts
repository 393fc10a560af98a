// A MutatingAdmissionPolicy is not run. It is only matched, to tell which objects it may change.
import {
  fieldOf,
  isObject,
  type JsonObject,
  type KubeVersion,
  kindOf,
  type SourceDocument,
} from '../../model/index.js';
import { compileBinding, compileVap, type ObjectStore, VapSet } from '../vap/index.js';
import type { AdmitRequest } from './admit.js';
import type { CrdRegistry } from './served-kind.js';
import { withVaps } from './vap-stage.js';

const GROUP = 'admissionregistration.k8s.io';
const KIND = 'MutatingAdmissionPolicy';

export function isMutationDocument(value: unknown): boolean {
  const { group, kind } = kindOf(isObject(value) ? value : {});
  return group === GROUP && (kind === KIND || kind === `${KIND}Binding`);
}

/**
 * The two kinds of policy are matched alike, so each of these is restated as a ValidatingAdmissionPolicy that denies all
 * that it matches. `objects` has their Namespaces.
 */
export function mutationMatchers(
  documents: readonly SourceDocument[],
  objects: ObjectStore,
  kubeVersion: KubeVersion | undefined,
): VapSet {
  const restated = (value: unknown, kind: string, kept: string[], more: JsonObject): SourceDocument => {
    const spec = Object.fromEntries(kept.map((key) => [key, fieldOf(fieldOf(value, 'spec'), key) ?? null]));
    const metadata = { name: fieldOf(fieldOf(value, 'metadata'), 'name') };
    return { value: { apiVersion: `${GROUP}/v1`, kind, metadata, spec: { ...spec, ...more } } };
  };
  const ofKind = (kind: string): unknown[] =>
    documents.map(({ value }) => value).filter((value) => fieldOf(value, 'kind') === kind);
  const policies = ofKind(KIND).flatMap((value) => {
    const keeping = (...kept: string[]): ReturnType<typeof compileVap> => {
      const policy = restated(value, 'ValidatingAdmissionPolicy', kept, { validations: [{ expression: 'false' }] });
      return compileVap(policy, { kubeVersion }, []);
    };
    // Conditions that read params do not compile here, and are taken to hold.
    return keeping('matchConstraints', 'matchConditions') ?? keeping('matchConstraints') ?? [];
  });
  const bindings = ofKind(`${KIND}Binding`).flatMap((value) => {
    const more = { validationActions: ['Deny'] };
    const binding = restated(value, 'ValidatingAdmissionPolicyBinding', ['policyName', 'matchResources'], more);
    return compileBinding(binding, []) ?? [];
  });
  return new VapSet(policies, bindings, objects, kubeVersion);
}

/** The name of a policy that would run on this write, or that might. */
export function mutatingPolicyFor(matchers: VapSet, crds: CrdRegistry, write: AdmitRequest): string | undefined {
  const allowed = { allowed: true, violations: [], exemptions: [], causes: [], matched: [] };
  return matchers.policies.find((one) => !withVaps(allowed, matchers.with([one]), crds, write, {}).allowed)?.name;
}
