// What some policies match, by resource and version. The chart's _registration.tpl follows this folder step by step.
import { BUILT_IN_GROUPS, groupBy } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { APPROVAL } from '../compile/guarded-status.js';
import type { Match } from '../types.js';

export interface Guard {
  policy: CompiledPolicy;
  match: Match;
}

/** One resource in one version. Any of the three names may be `*`. */
export interface Target extends Pick<Match, 'group' | 'resource' | 'version'> {
  /** The matches that take an object in this version. */
  guards: Guard[];
  /** For the version `*`: the versions that are targets of their own. */
  except: string[];
}

export function targetsOf(policies: readonly CompiledPolicy[]): Target[] {
  const all = policies.flatMap((policy) => policy.matches.map((match) => ({ policy, match })));
  return [...groupBy(all, ({ match }) => `${match.group}/${match.resource}`).values()].flatMap((guards) => {
    const { group, resource } = (guards[0] as Guard).match;
    const versions = [...new Set(guards.map(({ match }) => match.version))];
    return versions.map((version) => ({
      group,
      resource,
      version,
      guards: guards.filter(({ match }) => match.version === version || match.version === '*'),
      except: version === '*' ? versions.filter((other) => other !== '*') : [],
    }));
  });
}

/** The policies that name this subresource; `''` is the main resource. */
export function policiesOn(guards: readonly Guard[], subresource: string): CompiledPolicy[] {
  return guards.filter(({ match }) => match.subresource === subresource).map(({ policy }) => policy);
}

/** Which writes to the main resource may carry a status: `mainMayWriteStatus`, for names that may be wildcards. */
export function statusThroughMain({ group, resource }: Target): 'any' | 'unless-built-in' | 'node-create' | 'none' {
  if (group === '*') return 'unless-built-in';
  if (!BUILT_IN_GROUPS.has(group)) return 'any';
  return group === '' && (resource === 'nodes' || resource === '*') ? 'node-create' : 'none';
}

/** Whether the status of some kind in the target is also written through `/approval`. */
export function hasApproval({ group, resource }: Target): boolean {
  return [APPROVAL.group, '*'].includes(group) && [APPROVAL.resource, '*'].includes(resource);
}
