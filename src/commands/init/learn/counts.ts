// A count is at most a field of the spec, and observedGeneration only rises.
import { counted, groupBy, isInteger, listed, valueAt } from '../../../model/index.js';
import type { Family, LearnedRule, SeenState, Support } from './evidence.js';
import { idOf, nameOf, objectOf, optional, wordsOf } from './fields.js';

const OBSERVED = 'status.observedGeneration';
const NO_COUNT = new Set(['generation', 'revision', 'version', 'seconds', 'port', 'code', 'priority', 'id']);
/** More replicas than were asked for exist during a rollout, even if none did in this run. */
const SURGES = /^status\.(?!ready|available)\w*replicas$/i;
/** Words that count the same thing, where they do not share a stem. */
const SAME_THING: Record<string, string> = { succeeded: 'completions', active: 'parallelism', failed: 'backoff' };

const generationOf = ({ object }: SeenState): unknown => valueAt(object, ['metadata', 'generation']);

function countsIn({ leaves }: SeenState, root: string): [string, number | bigint][] {
  return [...leaves].flatMap(([field, value]) =>
    field.startsWith(`${root}.`) && isInteger(value) && !NO_COUNT.has(wordsOf(field).at(-1) ?? '')
      ? [[field, value]]
      : [],
  );
}

function areAlike([count = '', limit = '']: string[]): boolean {
  const stems = (field: string): string[] =>
    wordsOf(nameOf(field)).map((word) =>
      (Object.hasOwn(SAME_THING, word) ? String(SAME_THING[word]) : word).slice(0, 6),
    );
  return stems(count).some((stem) => stems(limit).includes(stem));
}

/** If the run cannot tell which of several fields is the limit, the count may reach the highest. */
function boundRule(count: string, bounds: Support[], hasObserved: boolean): LearnedRule[] {
  const [first] = bounds;
  if (!first) return [];
  const limits = bounds.map(({ subject: [, limit = ''] }) => limit);
  const { old, next, place } = first.example;
  const spec = limits.map((limit) => [limit, next.leaves.get(limit) ?? 0] as const);
  const [highest = 0n] = spec.map(([, value]) => BigInt(value as number)).sort((a, b) => Number(b - a));
  const at = (value: unknown) => objectOf([...spec, [count, value]]);
  const isCurrent = `${optional('object', OBSERVED)}.orValue(object.metadata.generation) == object.metadata.generation`;
  const limitText = listed(limits, 'or');
  return [
    {
      rule: {
        id: idOf(count, 'within', nameOf(limits[0] ?? '')),
        path: count,
        optionalOldSelf: true,
        when: [
          ...limits.map((limit) => `${optional('object', limit)}.hasValue()`),
          ...(hasObserved ? [isCurrent] : []),
        ].join(' && '),
        // A count that is on its way down to a lowered limit is right.
        rule: [...limits.map((limit) => `self <= object.${limit}`), 'self <= oldSelf.orValue(0)'].join(' || '),
        message: `may not rise above ${limitText}`,
        messageExpression: `'rose to %d, but ${limits[0]} is %d'.format([self, object.${limits[0]}])`,
      },
      reads: [count, ...limits],
      evidence: `${count} rose ${counted(first.held + first.shown, 'time')}, reached ${limitText} on ${counted(first.objects.size, 'object')}, and never passed it.`,
      test: {
        place,
        old: at(old.leaves.get(count)),
        next: at(next.leaves.get(count)),
        bad: ['it passes the limit', at(highest + 1n).status],
      },
    },
  ];
}

export const withinSpec: Family = {
  *trials({ old, next }) {
    const observed = next.leaves.get(OBSERVED);
    if (observed !== undefined && generationOf(next) !== undefined) {
      yield [[OBSERVED], 'held'];
      if (observed !== generationOf(next)) return;
    }
    const limits = countsIn(next, 'spec');
    for (const [count, value] of countsIn(next, 'status')) {
      const before = old.leaves.get(count);
      if (SURGES.test(count) || value <= (isInteger(before) ? before : 0)) continue;
      for (const [limit, most] of limits)
        yield [[count, limit], value > most ? 'broken' : value < most ? 'held' : 'shown'];
    }
  },

  rules: (supported, findings) =>
    [...groupBy(supported, ({ subject: [count = ''] }) => count)].flatMap(([count, bounds]) => {
      const alike = bounds.filter(({ subject }) => areAlike(subject));
      // Most numbers in a test are 1, so reaching 1 says little about a field with an unrelated name.
      const climbed = bounds.filter(({ objects, held }) => objects.size >= 2 && held >= 2);
      return boundRule(count, alike.length > 0 ? alike : climbed, findings.on([OBSERVED]) !== undefined);
    }),
};

export const generationRises: Family = {
  *trials({ old, next }) {
    const [before, after] = [old.leaves.get(OBSERVED), next.leaves.get(OBSERVED)];
    if (isInteger(before) && isInteger(after)) yield [[OBSERVED], after < before ? 'broken' : 'shown'];
  },

  rules: (supported) =>
    supported.map(({ objects, shown, example: { old, next, place } }) => {
      const at = (value: unknown) => objectOf([[OBSERVED, value]]);
      const last = next.leaves.get(OBSERVED) as number;
      return {
        rule: {
          id: 'generation-only-rises',
          path: OBSERVED,
          rule: 'self >= oldSelf',
          message: 'observedGeneration went down; re-read the object before retrying',
        },
        reads: [OBSERVED],
        evidence: `${OBSERVED} never fell in ${counted(shown, 'update')} of ${counted(objects.size, 'object')}.`,
        test: {
          place,
          old: at(old.leaves.get(OBSERVED)),
          next: at(last),
          bad: ['it falls', at(BigInt(last) - 1n).status],
        },
      };
    }),
};
