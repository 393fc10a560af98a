// A schema's keywords as CEL, so that they can guide a search as a rule does.
import { canonicalJson, EACH, type KeyPath } from '../../../model/index.js';
import type { Schema } from '../../schema/index.js';
import { branchesOf } from '../keywords.js';

export function selecting(path: KeyPath): string {
  return `self${path.map((step) => `[${step === EACH ? 0 : JSON.stringify(step)}]`).join('')}`;
}

/** Expressions that name the fields and the constants in some keywords, for the search to try. */
export function keywordsAsCel(schema: Schema, path: KeyPath = []): string[] {
  const self = selecting(path);
  const { minLength, maxLength, minItems, maxItems, minProperties, maxProperties, pattern } = schema;
  // A pattern often limits a length.
  const repeats = Array.from(pattern?.matchAll(/(\d+)\}/g) ?? [], ([, count]) => count);
  const sizes = [minLength, maxLength, minItems, maxItems, minProperties, maxProperties, ...repeats];
  const values = [schema.minimum, schema.maximum, ...(schema.enum ?? []).filter((one) => typeof one !== 'object')];
  return [
    ...sizes.flatMap((size) => (size === undefined ? [] : `size(${self}) == ${size}`)),
    ...values.flatMap((value) => (value === undefined ? [] : `${self} == ${canonicalJson(value)}`)),
    ...(pattern ? [`${self}.matches(${JSON.stringify(pattern)})`] : []),
    ...(schema.required ?? []).map((name) => selecting([...path, name])),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, one]) => [
      selecting([...path, name]),
      ...keywordsAsCel(one, [...path, name]),
    ]),
    ...(schema.items ? keywordsAsCel(schema.items, [...path, EACH]) : []),
    ...branchesOf(schema).flatMap((branch) => keywordsAsCel(branch, path)),
  ];
}
