// A condition stays, or stays True.
import { counted, fieldOf, type JsonObject, listAt } from '../../../model/index.js';
import { isDone, isFailed } from '../phases.js';
import type { Family, LearnedRule, SeenState, Support } from './evidence.js';
import { idOf } from './fields.js';

const TYPE = /^[A-Za-z][\w./-]{0,315}$/;
const STATUSES: readonly unknown[] = ['True', 'False', 'Unknown'];
/** These report how things are now. That a calm run never took one back says nothing about other runs. */
const COMES_AND_GOES =
  /ready|availab|health|sync|active|degraded|suspend|paused|stalled|pressure|allowed|admitted|reserved|accepted|valid|error|fail|able$|ing$/i;

function conditionsOf({ object }: SeenState): Map<string, unknown> {
  const statuses = new Map<string, unknown>();
  for (const condition of listAt(object, 'status', 'conditions')) {
    const type = fieldOf(condition, 'type');
    if (typeof type === 'string' && TYPE.test(type) && statuses.get(type) !== 'True')
      statuses.set(type, fieldOf(condition, 'status'));
  }
  return statuses;
}

function withOnly(type: string, state: SeenState): JsonObject {
  const conditions = conditionsOf(state);
  const status = conditions.get(type);
  return {
    status: { conditions: conditions.has(type) ? [{ type, ...(STATUSES.includes(status) && { status }) }] : [] },
  };
}

function ruleOf({ subject: [type = '', claim], objects, held, example }: Support): LearnedRule {
  const isTrue = claim === 'true';
  const test = `c.?type.orValue("") == "${type}"${isTrue ? ' && c.?status.orValue("") == "True"' : ''}`;
  const [now, before] = ['self', 'oldSelf'].map((root) => `${root}.?status.?conditions.orValue([]).exists(c, ${test})`);
  const later = held > 0 ? `, through ${counted(held, 'later status write')}` : '';
  return {
    rule: {
      id: idOf(type, isTrue ? 'stays true' : 'stays'),
      rule: `!${before} || ${now}`,
      fieldPath: '.status.conditions',
      message: isTrue ? `${type} was True, and this write takes that back` : `the condition ${type} was removed`,
    },
    reads: [],
    evidence: `${type} ${isTrue ? 'became True' : 'appeared'} on ${counted(objects.size, 'object')} and always stayed${later}.`,
    test: {
      place: example.place,
      old: withOnly(type, example.old),
      next: withOnly(type, example.next),
      bad: isTrue ? ['it becomes False', { conditions: [{ type, status: 'False' }] }] : ['it is removed', {}],
    },
  };
}

export const conditionStays: Family = {
  *trials({ old, next }) {
    const [before, after] = [conditionsOf(old), conditionsOf(next)];
    for (const [type, status] of before) {
      yield [[type, 'present'], after.has(type) ? 'held' : 'broken'];
      if (status === 'True') yield [[type, 'true'], after.get(type) === 'True' ? 'held' : 'broken'];
    }
    for (const [type, status] of after) {
      if (!before.has(type)) yield [[type, 'present'], 'shown'];
      if (status === 'True' && before.get(type) !== 'True') yield [[type, 'true'], 'shown'];
    }
  },

  rules(supported) {
    const staysTrue = supported.filter(({ subject: [, claim] }) => claim === 'true');
    const canEnd = staysTrue.some(({ subject: [type = ''] }) => isDone(type));
    // Nothing need be written after the end, so there the name stands in for later writes.
    const final = staysTrue.filter(
      ({ subject: [type = ''], objects, held }) =>
        isDone(type) || (isFailed(type) && canEnd) || (!COMES_AND_GOES.test(type) && objects.size >= 3 && held >= 10),
    );
    const finalTypes = new Set(final.map(({ subject: [type] }) => type));
    const lasting = supported.filter(
      ({ subject: [type, claim], held }) => claim === 'present' && held >= 2 && !finalTypes.has(type),
    );
    return [...final, ...lasting].map(ruleOf);
  },
};
