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
import { type Crd, CrdError, type CrdModel, compileCrd, readCrd } from '../../engine/crd/index.js';
import { allowsUpdate, type CompiledPolicy, guaranteeHolds } from '../../engine/policy/index.js';
import type { Schema } from '../../engine/schema/index.js';
import {
  below,
  cloneJson,
  coversKind,
  groupBy,
  type KeyPath,
  type KubeVersion,
  type SourceDocument,
  valueAt,
} from '../../model/index.js';
import { runChecks } from './checks/index.js';
import { guaranteeUnproved } from './checks/policy/guarantee-unproved.js';
import type { CompareOptions } from './compat/compare.js';
import type { Witness } from './diagnostic.js';
import { joined, type Proven, proofRecord } from './proofs.js';

/** One guarantee on one version of a CRD. It has either a `witness` or a `proof`. */
export interface GuaranteeOutcome {
  /** Lead to `holds`. */
  keys: KeyPath;
  /** Such as `the guarantee small on widgets.example.com v1`. */
  subject: string;
  witness?: Witness;
  proof?: ProofResult;
}

type Evidence = Pick<GuaranteeOutcome, 'witness' | 'proof'>;

const NO_CRD: ProofResult = { result: 'unknown', reason: 'no CRD that the policy matches is among the inputs' };
const WEAKEST_FIRST = [undefined, 'unknown', 'bounded', 'proved'];
/** The solver follows, so the search need only find what is easy. */
const SEARCH_EFFORT = 600;

/** A guarantee is the policy's own promise, so it may not lean on a CRD's rules. */
function schemaOnly({ definition, versions }: CrdModel, kubeVersion: KubeVersion | undefined): Crd {
  const copy = cloneJson(definition);
  for (const node of versions.flatMap(({ root }) => root.nodesWithRules()))
    delete (valueAt(copy, node.keys) as Schema)['x-kubernetes-validations'];
  return compileCrd(copy, { verify: 'reached', kubeVersion });
}

/** The write as the policy saw it, if the schema and the policy allow it and it breaks the guarantee. */
function replay({ policy, guarantee, now }: GuaranteeQuestion, crd: Crd, write: GuaranteeWrite): Witness | undefined {
  const { subresource, userInfo } = write;
  if (!write.oldObject) return undefined;
  const old = crd.read(write.oldObject);
  const { allowed, object } = crd.admit(write);
  if (!allowed || !guaranteeHolds(policy, guarantee, old) || guaranteeHolds(policy, guarantee, object))
    return undefined;
  if (!allowsUpdate(policy, { object, oldObject: old, subresource: subresource ?? '', userInfo, now }))
    return undefined;
  const created = crd.admit({ object: old });
  const stored =
    created.allowed && (!subresource || crd.admit({ object: old, oldObject: created.object, subresource }).allowed);
  return stored
    ? {
        old,
        new: object,
        ...(subresource && { subresource }),
        ...(userInfo && { userInfo }),
        causes: [],
        ratcheted: false,
      }
    : undefined;
}

function decideOn(
  question: GuaranteeQuestion,
  model: CrdModel,
  solver: Solver,
  { kubeVersion, seed }: CompareOptions,
): Evidence {
  const { guarantee, version } = question;
  try {
    const crd = schemaOnly(model, kubeVersion);
    const breaks = (write: GuaranteeWrite): boolean => replay(question, crd, write) !== undefined;
    const expressions = [guarantee.holds.program.source, 'oldSelf'];
    const found = searchCrd({
      compiled: crd,
      version: version.version,
      path: [],
      expressions,
      found: breaks,
      seed,
      effort: SEARCH_EFFORT,
    });
    if (found) return { witness: replay(question, crd, found) };
    const { counterexample, ...proof } = proveGuarantee(solver, question, (write) =>
      breaks(write) ? replay(question, crd, shrink(write, breaks)) : undefined,
    );
    return counterexample ? { witness: counterexample } : { proof };
  } catch (error) {
    if (!(error instanceof CrdError)) throw error;
    return { proof: { result: 'unknown', reason: 'the server would refuse the CRD' } };
  }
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
  const about = { code: guaranteeUnproved.code, at, path: `${policy.name}/${guarantee.id}` };
  const results = crds.flatMap((model) =>
    model.versions.flatMap((version): Proven | [] => {
      const rank = ({ proof }: Evidence): number => WEAKEST_FIRST.indexOf(proof?.result);
      const [weakest] = forms
        .filter((form) => version.definition.served && form.policy.matches.some((match) => coversKind(match, version)))
        .map((form) => decideOn({ ...form, version, now: Date.now() }, model, solver, options))
        .sort((a, b) => rank(a) - rank(b));
      if (!weakest) return [];
      const subject = `the guarantee ${guarantee.id} on ${model.name} ${version.version}`;
      const found = runChecks(at.source, (check) => check.guarantee?.({ keys: at.path, subject, ...weakest }));
      return {
        diagnostics: found.map((one) => ({ ...one, path: about.path })),
        proofs: weakest.proof ? [proofRecord(about, { crd: model.name, version: version.version }, weakest.proof)] : [],
      };
    }),
  );
  return results.length > 0 ? results : [{ diagnostics: [], proofs: [proofRecord(about, {}, NO_CRD)] }];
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
