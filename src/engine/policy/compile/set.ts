import {
  below,
  coversGroupKind,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  distinctBy,
  type GroupKind,
  KUBE_VERSIONS,
  kindOf,
  suggestOrList,
} from '../../../model/index.js';
import { explainSkips, review } from '../evaluate/review.js';
import { judgeSnapshot } from '../evaluate/snapshot.js';
import { defaultSubresource } from '../evaluate/subject.js';
import { type PolicyDocument, readDefinitions } from '../format/definitions.js';
import { applySettings, settingDiagnostic } from '../format/settings.js';
import { typecheck } from '../typecheck/index.js';
import type { PolicySet, Settings } from '../types.js';
import { compileDefinition } from './compile.js';
import type { CompiledPolicy } from './compiled.js';
import { riskOf } from './match.js';

/** Compiles StatusPolicy, StatusGate and StatusPolicyOverride documents. Throws a DiagnosticError with every mistake. */
export function compilePolicies(sources: readonly PolicyDocument[], settings: Settings = {}): PolicySet {
  const problems: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  const kubeVersion = KUBE_VERSIONS.find((version) => version === settings.kubeVersion);
  if (settings.kubeVersion !== undefined && !kubeVersion) {
    problems.push(settingDiagnostic({ option: 'kubeVersion' }, `is not known${suggestOrList('', KUBE_VERSIONS)}`));
  }
  const definitions = readDefinitions(sources, problems);
  if (problems.length === 0) applySettings(definitions, settings, problems, warnings);
  const all = definitions.map((definition) =>
    compileDefinition(definition, { kubeVersion, programs: new Map(), replacements: [] }, problems),
  );
  if (problems.length > 0) throw new DiagnosticError(problems);
  return setOf(all, warnings);
}

/** Throws if a policy has no match. Call it before a set judges anything; lint accepts such a policy. */
export function requireMatches(set: PolicySet): PolicySet {
  const unmatched = [...set.policies, ...set.gates].flatMap(matchWarnings).filter(({ code }) => code === 'no-match');
  if (unmatched.length > 0) throw new DiagnosticError(unmatched);
  return set;
}

export function matchWarnings(policy: CompiledPolicy): Diagnostic[] {
  const { kind, name, origin, matches } = policy;
  if (matches.length === 0) {
    const message = `${name} has no match: name its kinds in the option match, as GROUP/KIND/RESOURCE`;
    return [{ ...diagnosticAt('no-match', origin, message, 'key'), args: { policy: name } }];
  }
  return matches.flatMap((match, index) => {
    const risk = kind === 'StatusPolicy' && riskOf(match);
    return risk ? [diagnosticAt('risky-match', below(policy.definition.match.origin, index), risk)] : [];
  });
}

/** So that a review costs nothing for the policies on other kinds. */
function indexByKind(policies: readonly CompiledPolicy[]): (kind: GroupKind) => readonly CompiledPolicy[] {
  const named = new Set(policies.flatMap(({ matches }) => matches.map(({ kind }) => kind)));
  const index = new Map<string, Map<string, readonly CompiledPolicy[]>>();
  const groups = new Set(policies.flatMap(({ matches }) => matches.map(({ group }) => group)));
  // A name that no policy has is looked up as the wildcard, so that requests cannot grow the index.
  return (given) => {
    const [group, kind] = [groups.has(given.group) ? given.group : '*', named.has(given.kind) ? given.kind : '*'];
    const inGroup = index.get(group) ?? new Map<string, readonly CompiledPolicy[]>();
    let found = inGroup.get(kind);
    if (!found) {
      found = policies.filter(({ matches }) => matches.some((match) => coversGroupKind(match, { group, kind })));
      index.set(group, inGroup.set(kind, found));
    }
    return found;
  };
}

export function setOf(all: readonly CompiledPolicy[], settingWarnings: readonly Diagnostic[] = []): PolicySet {
  const policies = all.filter(({ kind }) => kind === 'StatusPolicy');
  const gates = all.filter(({ kind }) => kind === 'StatusGate');
  const selectors = all.flatMap(({ context }) => Object.values(context));
  const policiesFor = indexByKind(policies);
  let warnings: Diagnostic[] | undefined;
  return {
    policies,
    gates,
    contextSelectors: distinctBy(selectors, ({ key }) => key),
    // Most sets, such as mutants and the copies in threads, are never asked.
    get warnings(): Diagnostic[] {
      warnings ??= [
        ...settingWarnings,
        ...all.flatMap(matchWarnings),
        ...typecheck({ policies, gates }, { models: [] }),
      ];
      return warnings;
    },
    review: (write, options) => review(policiesFor(write.kind ?? kindOf(write.object)), write, options),
    judgeSnapshot: (snapshot, options) => judgeSnapshot(gates, snapshot, options),
    defaultSubresource: (object) => defaultSubresource(policies, kindOf(object)),
    explainSkips: (write) => explainSkips(policies, write),
    withExpression(expression, text) {
      const owner = all.find(({ expressions }) => expressions.includes(expression));
      if (!owner) throw new TypeError('the expression is not from this policy set');
      const { definition, options } = owner;
      const problems: Diagnostic[] = [];
      const replacements = [...options.replacements, { origin: expression.origin, text }];
      const changed = compileDefinition(definition, { ...options, replacements }, problems);
      if (problems.length > 0) throw new DiagnosticError(problems);
      return setOf(all.with(all.indexOf(owner), changed), settingWarnings);
    },
  };
}
