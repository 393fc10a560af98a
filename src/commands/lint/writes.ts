// Writes that show a finding about one CRD.
import { type GeneratedWrite, type GuaranteeWrite, placesOf, searchCrd } from '../../engine/analysis/index.js';
import { Meter, Optional, type Result, type Value } from '../../engine/cel/index.js';
import {
  type AnalyzedRule,
  type Crd,
  CrdError,
  type CrdWrite,
  compileCrd,
  type RuleEvaluation,
} from '../../engine/crd/index.js';
import { type CrdRule, schemaValue } from '../../engine/schema/index.js';
import { type JsonObject, type KeyPath, type KubeVersion, sameJson } from '../../model/index.js';
import type { Witness } from './diagnostic.js';
import { sharesSchema } from './versions.js';

/** Runs something that judges writes. Undefined if the CRD is too broken to judge them. */
export type WithCompiled = <T>(run: (compiled: Crd) => T) => T | undefined;

export function compiledOnUse(crd: unknown, kubeVersion: KubeVersion | undefined): WithCompiled {
  let compiled: Crd | undefined;
  return (run) => {
    try {
      compiled ??= compileCrd(crd, { verify: 'reached', kubeVersion });
      return run(compiled);
    } catch (error) {
      if (error instanceof CrdError) return undefined;
      throw error;
    }
  };
}

/** A served version that has the rule. A schema that all versions share has its rules listed under the first. */
export function versionServing({ model }: Crd, rule: CrdRule): string | undefined {
  return model.versions.find(({ version, served }) => served && (version === rule.version || sharesSchema(model)))
    ?.version;
}

interface Trial {
  /** The runs of the rule that ended in an error. */
  errors: RuleEvaluation[];
  /** Whether errors in rules are all that is wrong with the write. */
  onlyErrors: boolean;
}

export function tryRule(crd: Crd, rule: CrdRule, write: GeneratedWrite): Trial {
  const errored: RuleEvaluation[] = [];
  const { causes } = crd.verdictOn(write, (evaluation) => {
    if (evaluation.outcome === 'errored') errored.push(evaluation);
  });
  const errors = errored.filter((one) => sameJson(one.rule.keys.slice(3), rule.keys.slice(3)));
  return { errors, onlyErrors: causes.length === errored.length };
}

/** One run of a rule on plain values. */
export function runRule(rule: AnalyzedRule, self: unknown, old: unknown): Result {
  const typed = (json: unknown): Value => schemaValue(json, rule.schema, rule.resourceRoot) as Value;
  const oldSelf = old === undefined ? Optional.none : rule.optionalOldSelf ? Optional.of(typed(old)) : typed(old);
  return rule.program.run({ self: typed(self), oldSelf }, new Meter());
}

/** Whether a rule refuses the write: the one that `keys` lead to, or else any. */
export function isRefusedByRule(crd: Crd, write: CrdWrite, keys?: KeyPath): boolean {
  let refuses = false;
  crd.admit(write, ({ rule, outcome, ratcheted }) => {
    refuses ||= outcome !== 'passed' && !ratcheted && (!keys || sameJson(rule.keys, keys));
  });
  return refuses;
}

/** A small write that the CRD accepts, and that has a value at this path. */
export function exampleWith(crd: Crd, version: string, path: KeyPath, effort: number): GeneratedWrite | undefined {
  const found = (write: GeneratedWrite): boolean => placesOf(write.object, path).length > 0 && crd.admit(write).allowed;
  return searchCrd({ compiled: crd, version, path, expressions: [], found, effort });
}

/** A write that the CRD has no objection to. */
export function admissionWitness({ object, oldObject, subresource, userInfo }: GuaranteeWrite): Witness {
  const write = { ...(oldObject && { old: oldObject }), new: object, ...(subresource && { subresource }) };
  return { ...write, ...(userInfo && { userInfo }), causes: [], ratcheted: false };
}

/** `refused` is the write as it is sent to be refused, and `stored` the object as it is stored, if those differ. */
export function witnessOf(crd: Crd, write: GeneratedWrite, refused = write, stored?: JsonObject): Witness {
  const { causes, object } = crd.admit(refused);
  const oldObject = stored ?? object;
  const labelled = { ...oldObject, metadata: { ...(oldObject.metadata as JsonObject), labels: { touched: 'true' } } };
  return { ...admissionWitness(write), causes, ratcheted: crd.admit({ object: labelled, oldObject }).allowed };
}

/** Whether requests that the CRD accepts can store this object: a create, and then a write to the subresource. */
export function canStore(crd: Crd, object: JsonObject, subresource: string | undefined): boolean {
  const created = crd.admit({ object });
  return created.allowed && (!subresource || crd.admit({ object, oldObject: created.object, subresource }).allowed);
}
