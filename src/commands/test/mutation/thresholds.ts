// The durations and counts of `overTime` rules, as places to mutate.

import { type CompiledPolicy, type OverTimeRule, setOf } from '../../../engine/policy/index.js';
import { below, formatDuration, valueAt } from '../../../model/index.js';
import { keyOf, placeOf, type TestSubject } from '../subject.js';
import type { MutationSite } from './sites.js';

type ThresholdChange = [operation: string, apply: (value: number) => number];

const OF_DURATION: ThresholdChange[] = [
  ['/ 2', (value) => Math.floor(value / 2)],
  ['* 2', (value) => value * 2],
];
const OF_COUNT: ThresholdChange[] = [
  ['- 1', (value) => value - 1],
  ['+ 1', (value) => value + 1],
];

function sitesIn(subject: TestSubject, policy: CompiledPolicy, rule: OverTimeRule): MutationSite[] {
  const { kind, ...thresholds } = rule.timing;
  const entry = policy.definition.spec.overTime?.find(({ id }) => id === rule.id);
  return Object.entries(thresholds).flatMap(([name, value]): MutationSite[] => {
    const keys = kind === 'atMost' ? [kind, name] : [name];
    const written = valueAt(entry, keys);
    if (written === undefined) return [];
    const isCount = name === 'times';
    const text = `${name}: ${written}`;
    // Tests may give a param different values, so its change is named by the operation.
    const values = new Map(
      (isCount ? OF_COUNT : OF_DURATION).map(([operation, apply]) => {
        const changed = apply(value);
        const literal = `${name}: ${isCount ? changed : formatDuration(changed)}`;
        return [String(written).startsWith('params.') ? `${text} ${operation}` : literal, changed];
      }),
    );
    const where = ['overTime', rule.id, ...keys].join('.');
    const site: MutationSite = {
      key: keyOf(policy, where),
      policy: policy.name,
      in: where,
      text,
      role: 'threshold',
      point: subject.pointOf({ policy: policy.name, rule: rule.id }),
      changes: () => Array.from(values.keys(), (to) => ({ text: to, offset: 0, from: text, to })),
      place: () => placeOf(below(rule.origin, ...keys)),
      replace(to) {
        const changed = values.get(to) ?? value;
        if (changed === value || changed < 0) return undefined;
        const timing = { ...rule.timing, [name]: changed };
        const overTime = policy.overTime.map((one) => (one === rule ? { ...rule, timing } : one));
        const all = subject.all().map((one) => (one === policy ? { ...policy, overTime } : one));
        return subject.mutant({ policies: setOf(all, []) });
      },
    };
    return [site];
  });
}

export function thresholdSites(subject: TestSubject): MutationSite[] {
  return subject.all().flatMap((policy) => policy.overTime.flatMap((rule) => sitesIn(subject, policy, rule)));
}
