// Lints one CRD alone.

import type { GeneratedWrite } from '../../engine/analysis/index.js';
import {
  type AnalyzedRule,
  analyzeCrd,
  type Crd,
  type CrdAnalysis,
  CrdError,
  compileCrd,
} from '../../engine/crd/index.js';
import { fingerprintOf } from '../../engine/rule/index.js';
import { itemSchema, mapValueSchema, type Schema } from '../../engine/schema/index.js';
import { cached, EACH, isObject, type KeyPath, type KubeVersion, type SourceDocument } from '../../model/index.js';
import type { LintCheck } from './check.js';
import { runChecks } from './checks/index.js';
import { isOn, NO_CONFIG } from './config.js';
import { type Finding, findingOf, type LintDiagnostic } from './diagnostic.js';
import { mergeVersions, withVersions } from './versions.js';
import { crdFields } from './wording.js';

/** Undefined says that no rule with the same fingerprint has anything to report either. */
type RuleAnalysis<T = unknown> = (rule: AnalyzedRule, crd: CrdContext) => T[] | undefined;

/** One node of a version's schema. `path` is its place in an object, and `keys` lead to it in the CRD. */
export interface SchemaPlace {
  schema: Schema;
  path: KeyPath;
  keys: KeyPath;
}

function placesBelow(place: SchemaPlace, found: SchemaPlace[]): SchemaPlace[] {
  const { schema, path, keys } = place;
  const visit = (below: Schema | undefined, step: string, ...more: string[]): unknown =>
    below && placesBelow({ schema: below, path: [...path, step], keys: [...keys, ...more] }, found);
  found.push(place);
  for (const [name, property] of Object.entries(schema.properties ?? {})) visit(property, name, 'properties', name);
  visit(itemSchema(schema), EACH, 'items');
  visit(mapValueSchema(schema), EACH, 'additionalProperties');
  return found;
}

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
  private compiled: Crd | undefined;
  private places: SchemaPlace[] | undefined;
  private readonly analyses = new Map<KubeVersion, CrdAnalysis>();

  /** `memory` may be shared between CRDs, whose versions and variants repeat each other's rules. */
  constructor(
    readonly source: SourceDocument,
    readonly kubeVersion: KubeVersion | undefined,
    readonly memory: LintMemory = new LintMemory(),
  ) {
    this.analysis = analyzeCrd(source.value, { kubeVersion });
    this.rules = this.analysis.rules;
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
  get schemas(): SchemaPlace[] {
    const { causes, model } = this.analysis;
    this.places ??= (causes.some(({ kind }) => kind === 'malformed') ? [] : model.versions)
      .filter(({ definition }) => definition.served)
      .flatMap(({ root }) => placesBelow({ schema: root.schema, path: [], keys: root.origin.keys }, []));
    return this.places;
  }

  /** Runs something that judges writes. Undefined if the CRD is too broken to judge them. */
  withCompiled<T>(run: (compiled: Crd) => T): T | undefined {
    try {
      this.compiled ??= compileCrd(this.source.value, { verify: 'reached', kubeVersion: this.kubeVersion });
      return run(this.compiled);
    } catch (error) {
      if (error instanceof CrdError) return undefined;
      throw error;
    }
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
