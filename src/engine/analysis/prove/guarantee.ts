// The claim that no update that a policy allows takes an object of a CRD's schema from a guarantee's `holds` to not.

import { coversKind, type JsonObject, pathText } from '../../../model/index.js';
import type { CrdVersion } from '../../crd/index.js';
import {
  alwaysDenies,
  type CompiledGuarantee,
  type CompiledPolicy,
  type CompiledRule,
  guardedStatus,
} from '../../policy/index.js';
import type { Schema } from '../../schema/index.js';
import type { GeneratedWrite } from '../generate/crd-search.js';
import { objectSchema } from '../generate/resource.js';
import { type Claim, type Decision, decide, neededPremises, unknownResult } from './decide.js';
import { Input, InputPlace } from './input.js';
import { readValue } from './model.js';
import { allows, holdsOf } from './policy-premise.js';
import { SmtQuery, TooLarge } from './query.js';
import type { Solver } from './solver.js';
import { and, eq, implies, not, type SmtTerm, TRUE } from './terms.js';
import { type OldValue, oldField, orAssumeNothing, Validity } from './validity.js';

export interface GuaranteeWrite extends GeneratedWrite {
  userInfo?: JsonObject;
}

export interface GuaranteeQuestion {
  policy: CompiledPolicy;
  guarantee: CompiledGuarantee;
  version: CrdVersion;
  /** An exemption that has expired by then lifts nothing. */
  now: number;
}

/** One kind of update: its endpoint, the rules that judge it, and the fields that it leaves as they were. */
interface UpdateCase {
  subresource: string;
  rules: readonly CompiledRule[];
  untouched: readonly (readonly string[])[];
}

const TEXT: Schema = { type: 'string' };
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

function casesOf({ policy, version, now }: GuaranteeQuestion): UpdateCase[] {
  const rules = policy.rules
    .filter((rule) => alwaysDenies(rule) && (rule.kinds?.includes(version.kind) ?? true))
    .map((rule) => ({ ...rule, exemptions: rule.exemptions.filter(({ info }) => now <= (info.expires ?? now)) }));
  const fields = [...Object.keys(version.root.schema.properties ?? {}), 'metadata'].filter((name) => name !== 'status');
  const endpoints: [string, string[]][] = version.hasStatus
    ? [
        ['status', fields],
        ['', ['status']],
      ]
    : [['', []]];
  return endpoints.flatMap(([subresource, kept]): UpdateCase[] => {
    const untouched = [
      ['apiVersion'],
      ['kind'],
      ['metadata', 'name'],
      ['metadata', 'namespace'],
      ...kept.map((name) => [name]),
    ];
    const matches = policy.matches.filter((match) => coversKind(match, version));
    const isNamed = matches.some((match) => match.subresource === subresource);
    if (!isNamed && (version.hasStatus || matches.length === 0)) return [{ subresource, rules: [], untouched }];
    // An update is skipped if it leaves all of the paths in one of these lists alone.
    const skipping = [policy.triggers, isNamed ? [] : guardedStatus(policy)].filter(({ length }) => length > 0);
    const skipped = skipping.map((paths) => ({ subresource, rules: [], untouched: [...untouched, ...paths] }));
    return [{ subresource, rules, untouched }, ...skipped];
  });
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
    const at = (path: readonly string[]): boolean =>
      untouched.some((one) => one.length === path.length && one.every((name, index) => name === path[index]));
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
    const validity = new Validity(() => false, anyText);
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
function flawOf({ policy, guarantee, version }: GuaranteeQuestion): string | undefined {
  const place = new InputPlace('', version.root.schema, version.root);
  try {
    holdsOf(policy, guarantee.holds, new Input(new SmtQuery(), place, 'policy'));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
  }
  const [missing] = place.missingFields();
  if (missing) return `holds reads ${pathText(missing)}, which the CRD does not have`;
  const scale = version.definition.subresources?.scale;
  const [section = '', ...scaled] = scale?.specReplicasPath?.split('.').slice(1) ?? [];
  const readsScaled = guarantee.holds.references.some(
    ({ names: [root, ...names] }) =>
      root === 'self' && names.every((name, index) => name === ([section, ...scaled][index] ?? name)),
  );
  return scale && readsScaled ? 'a write to /scale changes what holds reads, and no policy judges those' : undefined;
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
    const claim = (rules: readonly CompiledRule[]): Claim<() => GuaranteeWrite> =>
      claimOf(solver, question, { ...update, rules }, true);
    const first = decide(solver, [claim(neededPremises(solver, update.rules, claim))]);
    const { counterexample, ...result } =
      first.result === 'unknown' ? decide(solver, [claimOf(solver, question, update)]) : first;
    const confirmed = counterexample && confirm(counterexample());
    if (confirmed) return { ...result, counterexample: confirmed };
    if (weakest.result !== 'unknown' && result.result !== 'proved') weakest = result;
  }
  return weakest;
}
