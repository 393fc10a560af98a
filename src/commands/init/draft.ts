// A first policy and its suite for one kind, from the schema of its status.
import type { CrdModel } from '../../engine/crd/index.js';
import { API_VERSION } from '../../engine/policy/index.js';
import type { ResourceModel } from '../../engine/schema/index.js';
import { apiVersionOf, type JsonObject } from '../../model/index.js';
import { stringifyYaml } from '../../sources/files/index.js';
import { GENERATION, startersFor } from './starters.js';

export interface Draft {
  policy: JsonObject;
  /** By name, in one folder. */
  files: Record<string, string>;
  ruleIds: string[];
}

/** The rules come from the storage version's `status`. Gives nothing if there is none, or if all are left out. */
export function draftFor({ versions }: CrdModel, leftOut: readonly string[] = []): Draft | undefined {
  const version = versions.find(({ definition }) => definition.storage);
  return version && draftForVersion(version, versions.length > 1, leftOut);
}

/** `hasOthers` says whether the kind has other versions, which the policy must then leave out. */
export function draftForVersion(
  version: ResourceModel,
  hasOthers: boolean,
  leftOut: readonly string[] = [],
): Draft | undefined {
  const { group, kind } = version;
  const status = version.root.property('status');
  if (!status) return undefined;
  const starters = startersFor(status).filter(({ rule }) => !leftOut.includes(rule.id));
  if (starters.length === 0) return undefined;
  const rules = [...new Set(starters.map(({ rule }) => rule))];
  const name = kind.toLowerCase();
  const match = { group, ...(hasOthers && { version: version.version }), kind, resource: version.plural };
  const policy = {
    apiVersion: API_VERSION,
    kind: 'StatusPolicy',
    metadata: { name: version.plural },
    spec: {
      match: [version.hasStatus ? match : { ...match, subresource: '' }],
      action: 'warn',
      rules,
    },
  };
  const metadata = { name: 'example', ...(version.namespaced && { namespace: 'default' }), generation: GENERATION };
  const suite = {
    apiVersion: API_VERSION,
    kind: 'StatusPolicyTest',
    metadata: { name: version.plural },
    spec: {
      policies: [`${name}.policy.yaml`],
      // So the tests hold whatever the policy's action, and a refused write leaves the object as it was.
      action: 'deny',
      object: { apiVersion: apiVersionOf(version), kind, metadata },
      tests: starters.map(({ rule, name = rule.id, stored, steps }) => ({
        name,
        object: { status: stored },
        steps: steps.map(([step, written, passes]) => ({
          name: step,
          patch: { status: written },
          expect: passes ? 'allowed' : { denied: [rule.id] },
        })),
      })),
    },
  };
  const advice = [
    '# These rules are guesses from the schema and the Kubernetes API conventions. Delete those that your controller',
    '# does not promise, add your own, and set `action: deny` once a real run draws no warning.',
  ];
  return {
    policy,
    files: {
      [`${name}.policy.yaml`]: `${advice.join('\n')}\n${stringifyYaml(policy)}`,
      [`${name}.test.yaml`]: stringifyYaml(suite),
    },
    ruleIds: rules.map(({ id }) => id),
  };
}
