// Changes to which fields there are, and to their types.
import { canonicalJson, EACH, isObject, valueAt } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { LIST_KEYS, LIST_TYPE, MAP_TYPE, mergeTypeOf, nullEffects, withoutProse } from '../../compat/harmless.js';
import { EMBEDDED } from '../../compat/members.js';
import { hasType, type SchemaPair, typeText } from '../../compat/pair.js';

function nullability(pair: SchemaPair): Report[] {
  if (!pair.doubts.includes('nullable')) return [];
  return [
    pair.next.nullable
      ? pair.report(['nullable'], 'is now nullable', { notes: nullEffects(pair) })
      : pair.report(['nullable'], 'is no longer nullable', { notes: ['the server now drops or refuses a null here'] }),
  ];
}

function embedding(pair: SchemaPair): Report[] {
  if (pair.base[EMBEDDED] || !pair.next[EMBEDDED]) return [];
  const breaks = (value: unknown): boolean => isObject(value) && !(value.apiVersion && value.kind);
  const notes = ['the server now asks for an apiVersion and a kind here, and checks the metadata'];
  return [
    pair.report([EMBEDDED], 'is now an embedded resource', { notes, probe: { ...pair.target([], false), breaks } }),
  ];
}

export const fieldChanges: LintCheck[] = [
  {
    code: 'compat/field-removed',
    severity: 'error',
    summary: 'A field is gone, so the server prunes it',
    details: 'An object that no longer keeps unknown keys counts too.',
    base: '{type: object, properties: {size: {type: integer}}}',
    bad: '{type: object, properties: {count: {type: integer}}}',
    good: '{type: object, properties: {size: {type: integer}, count: {type: integer}}}',
    schemaChanged: (pair) =>
      pair.lostMembers().map(({ step, to }) => {
        const isRefused = pair.next.additionalProperties === false;
        const what = step === EACH || to ? 'them' : 'it';
        const pruned = `the server prunes ${what} from every write, and from stored objects when they are read`;
        const more = {
          judges: 'properties',
          notes: [isRefused ? `the server refuses a write that has ${what}` : pruned],
        };
        const path = [...pair.path, step];
        if (to) return pair.report(['additionalProperties'], 'no longer keeps the fields inside it', more, path);
        if (step === EACH) return pair.report([], 'no longer keeps keys that the schema does not name', more);
        return pair.report(['properties', step], 'is gone', more, path);
      }),
  },
  {
    code: 'compat/type-changed',
    severity: 'error',
    summary: 'A field has another type, or is no longer nullable',
    details: `A first type counts, and so does a wider one: old clients cannot read its new values. So does becoming an embedded
resource, or becoming nullable with an enum or a default.`,
    base: '{type: object, properties: {size: {type: integer}}}',
    bad: '{type: object, properties: {size: {type: string}}}',
    good: '{type: object, properties: {size: {type: integer}, sizeName: {type: string}}}',
    typeChanged(pair) {
      const [before, after] = [typeText(pair.base), typeText(pair.next)];
      const widened = after.includes(before) || after === 'any type' || (before === 'integer' && after === 'number');
      const probe = { ...pair.target([], false), breaks: (value: unknown) => !hasType(value, pair.next) };
      const notes = ['a client that was built for the old type cannot read the new values'];
      return pair.report(['type'], `changed type from ${before} to ${after}`, {
        ...(widened ? { notes } : { probe }),
        // Nothing else at or below the field is compared, so this finding stands for all of it.
        change: withoutProse(pair.next),
      });
    },
    schemaChanged: (pair) => [...nullability(pair), ...embedding(pair)],
  },
  {
    code: 'compat/list-type-changed',
    severity: 'error',
    summary: 'A list or a map merges in another way',
    base: '{type: array, items: {type: string}}',
    bad: '{type: array, items: {type: string}, x-kubernetes-list-type: set}',
    good: '{type: array, items: {type: string}, x-kubernetes-list-type: atomic}',
    schemaChanged(pair) {
      const { base, next } = pair;
      const isList = next.type === 'array';
      const [before, after] = [base, next].map(mergeTypeOf);
      if (before === after) return false;
      const identity = (item: unknown): string =>
        canonicalJson(next[LIST_KEYS]?.map((key) => valueAt(item, [key])) ?? item);
      const breaks = (value: unknown): boolean =>
        Array.isArray(value) && new Set(value.map(identity)).size < value.length;
      const keyword = !isList ? MAP_TYPE : base[LIST_TYPE] === next[LIST_TYPE] ? LIST_KEYS : LIST_TYPE;
      return pair.report([keyword], `changed its ${isList ? 'list' : 'map'} type from ${before} to ${after}`, {
        judges: isList ? LIST_TYPE : MAP_TYPE,
        notes: ['server-side apply merges it, and tracks who owns its parts, in another way'],
        ...(isList && after !== 'atomic' && { probe: { ...pair.target(['size(self) == 2'], false), breaks } }),
      });
    },
  },
];
