// The claim that no update that a policy allows takes an object of a CRD's schema from a guarantee's `holds` to not.

import { type JsonObject, pathText, sameJson } from '../../../model/index.js';
import { nodesOf } from '../../cel/index.js';
import type { CompiledRule } from '../../policy/index.js';
import { withVariables } from '../../rule/index.js';
import { type Schema, TEXT } from '../../schema/index.js';
import type { GeneratedWrite } from '../generate/crd-search.js';
import { objectSchema } from '../generate/resource.js';
import { scalarsIn } from '../generate/tree.js';
import { BOUND, type Claim, type Decision, decide, neededPremises, unknownResult } from './decide.js';
import { Input, InputPlace } from './input.js';
import { readValue } from './model.js';
import { allows, holdsOf } from './policy-premise.js';
import { SmtQuery, TooLarge } from './query.js';
import { casesOf, type GuaranteeQuestion, type UpdateCase, uncoveredRoute } from './routes.js';
import type { Solver } from './solver.js';
import { and, eq, implies, not, type SmtTerm, TRUE } from './terms.js';
import { type OldValue, oldField, orAssumeNothing, Validity } from './validity.js';

export interface GuaranteeWrite extends GeneratedWrite {
  userInfo?: JsonObject;
}

/** Unrolling a list further than this takes the solver too long. */
const LONGEST_UNROLLED = 65;
const MOST_SIZES = 6;
const BY_SCALE = 'a write to /scale changes what holds reads, and no policy judges those';

const USER: Schema = {
  type: 'object',
  required: ['username', 'uid', 'groups'],
  properties: { username: TEXT, uid: TEXT, groups: { type: 'array', items: TEXT } },
  additionalProperties: true,
};

function requestSchema(subresource: string): Schema {
  const properties = {
    operation: { ...TEXT, enum: ['UPDATE'] },
    subResource: { ...TEXT, enum: [subresource] },
    userInfo: USER,
  };
  return { type: 'object', required: Object.keys(properties), properties, additionalProperties: true };
}

function claimOf(
  solver: Solver,
  { policy, guarantee, version }: GuaranteeQuestion,
  { subresource, rules, untouched }: UpdateCase,
  anyText = false,
): Claim<() => GuaranteeWrite> {
  return (query) => {
    const { root } = version;
    const old = new InputPlace('old', root.schema, root);
    const at = (path: readonly string[]): boolean => untouched.some((one) => sameJson(one, path));
    const places = [
      new InputPlace('new', root.schema, root, { unchanged: { old, at } }),
      old,
      new InputPlace('request', requestSchema(subresource)),
    ];
    const [object, oldObject, request] = places.map((place) => new Input(query, place, 'policy').read()) as [
      Input,
      Input,
      Input,
    ];
    const validity = new Validity(() => false, { anyText });
    // An untouched field is there in both objects or in neither, whatever becomes of the fields above it.
    const existsAlike = (path: readonly string[]): SmtTerm => {
      const reach = (input: Input): SmtTerm => {
        const { exists, input: parent } = path.slice(0, -1).reduce<OldValue>(oldField, { exists: TRUE, input });
        return parent ? and(exists, parent.field(path.at(-1) as string).present) : exists;
      };
      return path.length > 1 && path[0] !== 'metadata'
        ? orAssumeNothing(() => eq(reach(object), reach(oldObject)))
        : TRUE;
    };
    const formula = (refuted: SmtTerm): SmtTerm =>
      and(
        holdsOf(policy, guarantee.holds, oldObject),
        implies(refuted, not(holdsOf(policy, guarantee.holds, object))),
        allows(policy, rules, { object, oldObject, request }),
        ...untouched.map(existsAlike),
        ...[object, oldObject, request].map((input) => validity.of(input)),
      );
    const counterexample = (): GuaranteeWrite => {
      const read = (input: Input): JsonObject => readValue(solver, input, objectSchema(version)) as JsonObject;
      const user = request.place.fields.has('userInfo') ? request.field('userInfo').input : undefined;
      return {
        object: read(object),
        oldObject: read(oldObject),
        ...(subresource === 'status' && { subresource }),
        ...(user && { userInfo: readValue(solver, user, USER) as JsonObject }),
      };
    };
    return { roots: places, formula, counterexample };
  };
}

