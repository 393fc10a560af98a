import {
  below,
  checkShape,
  type Diagnostic,
  diagnosticAt,
  fieldOf,
  jsonTypeOf,
  type LabelSelector,
  type Origin,
  type SourceDocument,
  suggestOrList,
} from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { checkMatches, checkSelector } from '../compile/match.js';
import type { Action } from '../types.js';
import { repeats } from './problems.js';
import {
  type ExemptionSpec,
  gateSchema,
  type MatchSpec,
  type OverrideSpec,
  overrideSchema,
  policySchema,
  type Spec,
} from './schema.js';

export interface PolicyDocument extends SourceDocument {
  /** Whether it is an object in a cluster, and not a file. */
  inCluster?: boolean;
}

export type SpecEntry<T> = { spec: T; origin: Origin };

/** A well-shaped policy or gate. Overrides and settings change everything below `spec`. */
export interface Definition {
  kind: CompiledPolicy['kind'];
  name: string;
  origin: Origin;
  spec: Spec;
  match: { specs: MatchSpec[]; origin: Origin };
  params: Record<string, unknown>;
  /** Where the params that an override sets are written. */
  paramOrigins: Map<string, Origin>;
  /** By rule id. */
  actions: Map<string, Action>;
  /** The ids of the rules that a valid write can break. */
  advisory: ReadonlySet<string>;
  /** Actions for some namespaces only. The last that applies wins. */
  namespaceActions: { selector: LabelSelector; actions: Map<string, Action> }[];
  exemptions: SpecEntry<ExemptionSpec>[];
  /** Whether it, or an override of it, is an object in a cluster. */
  inCluster: boolean;
}

const KINDS = ['StatusPolicy', 'StatusGate', 'StatusPolicyOverride'];

/** Whether a document is a StatusPolicy, a StatusGate or a StatusPolicyOverride. */
export function isPolicyDocument(value: unknown): boolean {
  return KINDS.includes(fieldOf(value, 'kind') as string);
}

/** The policies and gates among these documents, with the overrides among them applied in order. */
export function readDefinitions(sources: readonly PolicyDocument[], problems: Diagnostic[]): Definition[] {
  const definitions: Definition[] = [];
  const overrides: SpecEntry<OverrideSpec>[] = [];
  for (const source of sources) {
    const kind = fieldOf(source.value, 'kind');
    const origin = { source, path: ['spec'] };
    if (!isPolicyDocument(source.value)) {
      const found = typeof kind === 'string' ? `"${kind}" is not a kind of policy` : '"kind" is required';
      problems.push(diagnosticAt('shape', { source, path: ['kind'] }, found + suggestOrList(String(kind), KINDS)));
      continue;
    }
    const schema = kind === 'StatusPolicy' ? policySchema : kind === 'StatusGate' ? gateSchema : overrideSchema;
    const shape = checkShape(schema, source);
    if (shape.problems) {
      problems.push(...shape.problems);
      continue;
    }
    const { value } = shape;
    problems.push(...checkMatches(value.spec.match ?? [], below(origin, 'match'), isInCluster(origin)));
    if (value.kind === 'StatusPolicyOverride') overrides.push({ spec: value.spec, origin });
    else
      definitions.push(
        define(value.kind, value.metadata.name, { ...value.spec, rules: value.spec.rules ?? [] }, origin),
      );
    if (value.kind === 'StatusPolicy' && !value.spec.rules?.length && !value.spec.overTime) {
      problems.push(
        value.spec.rules
          ? diagnosticAt('shape', below(origin, 'rules'), 'must not be empty')
          : diagnosticAt('shape', origin, '"rules" is required, or "overTime"', 'key'),
      );
    }
  }
  const names = definitions.map(({ name, origin }) => ({ name, origin: { ...origin, path: ['metadata', 'name'] } }));
  problems.push(...repeats('a policy', names));
  // A policy that failed to load would be reported again as missing.
  if (problems.length === 0) for (const { spec, origin } of overrides) override(definitions, spec, origin, problems);
  return definitions;
}

function isInCluster({ source }: Origin): boolean {
  return (source as PolicyDocument).inCluster === true;
}

