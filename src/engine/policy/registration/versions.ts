// The API server converts a write only for a webhook that names a version. So where a served version does not fit a
// policy, one that does is registered in place of `*`.
import { groupBy, qualifiedKind } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { VersionFit } from '../typecheck/versions.js';
import type { Match } from '../types.js';

/** `peers` are the fits of every policy on the kind. They share a version where they can, so that a write is reviewed once. */
function narrowed(match: Match, fit: VersionFit, peers: readonly VersionFit[]): Match[] {
  if (match.version !== '*' || fit.readsVersion || peers.every(({ unfit }) => unfit.length === 0)) return [match];
  const shared = (version: string): number => peers.filter(({ fitting }) => fitting.includes(version)).length;
  const best = fit.fitting.toSorted((a, b) => shared(b) - shared(a));
  // A write to /status is converted only to a version that has the subresource too.
  const version = best.find((one) => fit.withStatus.length === 0 || fit.withStatus.includes(one));
  if (version) return [{ ...match, version }];
  return [...best.slice(0, 1).map((one) => ({ ...match, version: one })), match];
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
  return all.map(({ policy, fits }) => ({
    ...policy,
    matches: policy.matches.flatMap((match) => {
      const fit = fits.find(({ group, kind }) => match.group === group && match.kind === kind);
      return fit ? narrowed(match, fit, byKind.get(qualifiedKind(fit)) ?? []) : match;
    }),
  }));
}
