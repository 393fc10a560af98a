// Small changes to the keywords of a CRD's schema: its bounds, patterns and enums.

import type { Schema, SchemaNode } from '../../../engine/schema/index.js';
import { type KeyPath, own, stringifyJson } from '../../../model/index.js';
import { changedPatterns } from './patterns.js';

/** Each keyword as CEL, with `?` for its value. That tells the search for a killing test what values to try. */
const AS_CEL = {
  minimum: 'self >= ?',
  maximum: 'self <= ?',
  minLength: 'size(self) >= ?',
  maxLength: 'size(self) <= ?',
  minItems: 'size(self) >= ?',
  maxItems: 'size(self) <= ?',
  minProperties: 'size(self) >= ?',
  maxProperties: 'size(self) <= ?',
  pattern: 'self.matches(?)',
  enum: 'self in ?',
} as const;

export type SchemaKeyword = keyof typeof AS_CEL;

/** A larger size is there for the cost estimate, and a test at its edge would be unreadable. */
const LARGEST_LENGTH = 1024;
const LARGEST_COUNT = 64;

export function keywordAsCel(keyword: SchemaKeyword, value: unknown): string {
  return AS_CEL[keyword].replace('?', () => stringifyJson(value));
}

/** The other values to give a keyword. */
export function changedValues(keyword: SchemaKeyword, { [keyword]: value }: Schema): unknown[] {
  if (typeof value === 'string') return changedPatterns(value);
  if (Array.isArray(value)) return value.length < 2 ? [] : value.map((_, index) => value.toSpliced(index, 1));
  if (typeof value !== 'number' || !Number.isSafeInteger(Math.ceil(Math.abs(value)) + 1)) return [];
  if (keyword === 'minimum' || keyword === 'maximum') return [value + 1, value - 1];
  const largest = keyword.endsWith('Length') ? LARGEST_LENGTH : LARGEST_COUNT;
  return value > largest ? [] : [value + 1, value - 1].filter((size) => size >= 0);
}

/** Each such keyword at or below a node, parents first. */
export function keywordsUnder(node: SchemaNode | undefined): { node: SchemaNode; keyword: SchemaKeyword }[] {
  if (!node) return [];
  const own = (Object.keys(AS_CEL) as SchemaKeyword[]).filter((keyword) => node.schema[keyword] !== undefined);
  const properties = Object.keys(node.schema.properties ?? {}).map((name) => node.property(name));
  return [
    ...own.map((keyword) => ({ node, keyword })),
    ...[...properties, node.values, node.items].flatMap(keywordsUnder),
  ];
}

/** A schema from which values on both sides of a keyword can be generated. */
export function withoutKeyword(schema: Schema, [key, ...rest]: KeyPath, keyword: SchemaKeyword): Schema {
  if (key === undefined) return { ...schema, [keyword]: undefined };
  const { properties, items, additionalProperties: values } = schema;
  const property = own(properties, String(key));
  if (property) return { ...schema, properties: { ...properties, [key]: withoutKeyword(property, rest, keyword) } };
  if (items) return { ...schema, items: withoutKeyword(items, rest, keyword) };
  return typeof values === 'object'
    ? { ...schema, additionalProperties: withoutKeyword(values, rest, keyword) }
    : schema;
}
