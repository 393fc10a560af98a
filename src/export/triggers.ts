import type { Match, Policy } from '../policy/index.js';

export interface ResourceRule {
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  operations: string[];
}

/** One admission rule for each match entry. A create never carries a status, so `/status` needs only updates. */
export function resourceRules(policies: readonly Policy[]): ResourceRule[] {
  return policies.flatMap(({ matches }) =>
    matches.map(({ group, version, resource, subresource }) => ({
      apiGroups: [group],
      apiVersions: [version],
      resources: [subresource ? `${resource}/${subresource}` : resource],
      operations: subresource ? ['UPDATE'] : ['CREATE', 'UPDATE'],
    })),
  );
}

// Indexing by a quoted name works for every field name, reserved words included.
function lookup(root: string, fields: readonly string[]): string {
  return root + fields.map((name) => `[?${JSON.stringify(name)}]`).join('');
}

/** CEL that is true for a create, or when a trigger field changes; `undefined` for a policy that has no triggers. */
export function triggerCondition({ triggers }: Policy): string | undefined {
  if (triggers.length === 0) return undefined;
  const changes = triggers.map((fields) => `${lookup('object', fields)} != ${lookup('oldObject', fields)}`);
  return ['oldObject == null', ...changes].join(' || ');
}

function matchClause({ group, resource }: Match): string {
  const tests = Object.entries({ group, resource }).filter(([, value]) => value !== '*');
  return tests.map(([field, value]) => `request.resource.${field} == ${JSON.stringify(value)}`).join(' && ') || 'true';
}

/** One condition for a webhook that serves all these policies, or none if no policy has triggers. */
export function matchConditions(policies: readonly Policy[]): { name: string; expression: string }[] {
  if (policies.every(({ triggers }) => triggers.length === 0)) return [];
  const clauses = policies.map(
    (policy) => `(${policy.matches.map(matchClause).join(' || ')}) && (${triggerCondition(policy) ?? 'true'})`,
  );
  return [{ name: 'triggers', expression: clauses.join(' || ') }];
}
