// The checks of a ValidatingAdmissionPolicy and its bindings.

import { DYN, type Issue, nodesOf, objectType, type Type } from '../../../engine/cel/index.js';
import { type JsonType, typeOfSchema } from '../../../engine/policy/index.js';
import type { ResourceModel } from '../../../engine/schema/index.js';
import { compileVap, type MatchResources, type Vap } from '../../../engine/vap/index.js';
import { BUILT_IN_GROUPS, coversKind, type Diagnostic, listed, pathText, suggest } from '../../../model/index.js';
import { matchedBy, type RuleTarget } from '../admission-rules.js';
import type { LintCheck, Report } from '../check.js';
import type { VapContext } from '../vaps.js';
import { reportOf } from '../wording.js';

const PLAIN_TYPES = ['string', 'int', 'bool'];

/** A type that the CEL checker holds fields to. It keeps `fieldNames`, for suggestions. */
function checkedType(type: JsonType): JsonType {
  const { field, fieldNames, params, name } = type;
  if (!field) return name === 'number' ? DYN : { ...type, params: params.map(checkedType) };
  const fieldType = (key: string): Type | undefined => {
    const found = field(key);
    return found && checkedType(found);
  };
  return { ...objectType('object', fieldType), fieldNames };
}

function typeOf(model: ResourceModel | undefined): Type {
  return model ? checkedType(typeOfSchema(model.root.schema, { source: 'object', owner: '', path: '' }, true)) : DYN;
}

/** The versions that the policy sees. None if it also matches something that no CRD here describes. */
function matchedModels(vap: Vap, crds: readonly RuleTarget[]): ResourceModel[] {
  const matched = matchedBy(vap, crds);
  return matched.some((found) => found.length === 0) ? [] : [...new Set(matched.flat())].map(({ model }) => model);
}

/** The server runs a policy on untyped values, so only some of the checker's errors are faults at run time too. */
function faultOf(problem: Diagnostic): Report[] {
  const issue = problem.args?.issue as Issue | undefined;
  const report = reportOf(problem);
  if (issue?.code === 'undefined-field') {
    const hint = suggest(issue.args.name, (issue.args.holder as JsonType).fieldNames ?? []);
    return [{ ...report, message: `the CRD has no field \`${issue.args.name}\` here${hint}` }];
  }
  const types =
    issue?.code === 'no-overload' ? issue.args.types : issue?.code === 'no-fields' ? [issue.args.holder] : [];
  return types.length > 0 && types.every(({ name }) => PLAIN_TYPES.includes(name)) ? [report] : [];
}

function typeErrors({ vap, crds, kubeVersion }: VapContext): Report[] {
  if (!vap) return [];
  const { paramKind, origin } = vap;
  const params = typeOf(paramKind && crds.find(({ model }) => coversKind(paramKind, model))?.model);
  const matched = matchedModels(vap, crds);
  const [first = [], ...others] = (matched.length > 0 ? matched : [undefined]).map((model) => {
    const problems: Diagnostic[] = [];
    compileVap(origin.source, { kubeVersion, types: { object: typeOf(model), params } }, problems);
    return problems.flatMap(faultOf);
  });
  // A policy for several kinds or versions may read what only some of them have.
  const placeOf = ({ keys, span }: Report): string => `${pathText(keys)} ${JSON.stringify(span)}`;
  return first.filter((report) => others.every((found) => found.some((one) => placeOf(one) === placeOf(report))));
}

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

function readsOfNamespace({ vap }: VapContext): Report[] {
  return (vap?.guards ?? []).flatMap(({ name, program, origin }) => {
    const read = nodesOf(program.checked).find((node) => node.kind === 'variable' && node.name === 'namespaceObject');
    if (!read) return [];
    const outcome = vap?.failsClosed ? 'denies the request' : 'skips the policy';
    return {
      message: `the matchCondition ${name} reads \`namespaceObject\`, which is always null there`,
      keys: origin.path,
      span: program.writtenAs(read),
      notes: [`reading a field of null is an error, which ${outcome}`],
      help: ['use `request.namespace` or a `namespaceSelector`, or move the test into a validation'],
    };
  });
}

/** For examples: a ValidatingAdmissionPolicy with one validation. */
function vapExample(expression: string, resource = 'widgets'): string {
  return `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sizes}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [${resource}]}]
  validations: [{expression: "${expression}", message: is too large}]`;
}

const withCondition = (expression: string): string =>
  `${vapExample('object.spec.?size.orValue(0) < 5')}\n  matchConditions: [{name: shop, expression: "${expression}"}]`;

export const vapChecks: LintCheck[] = [
  {
    code: 'vap/refused',
    severity: 'error',
    summary: 'The API server would refuse a ValidatingAdmissionPolicy or a binding',
    details: 'An unknown key counts, as it does for kubectl.',
    bad: vapExample('objct.spec.?size.orValue(0) < 5'),
    good: vapExample('object.spec.?size.orValue(0) < 5'),
    vap: ({ errors }) => errors.map(reportOf),
  },
  {
    code: 'vap/type-error',
    severity: 'warning',
    summary:
      'A ValidatingAdmissionPolicy reads a field that its CRD, or that of its params, lacks or gives another type',
    details: 'The server accepts the policy, and the expression then fails on every request that reaches it.',
    bad: vapExample('object.spec.sise < 5'),
    good: vapExample('!has(object.spec.size) || object.spec.size < 5'),
    vap: typeErrors,
  },
  {
    code: 'vap/never-applies',
    severity: 'warning',
    summary: "A resource rule can match nothing, or a binding's `policyName` is nearly one among the inputs",
    details: `The server accepts both mistakes, and then allows every request. A rule matches nothing if it misspells a built-in
resource or one whose CRD is among the inputs, or gives it a group, a version, a scope or a \`/status\` that it does not have.`,
    bad: vapExample('object.spec.?size.orValue(0) < 5', 'widget'),
    good: vapExample('object.spec.?size.orValue(0) < 5'),
    vap: (context) => [...unmatchedResources(context), ...misspeltPolicy(context)],
  },
  {
    code: 'vap/null-namespace',
    severity: 'warning',
    summary: 'A `matchCondition` reads `namespaceObject`',
    details: 'The server accepts the policy, but looks the Namespace up only after the conditions have matched.',
    bad: withCondition("namespaceObject.metadata.name == 'shop'"),
    good: withCondition("request.namespace == 'shop'"),
    vap: readsOfNamespace,
  },
];
