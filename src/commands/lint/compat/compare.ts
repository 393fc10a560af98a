// The `compat/` findings for one CRD and its base.

import { type ProofResult, proveChange, type Solver } from '../../../engine/analysis/index.js';
import { CrdError, readCrd } from '../../../engine/crd/index.js';
import { canonicalJson, EACH, type KubeVersion, type SourceDocument, sameJson } from '../../../model/index.js';
import type { LintCheck, Reports } from '../check.js';
import { runChecks } from '../checks/index.js';
import type { LintDiagnostic } from '../diagnostic.js';
import { type ProofRecord, type Proven, proofRecord } from '../proofs.js';
import { crdFields } from '../wording.js';
import { type CrdPair, type Probe, SchemaPair } from './pair.js';
import { type Sought, WitnessSearch } from './witness.js';

export interface CompareOptions {
  kubeVersion?: KubeVersion | undefined;
  seed?: number | undefined;
}

/** A change has a witness, or else perhaps an answer from the solver. */
interface ChangeEvidence {
  sought?: Sought | undefined;
  proof?: ProofResult;
  /** Set if the server would refuse either CRD. */
  isRefused?: boolean;
}

function ratchetingNote({ witness, isTransition }: Sought, { path }: Probe): string {
  if (!witness.ratcheted) {
    return 'ratcheting does not protect objects that are already stored like this: any update to one is refused';
  }
  if (isTransition) {
    return 'ratcheting does not apply to a transition rule: objects that are already stored cannot make this update';
  }
  const part = path.includes(EACH) ? 'this value, and any list around it that has no keys,' : 'this value';
  return `ratcheting protects objects that are already stored like this, for as long as ${part} is left unchanged`;
}

/** A shared Go type repeats a change in every field that has it. `proved` has those for which one long search was enough. */
function weigh(
  search: WitnessSearch,
  solver: Solver,
  crds: CrdPair,
  probe: Probe,
  proved: Set<string>,
): ChangeEvidence {
  const constraint = 'rule' in probe ? probe : probe.keywords && { ...probe, keywords: probe.keywords };
  if (!constraint) return { sought: search.find(probe) };
  const change = canonicalJson([probe.expressions, 'rule' in probe || probe.keywords]);
  const isEvident = proveChange(solver, crds, constraint, { onlyFold: true }).result === 'proved';
  const brief = isEvident || proved.has(change);
  const sought = search.find(probe, { brief });
  if (sought) return { sought };
  if (isEvident) return { proof: { result: 'proved' } };
  const { counterexample: model, ...proof } = proveChange(solver, crds, constraint);
  if (proof.result === 'proved') {
    proved.add(change);
    return { proof };
  }
  return { sought: (model && search.find(probe, { model })) ?? (brief ? search.find(probe) : undefined), proof };
}

function doubtOf({ proof, isRefused }: ChangeEvidence, solver: Solver): string[] {
  if (isRefused)
    return ['no witness was sought, as the server would refuse this CRD or its base; this is no proof of safety'];
  if (proof?.result === 'bounded')
    return [`it is proved safe only where no list or map has more than ${proof.bound} items`];
  const reason = proof?.result === 'unknown' && !solver.isMissing ? [`not proved: ${proof.reason}`] : [];
  return ['no witness was found: the search is bounded, so this is no proof of safety', ...reason];
}

function reported(change: LintDiagnostic, probe: Probe, evidence: ChangeEvidence, solver: Solver): LintDiagnostic[] {
  const { sought, proof } = evidence;
  const { notes = [] } = change;
  if (sought) return [{ ...change, witness: sought.witness, notes: [...notes, ratchetingNote(sought, probe)] }];
  if (proof?.result === 'proved') return [];
  if (!probe.needsWitness && proof?.result !== 'bounded') return [change];
  const help = ['check by other means that it accepts all that the base did'];
  return [{ ...change, severity: 'warning', notes: [...notes, ...doubtOf(evidence, solver)], help }];
}

/** A witness is one request, sent to both CRDs. */
function takeSameRequests({ base, next }: CrdPair, name: string): boolean {
  const [before, after] = [base, next].map(({ versions }) => versions.find(({ version }) => version === name));
  return (['namespaced', 'kind', 'hasStatus'] as const).every((key) => before?.[key] === after?.[key]);
}

/** What to ask of each check: about the CRD, each version that both serve, and each schema node that changed. */
function comparisons(crds: CrdPair): ((check: LintCheck) => Reports)[] {
  const served = crds.base.versions.flatMap((base) => {
    const next = crds.next.versions.find(({ version }) => version === base.version);
    if (!base.definition.served || !next?.definition.served) return [];
    const [before, after] = [base, next].map(({ definition }) => definition.schema?.openAPIV3Schema);
    const pairs =
      before && after ? new SchemaPair(before, after, next.version, [], next.root.origin.keys).changed() : [];
    return [
      (check: LintCheck) => check.versionChanged?.(base, next),
      ...pairs.map((pair) => (check: LintCheck) => (pair.isRetyped ? check.typeChanged : check.schemaChanged)?.(pair)),
    ];
  });
  return [(check) => check.crdChanged?.(crds), ...served];
}

/** Both CRDs must have the right JSON types throughout. A change that has a witness is not among the proofs. */
export function compareCrds(
  before: SourceDocument,
  after: SourceDocument,
  solver: Solver,
  options: CompareOptions = {},
): Proven {
  const { kubeVersion, seed } = options;
  const crds = { base: readCrd(before.value), next: readCrd(after.value, kubeVersion), file: after.file };
  const proofs: ProofRecord[] = [];
  if (sameJson(crds.base.definition.spec, crds.next.definition.spec)) return { diagnostics: [], proofs };
  const fieldAt = crdFields(crds.next);
  const proved = new Set<string>();
  let search: WitnessSearch | undefined;
  const evidenceFor = (probe: Probe): ChangeEvidence => {
    if (!takeSameRequests(crds, probe.version)) return {};
    try {
      search ??= new WitnessSearch(crds.base.definition, crds.next.definition, kubeVersion, seed);
      return weigh(search, solver, crds, probe, proved);
    } catch (error) {
      if (!(error instanceof CrdError)) throw error;
      return { isRefused: true };
    }
  };
  const diagnostics = comparisons(crds)
    .flatMap((compare) => runChecks(after, compare, fieldAt))
    .flatMap(({ probe, ...change }) => {
      if (probe === undefined) return change;
      const evidence = evidenceFor(probe);
      if (evidence.proof && !evidence.sought)
        proofs.push(proofRecord(change, { crd: crds.next.name, version: probe.version }, evidence.proof));
      return reported(change, probe, evidence, solver);
    });
  return { diagnostics, proofs };
}
