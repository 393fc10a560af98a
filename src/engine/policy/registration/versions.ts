// The API server converts a write only for a webhook that names a version. So where a served version does not fit a
// policy, one that does is registered in place of `*`.
import { groupBy, qualifiedKind } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { versionGaps } from '../typecheck/version-gaps.js';
import type { VersionFit } from '../typecheck/versions.js';
import type { Match } from '../types.js';

/** `peers` are the fits of every policy on the kind. They share a version where they can, so that a write is reviewed once. */
function narrowed(match: Match, fit: VersionFit, peers: readonly VersionFit[]): Match {
  if (match.version !== '*' || fit.readsVersion || peers.every(({ unfit }) => unfit.length === 0)) return match;
  const shared = (version: string): number => peers.filter(({ fitting }) => fitting.includes(version)).length;
  const best = fit.fitting.toSorted((a, b) => shared(b) - shared(a));
  const version = best.find((one) => fit.withStatus.includes(one)) ?? best[0];
  return version ? { ...match, version } : match;
}

/**
 * A write to /status is converted only to a version that has the subresource too. If the policy names or fits none of
 * those, one is registered as it is. Triggers that may not fit it give way to all of `status`.
 */
function unconvertedRoute(policy: CompiledPolicy, match: Match, fit: VersionFit): CompiledPolicy[] {
  const unconverted = versionGaps(policy, [fit]).filter(
    ({ kind, unnamed, fitting }) => unnamed || (fit.withStatus.includes(kind.version) && fitting.status.length === 0),
  );
  const gap = unconverted.find(({ rules }) => rules.length === 0) ?? unconverted[0];
  if (!gap || match.subresource !== 'status') return [];
  const matches = [{ ...match, version: gap.kind.version, statusOnly: true as const }];
  return [{ ...policy, matches, ...(gap.whole && { triggers: [['status']] }) }];
}

/** The policies as they are to be registered. */
export function withFittingVersions(
  policies: readonly CompiledPolicy[],
  fitsOf: (policy: CompiledPolicy) => readonly VersionFit[],
): CompiledPolicy[] {
  const all = policies.filter(({ rules }) => rules.length > 0).map((policy) => ({ policy, fits: fitsOf(policy) }));
  const byKind = groupBy(
    all.flatMap(({ fits }) => fits),
    qualifiedKind,
  );
  return all.flatMap(({ policy, fits }) => {
    const added: CompiledPolicy[] = [];
    const matches = policy.matches.map((match) => {
      const fit = fits.find(({ group, kind }) => match.group === group && match.kind === kind);
      if (!fit) return match;
      added.push(...unconvertedRoute(policy, match, fit));
      return narrowed(match, fit, byKind.get(qualifiedKind(fit)) ?? []);
    });
    return [{ ...policy, matches }, ...added];
  });
}
