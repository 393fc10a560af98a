// The admission policies of a run.
import { checkBuiltInMetadata, isMutationDocument, mutationMatchers } from '../../engine/admission/index.js';
import { compileVaps, isVapDocument, ObjectStore, type VapSet } from '../../engine/vap/index.js';
import { type Diagnostic, DiagnosticError, type KubeVersion, pathText } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import type { KeyedCause } from './findings.js';

export interface AdmissionPolicies {
  vaps: VapSet | undefined;
  /** They match what the MutatingAdmissionPolicies match. */
  mutations: VapSet | undefined;
  hasLimitRanges: boolean;
}

/** Why the server would refuse a ValidatingAdmissionPolicy or a binding. */
export function vapFaults(value: unknown, kubeVersion: KubeVersion | undefined): KeyedCause[] {
  try {
    compileVaps([{ value }], { kubeVersion });
    return checkBuiltInMetadata(value, kubeVersion);
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    return error.diagnostics.map(({ message, at, field }: Diagnostic) => {
      const keys = at?.path ?? [];
      return { reason: 'FieldValueInvalid', field: field ?? pathText(keys), message, keys };
    });
  }
}

/** A policy that the server would refuse to create judges nothing. Of two with one name, the later counts. */
export function admissionPolicies(
  documents: readonly Document[],
  kubeVersion: KubeVersion | undefined,
): AdmissionPolicies {
  const validating = documents.filter(
    ({ value }) => isVapDocument(value) && vapFaults(value, kubeVersion).length === 0,
  );
  const mutating = documents.filter(({ value }) => isMutationDocument(value));
  const vaps = validating.length > 0 ? compileVaps(validating, { kubeVersion }) : undefined;
  const objects = vaps?.objects ?? new ObjectStore();
  const mutations = mutating.length > 0 ? mutationMatchers(mutating, objects, kubeVersion) : undefined;
  return { vaps, mutations, hasLimitRanges: false };
}
