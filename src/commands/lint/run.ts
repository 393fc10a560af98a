// Lints a set of documents together, and against those of a base.

import { resolve } from 'node:path';
import { Solver } from '../../engine/analysis/index.js';
import {
  type AnalyzedRule,
  type CrdAnalysis,
  isCrd,
  RULE_COST_LIMIT,
  SCHEMA_COST_LIMIT,
} from '../../engine/crd/index.js';
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { Ledger, rangeOf, type SourceDocument } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { classify } from '../../sources/load/index.js';
import { crdTargets } from './admission-rules.js';
import { applicationOf } from './argocd/applications.js';
import { ArgoManifest, isArgoManifest, namesArgo } from './argocd/manifest.js';
import type { LintCheck } from './check.js';
import { runChecks } from './checks/index.js';
import { type CompareOptions, compareCrds } from './compat/compare.js';
import { isOn, type LintConfig, NO_CONFIG } from './config.js';
import { policiesInConfigMap } from './config-map.js';
import { CrdContext, LintMemory } from './crd.js';
import { type LintDiagnostic, nameOf } from './diagnostic.js';
import { checkGuarantees } from './guarantees.js';
import { lintPolicies } from './policies.js';
import { joined, type ProofRecord, type Proven } from './proofs.js';
import { type ShownFindings, select } from './select.js';
import { lintVaps } from './vaps.js';
import { withVersions } from './versions.js';

export interface Base {
  documents: readonly Document[];
  /** Those that were in the very places being linted, so that a CRD among them that is not found now is gone. */
  expected: readonly Document[];
}

export interface LintOptions extends CompareOptions {
  /** Reads the base of the documents that are being linted. */
  base?: ((documents: readonly Document[]) => Base) | undefined;
  config?: LintConfig;
  /** Whether to list what each rule costs. */
  costs?: boolean | undefined;
}

export interface RuleCost {
  file: string;
  line: number;
  crd: string;
  version: string;
  path: string;
  role: 'rule' | 'messageExpression';
  expression: string;
  cost: bigint;
  /** Fractions of the limit for one expression, and of the limit for a schema. */
  ruleShare: number;
  schemaShare: number;
}

export interface LintResult extends ShownFindings {
  /** The documents that some check looked at. */
  linted: Document[];
  costs: RuleCost[];
  proofs: ProofRecord[];
  /** Set if there was something to prove, and z3-solver could not be loaded. */
  lacksSolver: boolean;
}

function lintArgo(documents: readonly Document[]): LintDiagnostic[] {
  const applications = documents.flatMap(({ value }) => applicationOf(value) ?? []);
  const usesArgo = documents.some(({ value }) => namesArgo(value));
  return documents
    .filter(({ value }) => isCrd(value) || isArgoManifest(value))
    .map((document) => new ArgoManifest(document, applications, usesArgo))
    .flatMap((manifest) => runChecks(manifest.document, (check) => check.manifest?.(manifest)));
}

/** `own` is given for the documents whose findings will be shown, and is called for each CRD as soon as it is read. */
function review(
  source: Iterable<Document>,
  options: LintOptions,
  { memory, analyses }: { memory: LintMemory; analyses: Map<SourceDocument, CrdAnalysis> },
  wanted: (check: LintCheck) => boolean,
  own?: (document: Document, rules: AnalyzedRule[]) => void,
): { documents: Document[]; found: LintDiagnostic[]; policies: CompiledPolicy[] } {
  const { kubeVersion } = options;
  const documents: Document[] = [];
  const found: LintDiagnostic[] = [];
  for (const document of source) {
    documents.push(document, ...policiesInConfigMap(document));
    if (!isCrd(document.value)) continue;
    const crd = new CrdContext(document, kubeVersion, memory);
    if (options.base) analyses.set(document, crd.analysis);
    own?.(document, crd.rules);
    for (const diagnostic of crd.lint(wanted)) {
      // Positions cost least before the next file is read.
      if (own) rangeOf(diagnostic);
      found.push(diagnostic);
    }
  }
  const crds = documents.filter(({ value }) => isCrd(value));
  const policies = documents.filter((document) => classify(document) === 'policy');
  const vaps = documents.filter((document) => classify(document) === 'vap');
  const targets = policies.length + vaps.length > 0 ? crdTargets(crds, kubeVersion) : [];
  const loaded = lintPolicies(policies, targets, kubeVersion);
  found.push(...loaded.diagnostics, ...lintVaps(vaps, targets, kubeVersion), ...lintArgo(documents));
  return { documents, found, policies: loaded.policies };
}

function costsOf(document: Document, rules: readonly AnalyzedRule[]): RuleCost[] {
  return rules.flatMap((rule) =>
    (['rule', 'messageExpression'] as const).flatMap((role) => {
      const cost = role === 'rule' ? rule.totalCost : rule.messageExpression?.cost;
      if (cost === undefined) return [];
      const { line } = document.locate([...rule.keys, role]);
      const place = { file: document.file, line, crd: nameOf(document), version: rule.version, path: rule.field };
      const [ruleShare = 0, schemaShare = 0] = [RULE_COST_LIMIT, SCHEMA_COST_LIMIT].map(
        (limit) => Number(cost) / Number(limit),
      );
      return { ...place, role, expression: rule.entry[role] ?? '', cost, ruleShare, schemaShare };
    }),
  );
}

