// What a webhook must know of the versions that a policy cannot simply be run on.

import type { Diagnostic, Origin } from '../../../model/index.js';
import { startsWith } from '../../rule/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { VersionGap } from '../types.js';
import type { VersionFit, VersionMistakes } from './versions.js';

/** A mistake in one of these changes no verdict on a write. */
const HARMLESS: readonly unknown[] = ['messageExpression', 'fieldPath', 'overTime', 'guarantees'];

function isWithin({ at }: Diagnostic, { source, path }: Origin): boolean {
  return at?.source === source && startsWith(at.path, path);
}

function rulesAffected({ rules }: CompiledPolicy, all: readonly Diagnostic[]): Pick<VersionGap, 'rules' | 'whole'> {
  const owners = all
    .filter(({ at }) => !at?.path.some((key) => HARMLESS.includes(key)))
    .map((mistake) =>
      rules.filter((rule) =>
        [rule, ...rule.exemptions.flatMap(({ when }) => when ?? [])].some(({ origin }) => isWithin(mistake, origin)),
      ),
    );
  const whole = owners.some(({ length }) => length === 0);
  return { whole, rules: (whole ? rules : [...new Set(owners.flat())]).map(({ id }) => id) };
}

export function versionGaps(policy: CompiledPolicy, fits: readonly VersionFit[]): VersionGap[] {
  return fits.flatMap(({ group, kind, fitting, withStatus, unfit, unconverted }) => {
    // A policy that fits no version has rules for several, and each version is judged by its own.
    const [best] = fitting;
    if (!best) return [];
    const alike = unconverted.filter(({ mistakes }) => mistakes.length === 0).map(({ version }) => version);
    const onStatus = [...fitting.filter((version) => withStatus.includes(version)), ...alike];
    const gapOf = ({ version, mistakes }: VersionMistakes, unnamed: boolean): VersionGap => ({
      policy: policy.name,
      kind: { group, version, kind },
      ...rulesAffected(policy, mistakes),
      unnamed,
      fitting: { '': fitting, status: onStatus },
      converted: [],
    });
    // A version may be in both lists. The first gap that takes a write counts, and an unnamed one takes only /status.
    return [...unconverted.map((one) => gapOf(one, true)), ...unfit.map((one) => gapOf(one, false))];
  });
}
