// Writes that show a finding about one CRD.
import type { GeneratedWrite } from '../../engine/analysis/index.js';
import type { Crd, RuleEvaluation } from '../../engine/crd/index.js';
import type { CrdRule } from '../../engine/schema/index.js';
import { type JsonObject, sameJson } from '../../model/index.js';
import type { Witness } from './diagnostic.js';
import { sharesSchema } from './versions.js';

/** A served version that has the rule. A schema that all versions share has its rules listed under the first. */
export function versionServing({ model }: Crd, rule: CrdRule): string | undefined {
  return model.versions.find(
    ({ version, definition }) => definition.served && (version === rule.version || sharesSchema(model)),
  )?.version;
}

export interface Trial {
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

/** `refused` is the write as it is sent to be refused, if that differs. */
export function witnessOf(crd: Crd, write: GeneratedWrite, refused: GeneratedWrite = write): Witness {
  const { object, oldObject, subresource } = write;
  const { causes, object: judged } = crd.admit(refused);
  const labelled = { ...judged, metadata: { ...(judged.metadata as JsonObject), labels: { touched: 'true' } } };
  const ratcheted = crd.admit({ object: labelled, oldObject: judged }).allowed;
  return { ...(oldObject && { old: oldObject }), new: object, ...(subresource && { subresource }), causes, ratcheted };
}
