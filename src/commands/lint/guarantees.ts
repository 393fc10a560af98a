// Checks each guarantee of a policy against each CRD that it matches: by search first, and then by the solver.
import {
  type GuaranteeQuestion,
  type GuaranteeWrite,
  type ProofResult,
  proveGuarantee,
  type Solver,
  searchCrd,
  shrink,
} from '../../engine/analysis/index.js';
import { type Crd, type CrdModel, readCrd } from '../../engine/crd/index.js';
import { allowsUpdate, type CompiledPolicy, guaranteeHolds, type Match } from '../../engine/policy/index.js';
import { below, coversKind, groupBy, type KeyPath, type SourceDocument } from '../../model/index.js';
import { runChecks } from './checks/index.js';
import type { CompareOptions } from './compat/compare.js';
import type { Witness } from './diagnostic.js';
import { joined, type Proven, proofRecord } from './proofs.js';
import { admissionWitness, canStore, compiledOnUse, isRefusedByRule } from './writes.js';

/** One guarantee on one version of a CRD. It has either a `witness` or a `proof`. */
export interface GuaranteeOutcome {
  /** Lead to `holds`. */
  keys: KeyPath;
  /** Such as `the guarantee small on widgets.example.com v1`. */
  subject: string;
  witness?: Witness;
  proof?: ProofResult;
}

type GuaranteeEvidence = Pick<GuaranteeOutcome, 'witness' | 'proof'>;

const NO_CRD: ProofResult = { result: 'unknown', reason: 'no CRD among the inputs serves what the policy matches' };
const REFUSED: ProofResult = { result: 'unknown', reason: 'the server would refuse the CRD' };
const ONLY_THE_CRD: ProofResult = {
  result: 'unknown',
  reason:
    'the solver found a write that breaks it and that a rule of the CRD refuses; a proof does not use those rules',
};
const SPLIT: ProofResult = {
  result: 'unknown',
  reason: 'its matches have different selectors, so some objects may be judged on only one endpoint',
};
const WEAKEST_FIRST = [undefined, 'unknown', 'bounded', 'proved'];
/** The solver follows, so the search need only find what is easy. */
const SEARCH_EFFORT = 600;

/** The server converts a write to each version that a match names, if that version has the endpoint. */
function seenAs({ policy, crd, version }: GuaranteeQuestion, subresource: string | undefined): string[] {
  const named = crd.versions.filter(
    (other) =>
      (other.hasStatus || !subresource) &&
      policy.matches.some((match) => match.version === other.version && coversKind(match, other)),
  );
  return [...new Set([version, ...named])].map(({ apiVersion }) => apiVersion);
}

/** Whether the policy allows a write that breaks the guarantee, whatever the CRD says of it. */
function slipsThrough(question: GuaranteeQuestion, crd: Crd, write: GuaranteeWrite): boolean {
  const { policy, guarantee, now } = question;
  const { subresource, userInfo } = write;
  if (!write.oldObject) return false;
  const [old, { object }] = [crd.read(write.oldObject), crd.admit(write)];
  if (!guaranteeHolds(policy, guarantee, old) || guaranteeHolds(policy, guarantee, object)) return false;
  return seenAs(question, subresource).every((apiVersion) =>
    allowsUpdate(policy, {
      object: { ...object, apiVersion },
      oldObject: { ...old, apiVersion },
      subresource: subresource ?? '',
      userInfo,
      now,
    }),
  );
}

/** The write as it is stored, if the CRD and the policy allow it and it breaks the guarantee. */
function replay(question: GuaranteeQuestion, crd: Crd, write: GuaranteeWrite): Witness | undefined {
  if (!write.oldObject || !slipsThrough(question, crd, write)) return undefined;
  const shown = { ...write, object: crd.admit(write).object, oldObject: crd.read(write.oldObject) };
  // The storage version may prune what was sent, so what is shown is tried too.
  const isAllowed = [write, shown].every((one) => crd.admit(one).allowed);
  return isAllowed && canStore(crd, shown.oldObject, write.subresource) ? admissionWitness(shown) : undefined;
}

/** Whether one of the CRD's own rules refuses the write, or an earlier one that its old object takes. */
function breaksCrdRule(crd: Crd, write: GuaranteeWrite): boolean {
  return [write, { object: write.oldObject, keepStatus: true }].some((step) => isRefusedByRule(crd, step));
}

