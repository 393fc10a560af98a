// The checks on a decoded object, in the server's order. Some errors keep the rules from running.

import { type Profile, profileOf } from '../../../model/index.js';
import type { CrdVersion } from '../definition/model.js';
import { at, type FieldFault, invalid } from '../faults.js';
import { checkEmbedded } from './embedded.js';
import { checkListTypes } from './list-types.js';
import { checkMetadata, checkMetadataUpdate, pathSegmentName, subdomainName } from './metadata.js';
import { checkSchema } from './openapi.js';
import { Pair } from './pairing.js';
import type { RuleRun } from './rules.js';
import { checkReplicas, checkScaleStatus } from './scale.js';
import type { CustomResource } from './storage.js';

const STOPS_RULES = new Set([
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
]);

const NOT_CHECKED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';
export const RULES_NOT_CHECKED: FieldFault = at('', {
  ...invalid(null, NOT_CHECKED),
  wordings: { goSyntax: invalid('null', NOT_CHECKED).message },
});

interface DecodedWrite {
  object: CustomResource;
  old: CustomResource | undefined;
  toStatus: boolean;
  served: CrdVersion;
}

function checkValues(
  { object, old, toStatus, served }: DecodedWrite,
  profile: Profile,
  pair: Pair | undefined,
): FieldFault[] {
  if (object.kind !== served.kind) return [at('kind', invalid(object.kind, `must be ${served.kind}`))];
  const scale = served.definition.subresources?.scale;
  const statusSchema = served.root.property('status');
  const metadata = old
    ? checkMetadataUpdate(object.metadata, old.metadata, profile)
    : checkMetadata(object.metadata, subdomainName, profile);
  let values: FieldFault[] = [];
  if (!toStatus) values = checkSchema(object, served.root, '', { profile, pair });
  else if (statusSchema && object.status !== undefined) {
    values = checkSchema(object.status, statusSchema, 'status', { profile, pair: pair?.key('status') });
  }
  if (scale === undefined) return metadata.concat(values);
  return metadata.concat(
    values,
    toStatus ? [] : checkReplicas(object, scale.specReplicasPath),
    checkScaleStatus(object, scale),
  );
}

export function validate(write: DecodedWrite, rules: RuleRun): FieldFault[] {
  const { object, old, toStatus, served } = write;
  const { root } = served;
  const pair = old && new Pair(object, old, root);
  const profile = profileOf(root.origin.kubeVersion);
  let faults = checkValues(write, profile, pair);
  if (!toStatus) faults = faults.concat(checkEmbedded(object, root));
  const repeats = checkListTypes(object, root);
  // One repeat anywhere in the old object excuses every repeat in the new one.
  if (repeats.length > 0 && !(old && checkListTypes(old, root).length > 0)) faults = faults.concat(repeats);
  if (!faults.some(({ reason }) => STOPS_RULES.has(reason))) {
    faults = faults.concat(rules.visit(object, root, '', pair).faults);
  } else if (root.leadsToRules) faults.push(RULES_NOT_CHECKED);
  if (old === undefined) return faults;
  // Every kind gets these checks on update, before its own, so a bad label is reported three times.
  return checkMetadata(object.metadata, pathSegmentName, profile).concat(
    checkMetadataUpdate(object.metadata, old.metadata, profile),
    faults,
  );
}
