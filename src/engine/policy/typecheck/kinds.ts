// Checks the kinds that a policy matches or reads as context: their group, version, name and plural.
import {
  BUILT_IN_GROUPS,
  below,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  type GroupVersionKind,
  isBuiltIn,
  kindOf,
  listed,
  type Origin,
  qualifiedKind,
  suggest,
} from '../../../model/index.js';
import { alwaysPasses } from '../../rule/index.js';
import { builtInKinds, type ResourceModel } from '../../schema/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import type { Match } from '../types.js';

export type KindName = GroupVersionKind & { plural: string };

export interface KnownSchemas {
  models: readonly ResourceModel[];
  /** Every kind that an API server serves. Any other does not exist, unless its group is `unavailable`. */
  server?: { kinds: readonly KindName[]; unavailable: ReadonlySet<string> };
}

/** How many edits a misspelt group may be from the one that is meant. */
const GROUP_EDITS = 3;

/** A later release may add a version, so these stand for any. The table is not read for a group that is like none of its own. */
function builtInKindsNear(group: string): KindName[] {
  if (!BUILT_IN_GROUPS.has(group) && !suggest(group, BUILT_IN_GROUPS, GROUP_EDITS)) return [];
  return builtInKinds().map(({ group, kind, plural }) => ({ group, version: '*', kind, plural }));
}

type KindMistake = [key: 'group' | 'version' | 'kind' | 'resource', message: string];

/** Offline, a kind that is not known may be one whose CRD was not given, so only a near miss is reported. */
function misspelling(wanted: KindName, { models, server }: KnownSchemas): KindMistake | undefined {
  const { group, version, kind, plural } = wanted;
  if (group === '*' || server?.unavailable.has(group)) return undefined;
  const fromServer = server?.kinds;
  const all = fromServer ?? [...models, ...builtInKindsNear(group)];
  const inGroup = all.filter((other) => other.group === group);
  const versions = inGroup.filter(
    (other) => other.kind === kind || (kind === '*' && [other.plural, '*'].includes(plural)),
  );
  const [same] = versions;
  if (same && (version === '*' || versions.some((other) => [version, '*'].includes(other.version)))) {
    return plural === '*' || plural === same.plural
      ? undefined
      : ['resource', `the resource of ${kind} is "${same.plural}", not "${plural}"`];
  }
  const name = qualifiedKind(wanted);
  if (same)
    return [
      'version',
      `${name} has no version ${version}, only ${listed([...new Set(versions.map((other) => other.version))])}`,
    ];
  const missing = fromServer ? `the server has no kind ${name}` : `there is no kind ${name}`;
  const byPlural = inGroup.find((other) => other.plural === plural);
  if (byPlural) return ['kind', `${missing} (did you mean "${byPlural.kind}"?)`];
  const near = suggest(
    kind,
    inGroup.map((other) => other.kind),
    fromServer ? undefined : 1,
  );
  if (near) return ['kind', missing + near];
  // Many projects have a kind named Service or Job.
  const homes = all.filter((other) => other.kind === kind && other.plural === plural);
  const home = homes.find(
    (other) => suggest(group, [other.group], GROUP_EDITS) || (fromServer ?? models).includes(other),
  );
  const meant = isBuiltIn(wanted) ? (home ?? homes[0]) : (fromServer || inGroup.length === 0) && home;
  if (meant) return ['group', `${missing} (did you mean the group "${meant.group}"?)`];
  return fromServer && ['kind', missing];
}

function mayHaveStatus({ root: { schema } }: ResourceModel): boolean {
  return !schema.type || Boolean(schema.properties?.status ?? schema['x-kubernetes-preserve-unknown-fields']);
}

function needsSpecChange(rule: CompiledRule): boolean {
  return rule.keyPath[0] === 'spec' && alwaysPasses(rule, { unchanged: [['spec']] }) && !alwaysPasses(rule, {});
}

function subresourceMistake(policy: CompiledPolicy, match: Match, target: ResourceModel): string | undefined {
  const readsStatus = ({ steps: [first] }: CompiledRule): boolean => first?.kind === 'field' && first.name === 'status';
  const both = policy.matches.some((other) => coversKind(other, target) && other.subresource !== match.subresource);
  if (policy.kind === 'StatusGate' || both) return undefined;
  // A custom kind with no such subresource has its status judged on the main resource, if it has one.
  if (match.subresource === 'status' && !target.hasStatus && (isBuiltIn(target) || !mayHaveStatus(target)))
    return `${target.kind} has no status, so no update can match; say subresource: ""`;
  if (match.subresource === '' && target.hasStatus && policy.rules.some(readsStatus))
    return `the status of ${target.kind} changes only through /status, which subresource: "" does not match`;
  const idle = match.subresource === 'status' && target.hasStatus && policy.rules.find(needsSpecChange);
  if (idle)
    return `the rule ${idle.id} fails only if the spec of ${target.kind} changes, which it cannot through /status; add a match with subresource: ""`;
  return undefined;
}

export function checkKinds(policy: CompiledPolicy, known: KnownSchemas): Diagnostic[] {
  const unknown = (origin: Origin, [key, message]: KindMistake): Diagnostic =>
    diagnosticAt('unknown-kind', below(origin, key), message);
  const matches = policy.matches.flatMap((match, index) => {
    const origin = below(policy.definition.match.origin, index);
    const targets = known.models.filter((model) => coversKind(match, model));
    const mistake = misspelling({ ...match, plural: match.resource }, known);
    if (mistake) {
      // No other kind can arrive with a plural that the server has already.
      const isTaken = known.server?.kinds.some(
        ({ group, plural }) => group === match.group && plural === match.resource,
      );
      const neverMatches = mistake[0] === 'resource' ? targets.length > 0 : mistake[0] === 'kind' && isTaken;
      return neverMatches ? diagnosticAt('crd-match', origin, mistake[1]) : unknown(origin, mistake);
    }
    const [first, ...others] = targets.map((target) => subresourceMistake(policy, match, target));
    return first && others.every(Boolean) ? diagnosticAt('crd-match', origin, first) : [];
  });
  const context = Object.entries(policy.context).flatMap(([name, selector]) => {
    const mistake = misspelling({ ...kindOf(selector), plural: selector.resource }, known);
    if (!mistake) return [];
    const [key, message] = mistake;
    const origin = below(policy.origin, 'context', name, key === 'group' || key === 'version' ? 'apiVersion' : key);
    return diagnosticAt('unknown-kind', origin, message);
  });
  return [...matches, ...context];
}
