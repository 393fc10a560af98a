// Loads ValidatingAdmissionPolicies and their bindings for the checks that look at them.
import { readCrd } from '../../engine/crd/index.js';
import type { ResourceModel } from '../../engine/schema/index.js';
import { compileBinding, compileVap, isBindingDocument, type Vap, type VapBinding } from '../../engine/vap/index.js';
import { type Diagnostic, type KubeVersion, stringAt } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { runChecks } from './checks/index.js';
import type { LintDiagnostic } from './diagnostic.js';

/** One document. It has a `vap`, a `binding`, or `errors`. */
export interface VapContext {
  vap?: Vap | undefined;
  binding?: VapBinding | undefined;
  errors: Diagnostic[];
  kubeVersion: KubeVersion | undefined;
  /** Each version of each CRD among the inputs. */
  models: readonly ResourceModel[];
  /** The names of the policies among the inputs, and those that the bindings there give. */
  policyNames: readonly string[];
  boundNames: readonly string[];
}

export function lintVaps(
  documents: readonly Document[],
  crds: readonly Document[],
  kubeVersion: KubeVersion | undefined,
): LintDiagnostic[] {
  if (documents.length === 0) return [];
  const shared = {
    kubeVersion,
    models: crds.flatMap(({ value }) => readCrd(value).versions),
    policyNames: documents.flatMap((one) =>
      isBindingDocument(one) ? [] : (stringAt(one.value, 'metadata', 'name') ?? []),
    ),
    boundNames: documents.flatMap(({ value }) => stringAt(value, 'spec', 'policyName') ?? []),
  };
  return documents.flatMap((document) => {
    const errors: Diagnostic[] = [];
    const compiled = isBindingDocument(document)
      ? { binding: compileBinding(document, errors) }
      : { vap: compileVap(document, { kubeVersion }, errors) };
    return runChecks(document, (check) => check.vap?.({ ...shared, ...compiled, errors }));
  });
}
