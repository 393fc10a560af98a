// Pairs the rules of a schema node with those that it had in the base.
import { fieldsRead } from '../../../engine/analysis/index.js';
import { canonical } from '../../../engine/cel/index.js';
import { convertedType, type ValidationRule } from '../../../engine/schema/index.js';
import { EACH, oneLine } from '../../../model/index.js';
import type { Report } from '../check.js';
import { named, spanOf } from '../wording.js';
import type { SchemaPair } from './pair.js';

const RULES = 'x-kubernetes-validations';

/** Equal for rules that differ only in layout, in their messages, or in how they report. */
function meaningOf({ rule, optionalOldSelf }: ValidationRule): string {
  return `${optionalOldSelf === true} ${canonical(rule)}`;
}

/** The rules that the base lacked: those that replace one of its own, or those that replace none. */
export function reportRules(pair: SchemaPair, which: 'changed' | 'new'): Report[] {
  const [before, after] = [pair.base[RULES] ?? [], pair.next[RULES] ?? []];
  const [had, has] = [before.map(meaningOf), after.map(meaningOf)];
  const gone = before.filter((_, index) => !has.includes(had[index] as string));
  const fresh = after.filter((_, index) => !had.includes(has[index] as string));
  return fresh.flatMap((entry) => {
    const sameMessage = gone.find(({ message }) => message !== undefined && message === entry.message);
    const old = sameMessage ?? (gone.length === fresh.length ? gone[fresh.indexOf(entry)] : undefined);
    if (which !== (old ? 'changed' : 'new')) return [];
    const keys = [RULES, after.indexOf(entry)];
    return pair.report([...keys, 'rule'], `has a ${which} rule: ${oneLine(entry.rule)}`, {
      probe: { ...pair.target(old ? [entry.rule, old.rule] : [entry.rule], true), rule: [...pair.keys, ...keys] },
      span: spanOf(entry.rule),
      notes: old ? [`it was: ${oneLine(old.rule)}`] : [],
    });
  });
}

/** The rules that are as they were, but read a string whose format gave it another type: `1m` was equal to `60s`. */
export function reportRetyped(pair: SchemaPair): Report[] {
  const [before, after] = [pair.base[RULES] ?? [], pair.next[RULES] ?? []];
  if (before.length === 0) return [];
  const retyped = pair
    .changed()
    .filter(({ base, next }) => convertedType(base) && next.type === 'string' && !convertedType(next));
  if (retyped.length === 0) return [];
  const had = before.map(meaningOf);
  return after.flatMap((entry, index) => {
    if (!had.includes(meaningOf(entry))) return [];
    const reads = fieldsRead(entry.rule).filter(({ path, compared }) => compared || path.length > 0);
    const field = retyped.find(({ path }) => {
      const below = path.slice(pair.path.length);
      return (
        below.length === 0 ||
        reads.some((read) => read.path.every((step, at) => step === below[at] || below[at] === EACH))
      );
    });
    if (!field) return [];
    return pair.report(
      [RULES, index, 'rule'],
      `has a rule that now reads ${named(field.path)} as a string: ${oneLine(entry.rule)}`,
      {
        probe: { ...pair.target([entry.rule], true), rule: [...pair.keys, RULES, index] },
        span: spanOf(entry.rule),
        notes: [`it had the format ${field.base.format}`],
      },
    );
  });
}
