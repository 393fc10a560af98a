// CEL for the API server that is true for the writes that some policies judge. It must never end in an error, since
// under `failurePolicy: Ignore` the write would then be stored unjudged.
import { BUILT_IN_GROUPS } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { guardedStatus } from '../compile/guarded-status.js';
import { OWN_KINDS } from '../compile/own-kinds.js';
import type { Match } from '../types.js';
import { type Guard, hasApproval, policiesOn, statusThroughMain, type Target, targetsOf } from './targets.js';

export interface MatchCondition {
  name: string;
  expression: string;
}

type TriggersOf = (policy: CompiledPolicy) => CompiledPolicy['triggers'];
/** Gives CEL that compares these paths in the old and the new object. */
type ChangeTest = (paths: CompiledPolicy['triggers']) => string;

/** The API server parses no expression longer than 100,000 characters. */
const LONGEST_CONDITION = 90_000;

const LONG_DOUBLE = '"[0-9]{16}[.]"';
const SUBRESOURCE = 'request.?subResource.orValue("")';
const NODE_CREATE = 'request.resource.group == "" && request.resource.resource == "nodes" && oldObject == null';
const MAIN_TESTS = {
  any: [],
  'unless-built-in': [`(!(request.resource.group in ${JSON.stringify([...BUILT_IN_GROUPS])}) || ${NODE_CREATE})`],
  'node-create': [NODE_CREATE],
};

// Indexing by a quoted name works for every field name, reserved words included. It gives none for a scalar or a null,
// but is an error for a list. Kubernetes 1.30 cannot compile an `optMap` of an `optMap`, so each step has its own `map`.
function lookup(root: string, fields: readonly string[]): string {
  const [first, ...rest] = fields.map((name) => `[?${JSON.stringify(name)}]`);
  const steps = rest.map((index) => `.map(v, v.optMap(v, type(v) == list ? dyn({}) : v)${index})`);
  return rest.length > 0 ? `[${root}${first}]${steps.join('')}[0]` : root + first;
}

function anyChanged(paths: CompiledPolicy['triggers']): string {
  return [...new Set(paths.map((fields) => `${lookup('object', fields)} != ${lookup('oldObject', fields)}`))].join(
    ' || ',
  );
}

/**
 * CEL compares an int with a double as two doubles, so `!=` misses a change from 2^53 + 1 to 2^53 written as a double.
 * `format` shows one at any depth. It also tells 1 from 1.0, which is no change, so a double must have 16 digits.
 */
function anyRounded(paths: CompiledPolicy['triggers']): string {
  const values = [...new Set(paths.map((fields) => `dyn(${lookup('o', fields)}.orValue(0))`))].join(', ');
  const texts = `[object, oldObject].map(o, [${values}]).map(v, "%s".format([v]))`;
  return `[${texts}].exists(t, t[0] != t[1] && t.exists(s, s.matches(${LONG_DOUBLE})))`;
}

/** CEL that is true if two values are the same, where `==` would round as above. */
export function sameExactly(a: string, b: string): string {
  const text = (values: string): string => `"%s".format([[${values}]])`;
  return `(${a} == ${b} && (${text(a)} == ${text(b)} || !${text(`${a}, ${b}`)}.matches(${LONG_DOUBLE})))`;
}

function resourceTests({ group, resource }: Pick<Match, 'group' | 'resource'>): string[] {
  const named = Object.entries({ group, resource }).filter(([, value]) => value !== '*');
  return named.map(([field, value]) => `request.resource.${field} == ${JSON.stringify(value)}`);
}

