import { EACH, isObject } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { hasType, type SchemaPair, typeText } from '../../compat/pair.js';

const EMBEDDED = 'x-kubernetes-embedded-resource';

function nullability(pair: SchemaPair): Report[] {
  const { base, next } = pair;
  if (base.nullable && !next.nullable)
    return [
      pair.report(['nullable'], 'is no longer nullable', { notes: ['the server now drops or refuses a null here'] }),
    ];
  // A list's null item was refused, unless it had a default.
  const wasDropped = pair.path.at(-1) !== EACH || pair.keys.at(-1) !== 'items';
  const notes = [
    base.default !== undefined && 'a null is no longer replaced by the default',
    wasDropped && next.enum !== undefined && 'the server dropped a null here, and now refuses it: null fits no enum',
  ].filter((note) => note !== false);
  return next.nullable && !base.nullable && notes.length > 0
    ? [pair.report(['nullable'], 'is now nullable', { notes })]
    : [];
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
    const probe = { ...pair.target([], false), breaks: (value: unknown) => !hasType(value, after) };
    const notes = ['a client that was built for the old type cannot read the new values'];
    return pair.report(['type'], `changed type from ${before} to ${after}`, widened ? { notes } : { probe });
  },
  schemaChanged: (pair) => [...nullability(pair), ...embedding(pair)],
};