function decideOn(question: GuaranteeQuestion, crd: Crd, solver: Solver, seed: number | undefined): GuaranteeEvidence {
  const { policy, guarantee, version } = question;
  const breaks = (write: GuaranteeWrite): boolean => replay(question, crd, write) !== undefined;
  const promising = (write: GuaranteeWrite): boolean => slipsThrough(question, crd, write);
  const guide = { expression: guarantee.holds.program.source, roots: { self: [] }, params: policy.params };
  const search = (start?: GuaranteeWrite): Witness | undefined => {
    const found = searchCrd({
      compiled: crd,
      version: version.version,
      path: [],
      expressions: ['oldSelf'],
      guides: [guide],
      found: breaks,
      seed,
      effort: SEARCH_EFFORT,
      ...(start && { start, promising }),
    });
    return found && replay(question, crd, found);
  };
  const witness = search();
  if (witness) return { witness };
  let onlyTheCrd = false;
  const { counterexample, ...proof } = proveGuarantee(solver, question, (write) => {
    if (breaks(write)) return replay(question, crd, shrink(write, breaks));
    if (!promising(write) || !breaksCrdRule(crd, write)) return undefined;
    // The solver knows nothing of the CRD's rules, so its write may need only a repair elsewhere.
    onlyTheCrd = true;
    return search(write);
  });
  return counterexample ? { witness: counterexample } : { proof: onlyTheCrd ? ONLY_THE_CRD : proof };
}

/** An object that one match selects is sure to be judged only by the matches that select at least as much. */
function decideBySelector(question: GuaranteeQuestion, solver: Solver, options: CompareOptions): GuaranteeEvidence[] {
  const { policy, version } = question;
  const withCompiled = compiledOnUse(question.crd.definition, options.kubeVersion);
  const usable = policy.matches.filter(({ resource }) => resource === '*' || resource === version.plural);
  const all = usable.filter((match) => coversKind(match, version));
  const includes = (wide: Match, narrow: Match): boolean =>
    (['objectSelector', 'namespaceSelector'] as const).every(
      (key) => !wide[key] || wide[key].text === narrow[key]?.text,
    );
  const groups = new Map(
    all.map((match) => {
      const others = all.filter((other) => !includes(other, match));
      return [others.map((other) => all.indexOf(other)).join(), { match, others }];
    }),
  );
  return [...groups.values()].map(({ match, others }) => {
    const matches = usable.filter((one) => includes(one, match));
    const narrowed = { ...question, policy: { ...policy, matches } };
    const evidence = withCompiled((crd) => decideOn(narrowed, crd, solver, options.seed)) ?? { proof: REFUSED };
    const { witness } = evidence;
    const missesOther = ({ objectSelector }: Match): boolean =>
      !match.objectSelector && objectSelector?.matches(witness?.new ?? {}) === false;
    return !witness || others.every(missesOther) ? evidence : { proof: SPLIT };
  });
}

/** `forms` are one policy under different overrides, each with its copy of the guarantee. The weakest result counts. */
function checkGuarantee(
  forms: readonly Pick<GuaranteeQuestion, 'policy' | 'guarantee'>[],
  crds: readonly CrdModel[],
  solver: Solver,
  options: CompareOptions,
): Proven[] {
  const [{ policy, guarantee }] = forms as [GuaranteeQuestion];
  const at = below(guarantee.origin, 'holds');
  const about = { code: 'policy/guarantee-unproved', at, path: `${policy.name}/${guarantee.id}` };
  const report = (evidence: GuaranteeEvidence, on?: { crd: string; version: string }): Proven => {
    const subject = `the guarantee ${guarantee.id}${on ? ` on ${on.crd} ${on.version}` : ''}`;
    const found = runChecks(at.source, (check) => check.guarantee?.({ keys: at.path, subject, ...evidence }));
    return {
      diagnostics: found.map((one) => ({ ...one, path: about.path })),
      proofs: evidence.proof ? [proofRecord(about, on ?? {}, evidence.proof)] : [],
    };
  };
  const rank = ({ proof }: GuaranteeEvidence): number => WEAKEST_FIRST.indexOf(proof?.result);
  const results = crds.flatMap((crd) => {
    const byVersion = crd.versions
      .filter(({ served }) => served)
      .flatMap((version) =>
        forms
          .flatMap((form) => decideBySelector({ ...form, crd, version, now: Date.now() }, solver, options))
          .sort((a, b) => rank(a) - rank(b))
          .slice(0, 1)
          .map((evidence) => ({ evidence, on: { crd: String(crd.name), version: version.version } })),
      );
    // Every version reads what any one writes, so none is proved unless all are.
    const open = byVersion.filter(({ evidence }) => evidence.proof?.result !== 'proved');
    return (open.length > 0 ? open : byVersion).map(({ evidence, on }) => report(evidence, on));
  });
  return results.length > 0 ? results : [report({ proof: NO_CRD })];
}

export function checkGuarantees(
  policies: readonly CompiledPolicy[],
  crds: readonly SourceDocument[],
  solver: Solver,
  options: CompareOptions,
): Proven {
  const forms = policies.flatMap((policy) => policy.guarantees.map((guarantee) => ({ policy, guarantee })));
  const models = forms.length > 0 ? crds.map(({ value }) => readCrd(value, options.kubeVersion)) : [];
  const groups = groupBy(forms, ({ policy, guarantee }) =>
    JSON.stringify([policy.origin.source.file, policy.name, guarantee.id]),
  );
  return joined([...groups.values()].flatMap((group) => checkGuarantee(group, models, solver, options)));
}
