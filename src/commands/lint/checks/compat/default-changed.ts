import { mapValueSchema, propertySchema } from '../../../../engine/schema/index.js';
import { canonicalJson } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { isOpen, type SchemaPair } from '../../compat/pair.js';

const notes = ['a manifest that leaves the field out now means something else'];

function changed(pair: SchemaPair): Report[] {
  const [before, after] = [pair.base, pair.next].map((one) => canonicalJson(one.default ?? null));
  if (before === after) return [];
  const what = after === 'null' ? `lost its default, ${before}` : `changed its default from ${before} to ${after}`;
  return [pair.report(['default'], before === 'null' ? `has a new default, ${after}` : what, { notes })];
}

/** An object that keeps unknown keys loses no field with its declaration, but it does lose the default. */
function undeclared(pair: SchemaPair): Report[] {
  const { base, next, path } = pair;
  return Object.entries(isOpen(next) ? (base.properties ?? {}) : {})
    .filter(([name, one]) => (one.default ?? null) !== null && !propertySchema(next, name) && !mapValueSchema(next))
    .map(([name, one]) =>
      pair.report([], `lost its default, ${canonicalJson(one.default)}`, { notes }, [...path, name]),
    );
}

export const defaultChanged: LintCheck = {
  code: 'compat/default-changed',
  severity: 'error',
  summary: 'A default is new, different or gone',
  base: '{type: integer, default: 1}',
  bad: '{type: integer, default: 3}',
  good: '{type: integer, default: 1, description: Most users want 3.}',
  schemaChanged: (pair) => [...changed(pair), ...undeclared(pair)],
};