/** One clause for each way in which a write to the target is judged. */
function routesOf(target: Target, guards: readonly Guard[], triggersOf: TriggersOf, changed: ChangeTest): string[] {
  const [onStatus, onMain] = [policiesOn(guards, 'status').map(triggersOf), policiesOn(guards, '').map(triggersOf)];
  const triggered = (all: CompiledPolicy['triggers'][], or = ''): string[] =>
    all.some(({ length }) => length === 0) ? [] : [`(${or}${changed(all.flat())})`];
  const routes: string[][] = [];
  const isStatus = hasApproval(target) ? 'in ["status","approval"]' : '== "status"';
  if (onStatus.length > 0) routes.push([`${SUBRESOURCE} ${isStatus}`, ...triggered(onStatus)]);
  if (onMain.length > 0) routes.push([`${SUBRESOURCE} == ""`, ...triggered(onMain, 'oldObject == null || ')]);
  const main = statusThroughMain(target);
  const throughMain = policiesOn(
    guards.filter(({ match }) => !match.statusOnly),
    'status',
  );
  if (throughMain.length > 0 && main !== 'none') {
    const guarded = throughMain.flatMap((policy) => guardedStatus({ triggers: triggersOf(policy) }));
    routes.push([`${SUBRESOURCE} == ""`, ...MAIN_TESTS[main], `(${changed(guarded)})`]);
  }
  return routes.map((tests) => tests.join(' && '));
}

/** A wildcard in a policy from the cluster passes statusgate's own kinds over. */
function clausesOf(target: Target, triggersOf: TriggersOf, changed: ChangeTest): string[] {
  const { group, resource, except } = target;
  const tests = [
    ...resourceTests(target),
    ...except.map((one) => `request.resource.version != ${JSON.stringify(one)}`),
  ];
  const own = OWN_KINDS.filter((one) => [one.group, '*'].includes(group) && [one.resource, '*'].includes(resource));
  const sparesOwn = ({ policy }: Guard): boolean => own.length > 0 && Boolean(policy.definition.inCluster);
  const clause = (guards: Guard[], more: string[]): string[] =>
    guards.length > 0
      ? [[...tests, ...more, `(${routesOf(target, guards, triggersOf, changed).join(' || ')})`].join(' && ')]
      : [];
  return [
    ...clause(
      target.guards.filter((guard) => !sparesOwn(guard)),
      [],
    ),
    ...clause(
      target.guards.filter(sparesOwn),
      own.map((one) => `!(${resourceTests(one).join(' && ')})`),
    ),
  ];
}

/**
 * With too many triggers to list, the policies are taken to have none, and the webhook applies them. The test for rounding
 * comes last, so that its cost cannot end the search for a plain change. The numbers in a built-in kind have one type
 * each, so none of them changes from an int to a double.
 */
export function conditionOf(targets: readonly Target[]): string {
  const custom = targets.filter(({ group }) => !BUILT_IN_GROUPS.has(group));
  const condition = (triggersOf: TriggersOf): string =>
    [
      ...targets.flatMap((target) => clausesOf(target, triggersOf, anyChanged)),
      ...custom.flatMap((target) => clausesOf(target, triggersOf, anyRounded)),
    ].join(' || ');
  const whole = condition(({ triggers }) => triggers);
  return whole.length > LONGEST_CONDITION ? condition(() => []) : whole;
}

/** True for the writes, among those that `resourceRules` take, that one policy judges. */
export function triggerCondition(policy: CompiledPolicy): string {
  return conditionOf(targetsOf([policy]));
}

/** The groups of Pods, Services, Deployments and EndpointSlices. */
export const WORKLOAD_GROUPS: readonly string[] = ['', 'apps', 'discovery.k8s.io'];

/** False for the webhook's own pods, and for what makes them and leads to them: none of those may wait on it. */
export function notOwnWorkload(namespace: string): MatchCondition {
  const metadata = 'object[?"metadata"]';
  const tests = [
    `${metadata}[?"namespace"].orValue("") != ${JSON.stringify(namespace)}`,
    `${metadata}[?"labels"][?"app.kubernetes.io/name"].orValue("") != "statusgate"`,
    `!(request.resource.group in ${JSON.stringify(WORKLOAD_GROUPS)})`,
  ];
  return { name: 'not-statusgate', expression: tests.join(' || ') };
}