/** Several files may define one CRD, as for different feature sets. Then the one in the like-named file is meant. */
function baseOf(document: Document, base: readonly Document[]): Document | undefined {
  const same = base.filter((other) => isCrd(other.value) && nameOf(other) === nameOf(document));
  const shared = ({ file }: Document): number => {
    const [a = [], b = []] = [file, document.file].map((one) => resolve(one).split(/[\\/]/).reverse());
    const differs = a.findIndex((part, index) => part !== b[index]);
    return differs < 0 ? a.length : differs;
  };
  return same.toSorted((a, b) => shared(b) - shared(a))[0];
}

function breakingChanges(
  crds: readonly Document[],
  base: Base,
  malformed: ReadonlySet<SourceDocument>,
  solver: Solver,
  options: LintOptions,
  ledger: Ledger,
): Proven {
  const changed = crds.flatMap((document) => {
    const before = baseOf(document, base.documents);
    if (before && malformed.has(before))
      ledger.markIncomplete(
        `${document.file}: ${nameOf(document)} is not compared, as its base has values of the wrong type`,
      );
    if (before === undefined || malformed.has(before) || malformed.has(document)) return [];
    return compareCrds(before, document, solver, options);
  });
  const names = new Set(crds.map(nameOf));
  const gone = base.expected.filter((document) => isCrd(document.value) && !names.has(nameOf(document)));
  const removed = gone.flatMap((one) => runChecks(one, (check) => check.crdRemoved?.(nameOf(one), one.file)));
  const { diagnostics, proofs } = joined(changed);
  return { diagnostics: [...diagnostics, ...removed].map((one) => withVersions(one)), proofs };
}

function lintWith(solver: Solver, source: Iterable<Document>, options: LintOptions, ledger: Ledger): LintResult {
  const { config = NO_CONFIG } = options;
  const costs: RuleCost[] = [];
  const shared = { memory: new LintMemory(), analyses: new Map<SourceDocument, CrdAnalysis>() };
  const isWanted = ({ code }: { code: string }): boolean => isOn(code, config);
  const { documents, found, policies } = review(source, options, shared, isWanted, (document, rules) => {
    if (options.costs) costs.push(...costsOf(document, rules));
  });
  const crds = documents.filter(({ value }) => isCrd(value));
  // A guarantee that is not proved is no pass, whatever the base had.
  const guarantees = checkGuarantees(policies, crds, solver, options);
  const own = [...found, ...guarantees.diagnostics];
  const base = options.base?.(documents);
  const linted = documents.filter((one) => !['suite', 'other'].includes(classify(one)) || isArgoManifest(one.value));
  ledger.found(documents.length);
  ledger.judged(linted.length);
  ledger.outOfScope('another-kind', documents.length - linted.length);
  // Of the base, only what could be inherited is looked for.
  const warned = new Set(own.filter(({ severity }) => severity === 'warning').map(({ code }) => code));
  const before = base ? review(base.documents, options, shared, ({ code }) => warned.has(code)).found : [];
  const malformed = new Set(
    [...own, ...before].filter(({ code }) => code === 'server/malformed').map(({ at }) => at.source),
  );
  const comparing = { ...options, analyses: shared.analyses };
  const changes = base ? breakingChanges(crds, base, malformed, solver, comparing, ledger) : joined([]);
  const { diagnostics, ...leftOut } = select(
    [...own, ...changes.diagnostics].filter((one) => isWanted(one) && (base || !one.needsBase)),
    before,
    config,
  );
  const order = new Map(documents.map(({ file }, index) => [file, index]));
  const byPosition = (one: LintDiagnostic, other: LintDiagnostic): number => {
    const [a, b] = [rangeOf(one), rangeOf(other)];
    const byFile = (order.get(a.file) ?? documents.length) - (order.get(b.file) ?? documents.length);
    return byFile || a.start.line - b.start.line || a.start.column - b.start.column;
  };
  diagnostics.sort(byPosition);
  for (const one of diagnostics.filter(({ isUnknown }) => isUnknown)) {
    const { file, start } = rangeOf(one);
    const cause = one.id ? `${one.id} is neither proved nor shown to break` : one.message;
    ledger.markIncomplete(`${file}:${start.line}: ${cause}`);
  }
  return {
    diagnostics,
    linted,
    ...leftOut,
    costs,
    proofs: [...guarantees.proofs, ...changes.proofs],
    lacksSolver: solver.isMissing,
  };
}

export function lintDocuments(
  source: Iterable<Document>,
  options: LintOptions = {},
  ledger: Ledger = new Ledger(),
): LintResult {
  const solver = new Solver();
  try {
    return lintWith(solver, source, options, ledger);
  } finally {
    solver.close();
  }
}
