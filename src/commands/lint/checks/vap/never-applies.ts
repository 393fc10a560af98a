import type { ResourceModel } from '../../../../engine/schema/index.js';
import type { MatchResources } from '../../../../engine/vap/index.js';
import { BUILT_IN_GROUPS, listed, suggest } from '../../../../model/index.js';
import { type LintCheck, type Report, vapExample } from '../../check.js';
import type { VapContext } from '../../vaps.js';

type MatchedResources = MatchResources['rules'][number];

/** A resource that is not known may be one whose CRD was not given, so it takes a likely meaning to report it. */
function unknownResource(
  plural: string,
  { apiGroups }: MatchedResources,
  all: readonly ResourceModel[],
): string | undefined {
  const plurals = all.filter(({ group }) => apiGroups.includes(group)).map((model) => model.plural);
  const isBuiltIn = apiGroups.every((group) => BUILT_IN_GROUPS.has(group));
  const home = isBuiltIn && all.find((model) => model.plural === plural);
  const hint = home ? ` (did you mean the group "${home.group}"?)` : suggest(plural, plurals, 1);
  const holder = isBuiltIn ? 'no group of this rule' : 'no CRD here';
  return hint ? `${holder} has the resource "${plural}"${hint}` : undefined;
}

/** Why no request for a resource can match the rule. */
function neverMatches(resource: string, rule: MatchedResources, { crds, builtIn }: VapContext): string | undefined {
  const { apiGroups, apiVersions, scope = '*' } = rule;
  const [plural = '', subresource] = resource.split('/');
  if (plural === '*' || apiGroups.includes('*')) return undefined;
  const all = [...crds, ...builtIn].map(({ model }) => model);
  const known = all.filter((model) => model.plural === plural && apiGroups.includes(model.group));
  if (known.length === 0) return unknownResource(plural, rule, all);
  if (!apiGroups.every((group) => BUILT_IN_GROUPS.has(group) || known.some((model) => model.group === group)))
    return undefined;
  if (!apiVersions.includes('*') && !known.some(({ version }) => apiVersions.includes(version)))
    return `"${plural}" has none of this rule's versions, only ${listed([...new Set(known.map(({ version }) => version))])}`;
  if (scope !== '*' && known.every(({ namespaced }) => namespaced !== (scope === 'Namespaced')))
    return `"${plural}" is ${scope === 'Cluster' ? 'namespaced' : 'cluster-scoped'}, and this rule's scope is ${scope}`;
  return subresource === 'status' && !known.some(({ hasStatus }) => hasStatus)
    ? `"${plural}" has no status subresource`
    : undefined;
}

function unmatchedResources(context: VapContext): Report[] {
  const { vap, binding } = context;
  const at = ['spec', vap ? 'matchConstraints' : 'matchResources', 'resourceRules'];
  return ((vap ?? binding)?.match.rules ?? []).flatMap((rule, index) =>
    rule.resources.flatMap((resource, place) => {
      const message = neverMatches(resource, rule, context);
      return message ? { message, keys: [...at, index, 'resources', place] } : [];
    }),
  );
}

function misspeltPolicy({ binding, policyNames, boundNames }: VapContext): Report[] {
  if (!binding || policyNames.includes(binding.policyName)) return [];
  const unbound = policyNames.filter((name) => !boundNames.includes(name));
  const hint = suggest(binding.policyName, unbound, 2);
  return hint
    ? [{ message: `no policy here is named "${binding.policyName}"${hint}`, keys: ['spec', 'policyName'] }]
    : [];
}

export const vapNeverApplies: LintCheck = {
  code: 'vap/never-applies',
  severity: 'warning',
  summary: "A resource rule can match nothing, or a binding's `policyName` is nearly one among the inputs",
  details: `The server accepts both mistakes, and then allows every request. A rule matches nothing if it misspells a built-in
resource or one whose CRD is among the inputs, or gives it a group, a version, a scope or a \`/status\` that it does not have.`,
  bad: vapExample('object.spec.?size.orValue(0) < 5', 'widget'),
  good: vapExample('object.spec.?size.orValue(0) < 5'),
  vap: (context) => [...unmatchedResources(context), ...misspeltPolicy(context)],
};
