// The part of the served policies that a worker needs for one kind.

import {
  type CompiledPolicy,
  policyName,
  type ServedPolicies,
  settingsInForce,
} from '../../../../engine/policy/index.js';
import { coversGroupKind, type GroupKind } from '../../../../model/index.js';
import { mayHoldPolicies } from '../../controllers/policies/admission.js';

export interface Share {
  /** Equal for two kinds that need the same. */
  key: string;
  policies: readonly CompiledPolicy[];
  inputs(): ServedPolicies['inputs'];
}

/** It goes by group and kind alone, and leaves the rest of matching to the review. With no kind, it is empty. */
export function shareFor({ policies: all, inputs }: ServedPolicies, kind: GroupKind | undefined): Share {
  const policies = all.filter(({ matches }) => matches.some((match) => kind && coversGroupKind(match, kind)));
  // An edit to a policy is judged against all the others.
  const store = kind && mayHoldPolicies(kind) ? inputs.store : undefined;
  return {
    key: JSON.stringify([store !== undefined, ...policies.map(({ name }) => name)]),
    policies,
    inputs() {
      // The rank of the setting `NAME=ACTION` depends on whether a policy has that name, even where it names a rule.
      const names = new Set(policies.flatMap(({ name, definition }) => [name, ...definition.actions.keys()]));
      const definitions = all.filter(({ name }) => names.has(name)).map(({ definition }) => definition);
      return {
        documents: inputs.documents.filter((document) => names.has(policyName(document))),
        settings: settingsInForce(definitions, inputs.settings, {}),
        store,
      };
    },
  };
}
