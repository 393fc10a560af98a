// Loads policies for the checks that look at them.

import {
  type CompiledPolicy,
  compilePolicies,
  isOverride,
  type PolicySet,
  policyName,
  typecheck,
} from '../../engine/policy/index.js';
import {
  coversKind,
  type Diagnostic,
  DiagnosticError,
  distinctBy,
  groupBy,
  type KubeVersion,
  rangeOf,
} from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { builtInModelsFor, builtinNames, readPolicyDocuments } from '../../sources/load/index.js';
import { type AdmissionRule, type RuleTarget, rulesOfPolicy } from './admission-rules.js';
import type { Report } from './check.js';
import { runChecks } from './checks/index.js';
import type { LintDiagnostic } from './diagnostic.js';
import { reportOf } from './wording.js';

/** One policy with an override, or alone. It has either a `set` or `errors`. */
export interface PolicyContext {
  set?: PolicySet;
  errors?: readonly Diagnostic[];
  /** Each rule, once for each kind and version that it runs on. */
  rules: AdmissionRule[];
  /** What the type check found, with the CRDs among the inputs, that has one of these codes. */
  findings(...codes: string[]): Report[];
}

function load(group: readonly Document[], kubeVersion?: KubeVersion): Pick<PolicyContext, 'set' | 'errors'> {
  try {
    return { set: compilePolicies(group, { kubeVersion }) };
  } catch (error) {
    if (error instanceof DiagnosticError) return { errors: error.diagnostics };
    throw error;
  }
}

function builtin(name: string): Document[] {
  return builtinNames().includes(name) ? readPolicyDocuments([name]) : [];
}

/**
 * Each policy is loaded with its overrides and apart from the others, so that one mistake hides nothing else.
 * `policies` has each one that loads: alone, with each of its overrides, and with all of them. A built-in that is
 * there only for an override's sake is left out of them, unless a CRD that it matches is given.
 */
export function lintPolicies(
  documents: readonly Document[],
  targets: readonly RuleTarget[],
  kubeVersion: KubeVersion | undefined,
): { diagnostics: LintDiagnostic[]; policies: CompiledPolicy[] } {
  const policies = documents.filter((document) => !isOverride(document));
  const withOverrides = (name: string, overrides: readonly Document[]): Document[] => {
    const target = policies.findLast((policy) => policyName(policy) === name);
    return [...(target ? [target] : builtin(name)), ...overrides];
  };
  const loaded = documents.map((document) => {
    const group = isOverride(document) ? withOverrides(policyName(document), [document]) : [document];
    return { document, ...load(group, kubeVersion) };
  });
  const models = targets.map(({ model }) => model);
  const peers = loaded.flatMap(({ set }) => set?.policies ?? []);
  const found = loaded.flatMap(({ document, set, errors }) => {
    const builtIn = set ? builtInModelsFor(set, kubeVersion) : [];
    const all = set ? typecheck(set, { models: [...models, ...builtIn] }, peers) : [];
    const known = [...targets, ...builtIn.map((model) => ({ model }))];
    const rules = isOverride(document) ? [] : (set?.policies ?? []).flatMap((one) => rulesOfPolicy(one, known));
    const findings = (...codes: string[]): Report[] => all.filter(({ code }) => codes.includes(code)).map(reportOf);
    return runChecks(document, (check) => check.policy?.({ set, errors, rules, findings }));
  });
  const combined = [...groupBy(documents.filter(isOverride), policyName)].flatMap(([name, overrides]) =>
    overrides.length > 1 ? (load(withOverrides(name, overrides), kubeVersion).set?.policies ?? []) : [],
  );
  const diagnostics = distinctBy(found, (one) => JSON.stringify([rangeOf(one), one.message]));
  const isAskedFor = ({ name, matches }: CompiledPolicy): boolean =>
    policies.some((document) => policyName(document) === name) ||
    models.some((model) => matches.some((match) => coversKind(match, model)));
  return { diagnostics, policies: [...peers, ...combined].filter(isAskedFor) };
}
