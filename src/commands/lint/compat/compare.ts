// The `compat/` findings for one CRD and its base. Each difference ends as harmless, proved, broken or unknown.

import { type ProofResult, proveChange, type Solver } from '../../../engine/analysis/index.js';
import { analyzeCrd, type CrdAnalysis, CrdError, type CrdVersion, oldSelfOffset } from '../../../engine/crd/index.js';
import {
  canonicalJson,
  EACH,
  fieldOf,
  type KubeVersion,
  pathText,
  type SourceDocument,
  sameJson,
} from '../../../model/index.js';
import type { LintCheck, Reports } from '../check.js';
import { notJudged, unjudged } from '../checks/compat/not-judged.js';
import { runChecks } from '../checks/index.js';
import type { LintDiagnostic, Witness } from '../diagnostic.js';
import { type ProofRecord, type Proven, proofRecord } from '../proofs.js';
import { crdFields, named } from '../wording.js';
import { type CrdPair, type Probe, SchemaPair } from './pair.js';
import { onlookersOf, shiftsAt, shiftsSeen } from './shifts.js';
import { defaultsIn, storedShifts } from './storage.js';
import { WitnessSearch } from './witness.js';

export interface CompareOptions {
  kubeVersion?: KubeVersion | undefined;
  seed?: number | undefined;
  /** The CRDs that have been read already. */
  analyses?: ReadonlyMap<SourceDocument, CrdAnalysis>;
}

/** A change has a witness, or else perhaps an answer from the solver. */
interface ChangeEvidence {
  witness?: Witness | undefined;
  proof?: ProofResult;
  /** Set if the server would refuse either CRD. */
  isRefused?: boolean;
}

function ratchetingNote(witness: Witness, probe: Probe): string {
  if (!witness.ratcheted) {
    return 'ratcheting does not protect objects that are already stored like this: any update to one is refused';
  }
  // An old object may also be merely something to write a status to.
  if (witness.old && 'rule' in probe && oldSelfOffset(probe.expressions[0] ?? '') !== undefined) {
    return 'ratcheting does not apply to a transition rule: objects that are already stored cannot make this update';
  }
  const part = probe.path.includes(EACH) ? 'this value, and any list around it that has no keys,' : 'this value';
  return `ratcheting protects objects that are already stored like this, for as long as ${part} is left unchanged`;
}

/** A shared Go type repeats a change in every field that has it. `proved` has those that need no second search. */
function weigh(
  search: WitnessSearch,
  solver: Solver,
  crds: CrdPair,
  probe: Probe,
  proved: Set<string>,
): ChangeEvidence {
  if ('rule' in probe && probe.doubt)
    return { witness: search.find(probe), proof: { result: 'unknown', reason: probe.doubt } };
  const constraint = 'rule' in probe ? probe : probe.keywords && { ...probe, keywords: probe.keywords };
  if (!constraint) return { witness: search.find(probe) };
  const change = canonicalJson([probe.expressions, 'rule' in probe || probe.keywords]);
  const folded = proveChange(solver, crds, constraint, { onlyFold: true });
  if (folded.result === 'proved') return { proof: folded };
  // Most breaks are found sooner than the solver starts.
  const early = proved.has(change) ? undefined : search.find(probe, { brief: true });
  if (early) return { witness: early };
  const decision = folded.isTrue ? folded : proveChange(solver, crds, constraint);
  const { counterexample: model, isTrue, ...proof } = decision;
  if (proof.result === 'proved' || isTrue) {
    proved.add(change);
    return { proof };
  }
  return { witness: (model && search.find(probe, { model })) ?? search.find(probe), proof };
}

function doubtOf({ proof, isRefused }: ChangeEvidence, solver: Solver): string[] {
  if (isRefused)
    return ['no witness was sought, as the server would refuse this CRD or its base; this is no proof of safety'];
  if (proof?.result === 'bounded')
    return [`it is proved safe only where no list or map has more than ${proof.bound} items`];
  const reason = proof?.result === 'unknown' && !solver.isMissing ? `; not proved: ${proof.reason}` : '';
  return [`no witness was found, which is no proof of safety${reason}`];
}

function reported(change: LintDiagnostic, probe: Probe, evidence: ChangeEvidence, solver: Solver): LintDiagnostic[] {
  const { witness, proof } = evidence;
  const { notes = [] } = change;
  if (witness) return [{ ...change, witness, notes: [...notes, ratchetingNote(witness, probe)] }];
  if (proof?.result === 'proved') return [];
  if (!probe.needsWitness && proof?.result !== 'bounded') return [change];
  const help = ['check by other means that it accepts all that the base did'];
  return [{ ...change, severity: 'warning', isUnknown: true, notes: [...notes, ...doubtOf(evidence, solver)], help }];
}

