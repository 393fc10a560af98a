// A value is final, and a field is set once.
import { counted, groupBy, listed } from '../../../model/index.js';
import { isDeleting, isDone, isFailed, staysFinal } from '../phases.js';
import type { Family, LearnedRule, Support } from './evidence.js';
import { idOf, inStatus, nameOf, objectOf, optional, wordsOf } from './fields.js';

const PHASE_FIELD = /^status\.(\w*[pP]hase|state|status|result|stage)$/;
/** Only such a word is ever copied from the input into a rule. */
const PHASE = /^[A-Za-z][A-Za-z_-]{0,39}$/;
/** A calm run may end with its objects in one of these, but none is an end. */
const LIVE = /ready|availab|health|sync|active|bound|online|^up$|^ok$|unknown|error|fail|suspend|paused|stopped|ing$/i;

const isPhase = (value: unknown): value is string => typeof value === 'string' && PHASE.test(value);

function finalRule(field: string, final: Support[]): LearnedRule[] {
  const [first] = final;
  if (!first) return [];
  const values = final.map(({ subject: [, value = ''] }) => value);
  const { old, next, place } = first.example;
  const at = (value: unknown) => objectOf([[field, isPhase(value) ? value : undefined]]);
  const reached = final.map(({ subject: [, value], objects }) => `${value} on ${counted(objects.size, 'object')}`);
  return [
    {
      rule: {
        id: idOf(field, 'is final'),
        rule: staysFinal(field, values),
        fieldPath: `.${field}`,
        message: `cannot change once it is ${listed(values, 'or')}`,
      },
      reads: [field],
      evidence: `${field} became ${listed(reached)}, and never went back.`,
      test: {
        place,
        old: at(old.leaves.get(field)),
        next: at(next.leaves.get(field)),
        bad: ['it goes back', at(old.leaves.get(field)).status],
      },
    },
  ];
}

export const valueIsFinal: Family = {
  *trials({ old, next }) {
    for (const field of new Set([...old.leaves.keys(), ...next.leaves.keys()])) {
      if (!PHASE_FIELD.test(field)) continue;
      const [before, after] = [old.leaves.get(field), next.leaves.get(field)];
      if (isPhase(after) && isDeleting(after)) continue;
      if (isPhase(before)) yield [[field, before], before === after ? 'held' : 'broken'];
      if (isPhase(after) && before !== after) yield [[field, after], 'shown'];
    }
  },

  rules(supported) {
    return [...groupBy(supported, ({ subject: [field = ''] }) => field)].flatMap(([field, values]) => {
      const ends = values.filter(
        ({ subject: [, value = ''], objects, example }) =>
          isDone(value) || (!LIVE.test(value) && objects.size >= 3 && example.old.leaves.has(field)),
      );
      const failures = values.filter(({ subject: [, value = ''] }) => ends.length > 0 && isFailed(value));
      return finalRule(field, [...ends, ...failures]);
    });
  },
};

/** A field with one of these words in its name is meant to change. A start is stamped again on a retry or a resume. */
const CHANGING = new Set(
  'last latest next current observed update updated target desired message reason phase state status revision version hash image selector start started indexes'.split(
    ' ',
  ),
);
const QUANTITY = /^[\d.]+[A-Za-z%]{0,2}$|^\d+\/\d+$/;
const IP_ADDRESS = /^\d+(\.\d+){3}$/;

const isAmount = (value: string): boolean => QUANTITY.test(value) && !IP_ADDRESS.test(value);

export const setOnce: Family = {
  *trials({ old, next }) {
    for (const [field, value] of old.leaves)
      if (inStatus(field) && typeof value === 'string' && value !== '')
        yield [[field], next.leaves.get(field) === value ? 'held' : 'broken'];
    for (const [field, value] of next.leaves)
      if (inStatus(field) && typeof value === 'string' && value !== '' && !old.leaves.get(field))
        yield [[field], isAmount(value) ? 'broken' : 'shown'];
  },

  rules: (supported) =>
    supported.flatMap(({ subject: [field = ''], objects, held, example }): LearnedRule[] => {
      if (objects.size < 2 || held < 4 || PHASE_FIELD.test(field)) return [];
      if (wordsOf(field.replace('status.', '')).some((word) => CHANGING.has(word))) return [];
      const [now, before] = ['self', 'oldSelf'].map((root) => `${optional(root, field)}.orValue("")`);
      return [
        {
          rule: {
            id: idOf(field, 'is set once'),
            rule: `${before} == "" || ${now} == ${before}`,
            fieldPath: `.${field}`,
            message: `${nameOf(field)} cannot change or be removed once it is set`,
          },
          reads: [field],
          evidence: `${field} was set on ${counted(objects.size, 'object')}, and kept its value through ${counted(held, 'later status write')}.`,
          test: {
            place: example.place,
            old: objectOf([]),
            next: objectOf([[field, 'value-1']]),
            bad: ['it changes', objectOf([[field, 'value-2']]).status],
          },
        },
      ];
    }),
};
