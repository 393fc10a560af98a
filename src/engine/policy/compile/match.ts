import {
  below,
  coversGroupKind,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  type GroupVersionKind,
  type LabelSelector,
  type Origin,
  parseSelector,
  qualifiedKind,
  suggest,
} from '../../../model/index.js';
import { builtInKind } from '../../schema/index.js';
import type { MatchSpec } from '../format/schema.js';
import type { Match, MatchSelector } from '../types.js';
import type { CompiledRule } from './compiled.js';
import { namesOwnKind } from './own-kinds.js';

const SELECTORS = ['namespaceSelector', 'objectSelector'] as const;

/** Undefined for one that `checkSelector` refuses. */
export function selectorOf(spec: LabelSelector): MatchSelector | undefined {
  const parsed = parseSelector(spec);
  return typeof parsed === 'string' ? undefined : { ...parsed, spec };
}

export function checkSelector(spec: LabelSelector | undefined, origin: Origin): Diagnostic[] {
  const parsed = spec && parseSelector(spec);
  return typeof parsed === 'string' ? [diagnosticAt('match', origin, parsed, 'key')] : [];
}

export function matchOf(spec: MatchSpec): Match {
  const { group = '', version = '*', kind, resource, subresource = 'status' } = spec;
  const match: Match = { group, version, kind, resource, subresource };
  for (const key of SELECTORS) {
    const selector = selectorOf(spec[key] ?? {});
    if (selector?.text) match[key] = selector;
  }
  return match;
}

/** A rule's `kinds` narrow its policy's matches. */
export function isForKind({ kinds }: CompiledRule, kind: string): boolean {
  return kinds === undefined || kinds.includes(kind);
}

/** The key at fault and what is wrong with it. */
function mistakeIn({ group, kind, resource }: MatchSpec): [key: string, message: string] | undefined {
  // For any other kind, a match with no group would match nothing, and silently.
  if (group === undefined && !builtInKind({ group: '', kind }))
    return ['kind', `"group" is required: ${kind} is not a core kind`];
  if (group !== undefined && !/^(?:\*|[a-z0-9.-]*)$/.test(group)) {
    return ['group', `"${group}" is not an API group, such as operator.openshift.io; a version goes in "version"`];
  }
  if (!/^(?:\*|[A-Za-z][\w-]*)$/.test(kind)) return ['kind', `"${kind}" is not a kind, such as KubeAPIServer`];
  if (resource.includes('/'))
    return ['resource', 'name the resource alone: its status subresource is matched by default'];
  if (!/^(?:\*|[a-z][a-z0-9-]*)$/.test(resource)) return ['resource', `"${resource}" is not a lower-case plural`];
  return undefined;
}

export function checkMatches(specs: readonly MatchSpec[], origin: Origin, inCluster: boolean): Diagnostic[] {
  return specs.flatMap((spec, index) => {
    const mistake = mistakeIn(spec);
    if (mistake) return diagnosticAt('match', below(origin, index, mistake[0]), mistake[1]);
    if (inCluster && namesOwnKind(spec)) {
      const message = "a policy in a cluster cannot judge statusgate's own kinds, Leases or webhook configurations";
      return diagnosticAt('own-kind', below(origin, index), message);
    }
    return SELECTORS.flatMap((key) => checkSelector(spec[key], below(origin, index, key)));
  });
}

/** Reads `GROUP/KIND/RESOURCE[/SUBRESOURCE]`. A string result says what is wrong with it. */
export function parseMatch(text: string): MatchSpec | string {
  const [group, kind, resource, subresource = 'status', ...rest] = text.split('/');
  if (!kind || !resource || rest.length > 0 || (subresource !== 'status' && subresource !== '')) {
    return 'expected GROUP/KIND/RESOURCE, with a final / for every write to the main resource';
  }
  const spec: MatchSpec = { group: group === 'core' ? '' : group, kind, resource, subresource };
  return mistakeIn(spec)?.[1] ?? spec;
}

/** Why a webhook on this match could hold up what the webhook itself needs in order to run. */
export function riskOf({ group, resource, subresource }: Match): string | undefined {
  const target = subresource ? `${resource}/${subresource}` : resource;
  const what =
    group === '*' || resource === '*'
      ? `a wildcard (${group}/${target})`
      : (group === '' && (resource === 'pods' || resource === 'nodes')) ||
          (group === 'coordination.k8s.io' && resource === 'leases')
        ? target
        : undefined;
  return (
    what &&
    `matching ${what} puts the webhook in the way of writes that the cluster needs to recover, and to restart the webhook`
  );
}

function target(subresource: string): string {
  return subresource ? `/${subresource}` : 'the main resource';
}

/** Why none of these matches takes a write. */
export function describeMiss(
  matches: readonly Match[],
  kind: GroupVersionKind,
  subresource: string,
  routed: boolean,
): string {
  if (matches.length === 0) return 'it has no match';
  if (kind.kind === '') return 'the object has no kind';
  const sameTarget = matches.filter(
    (match) => coversKind(match, kind) && (!routed || match.subresource === subresource),
  );
  const selectors = sameTarget.map((match) =>
    SELECTORS.flatMap((key) => (match[key] ? `${key} ${match[key].text}` : [])).join(' and '),
  );
  if (selectors.length > 0) return `the object is not among those of its ${selectors.join(', or ')}`;
  const sameKind = matches.find((match) => coversKind(match, kind));
  if (sameKind) {
    const unchanged = subresource ? '' : ' and changes no status that it guards';
    return `it matches updates to ${target(sameKind.subresource)}, and this one goes to ${target(subresource)}${unchanged}`;
  }
  const otherVersion = matches.find((match) => coversGroupKind(match, kind));
  if (otherVersion) return `it matches version ${otherVersion.version}, not ${kind.version}`;
  const kinds = matches.map((match) => match.kind);
  const hint = kinds.includes(kind.kind) ? '' : suggest(kind.kind, kinds);
  return `it matches ${matches.map(qualifiedKind).join(', ')}, not ${qualifiedKind(kind)}${hint}`;
}
