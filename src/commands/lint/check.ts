// What a check is. They are in checks/, and listed in checks/index.ts.
import type { CrdCause, CrdVersion } from '../../engine/crd/index.js';
import type { KeyPath, Severity, SourceDocument } from '../../model/index.js';
import type { ArgoManifest } from './argocd/manifest.js';
import type { CrdPair, Probe, SchemaPair } from './compat/pair.js';
import type { Onlookers, Shift } from './compat/shifts.js';
import type { CrdContext } from './crd.js';
import type { LintDiagnostic } from './diagnostic.js';
import type { GuaranteeOutcome } from './guarantees.js';
import type { PolicyContext } from './policies.js';
import type { VapContext } from './vaps.js';

/** What a check gives for one fault. `runChecks` fills in the rest of the diagnostic. */
export interface Report extends Partial<Omit<LintDiagnostic, 'code' | 'at'>> {
  message: string;
  /** Leads to the value at fault, in `source` or else in the document being checked. */
  keys: KeyPath;
  span?: LintDiagnostic['at']['span'];
  source?: SourceDocument | undefined;
  /** For a change: how to look for a witness. */
  probe?: Probe;
  /** For a change to a schema node: the keyword whose difference it accounts for. */
  judges?: string;
}

export type Reports = Report[] | Report | false | undefined;

/** Markdown and YAML for docs/reference/lint-checks.md, which says how examples are read. A test runs each one. */
export interface CheckDocs {
  summary: string;
  details?: string;
  base?: string;
  bad: string;
  good: string;
}

/** A check has a method for each kind of input that it looks at. */
export interface LintCheck extends CheckDocs {
  /** Stable: configuration files and code scanning refer to it. */
  code: string;
  severity: Severity;
  /** It is reported only when it is turned on by its code. */
  optIn?: true;
  crd?(crd: CrdContext): Reports;
  refusal?(cause: CrdCause, crd: CrdContext): Reports;
  policy?(policy: PolicyContext): Reports;
  vap?(document: VapContext): Reports;
  /** For each guarantee of a policy, on each version of a CRD that the policy matches. */
  guarantee?(outcome: GuaranteeOutcome): Reports;
  manifest?(manifest: ArgoManifest): Reports;
  /** The rest run only with a base. */
  crdRemoved?(name: string, file: string): Reports;
  crdChanged?(crds: CrdPair): Reports;
  /** For each version that both CRDs serve. */
  versionChanged?(base: CrdVersion, next: CrdVersion, crds: CrdPair, shifts: readonly Shift[]): Reports;
  /** For each schema node that changed and kept its type. */
  schemaChanged?(schemas: SchemaPair): Reports;
  typeChanged?(schemas: SchemaPair): Reports;
  /** For each schema node at or above a value that the same request no longer gives. */
  valueShifted?(onlookers: Onlookers): Reports;
}

/** For examples: a CRD's versions, by the schema of `spec` in each. */
export function withVersionsOf(schemas: Record<string, string>, stored = 'v1'): string {
  const versions = Object.entries(schemas).map(
    ([name, spec]) =>
      `{name: ${name}, served: true, storage: ${name === stored}, schema: {openAPIV3Schema: {type: object, properties: {spec: ${spec}}}}}`,
  );
  return `spec: {versions: [${versions}]}`;
}

/** For examples: a schema with one rule. */
export function withRule(schema: string, rule: string, more = 'message: is not allowed'): string {
  return `{${schema}, x-kubernetes-validations: [{rule: "${rule}", ${more}}]}`;
}
