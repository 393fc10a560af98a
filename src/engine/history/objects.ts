// Which object a state belongs to, and which policies follow it.
import { coversGroupKind, coversKind, type KubeObject, kindOf, qualifiedKind, stringAt } from '../../model/index.js';
import type { CompiledPolicy, Match } from '../policy/index.js';

/** The same for every API version of an object, and for its replacement. */
export function keyOf(object: KubeObject): string {
  const { metadata } = object;
  // Joined, it is one string. A template would keep its parts too.
  return [qualifiedKind(kindOf(object)), stringAt(metadata, 'namespace'), stringAt(metadata, 'name')].join('/');
}

export function matchesKind({ matches }: CompiledPolicy, object: KubeObject): boolean {
  const kind = kindOf(object);
  return matches.some((match) => coversKind(match, kind));
}

interface OtherVersion {
  policy: CompiledPolicy;
  matches: [Match, ...Match[]];
}

/** The policies that match this object's kind, but only in other versions. */
export function inOtherVersions(policies: readonly CompiledPolicy[], object: KubeObject): OtherVersion[] {
  const kind = kindOf(object);
  return policies.flatMap((policy) => {
    if (matchesKind(policy, object)) return [];
    const [first, ...rest] = policy.matches.filter((match) => coversGroupKind(match, kind));
    return first ? { policy, matches: [first, ...rest] } : [];
  });
}
