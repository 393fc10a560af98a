// Lints one CRD alone.

import type { GeneratedWrite } from '../../engine/analysis/index.js';
import { type AnalyzedRule, analyzeCrd, type CrdAnalysis } from '../../engine/crd/index.js';
import { fingerprintOf } from '../../engine/rule/index.js';
import type { SchemaNode } from '../../engine/schema/index.js';
import { cached, isObject, type KubeVersion, type SourceDocument } from '../../model/index.js';
import type { LintCheck } from './check.js';
import { runChecks } from './checks/index.js';
import { isOn, NO_CONFIG } from './config.js';
import { type Finding, findingOf, type LintDiagnostic } from './diagnostic.js';
import { mergeVersions, withVersions } from './versions.js';
import { crdFields } from './wording.js';
import { compiledOnUse, type WithCompiled } from './writes.js';

/** Undefined says that no rule with the same fingerprint has anything to report either. */
type RuleAnalysis<T = unknown> = (rule: AnalyzedRule, crd: CrdContext) => T[] | undefined;

export class LintMemory {
  /** The fingerprints of the rules that each analysis has passed. */
  readonly clean: Map<RuleAnalysis, Set<string>> = new Map();
  /** The writes that searches have found, and the searches that found none. */
  readonly writes: Map<string, GeneratedWrite> = new Map();
  readonly failedSearches: Set<string> = new Set();
}

export class CrdContext {
  readonly analysis: CrdAnalysis;
  /** Those that compile. */
  readonly rules: AnalyzedRule[];
  readonly withCompiled: WithCompiled;
  private places: SchemaNode[] | undefined;
  private readonly analyses = new Map<KubeVersion, CrdAnalysis>();

  /** `memory` may be shared between CRDs, whose versions and variants repeat each other's rules. */
  constructor(
    readonly source: SourceDocument,
    readonly kubeVersion: KubeVersion | undefined,
    readonly memory: LintMemory = new LintMemory(),
  ) {
    this.analysis = analyzeCrd(source.value, { kubeVersion });
    this.rules = this.analysis.rules;
    this.withCompiled = compiledOnUse(source.value, kubeVersion);
  }

  lint(wanted: (check: LintCheck) => boolean): LintDiagnostic[] {
    const { source, analysis } = this;
    return [
      ...analysis.causes.flatMap((cause) => runChecks(source, (check) => check.refusal?.(cause, this))),
      ...runChecks(source, (check) => wanted(check) && check.crd?.(this), crdFields(analysis.model)).map((one) =>
        withVersions(one, analysis.model),
      ),
    ];
  }

  /** Every node of every served version. None if the CRD has values of the wrong type, as those are left out. */
  get schemas(): SchemaNode[] {
    const { causes, model } = this.analysis;
    this.places ??= (causes.some(({ kind }) => kind === 'malformed') ? [] : model.versions).flatMap(
      ({ served, root }) => (served ? root.subtree() : []),
    );
    return this.places;
  }

  analysisFor(kubeVersion: KubeVersion): CrdAnalysis {
    return cached(this.analyses, kubeVersion, () => analyzeCrd(this.source.value, { kubeVersion }));
  }

  /** Runs a slow analysis on each rule, but for copies of a rule that it has passed. */
  analyzeRules<T>(analyze: RuleAnalysis<T>): T[] {
    const clean = cached(this.memory.clean, analyze, () => new Set<string>());
    return this.rules.flatMap((rule) => {
      const reports = clean.has(fingerprintOf(rule)) ? [] : analyze(rule, this);
      if (reports === undefined) clean.add(fingerprintOf(rule));
      return reports ?? [];
    });
  }

  /** The rules of the same version that are at a rule's node or above it, and so see its value too. */
  rulesAround(rule: AnalyzedRule): AnalyzedRule[] {
    return this.rules.filter(
      (other) =>
        other !== rule &&
        other.version === rule.version &&
        other.steps.length <= rule.steps.length &&
        other.schema === (rule.steps[other.steps.length]?.parent ?? rule.schema),
    );
  }
}

/** What an API server would refuse a CRD for, and then what a reviewer would say of its rules. */
export function lintCrd(crd: unknown, options: { kubeVersion?: KubeVersion | undefined } = {}): Finding[] {
  if (!isObject(crd)) {
    throw new TypeError('lintCrd needs one CustomResourceDefinition as an object; parseObjects reads one from text');
  }
  const context = new CrdContext({ value: crd }, options.kubeVersion);
  const found = context.lint(({ code }) => isOn(code, NO_CONFIG));
  return mergeVersions(found.filter(({ needsBase }) => !needsBase)).map(findingOf);
}
