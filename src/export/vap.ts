import { groupBy, type KubeObject, type KubeVersion, profileOf } from '../model/index.js';
import type { Action, CompiledPolicy, CompiledRule, Expression, Match } from '../policy/index.js';
import { resourceRules, triggerCondition } from '../policy/index.js';
import { EXPORT_ANNOTATIONS } from '../vap/index.js';
import { expressionsOf, inline, literal, tidy } from './inline.js';
import { Omissions } from './omissions.js';
import { validationOf } from './vap-rule.js';

export interface VapOptions {
  /** Rules and exemptions to leave out. */
  omit: readonly string[];
  /** What becomes of a write while the context object does not exist. No rule can run then. */
  missingContext: 'allow' | 'deny';
  kubeVersion?: KubeVersion | undefined;
}

const API_VERSION = 'admissionregistration.k8s.io/v1';
const ACTIONS: Record<Action, string[]> = { deny: ['Deny'], warn: ['Warn'], audit: ['Audit'] };

/** `request` as a policy sees it. The server leaves out the fields that are empty. */
const REQUEST = `{
  'operation': dyn(request.operation), 'kind': dyn(request.kind), 'resource': dyn(request.resource),
  'subResource': dyn(request.?subResource.orValue('')), 'dryRun': dyn(request.?dryRun.orValue(false)),
  'name': dyn(object.metadata.?name.orValue('')), 'namespace': dyn(object.metadata[?'namespace'].orValue('')),
  'userInfo': dyn({
    'username': dyn(request.userInfo.?username.orValue('')), 'uid': dyn(request.userInfo.?uid.orValue('')),
    'groups': dyn(request.userInfo.?groups.orValue([])), 'extra': dyn(request.userInfo.?extra.orValue({}))
  })
}`;

/** A ValidatingAdmissionPolicy and its binding for each policy and action, since a binding has one action. */
export function exportVap(policies: readonly CompiledPolicy[], options: VapOptions): KubeObject[] {
  const omissions = new Omissions(policies, options.omit, 'a ValidatingAdmissionPolicy');
  omissions.refuseOverTime(omissions.remaining().flatMap(({ overTime }) => overTime));
  const objects = omissions.remaining().flatMap((policy) =>
    Object.keys(ACTIONS).flatMap((action) => {
      const rules = policy.rules.filter((rule) => rule.action === action);
      return rules.length === 0 ? [] : exportRules(policy, rules, action as Action, omissions, options);
    }),
  );
  omissions.throwIfRefused();
  if (objects.length === 0) throw new Error('nothing to export: every rule is left out');
  return objects;
}

function selectorsOf({ namespaceSelector, objectSelector }: Partial<Match> = {}): object {
  return {
    ...(namespaceSelector && { namespaceSelector: namespaceSelector.spec }),
    ...(objectSelector && { objectSelector: objectSelector.spec }),
  };
}

function contextNames(policy: CompiledPolicy, rule: CompiledRule, expression: Expression): string[] {
  const through = [...policy.variables, ...rule.variables].filter(({ name }) =>
    expression.reads.has(`variables.${name}`),
  );
  return [expression, ...through]
    .flatMap(({ references }) => references.filter(({ names }) => names[0] === 'context'))
    .flatMap(({ names }) => names[1] ?? Object.keys(policy.definition.spec.context ?? {}));
}

function exportRules(
  policy: CompiledPolicy,
  all: readonly CompiledRule[],
  action: Action,
  omissions: Omissions,
  options: VapOptions,
): KubeObject[] {
  let param: string | undefined;
  // The first context object that a rule reads becomes the parameter.
  const lacks = (rule: CompiledRule, expression: Expression, mayClaim: boolean): string | undefined => {
    if (expression.reads.has('now')) return 'it reads now, and there is no clock';
    for (const name of contextNames(policy, rule, expression)) {
      if (policy.context[name]?.name === undefined) return `context.${name} is a list, and a parameter is one object`;
      if (mayClaim) param ??= name;
      if (name !== param) return `it reads context.${name}, and the one parameter is context.${param}`;
    }
    return undefined;
  };
  for (const rule of profileOf(options.kubeVersion).twoVariableLoops ? [] : all)
    if (rule.steps.some(({ kind }) => kind === 'each')) omissions.refuse(rule, 'a path with [*] needs Kubernetes 1.33');
  const rules = all
    .filter((rule) => omissions.screen(policy, rule, (expression) => lacks(rule, expression, true)))
    .map((rule) =>
      rule.messageExpression && lacks(rule, rule.messageExpression, false)
        ? { ...rule, messageExpression: undefined }
        : rule,
    );

  const names = { request: 'variables.statusgateRequest', ...(param && { context: `{${literal(param)}: params}` }) };
  const used = rules.flatMap((rule) => [policy.when, rule.messageExpression, ...expressionsOf(rule)]);
  const variables = policy.variables
    .filter(({ name }) => used.some((expression) => expression?.reads.has(`variables.${name}`)))
    .map((variable) => ({
      name: variable.name,
      expression: tidy(inline(variable, { policy, variables: [], names, untyped: true })),
    }));
  if (used.some((expression) => expression?.reads.has('request')))
    variables.unshift({ name: 'statusgateRequest', expression: tidy(REQUEST) });
  const share = (text: string): string => {
    const expression = tidy(text);
    const variable = variables.find((other) => other.expression === expression) ?? {
      name: `statusgateItems${variables.length}`,
      expression,
    };
    if (!variables.includes(variable)) variables.push(variable);
    return `variables.${variable.name}`;
  };
  const validations = rules.map((rule) =>
    validationOf(rule, { policy, variables: rule.variables, names, untyped: true }, share),
  );

  const need = param === undefined ? undefined : policy.context[param];
  const triggers = triggerCondition(policy);
  const name = policy.name.toLowerCase().replaceAll('_', '-') + (action === 'deny' ? '' : `-${action}`);
  const groups = [...groupBy(policy.matches, (match) => JSON.stringify(selectorsOf(match))).values()];
  const annotations = {
    [EXPORT_ANNOTATIONS.policy]: policy.name,
    [EXPORT_ANNOTATIONS.rules]: rules.map(({ id }) => id).join(),
  };
  const admissionPolicy = {
    failurePolicy: 'Fail',
    ...(need && { paramKind: { apiVersion: need.apiVersion, kind: need.kind } }),
    matchConstraints: {
      resourceRules: resourceRules([policy]),
      ...(groups.length === 1 && selectorsOf(policy.matches[0])),
    },
    ...(triggers && { matchConditions: [{ name: 'triggers', expression: tidy(triggers) }] }),
    ...(variables.length > 0 && { variables }),
    validations,
  };
  const parameterNotFoundAction = options.missingContext === 'deny' ? 'Deny' : 'Allow';
  const binding = {
    policyName: name,
    validationActions: ACTIONS[action],
    ...(need && {
      paramRef: { name: need.name, ...(need.namespace && { namespace: need.namespace }), parameterNotFoundAction },
    }),
  };
  return [
    {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name, annotations },
      spec: admissionPolicy,
    },
    // A binding has one pair of selectors.
    ...groups.map((matches, index) => {
      const matchResources = { resourceRules: resourceRules([{ ...policy, matches }]), ...selectorsOf(matches[0]) };
      return {
        apiVersion: API_VERSION,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata: { name: index === 0 ? name : `${name}-${index + 1}` },
        spec: groups.length === 1 ? binding : { ...binding, matchResources },
      };
    }),
  ];
}