/** A witness is one request, sent to both CRDs. */
function takeSameRequests({ base, next }: CrdPair, name: string): boolean {
  const [before, after] = [base, next].map(({ versions }) => versions.find(({ version }) => version === name));
  return (['namespaced', 'kind', 'hasStatus'] as const).every((key) => before?.[key] === after?.[key]);
}

type Ask = (run: (check: LintCheck) => Reports) => ReturnType<typeof runChecks>;

/** The reports of the checks, and one more for each keyword in doubt that none of them has judged. */
function nodeChanges(pair: SchemaPair, ask: Ask): ReturnType<Ask> {
  const found = ask((check) => (pair.isRetyped ? check.typeChanged : check.schemaChanged)?.(pair));
  const left = pair.doubts.filter((keyword) => !found.some(({ judges }) => judges === keyword));
  const reports = left.map((keyword) => {
    const name = `the ${keyword} of ${named(pair.path)} of ${pair.version}`;
    const [before, after] = [pair.base, pair.next].map((one) => fieldOf(one, keyword));
    const { path, identity } = pair.report([keyword], keyword);
    return { ...unjudged([...pair.keys, keyword], name, before, after), path, identity };
  });
  return [...found, ...(left.length > 0 ? ask((check) => check === notJudged && reports) : [])];
}

function versionChanges(crds: CrdPair, base: CrdVersion, next: CrdVersion, ask: Ask): ReturnType<Ask> {
  const root = base.definition.schema && next.definition.schema && SchemaPair.ofVersions(base, next);
  const pairs = root?.changed() ?? [];
  const own = pairs.flatMap(shiftsAt);
  const shifts = [...storedShifts(crds, base, next, own), ...own];
  const found = [
    ...pairs.flatMap((pair) => nodeChanges(pair, ask)),
    ...(root ? onlookersOf(root, next, shifts) : []).flatMap((one) => ask((check) => check.valueShifted?.(one))),
  ];
  // A rule or a limit refuses more with each shift that it sees, so to accept it with one is not to accept it with two.
  const withShifts = found.map((one) => {
    const seen = (one.probe ? shiftsSeen(one.probe, one.judges, next, shifts) : []).map(({ path, what, schema }) =>
      canonicalJson([pathText(path), what, defaultsIn(schema).map((inside) => [pathText(inside.path), inside.value])]),
    );
    return seen.length > 0 ? { ...one, change: [one.change, seen.toSorted()] } : one;
  });
  return [...ask((check) => check.versionChanged?.(base, next, crds, shifts)), ...withShifts];
}

function changes(crds: CrdPair, ask: Ask): ReturnType<Ask> {
  const served = crds.base.versions.flatMap((base) => {
    const next = crds.next.versions.find(({ version }) => version === base.version);
    return base.served && next?.served ? versionChanges(crds, base, next, ask) : [];
  });
  return [...ask((check) => check.crdChanged?.(crds)), ...served];
}

/** Both CRDs must have the right JSON types throughout. A change that has a witness is not among the proofs. */
export function compareCrds(
  before: SourceDocument,
  after: SourceDocument,
  solver: Solver,
  options: CompareOptions = {},
): Proven {
  const { kubeVersion, seed, analyses } = options;
  const proofs: ProofRecord[] = [];
  if (sameJson(fieldOf(before.value, 'spec'), fieldOf(after.value, 'spec'))) return { diagnostics: [], proofs };
  const [base, next] = [before, after].map(
    (one) => analyses?.get(one) ?? analyzeCrd(one.value, { verify: 'reached', kubeVersion }),
  ) as [CrdAnalysis, CrdAnalysis];
  const crds: CrdPair = {
    base: base.model,
    next: next.model,
    file: after.file,
    documents: { base: before.value, next: after.value },
    unknownFields: { base: base.unknownFields, next: next.unknownFields },
  };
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
  const found = changes(crds, (run) => runChecks(after, run, fieldAt));
  const diagnostics = found.flatMap(({ probe, judges: _judges, ...change }) => {
    if (probe === undefined) return change;
    const evidence = evidenceFor(probe);
    if (evidence.proof && !evidence.witness) {
      proofs.push(proofRecord(change, { crd: crds.next.name, version: probe.version }, evidence.proof));
    }
    return reported(change, probe, evidence, solver);
  });
  return { diagnostics, proofs };
}
