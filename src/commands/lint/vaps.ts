// Loads ValidatingAdmissionPolicies and their bindings for the checks that look at them.
import { checkBuiltInMetadata } from '../../engine/admission/index.js';
import { builtInKinds } from '../../engine/schema/index.js';
import { compileBinding, compileVap, isBindingDocument, type Vap, type VapBinding } from '../../engine/vap/index.js';
import { BUILT_IN_GROUPS, type Diagnostic, diagnosticAt, type KubeVersion, stringAt } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { type AdmissionRule, type RuleTarget, rulesOfVap } from './admission-rules.js';
import { runChecks } from './checks/index.js';
import type { LintDiagnostic } from './diagnostic.js';

/** One document. It has a `vap` or a `binding`, unless its `errors` keep it from compiling. */
export interface VapContext {
  vap?: Vap | undefined;
  binding?: VapBinding | undefined;
  errors: Diagnostic[];
  kubeVersion: KubeVersion | undefined;
  /** Each version of each CRD among the inputs. */
  crds: readonly RuleTarget[];
  /** Each version of each built-in kind, if the document names a built-in group. */
  builtIn: readonly RuleTarget[];
  /** Each validation, once for each kind and version that it runs on. */
  rules: AdmissionRule[];
  /** The same for every policy among the inputs. */
  peers: readonly AdmissionRule[];
  /** The names of the policies among the inputs, and those that the bindings there give. */
  policyNames: readonly string[];
  boundNames: readonly string[];
}

export function lintVaps(
  documents: readonly Document[],
  crds: readonly RuleTarget[],
  kubeVersion: KubeVersion | undefined,
): LintDiagnostic[] {
  const shared = {
    kubeVersion,
    crds,
    policyNames: documents.flatMap((one) =>
      isBindingDocument(one) ? [] : (stringAt(one.value, 'metadata', 'name') ?? []),
    ),
    boundNames: documents.flatMap(({ value }) => stringAt(value, 'spec', 'policyName') ?? []),
  };
  const loaded = documents.map((document) => {
    const errors: Diagnostic[] = [];
    const binding = isBindingDocument(document) ? compileBinding(document, errors) : undefined;
    const vap = isBindingDocument(document) ? undefined : compileVap(document, { kubeVersion }, errors);
    for (const { keys, message } of errors.length === 0 ? checkBuiltInMetadata(document.value, kubeVersion) : [])
      errors.push(diagnosticAt('shape', { source: document, path: keys }, message));
    const groups = (vap ?? binding)?.match.rules.flatMap(({ apiGroups }) => apiGroups) ?? [];
    const builtIn = groups.some((group) => BUILT_IN_GROUPS.has(group))
      ? builtInKinds(kubeVersion).map((model) => ({ model }))
      : [];
    const rules = vap ? rulesOfVap(vap, [...crds, ...builtIn]) : [];
    return { document, vap, binding, builtIn, rules, errors };
  });
  const peers = loaded.flatMap(({ rules }) => rules);
  return loaded.flatMap(({ document, ...own }) =>
    runChecks(document, (check) => check.vap?.({ ...shared, ...own, peers })),
  );
}
