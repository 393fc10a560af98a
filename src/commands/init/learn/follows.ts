// A field changes only to the value of a field beside it, as `currentRevision` does to `updateRevision`.
import { counted, fieldOf, groupBy, isInteger, isObject, type JsonObject, parseTime } from '../../../model/index.js';
import type { Family, LearnedRule, SeenUpdate, Support } from './evidence.js';
import { fieldsOf, idOf, objectOf, standIns, wordsOf } from './fields.js';

const LIST_KEYS = ['nodeName', 'name'];
/** Counts are often equal by chance, so a number must name something. */
const NAMING_NUMBER = /(revision|version)$/i;

/** `status`, an object in it, or an item of a list in it, before and after a write. */
interface StatusPart {
  path: string;
  old: unknown;
  next: unknown;
  /** A whole object that holds these fields at `path`. */
  wrap(fields: JsonObject): JsonObject;
}

function* scopesOf({ old, next }: SeenUpdate): Iterable<StatusPart> {
  const [before, after] = [old.object.status, next.object.status];
  yield { path: 'status', old: before, next: after, wrap: (status) => ({ status }) };
  for (const [name, value] of fieldsOf(after)) {
    const [field, was] = [`status.${name}`, fieldOf(before, name)];
    if (isObject(value)) yield { path: field, old: was, next: value, wrap: (fields) => objectOf([[field, fields]]) };
    if (!Array.isArray(value) || !Array.isArray(was)) continue;
    const key = LIST_KEYS.find((one) => value.every((item) => typeof fieldOf(item, one) === 'string'));
    if (!key) continue;
    const stored = new Map(was.map((item) => [fieldOf(item, key), item]));
    const wrap = (fields: JsonObject): JsonObject => objectOf([[field, [{ [key]: 'one', ...fields }]]]);
    for (const item of value) yield { path: `${field}[${key}]`, old: stored.get(fieldOf(item, key)), next: item, wrap };
  }
}

function isName(field: string, value: unknown): boolean {
  return typeof value === 'string' ? parseTime(value) === undefined : isInteger(value) && NAMING_NUMBER.test(field);
}

function ruleOf(
  { subject: [path = '', field = '', leader = ''], objects, shown, example }: Support,
  all: Support[],
): LearnedRule[] {
  const scope = [...scopesOf(example)].find(
    (one) =>
      one.path === path &&
      fieldOf(one.next, field) === fieldOf(one.old, leader) &&
      (fieldOf(one.old, field) ?? fieldOf(one.next, field)) !== fieldOf(one.next, field),
  );
  if (!scope) return [];
  // The leader may follow a third field, so the test holds all that these rules read.
  const names = all.flatMap(({ subject }) => (subject[0] === path ? subject.slice(1) : []));
  const hide = standIns();
  const cut = (value: unknown): JsonObject =>
    Object.fromEntries(
      fieldsOf(value).flatMap(([name, one]) =>
        names.includes(name) && typeof one !== 'object' ? [[name, hide(one)]] : [],
      ),
    );
  const [old, next] = [cut(scope.old), cut(scope.next)];
  const other = typeof next[field] === 'string' ? 'another' : -1;
  return [
    {
      rule: {
        id: idOf(path.replace(/^status\.?|\[.*/g, ''), field, 'follows', leader),
        path,
        when: `has(self.${field}) && has(oldSelf.${field})`,
        rule: `self.?${field} in [oldSelf.?${field}, oldSelf.?${leader}, self.?${leader}]`,
        fieldPath: `.${field}`,
        message: `may only change to the value of ${leader}`,
      },
      reads: [],
      evidence: `${path}.${field} changed on ${counted(objects.size, 'object')}, always to the value of ${leader}, which had it first in ${counted(shown, 'write')}.`,
      test: {
        place: example.place,
        old: scope.wrap(old),
        next: scope.wrap(next),
        bad: ['it takes some other value', scope.wrap({ ...next, [field]: other }).status],
      },
    },
  ];
}

export const followsField: Family = {
  // `held` counts the changes of a field, and under a longer subject those that went to a leader's value.
  *trials(change) {
    if (!change.writesStatus) return;
    for (const { path, old, next } of scopesOf(change))
      for (const [field, value] of fieldsOf(next)) {
        if ((fieldOf(old, field) ?? value) === value) continue;
        yield [[path, field], 'held'];
        if (!isName(field, value)) continue;
        for (const leader of new Set([...fieldsOf(old), ...fieldsOf(next)].map(([name]) => name))) {
          if (leader === field || ![fieldOf(old, leader), fieldOf(next, leader)].includes(value)) continue;
          yield [[path, field, leader], 'held'];
          if (fieldOf(old, leader) === value) yield [[path, field, leader], 'shown'];
        }
      }
  },

  rules(supported, findings) {
    const always = supported.filter(({ subject: [path = '', field = '', leader = ''], held, shown }) => {
      const areAlike = wordsOf(field).at(-1) === wordsOf(leader).at(-1);
      return held === findings.on([path, field])?.held && shown >= (areAlike ? 1 : 3);
    });
    const byField = groupBy(always, ({ subject: [path, field] }) => `${path}.${field}`);
    const chosen = [...byField.values()].flatMap((leaders) => leaders.sort((a, b) => b.shown - a.shown).slice(0, 1));
    return chosen.flatMap((one) => ruleOf(one, chosen));
  },
};
