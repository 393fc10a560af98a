// A cache key for analyses of a rule. Generated CRDs repeat a rule wherever they use its Go type, and in every version.

import { cached } from '../../../model/index.js';
import { mapValueSchema, mayLack, propertySchema, type Schema } from '../../schema/index.js';
import { fieldNamesIn } from '../fields.js';
import type { LoweredRule } from '../lowered.js';

const fingerprints = new WeakMap<LoweredRule, string>();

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

/** Equal for two CRD rules whose symbolic execution gives the same results, if the rules around them are left aside. */
export function fingerprintOf(rule: LoweredRule): string {
  const { keyPath, schemas, optionalOldSelf, condition } = rule;
  const place = keyPath.length === 0 || keyPath[0] === 'metadata' ? keyPath.join('.') : '*';
  const make = (): string =>
    `${place} ${optionalOldSelf} ${condition.program.source} ${outline(schemas.at(-1) ?? {}, fieldNamesIn(condition))}`;
  return cached(fingerprints, rule, make);
}