/** Why a proof would say less than it seems to. */
function flawOf(question: GuaranteeQuestion): string | undefined {
  const { policy, guarantee, version } = question;
  const place = new InputPlace('', version.root.schema, version.root);
  try {
    holdsOf(policy, guarantee.holds, new Input(new SmtQuery(), place, 'policy'));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
  }
  const [missing] = place.missingFields();
  return missing ? `holds reads ${pathText(missing)}, which the CRD does not have` : uncoveredRoute(question);
}

function numbersIn(value: unknown): number[] {
  return scalarsIn(value)
    .filter((one) => typeof one === 'bigint' || Number.isInteger(one))
    .map(Number);
}

/** The list lengths just past each number that the guarantee, the params and the rules name, shortest first. */
function sizesToTry({ policy, guarantee }: GuaranteeQuestion, rules: readonly CompiledRule[]): number[] {
  const clauses = rules.flatMap((rule) => withVariables(rule));
  const [own = [], ...others] = [guarantee.holds, ...clauses].map(({ program }) =>
    nodesOf(program.checked).flatMap((node) => (node.kind === 'literal' ? numbersIn(node.value) : [])),
  );
  const sizes = [...own, ...numbersIn(policy.params), ...others.flat()].map((number) => number + 1);
  return [...new Set(sizes)]
    .filter((size) => size > BOUND && size <= LONGEST_UNROLLED)
    .slice(0, MOST_SIZES)
    .sort((a, b) => a - b);
}

/** Pairing items is what makes long lists slow. Without it a rule refuses more, so a write that it allows is still real. */
function withoutPairing(rule: CompiledRule): CompiledRule {
  if (rule.needsOld || rule.optionalOldSelf) return rule;
  const steps = rule.steps.map((step) => (step.kind === 'keyed' ? { ...step, kind: 'each' as const } : step));
  return { ...rule, steps, ratchet: false };
}

function decideCase(solver: Solver, question: GuaranteeQuestion, update: UpdateCase): Decision<() => GuaranteeWrite> {
  const claim = (rules: readonly CompiledRule[]): Claim<() => GuaranteeWrite> =>
    claimOf(solver, question, { ...update, rules }, true);
  const whole = [claimOf(solver, question, update)];
  let decision = decide(solver, [claim(neededPremises(solver, update.rules, claim))]);
  if (decision.result !== 'proved') {
    const second = decide(solver, whole);
    if (decision.result === 'unknown' || second.result === 'proved') decision = second;
  }
  for (const size of sizesToTry(question, update.rules)) {
    if (decision.result !== 'bounded') break;
    const longer = decide(solver, whole, size);
    if (longer.result === 'unknown' && !longer.counterexample) {
      const stricter = claimOf(solver, question, { ...update, rules: update.rules.map(withoutPairing) });
      const found = decide(solver, [stricter], size);
      return found.counterexample ? found : decision;
    }
    decision = longer;
  }
  return decision;
}

/** `confirm` replays a counterexample, and gives what to show of it if it is real. */
export function proveGuarantee<T>(
  solver: Solver,
  question: GuaranteeQuestion,
  confirm: (write: GuaranteeWrite) => T | undefined,
): Decision<T> {
  const flaw = flawOf(question);
  let weakest: Decision<T> = flaw ? unknownResult(flaw) : { result: 'proved' };
  for (const update of casesOf(question)) {
    const { counterexample, ...result } = decideCase(solver, question, update);
    const confirmed = counterexample && confirm(counterexample());
    if (confirmed) return { ...result, counterexample: confirmed };
    if (weakest.result === 'unknown' || result.result === 'proved') continue;
    if (result.result === 'unknown')
      weakest = update.subresource === 'scale' && counterexample ? unknownResult(BY_SCALE) : result;
    else if (weakest.result === 'proved' || result.bound < weakest.bound) weakest = result;
  }
  return weakest;
}
