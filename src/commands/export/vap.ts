import type { Action, CompiledPolicy, CompiledRule, Expression, Match } from '../../engine/policy/index.js';
import { passesWithout, resourceRules, triggerCondition } from '../../engine/policy/index.js';
import { clausesOf, withVariables } from '../../engine/rule/index.js';
import { compileVap, EXPORT_ANNOTATIONS } from '../../engine/vap/index.js';
import {
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  groupBy,
  type KubeObject,
  type KubeVersion,
  profileOf,
} from '../../model/index.js';
import { type Inlining, inline, literal, tidy } from './inline.js';
import { Omissions } from './omissions.js';
import { validationOf } from './vap-rule.js';
import { allOf, widen } from './widen.js';

export interface VapOptions {
  /** Rules and exemptions to leave out. */
  omit: readonly string[];
  /** What becomes of a write while a context object does not exist. Needed unless the rules that read it pass then. */
  missingContext?: 'allow' | 'deny' | undefined;
  kubeVersion?: KubeVersion | undefined;
}

export interface ExportedVaps {
  objects: KubeObject[];
  /** Where the server's verdicts will not be the policy's. */
  notes: string[];
}

/** The rules of one ValidatingAdmissionPolicy. */
interface RuleGroup {
  policy: CompiledPolicy;
  name: string;
  action: Action;
  rules: readonly CompiledRule[];
  /** The context entry that is its parameter. */
  param?: string;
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
export function exportVap(policies: readonly CompiledPolicy[], options: VapOptions): ExportedVaps {
  const omissions = new Omissions(policies, options.omit, 'a ValidatingAdmissionPolicy');
  omissions.refuseOverTime(omissions.remaining().flatMap(({ overTime }) => overTime));
  const groups = omissions
    .remaining()
    .flatMap((policy) =>
      Object.keys(ACTIONS).flatMap((action) => groupRules(policy, action as Action, omissions, options)),
    );
  omissions.throwIfRefused();
  if (groups.length === 0) throw new Error('nothing to export: every rule is left out');
  for (const [name, [first, second]] of groupBy(groups, (group) => group.name))
    if (first && second)
      throw new Error(`${first.policy.name} and ${second.policy.name} would both be exported as ${name}; rename one`);
  const { missingContext } = options;
  const undecided = missingContext ? [] : groups.flatMap(needsChoice);
  if (undecided.length > 0) throw new DiagnosticError(undecided);
  return {
    objects: groups.flatMap((group) => acceptedObjects(group, omissions, options)),
    notes: groups.flatMap((group) => absenceNote(group, groups, missingContext) ?? []),
  };
}

/** The group's objects, unless the API server would refuse its policy. */
function acceptedObjects(group: RuleGroup, omissions: Omissions, options: VapOptions): KubeObject[] {
  const { missingContext, kubeVersion } = options;
  const faultIn = ([value]: KubeObject[]): Diagnostic | undefined => {
    const problems: Diagnostic[] = [];
    compileVap({ value }, { kubeVersion }, problems);
    return problems[0];
  };
  const objects = objectsOf(group, missingContext);
  const fault = faultIn(objects);
  if (!fault) return objects;
  for (const rule of fault.code === 'shape' ? [] : group.rules) {
    const own = faultIn(objectsOf({ ...group, rules: [rule] }, missingContext));
    if (own) omissions.refuse(rule, `the API server would say "${own.message}"`);
  }
  omissions.throwIfRefused();
  throw new Error(`the API server would refuse the exported policy ${group.name}: ${fault.message}`);
}

/** The rules that the policy may find broken while the parameter is absent, when the server does not run them. */
function lostWhileAbsent({ rules, param }: RuleGroup): CompiledRule[] {
  return param === undefined ? [] : rules.filter((rule) => !passesWithout(rule, param));
}

function whileAbsent({ policy, param = '' }: RuleGroup): string {
  const { kind, namespace, name } = policy.context[param] ?? {};
  return `while the ${kind} ${namespace ? `${namespace}/` : ''}${name} does not exist`;
}

function needsChoice(group: RuleGroup): Diagnostic[] {
  return lostWhileAbsent(group).map(({ policy, id, origin }) =>
    diagnosticAt(
      'export',
      origin,
      `a ValidatingAdmissionPolicy cannot judge ${policy}/${id} ${whileAbsent(group)}; choose --missing-context deny to refuse every matched write then, or --missing-context allow to pass the writes whose verdict depends on it`,
    ),
  );
}

function absenceNote(
  group: RuleGroup,
  all: readonly RuleGroup[],
  missingContext: VapOptions['missingContext'],
): string | undefined {
  if (group.param === undefined) return undefined;
  if (missingContext === 'deny') return `${whileAbsent(group)}, ${group.name} refuses every matched write`;
  const running = all.filter(({ policy, param }) => policy === group.policy && !param).flatMap(({ rules }) => rules);
  const effects = lostWhileAbsent(group).map(({ policy, id }) =>
    running.some((rule) => rule.id === id)
      ? `${policy}/${id} passes each write that the object could exempt`
      : `${policy}/${id} does not run`,
  );
  return effects.length > 0 ? `${whileAbsent(group)}, ${effects.join(', and ')}` : undefined;
}

function selectorsOf({ namespaceSelector, objectSelector }: Partial<Match> = {}): object {
  return {
    ...(namespaceSelector && { namespaceSelector: namespaceSelector.spec }),
    ...(objectSelector && { objectSelector: objectSelector.spec }),
  };
}

function contextNames(policy: CompiledPolicy, rule: CompiledRule, expression: Expression): string[] {
  return withVariables(rule, [expression])
    .flatMap(({ references }) => references.filter(({ names }) => names[0] === 'context'))
    .flatMap(({ names }) => names[1] ?? Object.keys(policy.definition.spec.context ?? {}));
}

function readsContext(expression: Expression | undefined): boolean {
  return expression?.reads.has('context') ?? false;
}

function inliningOf(policy: CompiledPolicy, variables: Inlining['variables'], param?: string): Inlining {
  const names = { request: 'variables.statusgateRequest', ...(param && { context: `{${literal(param)}: params}` }) };
  return { policy, variables, names, untyped: true };
}

/** What must hold for an exemption to apply, whatever the context is. */
function testsWithoutContext(policy: CompiledPolicy, rule: CompiledRule, when: Expression): string[] {
  return widen(when, rule, ['context'], inliningOf(policy, rule.variables)).tests;
}

/** Whether some writes break the rule whatever the context is, since its exemptions ask for more than context. */
function deniesWithoutContext(policy: CompiledPolicy, rule: CompiledRule): boolean {
  if (rule.action !== 'deny' || [...rule.guards, rule.condition].some(readsContext)) return false;
  return rule.exemptions.every(
    ({ when }) => when && (!readsContext(when) || testsWithoutContext(policy, rule, when).length > 0),
  );
}

/** The server runs no rule of a policy whose parameter is absent, so the rules that read context stand apart. */
function groupRules(policy: CompiledPolicy, action: Action, omissions: Omissions, options: VapOptions): RuleGroup[] {
  const all = policy.rules.filter((rule) => rule.action === action);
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
  const rules = all.filter((rule) => omissions.screen(rule, (expression) => lacks(rule, expression, true)));
  const fitMessage = (rule: CompiledRule, hasParam: boolean): CompiledRule => {
    const { messageExpression: message } = rule;
    const unfit = message && (lacks(rule, message, false) || (!hasParam && readsContext(message)));
    return unfit ? { ...rule, messageExpression: undefined } : rule;
  };
  const reading = rules.filter((rule) => param && clausesOf(rule).some(readsContext));
  const always = rules.filter((rule) => !reading.includes(rule) || deniesWithoutContext(policy, rule));
  const name = policy.name.toLowerCase().replaceAll('_', '-') + (action === 'deny' ? '' : `-${action}`);
  return [
    { policy, action, name, rules: always.map((rule) => fitMessage(rule, false)) },
    {
      policy,
      action,
      name: always.length > 0 ? `${name}-context` : name,
      rules: reading.map((rule) => fitMessage(rule, true)),
      param,
    },
  ].filter((group) => group.rules.length > 0);
}

function objectsOf(
  { policy, name, action, rules, param }: RuleGroup,
  missingContext: VapOptions['missingContext'],
): KubeObject[] {
  const used = rules.flatMap((rule) => [rule.messageExpression, ...clausesOf(rule)]);
  const variables = policy.variables
    .filter(({ name }) => used.some((expression) => expression?.reads.has(`variables.${name}`)))
    .filter((variable) => param || !readsContext(variable))
    .map((variable) => ({
      name: variable.name,
      expression: tidy(inline(variable, inliningOf(policy, [], param))),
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
  const validations = rules.map((rule) => {
    // In a group with no parameter, only an exemption can read context.
    const text = (expression: Expression): string =>
      !param && readsContext(expression)
        ? allOf(testsWithoutContext(policy, rule, expression))
        : inline(expression, inliningOf(policy, rule.variables, param));
    return validationOf(rule, text, share);
  });

  const selector = param === undefined ? undefined : policy.context[param];
  const triggers = triggerCondition(policy);
  const groups = [...groupBy(policy.matches, (match) => JSON.stringify(selectorsOf(match))).values()];
  const annotations = {
    [EXPORT_ANNOTATIONS.policy]: policy.name,
    [EXPORT_ANNOTATIONS.rules]: rules.map(({ id }) => id).join(),
  };
  const admissionPolicy = {
    failurePolicy: 'Fail',
    ...(selector && { paramKind: { apiVersion: selector.apiVersion, kind: selector.kind } }),
    matchConstraints: {
      resourceRules: resourceRules([policy]),
      ...(groups.length === 1 && selectorsOf(policy.matches[0])),
    },
    ...(triggers && { matchConditions: [{ name: 'triggers', expression: tidy(triggers) }] }),
    ...(variables.length > 0 && { variables }),
    validations,
  };
  const parameterNotFoundAction = missingContext === 'deny' ? 'Deny' : 'Allow';
  const binding = {
    policyName: name,
    validationActions: ACTIONS[action],
    ...(selector && {
      paramRef: {
        name: selector.name,
        ...(selector.namespace && { namespace: selector.namespace }),
        parameterNotFoundAction,
      },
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