/** Sets a rule's action in every namespace. */
export function setRuleAction({ actions, namespaceActions }: Definition, id: string, action: Action): void {
  actions.set(id, action);
  for (const earlier of namespaceActions) earlier.actions.delete(id);
}

/** What a rule gets from an action that is set for many rules at once. */
export function sharedAction({ advisory }: Pick<Definition, 'advisory'>, id: string, action: Action): Action {
  return action === 'deny' && advisory.has(id) ? 'warn' : action;
}

function exemptionsOf({ exemptions }: Spec | OverrideSpec, origin: Origin): Definition['exemptions'] {
  return (exemptions ?? []).map((spec, index) => ({ spec, origin: below(origin, 'exemptions', index) }));
}

function define(kind: Definition['kind'], name: string, spec: Spec, origin: Origin): Definition {
  const advisory = new Set(spec.rules.flatMap((rule) => (rule.advisory ? rule.id : [])));
  return {
    kind,
    name,
    origin,
    spec,
    match: { specs: spec.match ?? [], origin: below(origin, 'match') },
    params: { ...spec.params },
    paramOrigins: new Map(),
    actions: new Map(
      [...spec.rules, ...(spec.overTime ?? [])].map((rule) => [
        rule.id,
        rule.action ?? sharedAction({ advisory }, rule.id, spec.action ?? 'deny'),
      ]),
    ),
    advisory,
    namespaceActions: [],
    exemptions: exemptionsOf(spec, origin),
    inCluster: isInCluster(origin),
  };
}

/** Why a value cannot stand for a param. A param whose default is null takes any type. */
export function paramMistake({ name, spec }: Definition, param: string, value: unknown): string | undefined {
  const known = Object.keys(spec.params ?? {});
  if (!known.includes(param)) return `${name} has no param "${param}"${suggestOrList(param, known)}`;
  const wanted = jsonTypeOf(spec.params?.[param]);
  if (wanted === 'null' || wanted === jsonTypeOf(value)) return undefined;
  return `the param "${param}" of ${name} is ${wanted}, not ${jsonTypeOf(value)}`;
}

function override(
  definitions: readonly Definition[],
  spec: OverrideSpec,
  origin: Origin,
  problems: Diagnostic[],
): void {
  const complain = (message: string, ...keys: string[]): void =>
    void problems.push(diagnosticAt('override', below(origin, ...keys), message));
  const target = definitions.find(({ name }) => name === spec.policy);
  if (!target) {
    const names = definitions.map(({ name }) => name);
    complain(`no policy named "${spec.policy}" is loaded${suggestOrList(spec.policy, names)}`, 'policy');
    return;
  }
  const ids = [...target.actions.keys()];
  const actions = new Map<string, Action>();
  if (spec.action) for (const id of ids) actions.set(id, sharedAction(target, id, spec.action));
  for (const [id, action] of Object.entries(spec.actions ?? {})) {
    if (target.actions.has(id)) actions.set(id, action);
    else complain(`${target.name} has no rule "${id}"${suggestOrList(id, ids)}`, 'actions', id);
  }
  const selector = spec.namespaceSelector;
  if (selector) {
    problems.push(...checkSelector(selector, below(origin, 'namespaceSelector')));
    for (const key of ['params', 'match', 'exemptions'] as const)
      if (spec[key])
        complain('cannot go with a namespaceSelector, which limits only actions; give it an override of its own', key);
    if (!spec.action && !spec.actions) complain('needs an action, or actions, to limit', 'namespaceSelector');
    target.namespaceActions.push({ selector, actions });
  } else for (const [id, action] of actions) setRuleAction(target, id, action);
  target.inCluster ||= isInCluster(origin);
  for (const [param, value] of Object.entries(spec.params ?? {})) {
    const mistake = paramMistake(target, param, value);
    if (mistake) complain(mistake, 'params', param);
    else target.params[param] = value;
    target.paramOrigins.set(param, below(origin, 'params', param));
  }
  if (spec.match) target.match = { specs: spec.match, origin: below(origin, 'match') };
  target.exemptions.push(...exemptionsOf(spec, origin));
}
