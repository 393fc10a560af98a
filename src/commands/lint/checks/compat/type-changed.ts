import { isObject } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { nullEffects, withoutProse } from '../../compat/harmless.js';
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

export const typeChanged: LintCheck = {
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
};
