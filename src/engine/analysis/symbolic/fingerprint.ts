// A cache key for analyses of a rule. Generated CRDs repeat a rule wherever they use its Go type, and in every version.

import { memoized } from '../../../model/index.js';
import { unescapeName } from '../../cel/index.js';
import type { AnalyzedRule } from '../../crd/index.js';
import { mapValueSchema, mayLack, propertySchema, type Schema } from '../../schema/index.js';

const fingerprints = new WeakMap<AnalyzedRule, string>();

/** Every word that could name a field, as `self.name` or as `self['name']`. */
const namesIn = memoized((source): ReadonlySet<string> => {
  const words = (source.match(/\w+/g) ?? []).map((word) => unescapeName(word) ?? word);
  return new Set([...words, ...Array.from(source.matchAll(/\[\??\s*['"]([^'"]*)/g), ([, key = '']) => key)]);
});

function outline(schema: Schema, names: ReadonlySet<string>): string {
  const { type, format, minimum, maximum, properties } = schema;
  const least = schema.minItems ?? schema.minLength ?? schema.minProperties;
  const most = schema.maxItems ?? schema.maxLength ?? schema.maxProperties;
  let text = `(${type} ${format} ${minimum} ${maximum} ${least} ${most} ${schema['x-kubernetes-embedded-resource']}`;
  text += schema.enum ? ` ${schema.enum.join('\0')}` : '';
  for (const name of properties ? names : []) {
    const property = propertySchema(schema, name);
    if (property) text += ` ${name}${mayLack(schema, name) ? '?' : '!'}${outline(property, names)}`;
  }
  const members = schema.items ?? mapValueSchema(schema);
  return `${text}${members ? `${schema.required}${outline(members, names)}` : ''})`;
}

/** Equal for two rules whose symbolic execution gives the same results, if the rules around them are left aside. */
export function fingerprintOf(rule: AnalyzedRule): string {
  const { entry, schema, field } = rule;
  const place = field === '' || field.startsWith('metadata') ? field : '*';
  const text =
    fingerprints.get(rule) ?? `${place} ${entry.optionalOldSelf} ${entry.rule} ${outline(schema, namesIn(entry.rule))}`;
  fingerprints.set(rule, text);
  return text;
}
