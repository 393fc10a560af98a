// A rule cannot judge an object in a version that lacks its fields: it would pass what it cannot see, or fail what is valid.
import { coversKind } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { VersionGap, Write } from '../types.js';

export function gapOf({ name }: CompiledPolicy, { gaps, kind, subresource }: Write): VersionGap | undefined {
  return gaps?.find(
    (gap) => gap.policy === name && kind && coversKind(gap.kind, kind) && (!gap.unnamed || subresource === 'status'),
  );
}

/** Whether the API server also sends this write in a version that fits. */
function isJudgedElsewhere(gap: VersionGap, { subresource = '', sentIn = '' }: Write): boolean {
  return gap.converted.includes(subresource) || (!gap.unnamed && gap.fitting[''].includes(sentIn));
}

/** Where the triggers may name what this version lacks, any change to the top-level fields that hold them counts. */
function triggersIn({ triggers }: CompiledPolicy, gap: VersionGap, onStatus: boolean): CompiledPolicy['triggers'] {
  if (triggers.length === 0) return onStatus ? [['status']] : [['spec'], ['status']];
  return gap.whole ? triggers.map((fields) => fields.slice(0, 1)) : triggers;
}

/** The policies as they apply to a write in its version. */
export function inVersion(policies: readonly CompiledPolicy[], write: Write): readonly CompiledPolicy[] {
  if (!write.gaps?.length) return policies;
  return policies.flatMap((policy) => {
    const gap = gapOf(policy, write);
    if (!gap) return policy;
    if (gap.rules.length > 0 && isJudgedElsewhere(gap, write)) return [];
    const { version } = gap.kind;
    const matches = policy.matches
      .filter((match) => coversKind(gap.unnamed ? { ...match, version } : match, gap.kind))
      .map((match) => ({ ...match, version }));
    if (gap.rules.length === 0) return { ...policy, matches };
    const onStatus = matches.every(({ subresource }) => subresource === 'status');
    return { ...policy, matches, triggers: triggersIn(policy, gap, onStatus), ...(gap.whole && { when: undefined }) };
  });
}

export function remedyFor(gap: VersionGap, { subresource }: Write): string {
  const { version, kind } = gap.kind;
  const [fitting] = gap.fitting[subresource === 'status' ? 'status' : ''];
  const [named] = gap.fitting[''];
  const remedy = !fitting
    ? `write the policy for ${version}, or give ${named} a status subresource`
    : `put "version: ${fitting}" in its match and register the webhook again, or write in ${fitting}`;
  return `the policy does not fit ${version} of ${kind}: ${remedy}`;
}
