// Pairs the rules of a schema node with those that it had in the base.
import { oneLine } from '../../../model/index.js';
import type { Report } from '../check.js';
import { named, spanOf } from '../wording.js';
import { meaningOf, newRules, RULES } from './harmless.js';
import type { SchemaPair } from './pair.js';
import type { Onlookers } from './shifts.js';

/** The rules that the base lacked: those that replace one of its own, or those that replace none. */
export function reportRules(pair: SchemaPair, which: 'changed' | 'new'): Report[] {
  const [gone, fresh] = [newRules(pair.next, pair.base), newRules(pair.base, pair.next)];
  return fresh.flatMap((entry) => {
    const sameMessage = gone.find(({ message }) => message !== undefined && message === entry.message);
    const old = sameMessage ?? (gone.length === fresh.length ? gone[fresh.indexOf(entry)] : undefined);
    if (which !== (old ? 'changed' : 'new')) return [];
    const keys = [RULES, pair.next[RULES]?.indexOf(entry) ?? 0];
    return pair.report([...keys, 'rule'], `has a ${which} rule: ${oneLine(entry.rule)}`, {
      probe: { ...pair.target(old ? [entry.rule, old.rule] : [entry.rule], true), rule: [...pair.keys, ...keys] },
      span: spanOf(entry.rule),
      change: [old && meaningOf(old), meaningOf(entry)],
      notes: old ? [`it was: ${oneLine(old.rule)}`] : [],
    });
  });
}

/** The rules that are as they were, but read a value that is not. */
export function reportShifted({ pair, rules }: Onlookers): Report[] {
  return rules.map(({ rule: { entry, keys }, shift }) => {
    const what = `has a rule that reads ${named(shift.path)}, which ${shift.what}: ${oneLine(entry.rule)}`;
    const doubt = shift.kind === 'stored' ? 'the old object is read through another version' : undefined;
    return pair.report([...keys.slice(-2), 'rule'], what, {
      probe: { ...pair.target([entry.rule], true), rule: keys, doubt },
      span: spanOf(entry.rule),
      change: meaningOf(entry),
    });
  });
}
