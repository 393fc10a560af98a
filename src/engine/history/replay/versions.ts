// A server converts a write to the version that a policy names. A log has it only in the version that the client used.
import { apiVersionOf, coversKind, fieldOf, isObject, type KubeObject, kindOf } from '../../../model/index.js';
import type { CompiledPolicy, Match } from '../../policy/index.js';
import type { Observation } from './types.js';

const DEEPEST = 32;

/** A watch may follow a kind in several versions. Each policy then takes the first of them that it matches. */
export function takesAnotherCopy({ matches }: CompiledPolicy, { object, versions }: Observation): boolean {
  if (!versions) return false;
  const kind = kindOf(object);
  const taken = versions.find((version) => matches.some((match) => coversKind(match, { ...kind, version })));
  return taken !== undefined && taken !== kind.version;
}

/** Whether the same change also comes in another version, which is the one that counts as context. */
export function isSecondCopy({ object, versions }: Pick<Observation, 'object' | 'versions'>): boolean {
  return versions !== undefined && versions[0] !== kindOf(object).version;
}

/** What a CRD with no conversion webhook does. */
export function relabelled(object: KubeObject, { version }: Match): KubeObject {
  return { ...object, apiVersion: apiVersionOf({ ...kindOf(object), version }) };
}

/** Whether every field of `known` is in `object` too, with the same type. If not, the versions may be laid out differently. */
export function keepsFields(known: KubeObject, object: KubeObject): boolean {
  const keeps = (before: unknown, after: unknown, depth: number): boolean => {
    if (depth > DEEPEST) return true;
    if (Array.isArray(before))
      return (
        Array.isArray(after) && after.every((item, at) => at >= before.length || keeps(before[at], item, depth + 1))
      );
    if (!isObject(before)) return typeof before === typeof after;
    return Object.keys(before).every((name) => keeps(before[name], fieldOf(after, name), depth + 1));
  };
  return keeps({ ...known, metadata: {} }, object, 0);
}
